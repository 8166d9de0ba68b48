"""Budgets: which counters a call draws on, and by how much.

A call reserves what it may use and is settled to what it did use, in the window it started in.
The trail's writer moves the counters in the transaction that records the call, so the database
decides between processes. A call that is never settled keeps its reservation.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from kirto.gate.config.schema import Budget, Period, Place, Scope, Unit
from kirto.gate.identity.caller import Caller
from kirto.gate.refusals import Reason, Refusal

# Money is counted in whole billionths.
MONEY_SCALE = 10**9
# No single call moves a counter by more, whatever a request or a reply claims.
MOST_PER_CALL = 10**15

# How a call that left came to its end. With `error` the upstream did no work on it.
Ending = Literal["answered", "error", "timed_out", "cut_off"]


class Cost(NamedTuple):
    calls: int = 0
    tokens: int = 0
    money: int = 0


@dataclass(frozen=True, slots=True)
class Allowance:
    """One limit."""

    place: Place
    unit: Unit
    per: Period
    scope: Scope
    limit: int

    @property
    def name(self) -> str:
        """Leaves the limit out, so that changing it keeps what was spent."""
        return f"{self.place.prefix}/{self.unit}/{self.per}/{self.scope}"

    def amount(self, count: int) -> Decimal:
        return as_money(count) if self.unit == "money" else Decimal(count)


def subject_of(scope: Scope, caller: Caller) -> str:
    if scope == "profile":
        return f"profile {caller.profile}"
    # Leaving out the person's token must not lift a per-user budget.
    return (caller.person if scope == "user" else "") or caller.holder


class Counter(NamedTuple):
    budget: str
    subject: str
    ends: int


@dataclass(frozen=True, slots=True)
class Reservation:
    """A reservation: it is granted if `needed` fits, and then sets `reserved` aside."""

    allowance: Allowance
    counter: Counter
    needed: int
    reserved: int

    def fits(self, spent: int) -> bool:
        return spent + max(self.needed, 1) <= self.allowance.limit

    def refusal(self, spent: int, now: float) -> Refusal:
        allowance = self.allowance
        limit, left = allowance.amount(allowance.limit), allowance.amount(max(allowance.limit - spent, 0))
        unit = "in money" if allowance.unit == "money" else allowance.unit
        budget = f"{limit:f} {unit} per {allowance.per} for this {allowance.scope}"
        state = (
            f"has {left:f} left, and this call needs {allowance.amount(self.needed):f}"
            if left
            else "is spent"
        )
        return Refusal(
            Reason.BUDGET_EXCEEDED,
            f"the budget of {budget} {state}",
            rule=f"budget {allowance.name.lstrip('/')}",
            file=allowance.place.file,
            retry_after=max(1, math.ceil(self.counter.ends - now)),
        )


def allowances(budgets: Iterable[Budget], place: Place) -> tuple[Allowance, ...]:
    found = []
    for budget in budgets:
        money = None if budget.money is None else from_money(budget.money)
        limits: dict[Unit, int | None] = {"calls": budget.calls, "tokens": budget.tokens, "money": money}
        for unit, limit in limits.items():
            if limit is not None:
                found.append(Allowance(place, unit, budget.per, budget.scope, limit))
    return tuple(found)


def reservations(
    binding: Iterable[Allowance], caller: Caller, needed: Cost, reserved: Cost, now: float
) -> list[Reservation]:
    return [
        Reservation(
            allowance,
            Counter(allowance.name, subject_of(allowance.scope, caller), window_end(allowance.per, int(now))),
            getattr(needed, allowance.unit),
            getattr(reserved, allowance.unit),
        )
        for allowance in binding
        if getattr(reserved, allowance.unit)
    ]


@lru_cache(maxsize=8)
def window_end(per: Period, now: float) -> int:
    """Windows are calendar minutes, days and months in UTC."""
    if per == "month":
        first = datetime.fromtimestamp(now, UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        return int((first + timedelta(days=32)).replace(day=1).timestamp())
    length = 60 if per == "minute" else 86400
    return (int(now) // length + 1) * length


def of_one_call(parts: Sequence[Cost]) -> Cost:
    tokens, money = sum(part.tokens for part in parts), sum(part.money for part in parts)
    return Cost(1, min(tokens, MOST_PER_CALL), min(money, MOST_PER_CALL))


def from_money(amount: Decimal) -> int:
    return math.ceil(amount * MONEY_SCALE)


def as_money(count: int) -> Decimal:
    return Decimal(count) / MONEY_SCALE
