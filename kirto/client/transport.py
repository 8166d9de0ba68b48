"""Requests with exact numbers, whose refusals are exceptions."""

import time
from decimal import Decimal
from typing import Any, TypeVar

import httpx2
import msgspec

from kirto.client.errors import KirtoError, Unreachable

# The seconds between the attempts of a request that is safe to repeat.
PAUSES = (0.5, 1.0, 2.0, 4.0)

T = TypeVar("T")

encode = msgspec.json.Encoder(decimal_format="number").encode


def read(reply: httpx2.Response, shape: type[T]) -> T:
    return msgspec.json.Decoder(shape, float_hook=Decimal).decode(reply.content)


class Transport:
    def __init__(self, url: str, token: str) -> None:
        base = url.rstrip("/").removesuffix("/api/v1") + "/api/v1"
        self.http = httpx2.Client(
            base_url=base, headers={"Authorization": f"Bearer {token.strip()}"}, timeout=60
        )

    def send(self, method: str, path: str, **options: Any) -> httpx2.Response:
        try:
            reply = self.http.request(method, path, **options)
        except httpx2.TransportError as error:
            raise Unreachable(0, f"{self.http.base_url} did not answer: {error!r}") from error
        if reply.is_success:
            return reply
        is_problem = "problem+json" in reply.headers.get("Content-Type", "")
        problem = read(reply, dict[str, Any]) if is_problem else {}
        detail = problem.get("detail", f"{reply.url} answered {reply.status_code} {reply.reason_phrase}.")
        kind = Unreachable if reply.is_server_error or reply.status_code == 429 else KirtoError
        raise kind(reply.status_code, detail, problem)

    def repeat(self, method: str, path: str, **options: Any) -> httpx2.Response:
        for pause in PAUSES:
            try:
                return self.send(method, path, **options)
            except Unreachable:
                time.sleep(pause)
        return self.send(method, path, **options)

    def post(self, path: str, body: dict[str, Any], key: str | None = None) -> httpx2.Response:
        """What is None in the body is left out. With an idempotency key, the request may be repeated."""
        content = encode({name: value for name, value in body.items() if value is not None})
        headers = {"Content-Type": b"application/json"} | ({"Idempotency-Key": key.encode()} if key else {})
        return (self.repeat if key else self.send)("POST", path, content=content, headers=headers)
