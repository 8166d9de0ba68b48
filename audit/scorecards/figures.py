"""The figures of one step's scorecard."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from statistics import fmean, median
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import Count, Max, Q, QuerySet

from audit.scorecards.models import Review, Score
from audit.scorecards.scoring import values_in
from kirto.engine.reviews.rule import wilson

# A scorecard's page reads this many of a step's latest answers.
MOST_ANSWERS = 20_000
MOST_ROWS = 100
# An agreement that took less than this is quick. Whoever has several, and mostly those, is hasty.
QUICK_SECONDS = 10
SEVERAL = 5

K = TypeVar("K", bound=Hashable)


class Answer(NamedTuple):
    """A live score with its review, and none of their values but the segment."""

    id: UUID
    agent: str
    version: str
    model: str
    track: str
    agreed: bool | None
    fields: str
    counted_at: datetime | None
    tokens: int
    milliseconds: int
    calls: str
    case: UUID
    segment: str | None
    segment_key: str
    covered: bool
    draw: str
    passed: bool
    proposed_at: datetime
    opened_at: datetime | None
    reviewed_at: datetime | None
    reviewer: str
    mistake_at: datetime | None


def scores_of(definition: str, element: str) -> QuerySet[Score]:
    return Score.objects.filter(review__definition=definition, review__element=element, live=True)


def answers_in(scores: QuerySet[Score]) -> list[Answer]:
    """Oldest first."""
    own = Answer._fields.index("case")
    columns = [*Answer._fields[:own], *(f"review__{name}" for name in Answer._fields[own:])]
    newest = scores.order_by("-review__proposed_at").values_list(*columns)[:MOST_ANSWERS]
    return [Answer(*row) for row in newest][::-1]


def agreement(agreed: int, reviewed: int) -> dict[str, int | Decimal]:
    return {"reviewed": reviewed, "agreed": agreed, **wilson(agreed, reviewed)._asdict()}


def by_field(counts: Iterable[tuple[str, int]]) -> dict[str, dict[str, int]]:
    """`counts` says how many scores have each text in `fields`."""
    fields: defaultdict[str, dict[str, int]] = defaultdict(lambda: {"reviewed": 0, "agreed": 0})
    for text, count in counts:
        for name, agreed in values_in(text).items():
            fields[name]["reviewed"] += count
            fields[name]["agreed"] += count * agreed
    return dict(sorted(fields.items()))


def totals(scores: QuerySet[Score]) -> dict[str, Any]:
    """Of all of them, however many."""
    alike = list(
        scores.filter(counted_at__isnull=False).values_list("fields", "agreed").annotate(Count("id"))
    )
    return {
        "reviewed": sum(count for _, _, count in alike),
        "agreed": sum(count for _, agreed, count in alike if agreed),
        "fields": by_field((text, count) for text, _, count in alike),
    }


def steps() -> list[dict[str, Any]]:
    live = Q(scores__live=True)
    rows = Review.objects.filter(live).values("definition", "element")
    counted = rows.annotate(
        answers=Count("id"),
        alone=Count("id", filter=Q(passed=True)),
        reviewed=Count("scores__counted_at"),
        agreed=Count("id", filter=Q(scores__agreed=True)),
        latest=Max("proposed_at"),
    )
    return [{**row, **agreement(row["agreed"], row["reviewed"])} for row in counted.order_by("-latest")]


def summary(answers: list[Answer], costs: dict[UUID, float]) -> dict[str, Any]:
    """`costs` are by score, for those that were priced."""
    counted = [each.agreed for each in answers if each.agreed is not None]
    priced = [costs[each.id] for each in answers if each.id in costs]
    waits = [(a.reviewed_at - a.opened_at).total_seconds() for a in answers if a.reviewed_at and a.opened_at]
    return {
        **agreement(sum(counted), len(counted)),
        "answers": len(answers),
        "alone": sum(each.passed for each in answers),
        "mistakes": sum(each.mistake_at is not None for each in answers),
        "cost": fmean(priced) if priced else None,
        "tokens": fmean(each.tokens for each in answers) if answers else None,
        "agent_seconds": median(each.milliseconds for each in answers) / 1000 if answers else None,
        "review_seconds": median(waits) if waits else None,
    }


def fields(answers: list[Answer]) -> list[dict[str, Any]]:
    counts = by_field(Counter(each.fields for each in answers if each.agreed is not None).items())
    return [{"name": name, **agreement(**count)} for name, count in counts.items()]


def grouped(answers: Iterable[Answer], key: Callable[[Answer], K]) -> dict[K, list[Answer]]:
    """The group that was last added to comes first."""
    groups: dict[K, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(key(answer), []).append(answer)
    return dict(sorted(groups.items(), key=lambda group: group[1][-1].proposed_at, reverse=True))


def week_of(answer: Answer) -> date:
    day = answer.proposed_at.astimezone(UTC).date()
    return day - timedelta(days=day.weekday())


def reviewers(everything: list[Answer], shown: list[Answer]) -> list[dict[str, Any]]:
    """A review took at most the time since its task opened, or since the same person's review before it.

    So tasks that had waited for days, and were then completed together, still show as quick.
    """
    wanted, last = {each.id for each in shown}, dict[str, datetime]()
    timed: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
    done = ((each.reviewed_at, each) for each in everything if each.reviewer and each.reviewed_at)
    for at, answer in sorted(done, key=lambda pair: pair[0]):
        opened = answer.opened_at or answer.proposed_at
        began, last[answer.reviewer] = max(opened, last.get(answer.reviewer, opened)), at
        if answer.id in wanted:
            # A mistake that was reported later does not undo that they agreed.
            agreed = bool(answer.agreed or answer.mistake_at)
            timed[answer.reviewer].append((max((at - began).total_seconds(), 0), agreed))
    rows = [_reviewer(name, reviews) for name, reviews in timed.items()]
    return sorted(rows, key=lambda row: (not row["hasty"], -row["reviewed"]))[:MOST_ROWS]


def _reviewer(name: str, reviews: list[tuple[float, bool]]) -> dict[str, Any]:
    quick = sum(agreed and seconds < QUICK_SECONDS for seconds, agreed in reviews)
    return {
        "name": name,
        "reviewed": len(reviews),
        "agreed": sum(agreed for _, agreed in reviews),
        "quick": quick,
        "seconds": median(seconds for seconds, _ in reviews),
        "hasty": quick >= SEVERAL and 2 * quick >= len(reviews),
    }
