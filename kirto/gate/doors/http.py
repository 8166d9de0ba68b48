"""The HTTP door, at /http/<name>/…: any REST service, with its credential kept in Gate."""

from collections.abc import Iterable
from email.message import Message
from hashlib import sha256
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode, urljoin

from yarl import URL

from kirto.gate import bodies, budgets
from kirto.gate.budgets import Cost
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import HttpService, Upstream
from kirto.gate.doors import http_requests
from kirto.gate.doors.door import Door, advice
from kirto.gate.doors.http_requests import FORM, JSON, Pairs
from kirto.gate.guardrails import files
from kirto.gate.guardrails.screen import Screen
from kirto.gate.identity.callers import Identity
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.wire import METHOD_OVERRIDES, Answer, Headers

READS = ("GET", "HEAD", "OPTIONS")
METHODS = (*READS, "POST", "PUT", "PATCH", "DELETE")
# No rule or guardrail reads a header, so any other crosses only if the service lists it.
FORWARDED = frozenset(
    """accept accept-encoding accept-language content-type idempotency-key if-match if-none-match
    if-modified-since if-unmodified-since prefer user-agent traceparent tracestate x-request-id""".split()  # noqa: SIM905
)


class HttpDoor(Door):
    hop = "http"
    all_data = True

    upstream: HttpService | None = None
    _query: Pairs
    _form: Pairs | None = None
    _variables: dict[str, Any]

    def refuse_ambiguity(self) -> None:
        request = self.request
        request.refuse_repeats()
        if any(name.replace("_", "-") in METHOD_OVERRIDES for name in request.headers):
            raise Refusal(Reason.INVALID_REQUEST, "a header would override the request's method")
        if request.body and request.method in READS:
            raise Refusal(Reason.INVALID_REQUEST, f"a {request.method} request cannot have a body")

    def read(self) -> None:
        request = self.request
        self.upstream = service = self.policy.http_services.get(request.raw_name)
        self.method, self.target = request.method[:20], request.raw_subpath or "/"
        self.writes = request.method not in READS
        if service is None:
            raise Refusal(Reason.NOT_FOUND, "no HTTP service of this name is configured")
        if request.method not in METHODS:
            raise Refusal(Reason.INVALID_REQUEST, f"Gate forwards only {', '.join(METHODS)}", status=405)
        self.target = http_requests.read_path(request.raw_subpath)
        self._query = http_requests.read_pairs(request.raw_query, "query")
        query = http_requests.fields_of(self._query, service.lists)
        self.document = self._read_body(service)
        http_requests.refuse_overrides(query, self.document)
        self._variables = {"method": self.method, "path": self.target, "query": query, "body": self.document}

    def _read_body(self, service: HttpService) -> Any:
        body = self.request.body
        if not body:
            return {}
        self.request.refuse_compression()
        media_type, parameters = self.request.content_type("")
        if parameters in ("", "charset=utf-8"):
            if JSON.fullmatch(media_type):
                return http_requests.read_json(body)
            if media_type == FORM:
                self._form = http_requests.read_pairs(body.decode("latin-1"), "form")
                return http_requests.fields_of(self._form, service.lists, numbers=True)
        elif "charset" in parameters or media_type == FORM or JSON.fullmatch(media_type):
            raise Refusal(Reason.INVALID_REQUEST, "Gate reads bodies only in UTF-8", status=415)
        if media_type not in map(str.lower, service.media_types):
            message = "the Content-Type must be that of JSON or a form, or among the service's `media_types`"
            raise Refusal(Reason.INVALID_REQUEST, message, status=415)
        # As text, it is an error to any rule that looks for a field in it.
        return body.decode(errors="replace")

    def variables(self, upstream: Upstream) -> dict[str, Any]:
        return {"service": upstream.name, **self._variables}

    def substance(self) -> Any:
        request = self.request
        return [request.method, request.raw_subpath, request.raw_query, sha256(request.body).hexdigest()]

    def url(self, upstream: Upstream) -> URL:
        """Marked as encoded, or the client would send another spelling than the one that was permitted."""
        assert isinstance(upstream, HttpService)
        base, path, query = str(URL(upstream.url)), self.request.raw_subpath, self.request.raw_query
        return URL((base.rstrip("/") + path if path else base) + (f"?{query}" if query else ""), encoded=True)

    async def prepare(self, identity: Identity, headers: dict[str, str]) -> None:
        assert self.upstream is not None
        for name in headers.keys() - FORWARDED - {name.lower() for name in self.upstream.headers}:
            del headers[name]

    def screen_request(self, screen: Screen, headers: dict[str, str]) -> bytes | None:
        if screen.document([self.target, *map(list, self._query)], "request", all_data=True):
            raise Refusal(Reason.GUARDRAIL_BLOCKED, "a guardrail would rewrite the path or the query")
        if self._form is None and self.request.body and not JSON.fullmatch(self.request.content_type("")[0]):
            screened = self._screen_bytes(screen)
            return None if screened == self.request.body else screened
        holder: list[Any] = [self.document if self._form is None else list(map(list, self._form))]
        if not screen.document(holder, "request", all_data=True):
            return None
        if self._form is not None:
            return urlencode([(name, text) for name, text in holder[0]]).encode()
        return bodies.dump(holder[0])

    def _screen_bytes(self, screen: Screen) -> bytes:
        header = Message()
        header["content-type"] = self.request.headers.get("content-type", "")
        if header.get_content_maintype() == "multipart" and (boundary := header.get_boundary()):
            return files.read_parts(self.request.body, boundary.encode(), screen.reader("request"))
        return screen.body(self.request.body, "request")

    def reservation(self, regime: Regime) -> tuple[Cost, Cost, None]:
        assert self.upstream is not None
        cost = Cost(calls=1, money=budgets.from_money(self.upstream.price))
        return cost, cost, None

    def reply_headers(self, raw: Iterable[tuple[bytes, bytes]]) -> Headers:
        """With the entity's tag, and with the address of what was made, if that is behind this door."""
        assert self.upstream is not None
        named = {name.lower(): value for name, value in raw}
        headers = super().reply_headers(raw) + ([(b"etag", named[b"etag"])] if b"etag" in named else [])
        if (location := named.get(b"location", b"").decode("latin-1")) and "[" not in location:
            base = str(URL(self.upstream.url)).rstrip("/")
            if (made := urljoin(str(self.url(self.upstream)), location)).startswith(f"{base}/"):
                door = f"/http/{self.upstream.name}{made.removeprefix(base)}"
                headers.append((b"location", door.encode("latin-1")))
        return headers

    def refuse(self, refusal: Refusal, trail: str) -> Answer:
        status, stage = refusal.http_status, "reply" if refusal.after_leaving else "request"
        problem = {
            "type": "about:blank",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": str(refusal),
            "code": refusal.reason.value,
            "stage": stage,
            "trail": trail,
        }
        # A service cannot send these through Gate, so a caller can believe them.
        own = {b"kirto-refusal": refusal.reason.value.encode(), b"kirto-stage": stage.encode()}
        challenge = {b"www-authenticate": b"Bearer"} if status == 401 else {}
        body = bodies.dump(problem | ({"rule": refusal.rule} if refusal.rule else {}))
        return Answer(status, body, tuple((dict(advice(refusal)) | own | challenge).items()))
