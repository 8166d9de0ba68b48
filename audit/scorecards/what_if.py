"""What a threshold would have done with a step's past answers."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from heapq import heappop, heappush
from typing import Any
from uuid import UUID

from audit.scorecards.figures import Answer
from audit.scorecards.models import Score
from audit.scorecards.scoring import values_in
from kirto.engine.reviews.rule import PLACES, Autonomy, Tally, judge
from kirto.engine.values import Value


def passed_by(autonomy: Autonomy, answers: list[Answer]) -> Iterator[Answer]:
    """The rule learns of a review when it was done, and only if it would itself have asked for it."""
    tallies: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)
    pending: list[tuple[datetime, int, Tally, bool]] = []
    opened = sorted(((each.opened_at, each) for each in answers if each.opened_at), key=lambda pair: pair[0])
    for order, (at, answer) in enumerate(opened):
        while pending and pending[0][0] <= at:
            _, _, tally, agreed = heappop(pending)
            tally.add(agreed)
        tally = tallies[answer.track, answer.segment_key]
        # Where no draw was made, the id stands in for one, so that asking again gives the same figures.
        draw = Decimal(answer.draw) if answer.draw else answer.id.int % int(1 / PLACES) * PLACES
        passes = bool(answer.covered and answer.segment_key) and judge(autonomy, tally.low, draw) == "earned"
        if passes:
            yield answer
        if answer.counted_at and (answer.mistake_at or not passes):
            heappush(pending, (answer.counted_at, order, tally, bool(answer.agreed)))


def what_if(autonomy: Autonomy, answers: list[Answer], shown: list[Answer]) -> dict[str, Any]:
    wanted = {each.id for each in shown}
    passed = [each for each in passed_by(autonomy, answers) if each.id in wanted]
    wrong = [each.id for each in passed if each.agreed is False]
    return {
        "answers": sum(each.opened_at is not None for each in shown),
        "saved": len(passed),
        "wrong": len(wrong),
        "unchecked": sum(each.agreed is None for each in passed),
        "sums": _sums(wrong),
    }


def _sums(scores: list[UUID]) -> list[dict[str, Any]]:
    """For each number in the wrong answers: what the agent gave, and how far that was from right."""
    sums: defaultdict[str, dict[str, Decimal]] = defaultdict(lambda: {"sum": Decimal(0), "off": Decimal(0)})
    for start in range(0, len(scores), 900):
        some = Score.objects.filter(id__in=scores[start : start + 900])
        for proposed, left in some.values_list("proposed", "review__left"):
            right = dict(_numbers(values_in(left)))
            for name, number in _numbers(values_in(proposed)):
                sums[name]["sum"] += number
                sums[name]["off"] += abs(number - right.get(name, number))
    return [{"name": name, **figures} for name, figures in sorted(sums.items())]


def _numbers(values: dict[str, Value], path: str = "") -> Iterator[tuple[str, Decimal]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{path}{name}.")
        elif isinstance(value, Decimal):
            yield f"{path}{name}", value
