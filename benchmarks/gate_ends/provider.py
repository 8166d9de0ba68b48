"""A model provider that answers at once, as an ASGI app. A stream sends one chunk and stays open."""

import json
from typing import Any

ANSWER = "The order qualifies for a refund."
COMMON = {"id": "chatcmpl-1", "created": 1, "model": "gpt-bench"}
WHOLE = json.dumps(
    {
        **COMMON,
        "object": "chat.completion",
        "choices": [
            {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}
        ],
        "usage": {"prompt_tokens": 40, "completion_tokens": 8, "total_tokens": 48},
    }
).encode()
CHUNK = {**COMMON, "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {"content": ANSWER}}]}
FIRST_EVENT = f"data: {json.dumps(CHUNK)}\n\n".encode()


async def app(scope: Any, receive: Any, send: Any) -> None:
    message = await receive()
    body = message["body"]
    while message.get("more_body"):
        message = await receive()
        body += message["body"]
    streaming = b'"stream": true' in body
    headers = [(b"content-type", b"text/event-stream" if streaming else b"application/json")]
    if not streaming:
        headers.append((b"content-length", b"%d" % len(WHOLE)))
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send(
        {"type": "http.response.body", "body": FIRST_EVENT if streaming else WHOLE, "more_body": streaming}
    )
    if streaming:
        await receive()
