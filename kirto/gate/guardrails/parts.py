"""Finds the text in a request or a reply of any of the protocols.

Every string is text unless it is known to be protocol: a new field is read by default. Inside
data that the caller or a tool shaped (arguments, structured content), nothing is protocol, and
keys and long numbers are read as well.
"""

from itertools import groupby
from typing import Any

from kirto.gate.bodies import member, objects
from kirto.gate.guardrails import files
from kirto.gate.guardrails.files import Reader

PROTOCOL = frozenset(
    """
    model role type kind object status finish_reason stop_reason system_fingerprint service_tier
    obfuscation id call_id item_id tool_call_id tool_use_id file_id previous_response_id signature
    encrypted_content encrypted_index jsonrpc method requestState cursor nextCursor progressToken
    protocolVersion state timestamp messageId taskId contextId artifactId message_id task_id context_id
    artifact_id mimeType mediaType media_type mime_type embedding
    referenceTaskIds reference_task_ids pageToken page_token nextPageToken encrypted_stdout
    encrypted_edit_state thought_signature
    """.split()  # noqa: SIM905
)
DATA = frozenset(
    {"arguments", "input", "structuredContent", "data", "metadata", "variables", "inputResponses"}
)
ENCODED = frozenset({"data", "blob", "raw", "bytes", "file_data", "result", "b64_json", "partial_image_b64"})
MEDIA_TYPES = ("mimeType", "mediaType", "media_type", "mime_type")
FILE_BLOCKS = ("image", "audio", "base64", "image_generation_call")
LONG_NUMBER = 10**12


def walk(node: Any, reader: Reader, in_data: bool = False) -> Any:
    """Passes each text and file to `reader`, changing containers in place, and returns the node."""
    kind = type(node)
    if kind is str:
        return files.read_any(node, reader)
    if kind is list:
        for index, item in enumerate(node):
            node[index] = walk(item, reader, in_data)
    elif kind is dict:
        if in_data:
            items = [
                (reader.text(key, True), _datum(node, key, value, reader)) for key, value in node.items()
            ]
            node.clear()
            node.update(items)
        else:
            if "parts" in node and ("artifactId" in node or "artifact_id" in node):
                _chunks(objects(node, "parts"), reader)
            for key, value in node.items():
                node[key] = _field(node, key, value, reader)
    elif kind is int and in_data and node >= LONG_NUMBER:
        text = reader.text(str(node), True)
        return node if text == str(node) else text
    return node


def _chunks(parts: list[dict[str, Any]], reader: Reader) -> None:
    """An A2A artifact that was streamed is stored as its chunks, which cut identifiers in two."""
    for is_text, group in groupby(parts, lambda part: type(part.get("text")) is str):
        run = list(group)
        if is_text and len(run) > 1:
            joined = "".join(part["text"] for part in run)
            if (changed := reader.text(joined, True)) != joined:
                for part in run:
                    part["text"], changed = changed, ""


def _field(owner: dict[str, Any], key: str, value: Any, reader: Reader) -> Any:
    if type(value) is not str:
        if key == "embedding":
            return value
        # The Responses API has a list of messages under `input`; a tool call has an object there.
        shaped = key in DATA and (key != "input" or type(value) is dict)
        # With an `action` beside it, `content` is what a person typed into an MCP server's form.
        return walk(value, reader, shaped or (key == "content" and "action" in owner))
    if key in PROTOCOL:
        return value
    if key == "thinking" and "signature" in owner:
        # The provider wrote and signed this, and refuses it when it comes back changed.
        reader.text(value, False)
        return value
    if key in ENCODED and owner.get("type") != "text" and not value.startswith("data:"):
        kind, media_type = str(owner.get("type")), _media_type(owner)
        if kind == "redacted_thinking":
            return value
        audio = member(owner, "format") or member(owner, "transcript")
        if kind in FILE_BLOCKS or audio or key not in ("data", "result"):
            return files.read_encoded(value, reader, media_type or kind.partition("_")[0])
    return walk(value, reader)


def _datum(owner: dict[str, Any], key: str, value: Any, reader: Reader) -> Any:
    """A tool may take or give a file in the shape of an MCP resource."""
    if key == "blob" and type(value) is str and (media_type := _media_type(owner)):
        return files.read_encoded(value, reader, media_type)
    return walk(value, reader, True)


def _media_type(owner: dict[str, Any]) -> str:
    return str(next((owner[name] for name in MEDIA_TYPES if owner.get(name)), ""))
