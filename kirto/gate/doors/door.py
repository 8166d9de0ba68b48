"""What the pipeline asks of a door. An instance is one call."""

from collections.abc import Hashable, Iterable
from typing import Any, ClassVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from yarl import URL

from kirto.gate import bodies
from kirto.gate.budgets import Cost, Ending
from kirto.gate.config.policy import Policy
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Hop, Service, Upstream
from kirto.gate.guardrails.screen import Screen
from kirto.gate.guardrails.streams import Delta
from kirto.gate.identity.callers import Identity
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.runtime import Runtime
from kirto.gate.spend.bounds import Output
from kirto.gate.trail.records import Bound, CallSettled
from kirto.gate.wire import IN_DOUBT, Answer, Headers, Request, returned_headers

FREE = Cost()


class Door:
    hop: ClassVar[Hop]
    # The query parameters that may cross. Any other could carry what no rule or guardrail read.
    parameters: ClassVar[tuple[str, ...]] = ()
    # Whether a body has no fields of a protocol, so that guardrails read all of it.
    all_data: ClassVar[bool] = False

    # What `read` fills in. With no upstream, the door answers the call itself.
    upstream: Upstream | None = None
    fallback: Upstream | None = None
    document: Any = None
    method = ""
    target = ""
    # A handshake, a listing or the like: only hop-less rules read it, and it costs nothing.
    routine = False
    # Whether it may act at the upstream.
    writes = False
    # Whether guardrails read it.
    screened = True
    # Whether the reply may stay silent for as long as it likes.
    standing = False
    # Whether `vet` has anything to do.
    vets_replies = False
    # Set by `observe` on the last event of a stream, after which a client may hang up.
    finished = False
    # Set once the call is admitted, if a budget bounds its output.
    bound: Bound | None = None

    def __init__(self, runtime: Runtime, policy: Policy, request: Request) -> None:
        self.runtime, self.policy, self.request = runtime, policy, request

    @property
    def needs_permit(self) -> bool:
        """Whether writes to this upstream do."""
        return isinstance(self.upstream, Service) and self.upstream.permit == "required"

    def refuse_ambiguity(self) -> None:
        self.request.refuse_ambiguity()

    def read(self) -> None:
        """Understand the request, or raise Refusal."""
        raise NotImplementedError

    def variables(self, upstream: Upstream) -> dict[str, Any]:
        """This hop's variables for the rules."""
        raise NotImplementedError

    def other_targets(self) -> list[dict[str, Any]]:
        """What else the call can reach, each as the variables that differ. The rules must allow them all."""
        return []

    def substance(self) -> Any:
        """What a write asks for, as JSON that is the same each time it is repeated."""
        raise NotImplementedError

    def url(self, upstream: Upstream) -> str | URL:
        raise NotImplementedError

    def refuse(self, refusal: Refusal, trail: str) -> Answer:
        raise NotImplementedError

    def refuse_in_stream(self, refusal: Refusal, trail: str) -> bytes:
        """The event that ends a stream which has already begun."""
        return b"data: " + self.refuse(refusal, trail).body + b"\n\n"

    async def answer(self, identity: Identity, regime: Regime) -> Answer:
        """The reply to a call that has no upstream."""
        raise NotImplementedError

    async def prepare(self, identity: Identity, headers: dict[str, str]) -> None:
        """Adjust the headers or the body that will leave, or raise Refusal."""

    def screen_request(self, screen: Screen, headers: dict[str, str]) -> bytes | None:
        """The body as guardrails rewrote it, or None if they did not. Raises Refusal."""
        if not screen.document(self.document, "request"):
            return None
        self.rewritten(screen, headers)
        return bodies.dump(self.document)

    def rewritten(self, screen: Screen, headers: dict[str, str]) -> None:
        """A guardrail changed the document: keep the headers in step."""

    def reservation(self, regime: Regime) -> tuple[Cost, Cost, Output | None]:
        """What must be left in a budget, the most to set aside, and the output that can shrink to fit."""
        return FREE, FREE, None

    def reply_headers(self, raw: Iterable[tuple[bytes, bytes]]) -> Headers:
        return returned_headers(raw)

    async def vet(self, data: bytes) -> bytes:
        """What this caller may have of a reply, or of one event's data, before guardrails read it."""
        return data

    async def amend(self, body: bytes) -> bytes:
        """A last word on a whole reply."""
        return body

    def observe(self, document: Any, streamed: bool) -> None:
        """Sees the reply, or each event of a stream, as the upstream sent it."""

    def lanes(self, document: Any) -> tuple[list[Delta], list[Hashable]]:
        """The running texts in an event, and those that end with it."""
        return [], []

    def used(self, record: CallSettled, reserved: Cost, ending: Ending, abandoned: bool) -> Cost:
        """What a call that left has cost. `abandoned` says that it timed out and went to the fallback."""
        return reserved

    def query(self, url: str) -> str:
        """`url` with the caller's query. A parameter that `url` has already stays as it is."""
        if not self.request.scope["query_string"]:
            return url
        query = self.request.query
        for name, value in query:
            if name not in self.parameters or len(value) > 20:
                raise Refusal(Reason.INVALID_REQUEST, "Gate cannot read a query parameter", detail=name[:60])
        address = urlsplit(url)
        fixed = dict(parse_qsl(address.query, keep_blank_values=True))
        added = urlencode([(name, value) for name, value in query if name not in fixed])
        return address._replace(query="&".join(filter(None, [address.query, added]))).geturl()


def advice(refusal: Refusal) -> tuple[tuple[bytes, bytes], ...]:
    """Headers for a client that reads no further than the status."""
    # A 4xx would otherwise be taken to mean that the upstream did nothing.
    stage = (IN_DOUBT,) if refusal.after_leaving else ()
    if refusal.reason is not Reason.BUDGET_EXCEEDED:
        return stage
    # The providers' SDKs would otherwise sleep until a budget's window ends.
    wait = ((b"retry-after", b"%d" % refusal.retry_after),) if refusal.retry_after else ()
    return ((b"x-should-retry", b"false"), *wait)
