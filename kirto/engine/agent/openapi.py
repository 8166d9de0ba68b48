"""The operations of an OpenAPI 3 document, each with one JSON Schema for its arguments."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from kirto.engine.agent.definitions import Schema

METHODS = ("get", "head", "post", "put", "patch", "delete")
FORM = "application/x-www-form-urlencoded"


class Parameter(Struct, frozen=True):
    name: str
    place: str
    explode: bool


class Operation(Struct, frozen=True):
    """Parameters are arguments of their own name; the request body is the argument `body`."""

    name: str
    description: str
    method: str
    path: str
    parameters: tuple[Parameter, ...]
    media_type: str | None
    schema: Schema


def operations(document: dict[str, Any], only: str | None = None) -> dict[str, Operation]:
    """By operationId, or as `get_orders_id` where there is none. ValueError for a malformed document."""
    if not str(document.get("openapi", "")).startswith("3."):
        raise ValueError("expected an OpenAPI 3 document, with an `openapi` field such as 3.1.0")
    found = {}
    try:
        for path, item in document.get("paths", {}).items():
            item = _follow(document, item) if path.startswith("/") else {}
            for method in (method for method in METHODS if method in item):
                name = item[method].get("operationId") or "_".join(re.findall(r"\w+", f"{method} {path}"))
                if only in (None, name):
                    found[name] = _operation(document, name, method, path, item)
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"`paths` does not have the shape that OpenAPI 3 gives it ({error!r})") from None
    return found


def _operation(document: dict[str, Any], name: str, method: str, path: str, item: Any) -> Operation:
    operation = item[method]
    listed = [
        _follow(document, one) for one in (*item.get("parameters", ()), *operation.get("parameters", ()))
    ]
    declared = {one["name"]: one for one in listed if one["in"] != "cookie"}
    shared: dict[str, Any] = {}
    properties = {key: _localise(document, one.get("schema", {}), shared) for key, one in declared.items()}
    for key, one in declared.items():
        if "description" in one:
            properties[key] = {**properties[key], "description": one["description"]}
    required = [key for key, one in declared.items() if one.get("required") or one["in"] == "path"]

    body = _follow(document, operation.get("requestBody", {}))
    content = body.get("content", {})
    media_type = next((kind for kind in content if "json" in kind), next(iter(content), None))
    if media_type:
        properties["body"] = _localise(document, content[media_type].get("schema", {}), shared)
        required += ["body"] if body.get("required") else []

    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return Operation(
        name=name,
        description=" ".join(operation[key] for key in ("summary", "description") if operation.get(key)),
        method=method.upper(),
        path=path,
        parameters=tuple(
            Parameter(key, one["in"], one.get("explode", True)) for key, one in declared.items()
        ),
        media_type=media_type,
        schema={**schema, "$defs": shared} if shared else schema,
    )


def _follow(document: dict[str, Any], node: Any) -> Any:
    return _follow(document, _target(document, node["$ref"])) if "$ref" in node else node


def _target(document: dict[str, Any], reference: str) -> Any:
    if not reference.startswith("#/"):
        raise ValueError(f"$ref {reference} points outside the document; bundle it into one file")
    node = document
    for part in reference[2:].split("/"):
        key = unquote(part).replace("~1", "/").replace("~0", "~")
        if key not in node:
            raise ValueError(f"$ref {reference} points at nothing")
        node = node[key]
    return node


def _localise(document: dict[str, Any], node: Any, shared: dict[str, Any]) -> Any:
    """A schema in the 2020-12 dialect, with what it refers to copied into `shared`."""
    if isinstance(node, list):
        return [_localise(document, item, shared) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: _localise(document, value, shared) for key, value in node.items()}
    if isinstance(reference := node.get("$ref"), str):
        name = re.sub(r"[^\w.-]+", "_", reference.removeprefix("#/components/schemas/"))
        if name not in shared:
            shared[name] = {}  # claims the name first, for a schema that refers to itself
            shared[name] = _localise(document, _target(document, reference), shared)
        schema["$ref"] = f"#/$defs/{name}"
    if node.get("nullable") is True and isinstance(node.get("type"), str):
        schema["type"] = [schema["type"], "null"]
        del schema["nullable"]
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(flag), bool) and schema.pop(flag) and bound in schema:
            schema[flag] = schema.pop(bound)
    return schema
