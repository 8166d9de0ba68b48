"""The model door, at /v1."""

from collections.abc import Hashable
from typing import Any

from kirto.gate import bodies, budgets
from kirto.gate.budgets import Cost
from kirto.gate.config.policy import Regime
from kirto.gate.config.schema import Provider, Upstream
from kirto.gate.doors.door import Door, advice
from kirto.gate.doors.model_apis import APIS, Api, count
from kirto.gate.guardrails import parts
from kirto.gate.guardrails.streams import Delta
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.trail.records import Usage
from kirto.gate.wire import Answer

READ_KEYS = frozenset({"model", "max_tokens", "max_completion_tokens", "max_output_tokens", "n"})
BYTES_PER_TOKEN = 4
# Past this size a body may be mostly images, whose bytes say little about their tokens.
MOSTLY_TEXT_BYTES = 64_000
ATTACHMENT_TOKENS = 2000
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
    _input_estimate = 0
    _output_length = 0

    def read(self) -> None:
        request = self.request
        api = APIS.get(request.path)
        if api is None:
            served = ", ".join([*APIS, "/v1/models"])
            raise Refusal(Reason.NOT_FOUND, f"Gate cannot read calls to this path; it serves {served}")
        self.api, self.method = api(), request.path.removeprefix("/v1/")
        if request.method != "POST":
            raise Refusal(Reason.INVALID_REQUEST, f"{request.path} takes POST", status=405)
        self.document = bodies.read_object(request.body)
        bodies.refuse_look_alikes(self.document, READ_KEYS)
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

    def variables(self, upstream: Upstream) -> dict[str, Any]:
        return {"model": self.target, "provider": upstream.name}

    def url(self, upstream: Upstream) -> str:
        assert isinstance(upstream, Provider)
        return self.query(endpoint(upstream, self.method))

    def reservation(self, regime: Regime) -> tuple[Cost, Cost]:
        if not self.api.billed:
            return Cost(calls=1), Cost(calls=1)
        price = self.policy.price_of(self.target)
        if price is None and any(allowance.unit == "money" for allowance in regime.allowances):
            raise Refusal(
                Reason.BUDGET_EXCEEDED, "a budget in money applies, and this model is not in `prices`"
            )
        self._input_estimate = given = self._estimate_input()
        asked = assumed = 0
        if limits := self.api.output_limits:
            choices = count(self.document, "n") or 1
            asked = choices * max(count(self.document, name) for name in limits)
            assumed = asked or choices * self.policy.config.limits.reserve_output_tokens
        needed = budgets.token_cost(price, given, asked)
        return needed, needed if assumed == asked else budgets.token_cost(price, given, assumed)

    def _estimate_input(self) -> int:
        size = len(self.request.body)
        if size <= MOSTLY_TEXT_BYTES:
            return -(-size // BYTES_PER_TOKEN)
        return min(
            size // BYTES_PER_TOKEN, _text_length(self.document) // BYTES_PER_TOKEN + ATTACHMENT_TOKENS
        )

    def observe(self, document: Any, streamed: bool) -> None:
        self.api.observe(document, streamed)
        self.finished = self.finished or self.api.ended
        if streamed:
            deltas, _ = self.api.lanes(document)
            self._output_length += sum(len(delta.owner[delta.key]) for delta in deltas)
        elif self.api.usage is None and self.api.output_limits:
            self._output_length = _text_length(document)

    def lanes(self, document: Any) -> tuple[list[Delta], list[Hashable]]:
        return self.api.lanes(document)

    def used(self, reserved: Cost, failed: bool) -> tuple[Usage | None, Cost]:
        usage = self.api.usage
        if not self.api.billed or (failed and usage is None):
            return None, Cost(calls=1)
        if usage is None or not self.api.final:
            known = usage or Usage(self._input_estimate, 0)
            output = max(known.output_tokens, -(-self._output_length // BYTES_PER_TOKEN))
            usage = Usage(known.input_tokens, output, known.cached_tokens, estimated=True)
        price = self.policy.price_of(self.target)
        return usage, budgets.token_cost(price, usage.input_tokens, usage.output_tokens, usage.cached_tokens)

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


def endpoint(provider: Provider, path: str) -> str:
    """Anthropic's SDK takes a base URL without /v1, unlike OpenAI's, so there Gate takes either."""
    base = provider.base_url.rstrip("/")
    return f"{base.removesuffix('/v1')}/v1/{path}" if provider.api == "anthropic" else f"{base}/{path}"


def _text_length(document: Any) -> int:
    lengths = []

    def measure(text: str, editable: bool) -> str:
        lengths.append(len(text))
        return text

    parts.walk(document, measure)
    return sum(lengths)
