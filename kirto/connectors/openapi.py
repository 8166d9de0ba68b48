"""`openapi:call`: an operation of the document that a connection pins, sent as an HTTP request."""

from __future__ import annotations

from kirto.connectors import http
from kirto.connectors.calls import CallError, Connector, Inputs, describe
from kirto.connectors.encoding import as_text
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.agent.openapi import operations
from kirto.engine.agent.schemas import violations
from kirto.engine.values import Value, dumps, plain


def expand(connection: Connection, tool: ToolSpec, arguments: Inputs) -> Inputs:
    operation = operations(connection.document or {}, only=tool.name).get(tool.name)
    if operation is None:
        raise CallError(
            "INVALID_INPUT", f"The document of '{connection.name}' has no operation '{tool.name}'."
        )
    if found := violations(plain(dict(arguments)), operation.schema):
        raise CallError("INVALID_INPUT", f"The arguments do not fit {tool.name}: {'; '.join(found)}.")

    places: dict[str, dict[str, Value]] = {"path": {}, "query": {}, "header": {}}
    for parameter in operation.parameters:
        value = arguments.get(parameter.name)
        if isinstance(value, list) and not (parameter.place == "query" and parameter.explode):
            value = ",".join(map(as_text, value))
        if value is not None:
            places[parameter.place][parameter.name] = value
    body = arguments.get("body") if operation.media_type else None
    if operation.media_type and body is not None:
        places["header"]["content-type"] = operation.media_type
        body = dumps(body).decode() if "json" in operation.media_type else body
    return {
        "method": operation.method,
        "path": operation.path,
        "pathParameters": places["path"],
        "query": places["query"],
        "headers": places["header"],
        "body": body,
    }


CONNECTOR = Connector(
    task_type="openapi:call",
    title="OpenAPI operation",
    description="Calls an operation of the OpenAPI document that a connection holds.",
    inputs={
        "properties": {
            "tool": describe("string", "Operation", "Its operationId.", format="tool"),
            "arguments": describe("object", "Arguments", "Parameters by name; the request body as `body`."),
        },
        "required": ["tool"],
    },
    result=http.CONNECTOR.result,
    run=http.run,
    writes=http.CONNECTOR.writes,
    expand=expand,
    probe=http.probe,
)
