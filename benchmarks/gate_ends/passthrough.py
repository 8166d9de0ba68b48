"""The floor: a bare ASGI proxy on Gate's server and HTTP client, which reads and records nothing."""

import os
from functools import cache
from typing import Any

import aiohttp


@cache
def session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(os.environ["UPSTREAM"], connector=aiohttp.TCPConnector(limit=0))


async def app(scope: Any, receive: Any, send: Any) -> None:
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message["body"], message.get("more_body", False)
    async with session().post(
        scope["path"], data=body, headers={"content-type": "application/json"}
    ) as reply:
        content = await reply.read()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    await send({"type": "http.response.body", "body": content})
