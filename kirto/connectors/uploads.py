"""The body of an HTTP request. Files in it are streamed, and its bytes are the same in every attempt."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack
from functools import partial
from hashlib import sha256
from typing import IO

import httpx2

from kirto.connectors import styles
from kirto.connectors.calls import CallError, Inputs
from kirto.connectors.files import CallFiles, as_file, files_among, media_type_of
from kirto.connectors.inlining import inlined
from kirto.engine.agent.openapi import FORM, MULTIPART, Encoding
from kirto.engine.values import Value, dumps
from kirto.engine.values.files import File

PIECE_BYTES = 2**16


class Upload(httpx2.AsyncByteStream):
    """It can be read more than once: for a permit's hash, and again after a token was refused."""

    def __init__(self, media_type: str, size: int, pieces: Callable[[], Iterable[bytes]]) -> None:
        self.headers = {b"content-type": media_type.encode(), b"content-length": b"%d" % size}
        self._pieces = pieces

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for piece in self._pieces():
            yield piece


async def upload_of(
    body: Value,
    own_type: str,
    usual_type: str,
    fields: Mapping[str, Encoding],
    files: CallFiles,
    opened: AsyncExitStack,
) -> Upload:
    """`own_type` is the task's Content-Type and `usual_type` its connection's. Either may be empty."""
    if file := as_file(body):
        content = opened.enter_context(await files.open(file))
        size = os.fstat(content.fileno()).st_size
        return Upload(own_type or media_type_of(file), size, partial(_pieces, content))
    media_type = own_type or usual_type or usual_media_type(body)
    if isinstance(body, Mapping) and media_type.lower().startswith(MULTIPART):
        return await _multipart(body, fields, files, opened)
    if media_type.startswith(FORM) and (attached := _attached(body)):
        message = f"A form cannot carry the file '{attached[0].name}'. Send it as {MULTIPART}."
        raise CallError("INVALID_INPUT", message)
    whole = content_of(await inlined(body, files), media_type)
    return Upload(media_type, len(whole), lambda: [whole])


def usual_media_type(body: Value) -> str:
    if isinstance(body, str):
        return "text/plain; charset=utf-8"
    return MULTIPART if _attached(body) else "application/json"


def content_of(body: Value, media_type: str) -> bytes:
    """Of a body that has no parts and is no file."""
    if media_type.startswith(FORM) and isinstance(body, Mapping):
        return styles.plain_pairs(body).encode()
    return body.encode() if isinstance(body, str) else dumps(body)


def _attached(body: Value) -> list[File]:
    values = body.values() if isinstance(body, Mapping) else ()
    return [file for value in values for file in files_among(value)]


def _pieces(content: IO[bytes]) -> Iterator[bytes]:
    content.seek(0)
    return iter(partial(content.read, PIECE_BYTES), b"")


async def _multipart(
    body: Inputs, fields: Mapping[str, Encoding], files: CallFiles, opened: AsyncExitStack
) -> Upload:
    # No file can hold the boundary, which is made from the files' hashes.
    boundary = sha256(dumps(dict(body))).hexdigest()[:40]
    media_type = f"{MULTIPART}; boundary={boundary}"
    parts: list[tuple[str, tuple[str | None, bytes | IO[bytes], str | None]]] = []
    for name, file_name, content, kind in styles.parts(await inlined(body, files), fields):
        source = opened.enter_context(await files.open(content)) if isinstance(content, File) else content
        parts.append((name, (file_name, source, kind)))
    empty = None if parts else f"--{boundary}--\r\n".encode()
    written = httpx2.Request("POST", "/", headers={"content-type": media_type}, files=parts, content=empty)
    stream = written.stream
    assert isinstance(stream, httpx2.SyncByteStream)
    return Upload(media_type, int(written.headers["content-length"]), lambda: stream)
