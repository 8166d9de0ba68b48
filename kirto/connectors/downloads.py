"""The body of an HTTP reply: text if it is text, and otherwise a file, which is streamed to the store."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator
from email.message import Message
from email.utils import collapse_rfc2231_value

import httpx2

from kirto.connectors.wire import MAX_REPLY_BYTES, Wire, too_large
from kirto.engine.values.files import File
from kirto.files.media_types import TEXTUAL, UNKNOWN, is_binary

ALWAYS_FILES = re.compile(
    r"(image|audio|video|font)/|application/(pdf|zip|gzip|vnd\.(openxml|oasis|ms-excel))"
)


async def body_of(response: httpx2.Response, wire: Wire, as_file: bool) -> str | File:
    """Sizes are those after decompression, since a small compressed reply can be a very large one."""
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    offered = response.headers.get("content-disposition", "").lower().startswith("attachment")
    is_file = as_file or bool(ALWAYS_FILES.match(media_type)) or (offered and media_type == UNKNOWN)
    pieces = wire.unlimited(response)
    head = await _head(pieces)
    if not head and (
        not (as_file or offered) or response.request.method == "HEAD" or response.status_code == 204
    ):
        return ""
    if not is_file and len(head) > MAX_REPLY_BYTES:
        if TEXTUAL.match(media_type) and not is_binary(head):
            raise too_large(" To take it as a file, set the input 'reply' to file.")
    elif not is_file and (text := _text(head, response)) is not None:
        return text
    incoming = wire.files.begin(_name(response), media_type)
    if (declared := response.headers.get("content-length", "")).isdecimal():
        incoming.expect(int(declared))
    incoming.write(head)
    async for piece in pieces:
        incoming.write(piece)
    return incoming.file


async def complaint_in(response: httpx2.Response, wire: Wire) -> str:
    """What a reply that is no success says."""
    head = await _head(wire.unlimited(response))
    if len(head) > MAX_REPLY_BYTES:
        raise too_large()
    text = _text(head, response)
    return f"({len(head):,} bytes that are not {response.encoding} text)" if text is None else text


async def _head(pieces: AsyncIterator[bytes]) -> bytes:
    """All of it, or enough to show that it is too long for text."""
    head = bytearray()
    while len(head) <= MAX_REPLY_BYTES and (piece := await anext(pieces, None)) is not None:
        head += piece
    return bytes(head)


def _text(content: bytes, response: httpx2.Response) -> str | None:
    try:
        text = content.decode(response.encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        return None
    # Any bytes decode as Latin-1, and in UTF-16 text has zero bytes.
    return None if is_binary(text[:2048].encode()) or "\0" in text else text


def _name(response: httpx2.Response) -> str:
    header = Message()
    header["content-disposition"] = response.headers.get("content-disposition", "")
    given = [value for key, value in header.get_params([], "content-disposition") if key == "filename"]
    # `filename*` comes last, and spells what the plain one only approximates.
    name = collapse_rfc2231_value(given[-1]) if given else ""
    return name or response.url.path.rstrip("/").rpartition("/")[2]
