"""A draft's answers beside today's. They are judged as they are read, so a mistake found later counts."""

from collections import Counter
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import Count, Q

from audit.evaluations.models import Evaluation, TriedAnswer
from audit.evaluations.runner import MOST_CASES
from audit.scorecards.costs import costs_of
from audit.scorecards.figures import agreement
from audit.scorecards.models import Review
from audit.scorecards.report import MOST_DIFFERENCES
from audit.scorecards.scoring import values_in, verdict
from kirto.engine.reviews.comparing import differences


class Judged(NamedTuple):
    tried: TriedAnswer
    agreed: bool
    fields: dict[str, bool]
    unchecked: set[str]


class Pair(NamedTuple):
    review: Review
    today: Judged
    draft: Judged

    @property
    def change(self) -> str:
        if self.today.agreed:
            return "right" if self.draft.agreed else "newly_wrong"
        return "newly_right" if self.draft.agreed else "still_wrong"


def _judged(review: Review, tried: TriedAnswer) -> Judged:
    """No answer is a wrong one, or a draft would gain by giving up on the hard cases."""
    proposed = values_in(tried.proposed)
    found = verdict(review, proposed, tried.live)
    agreed = bool(found.fields) and found.agreed is not False
    return Judged(tried, agreed, found.fields, proposed.keys() - found.fields.keys())


_ERROR = Q(draft__outcome="error") | Q(today__outcome="error")
_JUDGED = Q(review__reviewed_at__isnull=False) | Q(review__mistake_at__isnull=False)


def pairs_of(run: Evaluation) -> list[Pair]:
    """Newest first. A shadow's answer is shown to nobody before the review, which it might sway."""
    cases = run.cases.filter(_JUDGED, state="done").exclude(_ERROR).select_related("review", "today", "draft")
    return [
        Pair(each.review, _judged(each.review, each.today), _judged(each.review, each.draft))
        for each in cases.order_by("-review__proposed_at")[:MOST_CASES]
        if each.today and each.draft
    ]


def progress_of(run: Evaluation) -> dict[str, int]:
    return run.cases.aggregate(
        total=Count("id"),
        errors=Count("id", filter=Q(_ERROR, state="done")),
        unreviewed=Count(
            "id", filter=Q(~_JUDGED, state="done", draft__isnull=False) & ~Q(draft__outcome="error")
        ),
        **{state: Count("id", filter=Q(state=state)) for state in ("pending", "late", "passed", "erased")},
    )


def last_error(run: Evaluation) -> str | None:
    """It may quote a case."""
    case = run.cases.filter(_ERROR).select_related("today", "draft").order_by("id").last()
    failed = (each for each in ((case.draft, case.today) if case else ()) if each and each.outcome == "error")
    return next((each.reason for each in failed), None)


def comparison_of(run: Evaluation) -> dict[str, Any]:
    """It has counts and the names of fields, and none of a case's values."""
    pairs = pairs_of(run)
    today, draft = [each.today for each in pairs], [each.draft for each in pairs]
    changes = Counter(each.change for each in pairs)
    names = sorted({name for each in (*today, *draft) for name in each.fields})
    checked = {name for each in draft for name in each.fields}
    return {
        "today": _side(today),
        "draft": _side(draft),
        "fields": [
            {"name": name, "today": _field(today, name), "draft": _field(draft, name)} for name in names
        ],
        "unchecked": sorted({name for each in draft for name in each.unchecked} - checked),
        **{change: changes[change] for change in ("newly_wrong", "newly_right", "still_wrong")},
    }


def _side(answers: list[Judged]) -> dict[str, Any]:
    runs = [each.tried for each in answers]
    costs = costs_of({each.id: each.calls for each in runs})
    outcomes = Counter(each.outcome for each in runs)
    return {
        **agreement(sum(each.agreed for each in answers), len(answers)),
        "failed": outcomes["failed"],
        "undetermined": outcomes["undetermined"],
        "cost": fmean(costs.values()) if costs else None,
        "tokens": fmean(each.tokens for each in runs) if runs else None,
        "models": [name for name, _ in Counter(each.model for each in runs if each.model).most_common(5)],
    }


def _field(answers: list[Judged], name: str) -> dict[str, Any]:
    found = [each.fields[name] for each in answers if name in each.fields]
    return agreement(sum(found), len(found))


def cases_of(run: Evaluation, change: str) -> list[dict[str, Any]]:
    return [_case(pair) for pair in pairs_of(run) if pair.change == change]


def _case(pair: Pair) -> dict[str, Any]:
    review, left = pair.review, values_in(pair.review.left)

    def answer(tried: TriedAnswer) -> dict[str, Any]:
        proposed = values_in(tried.proposed)
        found = [
            {"name": each.name, "proposed": each.proposed, "left": each.left}
            for name in proposed
            if name in left
            for each in differences(proposed[name], left[name], name)
        ]
        return {"outcome": tried.outcome, "reason": tried.reason, "differences": found[:MOST_DIFFERENCES]}

    return {
        "case": review.case_id,
        "answer": review.answer,
        "at": review.proposed_at,
        "segment": review.segment,
        "rejected": review.rejected or (review.mistake_at is not None and not review.corrected),
        "change": pair.change,
        "today": answer(pair.today.tried),
        "draft": answer(pair.draft.tried),
    }
