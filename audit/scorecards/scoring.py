"""Scoring what agent versions proposed against what people made of the answer. Hold the case's lock."""

from collections.abc import Hashable
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from audit.scorecards import standing
from audit.scorecards.models import Review, Score
from audit.scorecards.tracks import Track, track_of
from cases.models import row_id
from kirto.engine.reviews.comparing import agree
from kirto.engine.reviews.entries import AnswerProposed, AnswerReviewed, MistakeReported
from kirto.engine.values import Value, dumps, loads

# A provider's count is not believed past this, or sums would overflow.
MAX_TOKENS = 10**9


def review_id(case: UUID, answer: int) -> UUID:
    return row_id(case, f"answer {answer}")


def values_in(text: str | None) -> dict[str, Value]:
    values: dict[str, Value] = loads(text) if text else {}
    return values


def score_columns(review: UUID, answer: AnswerProposed, live: bool) -> dict[str, Hashable]:
    track = track_of(answer)
    return {
        "id": row_id(review, track.digest),
        "live": live,
        "agent": answer.agent,
        "version": answer.version,
        "model": answer.model,
        "track": track.digest,
        "proposed": dumps(answer.values).decode(),
        "tokens": min(max(answer.tokens, 0), MAX_TOKENS),
        "milliseconds": answer.milliseconds,
        "calls": " ".join(answer.calls),
    }


def add_score(review: Review, answer: AnswerProposed) -> Score:
    """Score another version's answer to the same case, before or after the person's review.

    A version has one score for each review, so running it again cannot improve its record.
    """
    columns = score_columns(review.id, answer, live=False)
    score, new = Score.objects.get_or_create(id=UUID(str(columns.pop("id"))), review=review, defaults=columns)
    if new:
        _judge(review, score, review.mistake_at or review.reviewed_at)
    return score


def note_review(review: Review, entry: AnswerReviewed, at: datetime) -> None:
    """An answer counts once. Of several people's reviews, a disagreement prevails."""
    left = values_in(review.left)
    left |= {each.name: each.left for each in entry.fields if not each.agreed or each.name not in left}
    if review.reviewed_at is None or not entry.agreed:
        review.reviewed_at, review.reviewer = at, entry.by
    review.left, review.rejected = dumps(left).decode(), review.rejected or entry.rejected
    rescore(review, at)


def note_mistake(review: Review, entry: MistakeReported, at: datetime) -> None:
    review.mistake_at, review.mistake_by, review.mistake_why = at, entry.by, entry.why
    review.left = dumps(values_in(review.left) | entry.corrections).decode()
    review.corrected |= bool(entry.corrections)
    rescore(review, at)


def rescore(review: Review, at: datetime) -> None:
    review.save(force_update=True)
    for score in review.scores.all():
        _judge(review, score, at)
        if score.live and score.counted_at and review.agreement and review.segment_key:
            track = Track(
                review.definition, review.element, score.agent, score.version, score.model, score.track
            )
            standing.reconsider(track, review.segment_key, Decimal(review.agreement), at)


class Verdict(NamedTuple):
    """`agreed` is None while people have not checked all of the answer, and found none of it wrong."""

    agreed: bool | None
    fields: dict[str, bool]


def verdict(review: Review, proposed: dict[str, Value], live: bool) -> Verdict:
    """Another version that came to no values disagrees with any review."""
    left = values_in(review.left)
    fields = {name: agree(value, left[name]) for name, value in proposed.items() if name in left}
    mistaken = review.mistake_at is not None and (live or not review.corrected)
    unanswered = review.judged and not (live or proposed)
    wrong = review.rejected or mistaken or unanswered or not all(fields.values())
    return Verdict(False if wrong else True if fields and len(fields) == len(proposed) else None, fields)


def _judge(review: Review, score: Score, at: datetime | None) -> None:
    """A score that changes counts as the newest, so that a mistake in an old case is not lost."""
    agreed, fields = verdict(review, values_in(score.proposed), score.live)
    if agreed != score.agreed:
        score.agreed, score.counted_at = agreed, None if agreed is None else at
    score.fields, score.segment_key = dumps(fields).decode(), review.segment_key
    score.save(force_update=True)
