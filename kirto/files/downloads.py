"""Sending a file. It is never shown inline, since a page or an SVG would run as this site."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from typing import IO

from django.core.handlers.asgi import ASGIRequest
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.request import Request

PIECE_BYTES = 256 * 1024


def download(
    request: Request, content: IO[bytes], name: str, type: str = "application/octet-stream"
) -> StreamingHttpResponse:
    """It closes `content`."""
    size = content.seek(0, os.SEEK_END)
    content.seek(0)
    headers = {
        "Content-Disposition": content_disposition_header(True, name.replace("\n", " ")),
        "Content-Length": size,
        "Cache-Control": "private, no-store",
    }
    # Django reads the wrong kind of iterator to its end before it sends anything.
    pieces = _awaited(content) if isinstance(request._request, ASGIRequest) else _read(content)
    return StreamingHttpResponse(pieces, content_type=type, headers=headers)


def _read(content: IO[bytes]) -> Iterator[bytes]:
    with content:
        while piece := content.read(PIECE_BYTES):
            yield piece


async def _awaited(content: IO[bytes]) -> AsyncIterator[bytes]:
    with content:
        while piece := await asyncio.to_thread(content.read, PIECE_BYTES):
            yield piece
