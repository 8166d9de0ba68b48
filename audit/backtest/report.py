"""What many results add up to. It grows with the models, not with the number of cases."""

import re
from decimal import MAX_EMAX, Decimal, localcontext

from msgspec import Struct

from audit.backtest.comparison import Part, Result
from kirto.engine.case import DECIMAL128

MAX_VARIABLES = 50
ZERO = Decimal(0)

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
    totals: dict[str, Total] = {}

    @property
    def stake(self) -> str | None:
        """The variable that is at stake in a case is its amount, and not the limit that a change moves."""
        stakes = [name for name in self.totals if not THRESHOLD.search(name)]
        return next((name for name in stakes if MONEY.search(name)), next(iter(stakes or self.totals), None))

    def add(self, result: Result) -> None:
        setattr(self, result.outcome, getattr(self, result.outcome) + 1)
        with localcontext(DECIMAL128, Emax=MAX_EMAX):
            for name in result.before | result.after:
                if name in self.totals or len(self.totals) < MAX_VARIABLES:
                    _add_up(self.totals.setdefault(name, Total()), name, result)
            for shifts, parts in ((self.gained, result.gained), (self.lost, result.lost)):
                for part in parts:
                    shift = shifts.setdefault(key_of(part), Shift(part))
                    shift.part, shift.cases = max(shift.part, part), shift.cases + 1
                    for name in self.totals if part.task else ():
                        if name in result.before:
                            shift.totals[name] = shift.totals.get(name, ZERO) + result.before[name]


def _add_up(total: Total, name: str, result: Result) -> None:
    if result.outcome == "undetermined":
        total.undetermined += result.before.get(name, ZERO)
    else:
        total.before += result.before.get(name, ZERO)
        total.after += result.after.get(name, ZERO)


def key_of(part: Part) -> str:
    return f"{part.model}#{part.element}"
