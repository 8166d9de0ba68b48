"""HTTP over ASGI, and which headers cross Gate."""

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from kirto.gate.refusals import Reason, Refusal

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]
Headers = list[tuple[bytes, bytes]]

HOP_BY_HOP = "connection keep-alive te trailer transfer-encoding upgrade content-length content-encoding"
NOT_FORWARDED = frozenset(
    f"""{HOP_BY_HOP} host expect accept-encoding authorization x-api-key api-key cookie origin referer
    forwarded x-real-ip x-http-method x-http-method-override x-method-override x-original-url x-rewrite-url
    content-md5 content-digest""".split()
)
NOT_FORWARDED_FAMILIES = ("kirto-", "proxy-", "x-forwarded-")
# Gate may share an origin with the web product, where an upstream must set no cookie and no policy.
NOT_RETURNED = frozenset(
    f"""{HOP_BY_HOP} date server set-cookie www-authenticate location alt-svc link refresh etag content-md5
    content-digest strict-transport-security content-security-policy x-content-type-options clear-site-data
    kirto-trail""".encode().split()
)
INERT = [(b"x-content-type-options", b"nosniff"), (b"content-security-policy", b"sandbox")]
SINGLE = (
    "authorization",
    "x-api-key",
    "content-type",
    "content-encoding",
    "kirto-",
    "mcp-",
    "a2a-version",
    "origin",
)


class Disconnected(Exception):
    pass


class Answer(NamedTuple):
    """A whole JSON reply of Gate's own."""

    status: int
    body: bytes
    headers: tuple[tuple[bytes, bytes], ...] = ()


class Request:
    __slots__ = ("body", "headers", "method", "path", "receive", "repeated", "scope", "send")

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope, self.receive, self.send = scope, receive, send
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.body = b""
        self.repeated = ""
        self.headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            name, value = raw_name.decode("latin-1"), raw_value.decode(errors="replace")
            if name in self.headers:
                value = f"{self.headers[name]}, {value}"
                if name.startswith(SINGLE):
                    self.repeated = name
            self.headers[name] = value

    @property
    def query(self) -> list[tuple[str, str]]:
        return parse_qsl(self.scope["query_string"].decode("latin-1"), keep_blank_values=True)

    def base_url(self, public_url: str | None) -> str:
        return (public_url or f"{self.scope['scheme']}://{self.headers.get('host', 'localhost')}").rstrip("/")

    async def read(self, limit: int) -> None:
        """Stops at the limit, and does not begin if the length given is past it."""
        declared = self.headers.get("content-length", "")
        size, chunks, more = 0, [], not (declared.isdigit() and int(declared) > limit)
        while more and size <= limit:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise Disconnected
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            more = message.get("more_body", False)
        if not chunks or size > limit:
            raise Refusal(Reason.TOO_LARGE, f"the body is larger than the limit of {limit} bytes")
        self.body = b"".join(chunks)

    def refuse_ambiguity(self) -> None:
        if self.repeated:
            raise Refusal(Reason.INVALID_REQUEST, f"the header {self.repeated[:60]} is given twice")
        if not self.body:
            return
        if self.method != "POST":
            raise Refusal(Reason.INVALID_REQUEST, f"a {self.method} request cannot have a body")
        declared = (
            self.headers.get("content-type", "application/json").lower().replace(" ", "").replace('"', "")
        )
        media_type, _, parameters = declared.partition(";")
        if media_type not in ("application/json", "application/a2a+json") or parameters not in (
            "",
            "charset=utf-8",
        ):
            raise Refusal(Reason.INVALID_REQUEST, "Gate reads only application/json in UTF-8", status=415)
        if self.headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(Reason.INVALID_REQUEST, "Gate does not read compressed bodies", status=415)

    def forwarded_headers(self, credentials: Iterable[str]) -> dict[str, str]:
        headers = {
            name: value
            for name, value in self.headers.items()
            if name not in NOT_FORWARDED and not name.startswith(NOT_FORWARDED_FAMILIES)
        }
        for credential in credentials:
            headers = {name: value for name, value in headers.items() if credential not in value}
        headers["accept-encoding"] = "identity"
        return headers

    async def start(self, status: int, headers: Headers) -> None:
        await self.send({"type": "http.response.start", "status": status, "headers": headers + INERT})

    async def write(self, body: bytes, more: bool) -> None:
        await self.send({"type": "http.response.body", "body": body, "more_body": more})

    async def respond(self, status: int, headers: Headers, body: bytes) -> None:
        await self.start(
            status, headers if status == 204 else [*headers, (b"content-length", b"%d" % len(body))]
        )
        await self.write(body, more=False)

    async def answer(self, answer: Answer, *headers: tuple[bytes, bytes]) -> None:
        await self.respond(
            answer.status, [(b"content-type", b"application/json"), *answer.headers, *headers], answer.body
        )


def returned_headers(raw: Iterable[tuple[bytes, bytes]]) -> Headers:
    headers = [(name.lower(), value) for name, value in raw]
    return [
        pair for pair in headers if pair[0] not in NOT_RETURNED and not pair[0].startswith(b"access-control-")
    ]
