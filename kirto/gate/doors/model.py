"""The model door, at /v1, and at /openai for Azure's clients."""

import re
from collections.abc import Hashable, Iterable
from typing import Any
from urllib.parse import urlsplit

from kirto.gate import bodies
from kirto.gate.budgets import Cost, Ending
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Provider, Upstream
from kirto.gate.doors.door import Door, advice
from kirto.gate.doors.model_apis import APIS, Api
from kirto.gate.guardrails.streams import Delta
from kirto.gate.identity.callers import Identity
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.spend.bounds import Output
from kirto.gate.spend.meter import Meter
from kirto.gate.trail.records import CallSettled
from kirto.gate.wire import Answer, Headers

PATH = re.compile(r"/(?:openai/v1|openai|v1)(?:/deployments/(?P<deployment>[^/]+))?/(?P<method>.*)", re.S)
# With either of these, OpenAI or xAI answers at once and does the work where Gate cannot see it.
DETACHED = ("background", "deferred")
READ_KEYS = frozenset(
    {"model", "models", "fallbacks", "tools", "thinking", "n", *DETACHED}
    | {field for api in APIS.values() for field in api.output_limits or ()}
)
MOST_MODELS = 20
ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
}


class ModelDoor(Door):
    hop = "model"
    parameters = ("beta", "api-version")

    api: Api
    _meter: Meter | None = None
    _renamed = False

    def read(self) -> None:
        request = self.request
        deployment, method = split_path(request.path)
        api = APIS.get(f"/v1/{method}")
        if api is None:
            served = ", ".join([*APIS, "/v1/models"])
            raise Refusal(Reason.NOT_FOUND, f"Gate cannot read calls to this path; it serves {served}")
        self.api, self.method = api(), method
        if request.method != "POST":
            raise Refusal(Reason.INVALID_REQUEST, f"{request.path} takes POST", status=405)
        self.document = bodies.read_object(request.body)
        bodies.refuse_look_alikes(self.document, READ_KEYS)
        # Azure goes by the deployment and other providers by the body, so the two must name one model.
        if deployment and self.document.get("model") != deployment:
            self.document["model"], self._renamed = deployment, True
        model = self.document.get("model")
        if not isinstance(model, str) or not 0 < len(model) <= 200 or not model.isprintable() or " " in model:
            raise Refusal(Reason.INVALID_REQUEST, "`model` must be the name of a model")
        self.target = model
        self.upstream = provider = self.policy.provider_for(model, api.provider)
        if provider is None:
            raise Refusal(
                Reason.NOT_FOUND, f"no {api.provider} provider is configured for this model", detail=model
            )
        self.fallback = self.policy.providers[provider.fallback] if provider.fallback else None
        for name in DETACHED:
            if self.document.get(name):
                message = f"Gate cannot count a call with `{name}`; leave it out, and stream a long call"
                raise Refusal(Reason.INVALID_REQUEST, message)

    def variables(self, upstream: Upstream) -> dict[str, Any]:
        return {"model": self.target, "provider": upstream.name}

    def other_targets(self) -> list[dict[str, Any]]:
        """The models that the provider may run instead of the one called, or as its advisor."""
        holders = [*bodies.objects(self.document, "fallbacks"), *bodies.objects(self.document, "tools")]
        listed = self.document.get("models")
        named = [*(holder.get("model") for holder in holders), *(listed if isinstance(listed, list) else ())]
        models = dict.fromkeys(name for name in named if isinstance(name, str))
        if len(models) > MOST_MODELS or any(len(name) > 200 for name in models):
            raise Refusal(Reason.INVALID_REQUEST, f"a call may name {MOST_MODELS} models of 200 characters")
        return [{"model": name} for name in models]

    def url(self, upstream: Upstream) -> str:
        assert isinstance(upstream, Provider)
        return self.query(endpoint(upstream, self.method))

    async def prepare(self, identity: Identity, headers: dict[str, str]) -> None:
        assert isinstance(self.upstream, Provider)
        if self._renamed:
            self.request.body = bodies.dump(self.document)
        if self.api.billed:
            self._meter = Meter(self.policy, self.upstream, self.api, self.document, self.request.body)
            await self._meter.find_price()

    def reservation(self, regime: Regime) -> tuple[Cost, Cost, Output | None]:
        return self._meter.reservation(regime) if self._meter else (Cost(calls=1), Cost(calls=1), None)

    def reply_headers(self, raw: Iterable[tuple[bytes, bytes]]) -> Headers:
        bound = [(b"kirto-output-bound", b"%d" % self.bound.tokens)] if self.bound else []
        return super().reply_headers(raw) + bound

    def observe(self, document: Any, streamed: bool) -> None:
        self.api.observe(document, streamed)
        self.finished = self.finished or self.api.ended
        if self._meter:
            self._meter.observe(document, streamed)

    def lanes(self, document: Any) -> tuple[list[Delta], list[Hashable]]:
        return self.api.lanes(document)

    def used(self, record: CallSettled, reserved: Cost, ending: Ending, abandoned: bool) -> Cost:
        return self._meter.settle(record, self.bound, ending, abandoned) if self._meter else reserved

    @property
    def _anthropic(self) -> bool:
        api = APIS.get(self.request.path)
        return api.provider == "anthropic" if api else "anthropic-version" in self.request.headers

    def refuse(self, refusal: Refusal, trail: str) -> Answer:
        status, reason = refusal.http_status, refusal.reason.value
        kind = ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        document: dict[str, Any]
        if self._anthropic:
            error = {"type": kind, "message": str(refusal), "details": {"error_code": reason}}
            document = {"type": "error", "error": error, "request_id": trail}
        else:
            document = {"error": {"message": str(refusal), "type": kind, "param": None, "code": reason}}
        challenge = ((b"www-authenticate", b"Bearer"),) if status == 401 else ()
        return Answer(status, bodies.dump(document), (*advice(refusal), *challenge))

    def refuse_in_stream(self, refusal: Refusal, trail: str) -> bytes:
        document = bodies.load(self.refuse(refusal, trail).body)
        if self.method == "responses":
            document |= {
                "type": "error",
                "code": refusal.reason.value,
                "message": str(refusal),
                "param": None,
            }
        name = b"event: error\n" if "type" in document else b""
        return name + b"data: " + bodies.dump(document) + b"\n\n"


def split_path(path: str) -> tuple[str, str]:
    """The Azure deployment that a path names, if any, and the method."""
    parts = PATH.fullmatch(path)
    return (parts["deployment"] or "", parts["method"]) if parts else ("", "")


def endpoint(provider: Provider, path: str) -> str:
    """Anthropic's SDK takes a base URL without /v1, unlike OpenAI's, so there Gate takes either."""
    address = urlsplit(provider.base_url)
    base = address.path.rstrip("/")
    if provider.api == "anthropic":
        base = f"{base.removesuffix('/v1')}/v1"
    return address._replace(path=f"{base}/{path}", fragment="").geturl()
