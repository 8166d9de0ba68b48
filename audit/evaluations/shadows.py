"""What is particular to a shadow: which answers it follows, and which of its own count for a track record.

It looks for new answers by itself, so a case's step does no work for it.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, Max, OuterRef

from audit.evaluations.models import EvaluatedCase, Evaluation
from audit.scorecards import scoring
from audit.scorecards.figures import MOST_ROWS, agreement
from audit.scorecards.models import Review, Score
from audit.scorecards.steps import Step
from audit.scorecards.tracks import EVERY_CASE, latest, segment_name
from kirto.engine.reviews.entries import AnswerProposed
from kirto.engine.reviews.rule import DEFAULT_AGREEMENT, still_needed

# A step is committed a little after the time that it bears.
LOOK_BACK = timedelta(minutes=2)


def follow(run: Evaluation, at: datetime) -> None:
    """Takes up the answers that have come since it last looked, but for its own version's."""
    since = max(run.created_at, run.looked_at - LOOK_BACK)
    new = Review.objects.filter(
        ~Exists(run.cases.filter(review=OuterRef("id"))),
        ~Exists(Score.objects.filter(review=OuterRef("id"), version=run.version)),
        definition=run.definition,
        element=run.element,
        proposed_at__gt=since,
    )
    ids = new.order_by("proposed_at").values_list("id", flat=True)
    EvaluatedCase.objects.bulk_create([EvaluatedCase(evaluation=run, review_id=id) for id in ids], 500)
    run.looked_at = at


def not_asked(review: Review) -> str | None:
    """The state of a case in which the shadow's answer could earn nothing."""
    return "passed" if review.passed else "late" if review.judged else None


def score(review: Review, answer: AnswerProposed) -> str:
    """Gives the case's state. Hold the case's lock.

    An answer that comes after the review may have been waiting for it, so it counts only if it disagrees.
    """
    if review.judged and scoring.verdict(review, answer.values, live=False).agreed is not False:
        return "late"
    scoring.add_score(review, answer)
    return "done"


def record_of(step: Step, version: str) -> list[dict[str, Any]]:
    """Where a version would stand in each segment on the day that it is published, given its latest model."""
    scores = Score.objects.filter(
        review__definition=step.definition, review__element=step.element, version=version
    ).filter(counted_at__isnull=False)
    track = scores.order_by("-counted_at").values_list("track", flat=True).first()
    if track is None:
        return []
    keys = [EVERY_CASE]
    if step.autonomy and step.autonomy.segment:
        named = scores.filter(track=track).exclude(segment_key__in=("", EVERY_CASE)).values("segment_key")
        newest = named.annotate(last=Max("counted_at")).order_by("-last")
        keys = [row["segment_key"] for row in newest[:MOST_ROWS]]
    threshold = step.autonomy.agreement if step.autonomy else DEFAULT_AGREEMENT
    return [
        {
            "key": key,
            "name": None if key == EVERY_CASE else segment_name(key),
            "needed": still_needed(reviews, threshold),
            **agreement(sum(reviews), len(reviews)),
        }
        for key, reviews in ((key, latest(track, key)) for key in keys)
    ]
