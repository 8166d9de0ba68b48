"""The HTTP client of one attempt. Every connector and SDK sends through it.

It keeps requests inside the endpoint, caps replies, and notes what rule 16 needs to know: whether
anything was sent. Connections are not reused between calls, because a write that meets a stale
keep-alive connection could not be told from one that was received.
"""

from __future__ import annotations

import base64
import math
import re
import ssl
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.parse import quote, unquote

import httpx2

from kirto import __version__
from kirto.connectors.calls import Call, CallError

MAX_REPLY_BYTES = 1_000_000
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
        doubtful=status >= 500 or status == 303,
    )


def provider_error(response: httpx2.Response) -> CallError:
    """Both providers put their words in `error.message`, and answer 409 to a lock that will clear."""
    try:
        detail = str(response.json()["error"]["message"])
    except (KeyError, TypeError, ValueError):
        detail = response.text
    return status_error(response, detail, also_transient=(409,))


def too_large() -> CallError:
    return CallError("REPLY_TOO_LARGE", f"The reply is larger than {MAX_REPLY_BYTES:,} bytes.", doubtful=True)


@cache
def tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class Wire:
    """`sent` is set when a request that may write starts to leave, unless the connector is `handshaking`."""

    def __init__(self, call: Call, secret: str | None, timeout: float) -> None:
        self.call = call
        self.secret = secret
        self.timeout = timeout
        self.sent = False
        self.handshaking = False
        self.trail: str | None = None
        self.reply: httpx2.Response | None = None
        self.fault: CallError | None = None

    def client(self) -> httpx2.AsyncClient:
        """A client that carries the connection's credential and headers and the call's identity."""
        call = self.call
        headers = {"User-Agent": f"kirto/{__version__}", "Accept-Encoding": "identity"}
        return httpx2.AsyncClient(
            headers={**headers, **(call.connection.headers if call.connection else {})},
            timeout=httpx2.Timeout(None, connect=10),
            verify=tls(),
            trust_env=httpx2.URL(call.endpoint).host not in LOOPBACK,
            event_hooks={"request": [self._leaving], "response": [self._arriving]},
        )

    def fixed_headers(self) -> dict[str, str]:
        """Set last on every request, so that no input can replace them."""
        call = self.call
        headers = {}
        if call.case_id:
            headers = {
                "Kirto-Case": call.case_id,
                "Kirto-Step": quote(call.element),
                "Kirto-Call": call.job_id,
            }
            if call.writes and not self.handshaking:
                headers["Idempotency-Key"] = call.idempotency_key
        if self.secret and (connection := call.connection):
            if connection.username:
                pair = base64.b64encode(f"{connection.username}:{self.secret}".encode()).decode()
                headers["Authorization"] = f"Basic {pair}"
            elif connection.auth_header:
                headers[connection.auth_header] = self.secret
            else:
                headers["Authorization"] = f"Bearer {self.secret}"
        return headers

    def fail(self, error: CallError) -> CallError:
        """Keeps the first cause, since an SDK may wrap or swallow what is raised inside it."""
        self.fault = self.fault or error
        return error

    async def _leaving(self, request: httpx2.Request) -> None:
        if not within(self.call.endpoint, str(request.url)):
            raise self.fail(
                CallError("OUTSIDE_ENDPOINT", f"{request.url} is outside the endpoint.", doubtful=self.sent)
            )
        request.headers.update(self.fixed_headers())
        request.extensions = {**request.extensions, "trace": self._trace}

    async def _trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith("send_request_headers.started") and not self.handshaking:
            self.sent |= info["request"].method not in (b"CONNECT", b"GET")

    async def _arriving(self, response: httpx2.Response) -> None:
        # An MCP session's GET stream and its closing DELETE are not the answer to the call.
        if response.request.method == "POST" or self.reply is None:
            self.reply = response
            self.trail = response.headers.get("kirto-trail", self.trail)
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Capped(response.stream, self)


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, wire: Wire) -> None:
        self._stream = stream
        self._wire = wire

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise self._wire.fail(too_large())
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
