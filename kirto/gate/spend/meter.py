"""One model call's account: what it sets aside before it leaves, and what it is charged when it ends."""

import asyncio
from typing import Any

from msgspec.structs import replace

from kirto.gate import bodies, budgets
from kirto.gate.budgets import Cost, Ending
from kirto.gate.config.policy import Policy
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Price, Provider
from kirto.gate.doors.model_apis import Api
from kirto.gate.guardrails import parts
from kirto.gate.guardrails.files import Reader
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.spend import prices
from kirto.gate.spend.bounds import Output
from kirto.gate.spend.output_limits import OutputLimit
from kirto.gate.spend.usage import Run, total
from kirto.gate.trail.records import Bound, CallSettled, Usage

BYTES_PER_TOKEN = 4
# Past this size a body may be mostly images, whose bytes say little about their tokens.
MOSTLY_TEXT_BYTES = 64_000
ATTACHMENT_TOKENS = 2000


class Meter:
    def __init__(self, policy: Policy, provider: Provider, api: Api, document: Any, body: bytes) -> None:
        self._policy, self._provider, self._api, self._document = policy, provider, api, document
        self._input = _estimated_input(document, body)
        self._limit = OutputLimit(document, api.output_limits, provider) if api.output_limits else None
        self._variant = _variant(document)
        self._price: Price | prices.Listing | None = None
        self._output_length = 0

    async def find_price(self) -> None:
        model = self._document["model"]
        self._price = self._policy.price_of(model)
        if self._price is None:
            if not prices.listing.cache_info().currsize:
                await asyncio.to_thread(self._listing, model)
            self._price = self._listing(model)

    def reservation(self, regime: Regime) -> tuple[Cost, Cost, Output | None]:
        """The least and the most that the call can cost, and the output that decides between them."""
        units = {allowance.unit for allowance in regime.allowances}
        if not units - {"calls"}:
            return Cost(calls=1), Cost(calls=1), None
        if self._price is None and "money" in units:
            raise Refusal(
                Reason.BUDGET_EXCEEDED, "a budget in money applies, and this model is not in `prices`"
            )
        limit, rates = self._limit, prices.rates(self._price, self._input.input_tokens, self._variant)
        if limit is None:
            cost = prices.cost(rates, self._input)
            return cost, cost, None
        limit.refuse_unboundable()
        output = Output(
            limit.asked,
            limit.least,
            self._policy.config.limits.reserve_output_tokens,
            max(self._provider.max_output_tokens, limit.least),
            lambda tokens: prices.cost(rates, replace(self._input, output_tokens=tokens * limit.choices)),
            lambda tokens: bodies.dump(limit.lowered(tokens)),
        )
        return output.cost(output.least), output.cost(output.most), output

    def observe(self, document: Any, streamed: bool) -> None:
        if streamed:
            deltas, _ = self._api.lanes(document)
            self._output_length += sum(len(delta.owner[delta.key]) for delta in deltas)
        elif not self._api.runs and self._limit:
            self._output_length = _text_length(document)
        if self._api.final and isinstance(self._price, prices.Listing):
            for holder in (document, bodies.member(document, "response"), bodies.member(document, "usage")):
                self._variant |= _variant(holder)

    def settle(self, record: CallSettled, bound: Bound | None, ending: Ending, abandoned: bool) -> Cost:
        """Puts the usage on the record. `abandoned` says that it timed out and went to the fallback."""
        runs = self._api.runs
        if not self._api.final and (runs or ending != "error"):
            known = total(runs) if runs else Usage(self._input.input_tokens, 0)
            output = max(known.output_tokens, -(-self._output_length // BYTES_PER_TOKEN))
            # A model that has shown nothing may have been reasoning, or may write on for nobody.
            if ending == "timed_out" or (ending == "cut_off" and not self._output_length):
                record.reservation_kept = True
                known, output = known if runs else self._input, max(output, self._allowed(bound))
            runs = [Run(replace(known, output_tokens=output, estimated=True))]
        record.usage = total(runs) if runs else None
        if abandoned:
            record.abandoned = replace(self._input, output_tokens=self._allowed(bound), estimated=True)
            runs = [*runs, Run(record.abandoned)]
        if runs and isinstance(self._price, prices.Listing):
            record.price_list = self._price.source
        return budgets.of_one_call([self._cost(run) for run in runs])

    def _allowed(self, bound: Bound | None) -> int:
        if self._limit is None:
            return 0
        tokens = bound.tokens if bound else self._limit.asked
        usual = min(self._policy.config.limits.reserve_output_tokens, self._provider.max_output_tokens)
        return self._limit.choices * (usual if tokens is None else tokens)

    def _cost(self, run: Run) -> Cost:
        own = (self._policy.price_of(run.model) or self._listing(run.model)) if run.model else None
        return prices.cost(prices.rates(own or self._price, run.usage.input_tokens, self._variant), run.usage)

    def _listing(self, model: str) -> prices.Listing | None:
        applies = self._policy.config.currency == prices.LIST_CURRENCY
        return prices.listing(self._provider.base_url, model) if applies else None


def _variant(holder: Any) -> dict[str, str]:
    return {name: value for name in prices.VARIANTS if isinstance(value := bodies.member(holder, name), str)}


def _estimated_input(document: Any, body: bytes) -> Usage:
    """A request that asks for caching may have all of its input written to the cache."""
    tokens = -(-len(body) // BYTES_PER_TOKEN)
    if len(body) > MOSTLY_TEXT_BYTES:
        tokens = min(tokens, _text_length(document) // BYTES_PER_TOKEN + ATTACHMENT_TOKENS)
    written = tokens if b'"cache_control"' in body else 0
    for_an_hour = written if written and b'"1h"' in body else 0
    return Usage(tokens, 0, cache_write_tokens=written, cache_write_1h_tokens=for_an_hour)


def _text_length(document: Any) -> int:
    lengths = []

    def measure(text: str, editable: bool) -> str:
        lengths.append(len(text))
        return text

    parts.walk(document, Reader(measure))
    return sum(lengths)
