"""The HTTP client of one attempt. Every connector and SDK sends through it.

It keeps requests inside the endpoint, caps replies, and notes what became of each request that could
write. Connections are not reused between calls, because a write that meets a stale keep-alive
connection could not be told from one that was received.
"""

from __future__ import annotations

import base64
import math
import re
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from hashlib import sha256
from typing import Any
from urllib.parse import quote, unquote

import httpx2

from kirto import __version__
from kirto.connectors import certificates
from kirto.connectors.calls import Call, CallError
from kirto.connectors.files import MAX_INLINE_BYTES, CallFiles
from kirto.connectors.oauth2 import Bearer
from kirto.connectors.uploads import Upload
from kirto.engine.values import Value, dumps, normalize

MAX_REPLY_BYTES = 1_000_000
# For a protocol that has files in base64 inside its messages. A peer may repeat those that it was sent.
MAX_MESSAGE_BYTES = 3 * MAX_INLINE_BYTES
MAX_RETRY_AFTER = 3600.0
LOOPBACK = ("127.0.0.1", "::1", "localhost")


def within(endpoint: str, url: str) -> bool:
    """Whether `url` is the endpoint or lies under it, however the far end decodes its path."""
    base, target = httpx2.URL(endpoint), httpx2.URL(url)
    if (base.scheme, base.host, base.port) != (target.scheme, target.host, target.port) or target.userinfo:
        return False
    return not climbs(target.path) and f"{target.path}/".startswith(base.path.rstrip("/") + "/")


def climbs(path: str) -> bool:
    """Whether a path has a dot segment, also one hidden by encoding, backslashes or `;`."""
    segments = re.split(r"[/\\]", unquote(unquote(path)))
    return any(segment.partition(";")[0].strip() in (".", "..") for segment in segments)


def retry_after(headers: httpx2.Headers) -> float | None:
    """Seconds to wait, from `retry-after-ms` or from `Retry-After` as seconds or as a date."""
    text = headers.get("retry-after", "")
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif text[:1].isdigit():
            seconds = float(text)
        else:
            seconds = (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return None
    return None if math.isnan(seconds) else min(max(seconds, 0), MAX_RETRY_AFTER)


def status_error(response: httpx2.Response, detail: str, also_transient: tuple[int, ...] = ()) -> CallError:
    status = response.status_code
    transient = status in (408, 425, 429) or status >= 500 or status in also_transient
    return CallError(
        f"HTTP_{status}",
        f"{response.url.host} answered {status} {response.reason_phrase}"
        + (f": {detail}" if detail else "."),
        retryable=transient and response.headers.get("x-should-retry") != "false",
        retry_after=retry_after(response.headers),
    )


def too_large(advice: str = "", limit: int = MAX_REPLY_BYTES) -> CallError:
    return CallError("REPLY_TOO_LARGE", f"The reply is larger than {limit:,} bytes.{advice}")


def within_limit(result: Value) -> Value:
    """For what is left of a message once its files are taken out."""
    if len(dumps(normalize(result))) > MAX_REPLY_BYTES:
        raise too_large(" That is without its files.")
    return result


@cache
def tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@dataclass(eq=False)
class Exchange:
    """One request, and as much of its reply as was read."""

    left: bool = False
    reply: httpx2.Response | None = None
    body: bytearray = field(default_factory=bytearray)
    # Whether the reply is kept in `body`, and so limited.
    kept: bool = True

    @property
    def turned_away(self) -> bool:
        if self.reply is None:
            return not self.left
        stage = self.reply.headers.get("kirto-stage")
        if "kirto-refusal" in self.reply.headers and stage == "request":
            return True
        return self.reply.is_client_error and stage != "reply"

    @property
    def redirected(self) -> bool:
        """The server asked for the same request at another address."""
        return self.reply is not None and self.reply.status_code in (307, 308)

    async def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith("send_request_headers.started") and info["request"].method != b"CONNECT":
            self.left = True


class Wire:
    def __init__(self, call: Call, secret: str | None, timeout: float, pems: Mapping[str, str]) -> None:
        self.call = call
        self.files = CallFiles(call)
        self.secret = secret
        # The secrets that the connection's `tls` names.
        self.pems = pems
        # What must be scrubbed besides the secret, such as the tokens that it bought.
        self.hidden: set[str] = set()
        self.timeout = timeout
        self.reply_limit = MAX_REPLY_BYTES
        # Whether a write has left other than through `client`. Until the connector says, one may have.
        self.sent: bool | None = None
        # Tells the requests that do the call's work from a handshake or a poll.
        self.is_write: Callable[[httpx2.Request], bool] = lambda sent: sent.method not in ("GET", "HEAD")
        self.writes: list[Exchange] = []
        # Addresses outside the endpoint, on its origin, that the protocol itself prescribes.
        self.also_reads: list[str] = []
        # The latest POST. An MCP session's GET stream and its closing DELETE answer nothing.
        self.latest: Exchange | None = None
        self.trail: str | None = None
        self.permit: str | None = None
        self.fault: CallError | None = None
        grant = call.connection.oauth2 if call.connection else None
        self.bearer = Bearer(grant, self) if grant else None

    @property
    def one_write_at_most(self) -> bool:
        """Whether the answer to the last write speaks for the whole call."""
        return all(write.turned_away or write.redirected for write in self.writes[:-1])

    def client(self) -> httpx2.AsyncClient:
        """A client that carries the connection's credential and headers and the call's identity."""
        call = self.call
        if not (self.bearer or (call.connection and call.connection.username)):
            self.check_secret(r"[ -~\t]*", "a header")
        hooks = {"request": [self._leaving], "response": [self._arriving]}
        client = self.bare_client(call.endpoint, auth=self.bearer, event_hooks=hooks)
        client.headers.update(call.connection.headers if call.connection else {})
        return client

    def bare_client(self, url: str, **options: Any) -> httpx2.AsyncClient:
        """One that has nothing of the call but its TLS settings."""
        return httpx2.AsyncClient(
            headers={"User-Agent": f"kirto/{__version__}", "Accept-Encoding": "identity"},
            timeout=httpx2.Timeout(None, connect=10),
            verify=self.tls(),
            trust_env=httpx2.URL(url).host not in LOOPBACK,
            **options,
        )

    def tls(self) -> ssl.SSLContext:
        own = self.call.connection.tls if self.call.connection else None
        return certificates.context(own, self.pems) if own else tls()

    def check_secret(self, usable: str, place: str) -> None:
        """A library that meets such a secret would quote it in its error."""
        if self.secret and not re.fullmatch(usable, self.secret):
            breaks = "\n" in self.secret or "\r" in self.secret
            fault = "a line break" if breaks else "a control character or one outside ASCII"
            message = f"The secret '{self.call.secret_ref}' holds {fault}, which {place} cannot carry."
            raise self.fail(CallError("SECRET_UNUSABLE", f"{message} Store it again without that."))

    def fixed_headers(self, writes: bool) -> dict[str, str]:
        """Set last on every request, so that no input can replace them."""
        call = self.call
        headers = {}
        if call.case_id:
            headers = {
                "Kirto-Case": call.case_id,
                "Kirto-Step": quote(call.element),
                "Kirto-Call": call.job_id,
            }
            if call.writes and writes:
                headers["Idempotency-Key"] = call.idempotency_key
        if self.secret and not self.bearer and (connection := call.connection):
            if connection.username:
                pair = base64.b64encode(f"{connection.username}:{self.secret}".encode()).decode()
                headers["Authorization"] = f"Basic {pair}"
            elif connection.auth_header:
                headers[connection.auth_header] = self.secret
            else:
                headers["Authorization"] = f"Bearer {self.secret}"
        return headers

    def unlimited(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        """The body of a streamed reply, for a reader that sets its own limit."""
        response.request.extensions["kirto"].kept = False
        return response.aiter_bytes()

    def fail(self, error: CallError) -> CallError:
        """Keeps the first cause, since an SDK may wrap or swallow what is raised inside it."""
        self.fault = self.fault or error
        return error

    async def _leaving(self, request: httpx2.Request) -> None:
        beside = request.method == "GET" and str(request.url) in self.also_reads
        if not (beside or within(self.call.endpoint, str(request.url))):
            raise self.fail(CallError("OUTSIDE_ENDPOINT", f"{request.url} is outside the endpoint."))
        exchange, writes = Exchange(), self.is_write(request)
        request.headers.update(self.fixed_headers(writes))
        request.headers.pop("Kirto-Permit", None)
        if writes and self.call.permit:
            try:
                self.permit = self.call.permit(request, await _digest(request))
            except CallError as error:
                raise self.fail(error) from None
        request.extensions = {**request.extensions, "trace": exchange.trace, "kirto": exchange}
        if writes:
            self.writes.append(exchange)
        if request.method == "POST":
            self.latest = exchange

    async def _arriving(self, response: httpx2.Response) -> None:
        exchange = response.request.extensions["kirto"]
        exchange.reply = response
        if exchange is (self.writes[-1] if self.writes else self.latest or exchange):
            self.trail = response.headers.get("kirto-trail", self.trail)
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Capped(response.stream, self, exchange)


async def _digest(request: httpx2.Request) -> str:
    if not isinstance(request.stream, Upload):
        return sha256(await request.aread()).hexdigest()
    digest = sha256()
    async for piece in request.stream:
        digest.update(piece)
    return digest.hexdigest()


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, wire: Wire, exchange: Exchange) -> None:
        self._stream = stream
        self._wire = wire
        self._exchange = exchange

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            if self._exchange.kept:
                self._exchange.body += chunk
                if len(self._exchange.body) > self._wire.reply_limit:
                    raise self._wire.fail(too_large(limit=self._wire.reply_limit))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
