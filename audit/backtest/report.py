"""What many results add up to. It grows with the models, not with the number of cases."""

import re
from decimal import MAX_EMAX, Decimal, localcontext
from typing import TypeVar

from msgspec import Struct

from audit.backtest.comparison import Part, Result
from kirto.engine.case import DECIMAL128

MAX_VARIABLES = 50
ZERO = Decimal(0)
Sum = TypeVar("Sum")

THRESHOLD = re.compile("limit|threshold|max|min", re.IGNORECASE)
MONEY = re.compile("amount|total|price|cost|payout|sum|value", re.IGNORECASE)


class Total(Struct):
    """`before` and `after` are over the same cases. Undetermined ones are apart, as recorded."""

    before: Decimal = ZERO
    after: Decimal = ZERO
    undetermined: Decimal = ZERO


class Shift(Struct):
    """The cases that gained or lost a part, with the totals of their numeric variables as recorded."""

    part: Part
    cases: int = 0
    totals: dict[str, Decimal] = {}


class Report(Struct):
    same: int = 0
    changed: int = 0
    undetermined: int = 0
    gained: dict[str, Shift] = {}
    lost: dict[str, Shift] = {}
    # A variable that has been seen in several currencies has a total for each, such as "amount in EUR".
    totals: dict[str, Total] = {}
    currencies: dict[str, list[str]] = {}

    @property
    def stakes(self) -> list[str]:
        """The totals of the variable that is at stake: a case's amount, not the limit that a change moves."""
        names = list(self.currencies or self.totals)
        stakes = [name for name in names if not THRESHOLD.search(name)]
        name = next((name for name in stakes if MONEY.search(name)), next(iter(stakes or names), None))
        return [self._label(name, each) for each in self.currencies.get(name, [""])] if name else []

    def add(self, result: Result) -> None:
        setattr(self, result.outcome, getattr(self, result.outcome) + 1)
        labels = {
            name: self._admit(name, result.currencies.get(name, ""))
            for name in result.before | result.after
            if name in self.currencies or len(self.currencies) < MAX_VARIABLES
        }
        with localcontext(DECIMAL128, Emax=MAX_EMAX):
            for name, label in labels.items():
                _add_up(self.totals.setdefault(label, Total()), name, result)
            for shifts, parts in ((self.gained, result.gained), (self.lost, result.lost)):
                for part in parts:
                    shift = shifts.setdefault(key_of(part), Shift(part))
                    shift.part, shift.cases = max(shift.part, part), shift.cases + 1
                    for name, label in labels.items() if part.task else ():
                        if name in result.before:
                            shift.totals[label] = shift.totals.get(label, ZERO) + result.before[name]

    def _label(self, name: str, currency: str) -> str:
        return f"{name} in {currency or 'no currency'}" if len(self.currencies.get(name, ())) > 1 else name

    def _admit(self, name: str, currency: str) -> str:
        """Gives the label of its total. With a second currency, the first one's totals get theirs."""
        seen = self.currencies.setdefault(name, [])
        if currency not in seen:
            seen.append(currency)
            first = self._label(name, seen[0])
            self.totals = _relabelled(self.totals, name, first)
            for shift in (*self.gained.values(), *self.lost.values()):
                shift.totals = _relabelled(shift.totals, name, first)
        return self._label(name, currency)


def _relabelled(totals: dict[str, Sum], old: str, new: str) -> dict[str, Sum]:
    return {new if label == old else label: total for label, total in totals.items()}


def _add_up(total: Total, name: str, result: Result) -> None:
    if result.outcome == "undetermined":
        total.undetermined += result.before.get(name, ZERO)
    else:
        total.before += result.before.get(name, ZERO)
        total.after += result.after.get(name, ZERO)


def key_of(part: Part) -> str:
    return f"{part.model}#{part.element}"
