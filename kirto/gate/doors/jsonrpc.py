"""What the MCP and A2A doors share: one JSON-RPC message in, a JSON-RPC error out."""

from typing import Any

from kirto.gate import bodies, budgets
from kirto.gate.budgets import Cost
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import McpServer, PeerAgent, Upstream
from kirto.gate.doors.door import Door, advice
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.wire import Answer

ENVELOPE = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})
# Clients show the error of a request that was answered with 200, and hide the body of any other.
ANSWERED_IN_BAND = (Reason.ACCESS_DENIED, Reason.BUDGET_EXCEEDED, Reason.GUARDRAIL_BLOCKED)


class JsonRpcDoor(Door):
    request_id: str | int | None = None
    params: dict[str, Any]
    # False for a call that only follows or ends work that was paid for when it began.
    priced = True

    def read_message(self) -> str | None:
        """The method, or None when the message is a response."""
        message = self.document = bodies.read_object(self.request.body)
        id, method = message.get("id"), message.get("method")
        if id is not None and type(id) not in (str, int):
            raise Refusal(Reason.INVALID_REQUEST, "`id` must be a string or a whole number")
        self.request_id = id if "method" in message else None
        bodies.refuse_look_alikes(message, ENVELOPE)
        responds = "result" in message or "error" in message
        if message.get("jsonrpc") != "2.0" or ("method" in message) == responds:
            raise Refusal(Reason.INVALID_REQUEST, "the body is not one JSON-RPC 2.0 request or response")
        if not responds and not (isinstance(method, str) and len(method) <= 100):
            raise Refusal(Reason.INVALID_REQUEST, "`method` must be the name of a method")
        self.params = {} if message.get("params") is None else message["params"]
        if not isinstance(self.params, dict):
            raise Refusal(Reason.INVALID_REQUEST, "`params` must be an object", rpc_code=-32602)
        return method

    def substance(self) -> Any:
        """Without what a client numbers afresh for each attempt."""
        return [self.method, {name: value for name, value in self.params.items() if name != "_meta"}]

    def url(self, upstream: Upstream) -> str:
        assert isinstance(upstream, McpServer | PeerAgent)
        return self.query(upstream.url)

    def reservation(self, regime: Regime) -> tuple[Cost, Cost, None]:
        assert isinstance(self.upstream, McpServer | PeerAgent)
        cost = Cost(calls=1, money=budgets.from_money(self.upstream.price) if self.priced else 0)
        return cost, cost, None

    def error(self, refusal: Refusal, trail: str) -> dict[str, Any]:
        # Gate's own codes mirror the HTTP status, outside the range that JSON-RPC reserves.
        own = -32600 if refusal.reason is Reason.INVALID_REQUEST else -31000 - refusal.http_status
        data = {
            "code": refusal.reason.value,
            "trail": trail,
            "stage": "reply" if refusal.after_leaving else "request",
        }
        if refusal.rule:
            data["rule"] = refusal.rule
        return {"code": refusal.rpc_code or own, "message": str(refusal), "data": data}

    def challenge(self) -> str:
        return "Bearer"

    def refuse(self, refusal: Refusal, trail: str) -> Answer:
        in_band = refusal.reason in ANSWERED_IN_BAND and self.request_id is not None
        status = refusal.status or (200 if in_band else refusal.http_status)
        body = bodies.dump({"jsonrpc": "2.0", "id": self.request_id, "error": self.error(refusal, trail)})
        challenge = ((b"www-authenticate", self.challenge().encode()),) if status == 401 else ()
        return Answer(status, body, (*advice(refusal), *challenge))
