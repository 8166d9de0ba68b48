"""A sample call held against what has been spent so far. Nothing is reserved."""

import time
from decimal import Decimal
from typing import Any

from asgiref.sync import async_to_sync
from django.db.models import Q

from kirto.gate import bodies, budgets, value_budgets
from kirto.gate.api.spending import spent_on
from kirto.gate.budgets import Cost
from kirto.gate.config.policy import Policy
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Hop
from kirto.gate.doors.model_apis import APIS
from kirto.gate.identity.caller import Caller
from kirto.gate.models import Spending, Tally
from kirto.gate.spend.meter import Meter


def model_cost(policy: Policy, regime: Regime, model: str, text: str) -> tuple[Cost, Cost]:
    """The least and the most that one message to this model can cost."""
    provider = policy.provider_for(model)
    assert provider is not None
    api = APIS["/v1/messages" if provider.api == "anthropic" else "/v1/chat/completions"]
    document = {"model": model, "messages": [{"role": "user", "content": text}]}
    meter = Meter(policy, provider, api(), document, bodies.dump(document))
    async_to_sync(meter.find_price)()
    return meter.reservation(regime)[:2]


class SampleBudgets:
    """Each check raises the refusal that a real call would get. `unchecked` lists what it could not know."""

    def __init__(self, regime: Regime, caller: Caller, visible: Q) -> None:
        self._regime, self._caller, self._visible, self._now = regime, caller, visible, time.time()
        self.unchecked: set[str] = set()

    def check_cost(self, needed: Cost, most: Cost) -> None:
        for each in budgets.reservations(self._regime.allowances, self._caller, needed, most, self._now):
            spent = int(self._spent(Spending, each.counter, each.allowance.scope))
            if not each.fits(spent):
                raise each.refusal(spent, self._now)

    def check_amounts(self, hop: Hop, variables: dict[str, Any]) -> None:
        # Without Gate's secret: the real groups would let anybody here test guesses at who has been paid.
        binding = self._regime.value_budgets
        for draw in value_budgets.draws(binding, self._caller, hop, variables, None, b"", self._now):
            if draw.budget.by:
                self.unchecked.add(f"what has been spent for this {draw.budget.by.text}")
            spent = self._spent(Tally, draw.counter, draw.budget.spec.scope)
            if not draw.fits(spent):
                raise draw.refusal(spent, self._now)

    def _spent(self, table: type[Spending | Tally], counter: budgets.Counter, scope: str) -> Decimal:
        if scope == "user" and self._caller.user.id and not self._caller.user.issuer:
            self.unchecked.add("what this person has spent")
        spent = spent_on(table, counter, self._visible)
        if spent is None:
            self.unchecked.add("a budget that is shared with other workspaces")
        return spent or Decimal(0)
