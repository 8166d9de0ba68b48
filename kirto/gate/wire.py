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
METHOD_OVERRIDES = ("x-http-method", "x-http-method-override", "x-method-override", "x-method")
NOT_FORWARDED = frozenset(
    f"""{HOP_BY_HOP} host expect accept-encoding authorization x-api-key api-key cookie origin referer
    forwarded x-real-ip x-original-url x-rewrite-url content-md5 content-digest""".split()
).union(METHOD_OVERRIDES)
NOT_FORWARDED_FAMILIES = ("kirto-", "proxy-", "x-forwarded-")
# Gate may share an origin with the web product, where an upstream must set no cookie and no policy.
NOT_RETURNED = frozenset(
    f"""{HOP_BY_HOP} date server set-cookie www-authenticate location alt-svc link refresh etag content-md5
    content-digest strict-transport-security content-security-policy x-content-type-options clear-site-data
    kirto-trail kirto-refusal kirto-stage""".encode().split()
)
# An upstream may say that a call is in doubt, but only Gate can say that it never left.
IN_DOUBT = (b"kirto-stage", b"reply")
INERT = [(b"x-content-type-options", b"nosniff"), (b"content-security-policy", b"sandbox")]
SINGLE = (
    "authorization",
    "x-api-key",
    "api-key",
    "content-type",
    "content-encoding",
    "idempotency-key",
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
        return parse_qsl(self.raw_query, keep_blank_values=True)

    @property
    def raw_query(self) -> str:
        query: bytes = self.scope["query_string"]
        return query.decode("latin-1")

    @property
    def raw_name(self) -> str:
        """NAME in /DOOR/NAME/…, as it was sent."""
        return "".join(self._raw_parts()[2:3])

    @property
    def raw_subpath(self) -> str:
        """What follows that name."""
        return "".join(f"/{rest}" for rest in self._raw_parts()[3:])

    def _raw_parts(self) -> list[str]:
        path: bytes = self.scope["raw_path"]
        return path.decode("latin-1").split("/", 3)

    @property
    def idempotency_key(self) -> str:
        return self.headers.get("idempotency-key", "")

    def content_type(self, default: str) -> tuple[str, str]:
        """The media type and its parameters."""
        declared = self.headers.get("content-type", default).lower().replace(" ", "").replace('"', "")
        media_type, _, parameters = declared.partition(";")
        return media_type, parameters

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
            raise Refusal(
                Reason.TOO_LARGE,
                f"the body is larger than the limit of {limit} bytes (`limits.request_bytes`),"
                " which counts any files in it, a third larger in base64",
            )
        self.body = b"".join(chunks)

    def refuse_repeats(self) -> None:
        if self.repeated:
            raise Refusal(Reason.INVALID_REQUEST, f"the header {self.repeated[:60]} is given twice")

    def refuse_compression(self) -> None:
        if self.headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(Reason.INVALID_REQUEST, "Gate does not read compressed bodies", status=415)

    def refuse_ambiguity(self) -> None:
        self.refuse_repeats()
        if not self.body:
            return
        if self.method != "POST":
            raise Refusal(Reason.INVALID_REQUEST, f"a {self.method} request cannot have a body")
        media_type, parameters = self.content_type("application/json")
        if media_type not in ("application/json", "application/a2a+json") or parameters not in (
            "",
            "charset=utf-8",
        ):
            raise Refusal(Reason.INVALID_REQUEST, "Gate reads only application/json in UTF-8", status=415)
        self.refuse_compression()

    def forwarded_headers(self, credentials: Iterable[str]) -> dict[str, str]:
        headers = {name: value for name, value in self.headers.items() if is_forwarded(name)}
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
            status, headers if status in (204, 304) else [*headers, (b"content-length", b"%d" % len(body))]
        )
        await self.write(body, more=False)

    async def answer(self, answer: Answer, *headers: tuple[bytes, bytes]) -> None:
        await self.respond(
            answer.status, [(b"content-type", b"application/json"), *answer.headers, *headers], answer.body
        )


def is_forwarded(header: str) -> bool:
    return header not in NOT_FORWARDED and not header.startswith(NOT_FORWARDED_FAMILIES)


def returned_headers(raw: Iterable[tuple[bytes, bytes]]) -> Headers:
    headers = [(name.lower(), value) for name, value in raw]
    return [
        pair
        for pair in headers
        if pair == IN_DOUBT or (pair[0] not in NOT_RETURNED and not pair[0].startswith(b"access-control-"))
    ]
