"""Keeps the scorecards' rows in step with cases, and gives a case the track record that it asks for."""

import secrets
from collections.abc import Callable
from decimal import Decimal
from functools import partial

from audit.scorecards import scoring, standing, stops
from audit.scorecards.models import Review, Score
from audit.scorecards.tracks import EVERY_CASE, latest, segment_key, track_of
from cases.stepping.projections import Rows, on
from kirto.accounts.people import members
from kirto.calls.stop_switches import stop_reason
from kirto.engine.entries import Entry
from kirto.engine.reviews import entries as e
from kirto.engine.reviews.inputs import GiveTrackRecord, track_record
from kirto.engine.reviews.rule import PLACES
from kirto.engine.values import number_text


@on(e.AnswerProposed)
def _proposed(rows: Rows, answer: e.AnswerProposed) -> None:
    if rows.state.simulated:
        return
    id, step = (
        scoring.review_id(rows.case, answer.node),
        {"definition": answer.definition, "element": answer.element},
    )
    rows.insert(Review, id=id, case=rows.case, answer=answer.node, proposed_at=rows.at, **step)
    rows.insert(Score, review=id, **scoring.score_columns(id, answer, live=True))


def _with_review(rows: Rows, entry: Entry, answer: int, work: Callable[[Review], object]) -> None:
    def run() -> None:
        if review := Review.objects.filter(id=scoring.review_id(rows.case, answer)).first():
            work(review)

    rows.after_write(id(entry), run)


@on(e.ReviewBegan)
def _began(rows: Rows, began: e.ReviewBegan) -> None:
    """The segment is settled before anyone has reviewed, so what they find cannot move it."""

    def note(review: Review) -> None:
        if review.reviewed_at is None and review.segment_key in ("", EVERY_CASE):
            review.segment, review.segment_key = began.segment, segment_key(began.segment)
            review.scores.update(segment_key=review.segment_key)
        if not review.agreement and began.agreement is not None:
            review.agreement, review.covered = number_text(began.agreement), began.covered
        if review.reviewed_at is None:
            review.opened_at = rows.at
        review.save(force_update=True)

    _with_review(rows, began, began.answer, note)


@on(e.TrackRecordAsked)
def _asked(rows: Rows, asked: e.TrackRecordAsked) -> None:
    """It is answered in the same transaction, so no crash can leave a case waiting for it."""
    if rows.state.simulated:
        rows.follow_with(track_record(asked.id, rows.at))
    else:
        rows.after_write(id(asked), lambda: rows.follow_with(_read(rows, asked)))


def _read(rows: Rows, asked: e.TrackRecordAsked) -> GiveTrackRecord:
    track, segment = track_of(asked), segment_key(asked.segment)
    reviews = latest(track.digest, segment)
    switches = stops.over(track.definition, track.element, track.agent).filter(segment_key__in=("", segment))
    held = stop_reason(("agent", track.agent), ("definition", rows.state.nodes[0].model))
    draw = _draw(rows, asked)
    given = track_record(asked.id, rows.at, sum(reviews), len(reviews), draw, bool(held) or switches.exists())
    Review.objects.filter(id=scoring.review_id(rows.case, asked.answer)).update(draw=str(draw))
    if not standing.is_known(track, segment, asked.agreement, given.low >= asked.agreement):
        standing.reconsider(track, segment, asked.agreement, rows.at, in_use=True)
    return given


def _draw(rows: Rows, asked: e.TrackRecordAsked) -> Decimal:
    """An answer has one draw. It keeps that of the answer before it if nobody got to review that one.

    Otherwise whoever can make the agent run again, as with a message, could try until a spot check is gone.
    """
    step = {"case": rows.case, "definition": asked.definition, "element": asked.reviews}
    last = Review.objects.filter(**step, answer__lte=asked.answer).exclude(draw="").order_by("answer").last()
    if last and (last.answer == asked.answer or _was_dropped(rows, last)):
        return Decimal(last.draw)
    return secrets.randbelow(int(1 / PLACES)) * PLACES


def _was_dropped(rows: Rows, review: Review) -> bool:
    at_tasks = (node.read(e.Reviewing).answer for node in rows.state.nodes.values())
    return not (review.passed or review.reviewed_at or any(a and a.node == review.answer for a in at_tasks))


@on(e.AutonomyDecided)
def _decided(rows: Rows, decided: e.AutonomyDecided) -> None:
    if decided.reason == "earned":
        rows.update(Review, scoring.review_id(rows.case, decided.answer), passed=True)


@on(e.AnswerReviewed)
def _reviewed(rows: Rows, reviewed: e.AnswerReviewed) -> None:
    def note(review: Review) -> None:
        if members().filter(username=reviewed.by, is_service=False).exists():
            scoring.note_review(review, reviewed, rows.at)

    _with_review(rows, reviewed, reviewed.answer, note)


@on(e.MistakeReported)
def _mistake(rows: Rows, mistake: e.MistakeReported) -> None:
    _with_review(rows, mistake, mistake.answer, partial(scoring.note_mistake, entry=mistake, at=rows.at))
