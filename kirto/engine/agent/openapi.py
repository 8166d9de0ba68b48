"""The operations of an OpenAPI 3 document, each with one JSON Schema for its arguments."""

from __future__ import annotations

import re
from typing import Any

from msgspec import Struct

from kirto.engine import semantics
from kirto.engine.agent.definitions import Connection, Schema
from kirto.engine.agent.openapi_schemas import Schemas, follow, named
from kirto.engine.semantics import Change

METHODS = ("get", "head", "post", "put", "patch", "delete")
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
# Headers with which a request could be sent elsewhere, as someone else, or as another request.
RESERVED = re.compile(
    r"host|(proxy-)?authorization|connection|content-length|transfer-encoding|te|upgrade|expect|forwarded"
    r"|x-forwarded-.*|x-(original|rewrite)-ur[il]|x-(http-)?method(-override)?|kirto-.*",
    re.IGNORECASE,
)


class Encoding(Struct, frozen=True):
    """How a parameter or a field of a form is written: in a `style`, or else as its `media_type`."""

    style: str | None = None
    explode: bool = False
    allow_reserved: bool = False
    media_type: str | None = None
    is_file: bool = False


class Parameter(Struct, frozen=True):
    argument: str
    name: str
    place: str
    encoding: Encoding


class Operation(Struct, frozen=True):
    """Parameters are arguments of their own name; the request body is the argument `body`."""

    name: str
    description: str
    method: str
    path: str
    parameters: tuple[Parameter, ...]
    media_type: str | None
    # For a body that is a form.
    fields: dict[str, Encoding]
    schema: Schema
    # All that the body may be.
    media_types: tuple[str, ...]
    gives_file: bool


def operation_of(connection: Connection, name: str) -> Operation | None:
    """It does not demand the headers that the connection sets."""
    own = (*connection.headers, connection.auth_header or "")
    return operations(connection.document or {}, name, own).get(name)


def operations(
    document: dict[str, Any], only: str | None = None, own_headers: tuple[str, ...] = ()
) -> dict[str, Operation]:
    """By operationId, or as `get_orders_id` where there is none. ValueError for a malformed document."""
    if not str(document.get("openapi", "")).startswith("3."):
        raise ValueError("expected an OpenAPI 3 document, with an `openapi` field such as 3.1.0")
    found = {}
    supplied = {"content-type", "idempotency-key", *map(str.lower, own_headers)}
    try:
        for path, item in document.get("paths", {}).items():
            item = follow(document, item) if path.startswith("/") else {}
            for method in (method for method in METHODS if method in item):
                name = item[method].get("operationId") or "_".join(re.findall(r"\w+", f"{method} {path}"))
                if only in (None, name):
                    found[name] = _operation(document, name, method, path, item, supplied)
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"`paths` does not have the shape that OpenAPI 3 gives it ({error!r})") from None
    return found


def _operation(
    document: dict[str, Any], name: str, method: str, path: str, item: Any, supplied: set[str]
) -> Operation:
    operation, schemas = item[method], Schemas(document)
    body = follow(document, operation.get("requestBody", {}))
    content = body.get("content", {})
    media_type = next((kind for kind in content if "json" in kind), next(iter(content), None))
    listed = [
        follow(document, one) for one in (*item.get("parameters", ()), *operation.get("parameters", ()))
    ]
    listed = [one for one in listed if one["in"] != "cookie"]
    declared = {one["name"]: one for one in listed}
    if exact := semantics.has(Change.OPENAPI_REQUESTS):
        declared = _arguments(listed, supplied, has_body=bool(content))
        if media_type and "xml" in media_type and not _is_text(schemas, content[media_type]):
            media_type = next((kind for kind in content if kind.startswith((FORM, MULTIPART))), media_type)

    properties = {key: schemas.copy(one.get("schema", {})) for key, one in declared.items()}
    for key, one in declared.items():
        if "description" in one:
            properties[key] = {**properties[key], "description": one["description"]}
    required = [key for key, one in declared.items() if one.get("required") or one["in"] == "path"]
    fields = {}
    if media_type:
        if exact and re.search(r"[/+]xml\b", media_type):
            properties["body"] = {"type": "string", "description": f"The body, as {media_type}."}
        else:
            properties["body"] = schemas.copy(content[media_type].get("schema", {}))
        required += ["body"] if body.get("required") else []
        if exact and media_type.startswith((FORM, MULTIPART)):
            fields = _fields(schemas, content[media_type])

    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return Operation(
        name=name,
        description=" ".join(operation[key] for key in ("summary", "description") if operation.get(key)),
        method=method.upper(),
        path=path,
        parameters=tuple(
            Parameter(key, one["name"], one["in"], _parameter_encoding(one)) for key, one in declared.items()
        ),
        media_type=media_type,
        fields=fields,
        schema={**schema, "$defs": schemas.shared} if schemas.shared else schema,
        media_types=tuple(content),
        gives_file=_gives_file(schemas, operation),
    )


def _gives_file(schemas: Schemas, operation: dict[str, Any]) -> bool:
    """Whether each reply to a success is described as bytes. Replies that are described badly say nothing."""
    try:
        binary = [
            kind == "application/octet-stream"
            or (
                "json" not in kind
                and any(part.get("format") == "binary" for part in schemas.parts(media.get("schema")))
            )
            for status, reply in named(operation, "responses").items()
            if str(status).startswith("2")
            for kind, media in named(follow(schemas.document, reply), "content").items()
        ]
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return False
    return bool(binary) and all(binary)


def _is_text(schemas: Schemas, media: dict[str, Any]) -> bool:
    return any(part.get("type") == "string" for part in schemas.parts(media.get("schema")))


def _arguments(listed: list[Any], supplied: set[str], has_body: bool) -> dict[str, Any]:
    """The parameters that a caller gives. Of two with one name, the second becomes as `query_id`."""
    distinct = {(one["in"], one["name"]): one for one in listed}
    owners = {name: place for place, name in sorted(distinct, key=lambda key: key[0] == "path")}
    owners |= {"body": "body"} if has_body else {}
    found = {}
    for (place, name), one in distinct.items():
        if place == "header" and RESERVED.fullmatch(name):
            continue
        if place == "header" and name.lower() in supplied:
            one = {**one, "required": False}
        if one.get("content"):
            one = {**one, "schema": next(iter(one["content"].values())).get("schema", {})}
        found[name if owners[name] == place else f"{place}_{name}"] = one
    return found


def _parameter_encoding(parameter: dict[str, Any]) -> Encoding:
    if parameter.get("content"):
        return Encoding(media_type=next(iter(parameter["content"])))
    return _styled(parameter, "form" if parameter["in"] == "query" else "simple")


def _styled(given: dict[str, Any], usual: str) -> Encoding:
    style = given.get("style", usual)
    return Encoding(style, given.get("explode", style == "form"), given.get("allowReserved", False))


def _fields(schemas: Schemas, media: dict[str, Any]) -> dict[str, Encoding]:
    every = ("allOf", "anyOf", "oneOf")
    files = {}
    for part in schemas.parts(media.get("schema"), every):
        for name, schema in named(part, "properties").items():
            items = [one.get("items") for one in schemas.parts(schema, every)]
            for one in schemas.parts({"allOf": [schema, *items]}, every):
                if one.get("format") == "binary" or "contentMediaType" in one:
                    files[name] = one.get("contentMediaType")
    fields = {name: Encoding(media_type=kind, is_file=True) for name, kind in files.items()}
    for name, given in named(media, "encoding").items():
        if name not in files and given.keys() & {"style", "explode", "allowReserved"}:
            fields[name] = _styled(given, "form")
        elif "contentType" in given:
            fields[name] = Encoding(media_type=given["contentType"], is_file=name in files)
    return fields
