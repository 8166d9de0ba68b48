"""`openapi:call`: an operation of the document that a connection pins, sent as an HTTP request."""

from __future__ import annotations

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import partial
from urllib.parse import quote

from msgspec import to_builtins

from kirto.connectors import http, styles
from kirto.connectors.calls import CallError, Connector, Inputs, describe
from kirto.connectors.encoding import as_text
from kirto.connectors.files import as_file, media_type_of
from kirto.connectors.inlining import marked, replaced
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.agent.openapi import FORM, MULTIPART, Operation, operation_of
from kirto.engine.agent.schemas import violations
from kirto.engine.values import Value, dumps, plain
from kirto.engine.values.files import File, files_in
from kirto.files.media_types import TEXTUAL, UNKNOWN


def expand(connection: Connection, tool: ToolSpec, arguments: Inputs) -> Inputs:
    operation = operation_of(connection, tool.name)
    if operation is None:
        raise CallError(
            "INVALID_INPUT", f"The document of '{connection.name}' has no operation '{tool.name}'."
        )
    body = arguments.get("body") if operation.media_type else None
    if _is_json(operation.media_type or "") and body is not None and not as_file(body):
        body = marked({"body": body}, operation.schema)["body"]
    # A file's bytes are not checked, so one that is the whole body is held to no schema.
    schema = operation.schema
    if as_file(body):
        schema = {**schema, "properties": {**schema["properties"], "body": {}}}
    checked = {**arguments, **({} if body is None else {"body": _as_checked(operation, body)})}
    if found := violations(plain(checked), schema):
        raise CallError("INVALID_INPUT", f"The arguments do not fit {tool.name}: {'; '.join(found)}.")

    segments: dict[str, str] = {}
    query: list[str] = []
    headers: dict[str, Value] = {}
    for parameter in operation.parameters:
        name, value, encoding = parameter.name, arguments.get(parameter.argument), parameter.encoding
        if value is None:
            continue
        if parameter.place == "path":
            segments[name] = styles.inline(name, value, encoding, partial(quote, safe=""))
        elif parameter.place == "header":
            headers[name.lower()] = styles.inline(name, value, encoding, str)
        else:
            query += styles.query(name, value, encoding)
    # A fragment only tells apart two operations that have the same path.
    path = http.fill(operation.path.partition("#")[0], segments, _filled)
    if query:
        path += ("&" if "?" in path else "?") + "&".join(query)
    if body is not None:
        headers["content-type"], body = _body(operation, body)
    inputs = {"method": operation.method, "path": path, "headers": headers, "body": body}
    if (operation.media_type or "").startswith(MULTIPART):
        inputs["fields"] = to_builtins(operation.fields)
    return inputs | ({"reply": "file"} if operation.gives_file else {})


def _as_checked(operation: Operation, body: Value) -> Value:
    """With text in the place of each file that goes as its content, which is how a schema describes one."""
    if isinstance(body, Mapping) and (operation.media_type or "").startswith(MULTIPART):
        body = {name: _named(value) for name, value in body.items()}
    return replaced(body, lambda file, _: file.name)


def _named(value: Value) -> Value:
    if isinstance(value, list):
        return [_named(item) for item in value]
    return file.name if (file := as_file(value)) else value


def _is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().endswith(("/json", "+json"))


def _filled(segment: Value) -> str:
    return str(segment) or http.escape(segment)


def _body(operation: Operation, body: Value) -> tuple[str, Value]:
    """Its content type, and its text unless it has parts or files."""
    media_type = operation.media_type or ""
    if media_type.startswith(MULTIPART):
        if not isinstance(body, Mapping) or as_file(body):
            raise CallError("INVALID_INPUT", f"The body of {operation.name} must be a context of its parts.")
        return media_type, body
    if file := as_file(body):
        return _type_for(file, operation), body
    if media_type.startswith(FORM) and isinstance(body, Mapping):
        if files := files_in(body):
            message = f"{operation.name} takes a form, which cannot carry the file '{files[0].name}'."
            raise CallError("INVALID_INPUT", message)
        return media_type, styles.form(body, operation.fields)
    if media_type.startswith("multipart/") and not isinstance(body, str):
        raise CallError("INVALID_INPUT", f"{operation.name} takes {media_type}, which Kirto cannot write.")
    if "*" in media_type:
        is_text = isinstance(body, str) and "json" not in media_type
        media_type = "text/plain; charset=utf-8" if is_text else "application/json"
    if not _is_json(media_type):
        return media_type, as_text(body)
    return media_type, body if files_in(body) else dumps(body).decode()


def _type_for(file: File, operation: Operation) -> str:
    own = media_type_of(file)
    taken = [kind.partition(";")[0].strip().lower() for kind in operation.media_types]
    if any(fnmatchcase(own, kind) for kind in taken):
        return own
    # Text goes by many names, and XML alone by a dozen.
    for kind in taken:
        if "*" not in kind and (UNKNOWN in (kind, own) or (TEXTUAL.match(kind) and TEXTUAL.match(own))):
            return kind
    message = f"{operation.name} takes {', '.join(taken)}, but '{file.name}' is {own}."
    raise CallError("INVALID_INPUT", message)


CONNECTOR = Connector(
    task_type="openapi:call",
    title="OpenAPI operation",
    description="Calls an operation of the OpenAPI document that a connection holds.",
    inputs={
        "properties": {
            "tool": describe("string", "Operation", "Its operationId.", format="tool"),
            "arguments": describe("object", "Arguments", "Parameters by name; the request body as `body`."),
            "reply": http.REPLY,
            "firstPages": http.FIRST_PAGES,
        },
        "required": ["tool"],
    },
    result=http.CONNECTOR.result,
    run=http.run,
    writes=http.CONNECTOR.writes,
    expand=expand,
    probe=http.probe,
)
