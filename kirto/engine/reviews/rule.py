"""The rule by which a task is passed without a person. Servers, scenarios and the simulation share it."""

from collections import deque
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal, localcontext
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct

from kirto.engine.expressions import Expression

# How many of the latest reviews count.
WINDOW = 200
DEFAULT_AGREEMENT = Decimal("0.9")
DEFAULT_SAMPLE = Decimal("0.1")
# The normal distribution's quantile for a two-sided interval of 95%.
Z = Decimal("1.959963984540054")
PLACES = Decimal("0.000001")

Judgement = Literal["earned", "stopped", "unproven", "sampled"]


class Autonomy(Struct, frozen=True):
    """`agreement` is what the interval's lower end must reach. With no `segment`, all cases are one."""

    agreement: Decimal
    sample: Decimal = DEFAULT_SAMPLE
    segment: Expression | None = None
    when: Expression | None = None


class Interval(NamedTuple):
    low: Decimal
    high: Decimal


@lru_cache(maxsize=32_768)
def wilson(agreed: int, reviewed: int) -> Interval:
    """The 95% Wilson score interval, rounded outwards to six places."""
    if not reviewed:
        return Interval(Decimal(0), Decimal(1))
    with localcontext(Context(prec=34)):
        centre = agreed + Z * Z / 2
        spread = Z * (Decimal(agreed * (reviewed - agreed)) / reviewed + Z * Z / 4).sqrt()
        low, high = ((centre + side * spread) / (reviewed + Z * Z) for side in (-1, 1))
        return Interval(
            low.quantize(PLACES, ROUND_FLOOR) if agreed else Decimal(0),
            high.quantize(PLACES, ROUND_CEILING) if agreed < reviewed else Decimal(1),
        )


def judge(autonomy: Autonomy, low: Decimal, draw: Decimal, stopped: bool = False) -> Judgement:
    """`draw` is uniform from 0 up to 1. Only "earned" passes the task."""
    if stopped:
        return "stopped"
    if low < autonomy.agreement:
        return "unproven"
    return "sampled" if draw < autonomy.sample else "earned"


def still_needed(newest_first: list[bool], agreement: Decimal) -> int | None:
    """How many agreements in a row would earn it. None if even a full window of them would not."""
    for more in range(WINDOW + 1):
        kept = newest_first[: WINDOW - more]
        if wilson(sum(kept) + more, len(kept) + more).low >= agreement:
            return more
    return None


class Tally:
    """A track record in memory, for working out what the rule would do."""

    def __init__(self) -> None:
        self._latest: deque[bool] = deque(maxlen=WINDOW)

    def add(self, agreed: bool) -> None:
        self._latest.append(agreed)

    @property
    def low(self) -> Decimal:
        return wilson(self._latest.count(True), len(self._latest)).low
