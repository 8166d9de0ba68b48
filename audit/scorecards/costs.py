"""What Gate priced agents' answers at."""

from collections.abc import Hashable, Mapping
from typing import TypeVar

from kirto.gate.budgets import as_money
from kirto.gate.models import TrailEntry

K = TypeVar("K", bound=Hashable)


def costs_of(answers: Mapping[K, str]) -> dict[K, float]:
    """Each answer comes with the ids of its model calls. One that had no price is left out."""
    owners = {call: key for key, calls in answers.items() for call in calls.split()}
    calls, costs = list(owners), dict[K, float]()
    for start in range(0, len(calls), 900):
        priced = TrailEntry.objects.filter(call__in=calls[start : start + 900], cost__isnull=False)
        for call, cost in priced.values_list("call", "cost"):
            costs[owners[call]] = costs.get(owners[call], 0) + float(as_money(cost or 0))
    return costs
