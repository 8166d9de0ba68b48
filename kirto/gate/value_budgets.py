"""Budgets of a value in the call, such as `body.amount`: which of them a write draws on, and by how much.

Amounts are read from the parsed call and never through CEL, so they stay exact.
`trail.tallies` keeps the sums.
"""

import hmac
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import reduce
from hashlib import sha256
from typing import Any

from kirto.gate import bodies, rules
from kirto.gate.budgets import Counter, subject_of, window_end
from kirto.gate.config.reading import Mistake, Where
from kirto.gate.config.schema import AccessRule, Budget, Hop, Place
from kirto.gate.identity.caller import Caller
from kirto.gate.refusals import Reason, Refusal

# Where a path may begin, and the hops that have it.
ROOTS: dict[str, tuple[Hop, ...]] = {
    "body": ("http",),
    "query": ("http",),
    "args": ("mcp",),
    "permit.approved": ("http", "mcp", "a2a"),
}
PATH = re.compile(rf"({'|'.join(map(re.escape, ROOTS))})((?:\.[\w\[\]-]+)*)")
# An amount has at most this many digits on each side of the point, so that sums never round.
MOST_DIGITS = 40
EXACT = Context(prec=3 * MOST_DIGITS)
# How long a receiver is taken to remember an idempotency key, at the least.
REPEAT_SECONDS = 86400


def is_amount(number: Decimal) -> bool:
    if not number.is_finite() or number < 0:
        return False
    return number.adjusted() < MOST_DIGITS and int(number.as_tuple().exponent) >= -MOST_DIGITS


class ValuePath:
    """Such as `body.payment.amount`. A part of a list is that part of each item, as in FEEL."""

    def __init__(self, text: str, where: Where) -> None:
        if not (match := PATH.fullmatch(text)):
            raise Mistake(
                where,
                f"expected a path such as body.amount that begins with {', '.join(ROOTS)}, found {text!r}",
            )
        self.text, self.root, self._parts = text, match[1], match[2].split(".")[1:]

    def values_in(self, variables: dict[str, Any]) -> list[Any]:
        """None stands for each that is missing."""
        return list(_values(variables.get(self.root), self._parts))


def _values(node: Any, parts: list[str]) -> Iterator[Any]:
    if not parts:
        yield node
    elif isinstance(node, list) and node:
        for item in node:
            yield from _values(item, parts)
    elif isinstance(node, dict):
        bodies.refuse_twins(node)
        yield from _values(node.get(parts[0]), parts[1:])
    else:
        yield None


class ValueBudget:
    def __init__(self, spec: Budget, place: Place, where: Where) -> None:
        if spec.amount is None or spec.of is None:
            raise Mistake(where, "a budget of a value needs both `amount` and `of`, such as body.amount")
        if not is_amount(spec.amount):
            raise Mistake((*where, "amount"), f"expected an amount of 0 or more, found {spec.amount}")
        self.spec, self.place, self.limit = spec, place, spec.amount
        self.of = ValuePath(spec.of, (*where, "of"))
        self.by = ValuePath(spec.by, (*where, "by")) if spec.by else None
        self.hops = spec.at or ROOTS[self.of.root]
        for path in filter(None, (self.of, self.by)):
            if lacking := [hop for hop in self.hops if hop not in ROOTS[path.root]]:
                raise Mistake(where, f"a call at the {lacking[0]} hop has no `{path.root}`")
        self.label = spec.name or f"{spec.of}/{spec.per}/{spec.scope}"
        # It leaves the limit out, so that changing that keeps what was spent. In a workspace's file, so does
        # changing which calls count.
        terms = (spec.of, spec.by) if place.file else (spec.of, spec.by, spec.when, sorted(self.hops))
        counted = spec.name or terms
        self.name = f"{place.prefix}/{sha256(bodies.dump(counted)).hexdigest()[:16]}/{spec.per}/{spec.scope}"
        when = AccessRule(name=self.label, condition=spec.when or True, action="deny", at=self.hops)
        self._when = {hop: rules.Rule(when, hop, where, "when") for hop in self.hops}

    def applies(self, hop: Hop, caller: Caller, variables: dict[str, Any]) -> bool:
        if hop not in self.hops:
            return False
        try:
            return self.spec.when is None or rules.holds(self._when[hop], hop, caller, variables)
        except rules.Undecided as error:
            message = f"`when` of the budget of {self.of.text} could not be evaluated, so it denies"
            raise self.refusal(Reason.ACCESS_DENIED, message, detail=str(error)) from None

    def amount_in(self, variables: dict[str, Any]) -> Decimal:
        return reduce(EXACT.add, map(self._amount, self.of.values_in(variables)))

    def _amount(self, value: Any) -> Decimal:
        spelt = self.spec.text and isinstance(value, str) and bodies.PLAIN_NUMBER.fullmatch(value)
        if value is None:
            fault = "is missing"
        elif not spelt and type(value) not in (int, Decimal):
            fault = "is not a number"
        elif is_amount(amount := Decimal(value)):
            return amount
        else:
            fault = "is negative" if amount < 0 else f"has more than {MOST_DIGITS} digits"
        raise self.refusal(Reason.INVALID_REQUEST, f"a budget counts {self.of.text}, which {fault}")

    def group_in(self, variables: dict[str, Any], secret: bytes) -> str:
        """A keyed digest, since a payee is personal data. Case and spacing make no other group."""
        if self.by is None:
            return ""
        values = self.by.values_in(variables)
        groups = {"".join(str(value).split()).casefold() for value in values}
        if len(groups) != 1 or "" in groups or any(type(value) not in (str, int) for value in values):
            message = f"a budget is kept by {self.by.text}, which must be one text or whole number"
            raise self.refusal(Reason.INVALID_REQUEST, message)
        return f", {self.by.text} {hmac.digest(secret, groups.pop().encode(), 'sha256')[:8].hex()}"

    def refusal(self, reason: Reason, message: str, **more: Any) -> Refusal:
        rule = f"budget {self.place.prefix}/{self.label}".replace(" /", " ")
        return Refusal(reason, message, rule=rule, file=self.place.file, **more)


@dataclass(frozen=True, slots=True)
class Draw:
    """One attempt's claim on a budget. The attempts at one write have the same `share`."""

    budget: ValueBudget
    counter: Counter
    amount: Decimal
    share: str
    attempt: str
    kept_until: int

    def fits(self, spent: Decimal) -> bool:
        return EXACT.add(spent, self.amount) <= self.budget.limit

    def refusal(self, spent: Decimal, now: float) -> Refusal:
        budget, spec = self.budget, self.budget.spec
        whose = f"{spec.scope} and {spec.by}" if spec.by else spec.scope
        left = max(EXACT.subtract(budget.limit, spent), Decimal(0))
        return budget.refusal(
            Reason.BUDGET_EXCEEDED,
            f"this would exceed the budget of {budget.limit:f} in {spec.of} per {spec.per} and {whose}",
            detail=f"{left:f} is left, and this call needs {self.amount:f}",
            retry_after=max(1, math.ceil(self.counter.ends - now)),
        )


def compiled(budgets: Iterable[Budget], place: Place, where: Where) -> tuple[ValueBudget, ...]:
    found: dict[str, ValueBudget] = {}
    for index, spec in enumerate(budgets):
        if spec.of_value:
            budget = ValueBudget(spec, place, (*where, "budgets", index))
            if found.setdefault(budget.name, budget) is not budget:
                message = f"there is already a budget {budget.label}; give this one a `name` of its own"
                raise Mistake((*where, "budgets", index), message)
    return tuple(found.values())


def draws(
    binding: Iterable[ValueBudget],
    caller: Caller,
    hop: Hop,
    variables: dict[str, Any],
    write: bytes | None,
    secret: bytes,
    now: float,
) -> list[Draw]:
    """`write` is the same for each repeat of one write, and None if it has no idempotency key."""
    found, attempt = [], os.urandom(8).hex()
    for budget in binding:
        if budget.applies(hop, caller, variables):
            amount, ends = budget.amount_in(variables), window_end(budget.spec.per, int(now))
            subject = subject_of(budget.spec.scope, caller) + budget.group_in(variables, secret)
            same = [
                budget.name,
                subject,
                caller.holder,
                caller.person,
                amount.normalize(EXACT),
                write or attempt,
            ]
            share = hmac.digest(secret, bodies.dump(same), "sha256").hex()
            kept_until = max(ends, int(now) + REPEAT_SECONDS)
            found.append(
                Draw(budget, Counter(budget.name, subject, ends), amount, share, attempt, kept_until)
            )
    return found
