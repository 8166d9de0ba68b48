"""Files inside JSON, for an API or an MCP tool that takes them there.

A file value with the entry `encoding` is replaced by its content as the call leaves. Where the far end has a
schema, `marked` adds that entry.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Mapping
from json import detect_encoding
from typing import Any
from urllib.parse import quote

from kirto.connectors.calls import CallError
from kirto.connectors.files import CallFiles, as_file, media_type_of
from kirto.engine.agent.definitions import Schema
from kirto.engine.agent.openapi_schemas import Schemas, named
from kirto.engine.values import Value
from kirto.engine.values.files import File, files_in

ENCODINGS = ("base64", "text", "dataUrl", "resource")
_BY_FORMAT = {
    "byte": "base64",
    "base64": "base64",
    "binary": "base64",
    "uri": "dataUrl",
    "data-url": "dataUrl",
}


def marked(value: Value, schema: Schema, otherwise: str | None = None) -> Value:
    """`otherwise` is the encoding where the schema asks neither for text nor for the file's description."""
    schemas = Schemas(schema)

    def mark(value: Value, nodes: list[Any]) -> Value:
        parts = list(schemas.parts({"allOf": nodes}, ("allOf", "anyOf", "oneOf")))
        if file := as_file(value):
            encoding = _wanted(file, parts, otherwise)
            return {**file.value, "encoding": encoding} if encoding else value
        if isinstance(value, list):
            return [mark(item, [part.get("items") for part in parts]) for item in value]
        if isinstance(value, Mapping):
            return {
                key: mark(one, [named(p, "properties").get(key) for p in parts]) for key, one in value.items()
            }
        return value

    return mark(value, [schema]) if files_in(value) else value


def _wanted(file: File, parts: list[dict[str, Any]], otherwise: str | None) -> str | None:
    for part in parts:
        if (
            encoding := "base64"
            if part.get("contentEncoding") == "base64"
            else _BY_FORMAT.get(str(part.get("format")))
        ):
            return encoding
    if any("sha256" in named(part, "properties") for part in parts):
        return None
    if any(part.get("type") in ("string", ["string", "null"]) for part in parts):
        # Most tools say it only in words.
        if any("base64" in f"{part.get('title')} {part.get('description')}".lower() for part in parts):
            return "base64"
        raise CallError(
            "INVALID_INPUT",
            f"The file '{file.name}' is given where text is expected. Say how to write it, as in"
            ' context put(file, "encoding", "base64"); the other ways are "text" and "dataUrl".',
        )
    return otherwise


def replaced(value: Value, by: Callable[[File, str], Value]) -> Value:
    """With `by(file, encoding)` in the place of each marked file."""
    if isinstance(value, list):
        return [replaced(item, by) for item in value]
    if not isinstance(value, Mapping):
        return value
    if value.get("encoding") in ENCODINGS and (file := File.of(value)):
        return by(file, value["encoding"])
    return {key: replaced(one, by) for key, one in value.items()}


async def inlined(value: Value, files: CallFiles) -> Value:
    wanted: list[File] = []
    replaced(value, lambda file, _: wanted.append(file))
    if not wanted:
        return value
    contents = dict(await files.whole(wanted))
    return replaced(value, lambda file, encoding: _written(file, contents[file], encoding))


def _written(file: File, content: bytes, encoding: str) -> Value:
    if encoding == "text":
        try:
            return content.decode(detect_encoding(content))
        except UnicodeDecodeError:
            raise CallError("INVALID_INPUT", f"The file '{file.name}' is not UTF-8 or UTF-16 text.") from None
    encoded, media_type = b64encode(content).decode(), media_type_of(file)
    if encoding == "resource":
        return {"uri": f"file:///{quote(file.name, safe='')}", "mimeType": media_type, "blob": encoded}
    return f"data:{media_type};base64,{encoded}" if encoding == "dataUrl" else encoded
