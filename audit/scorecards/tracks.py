"""A track record: the latest reviews of one agent version, at one step, in one segment."""

import hmac
from typing import NamedTuple

from audit.scorecards.models import Review, Score
from cases.models import digest
from kirto import workspaces
from kirto.engine.reviews.entries import AnswerProposed, TrackRecordAsked
from kirto.engine.reviews.rule import WINDOW
from kirto.ledger.store.chains import keyring

# The segment of a model that names none.
EVERY_CASE = "all"


class Track(NamedTuple):
    definition: str
    element: str
    agent: str
    version: str
    model: str
    digest: str


def track_of(of: AnswerProposed | TrackRecordAsked) -> Track:
    element = of.element if isinstance(of, AnswerProposed) else of.reviews
    key = digest(of.definition, element, of.version, of.model, of.tools)
    return Track(of.definition, element, of.agent, of.version, of.model, key)


def segment_key(segment: str | None) -> str:
    """It outlives an erased case, so it is keyed: the value cannot be found by trying names."""
    if not segment:
        return "" if segment is None else EVERY_CASE
    named = digest(workspaces.current(), segment).encode()
    return hmac.digest(keyring().secret("scorecard segments"), named, "sha256").hex()[:32]


def segment_name(key: str) -> str | None:
    """None once all of its cases are erased."""
    named = Review.objects.filter(segment_key=key, segment__isnull=False)
    return named.values_list("segment", flat=True).first()


def latest(track: str, segment: str) -> list[bool]:
    """Whether each of the reviews that count agreed, newest first."""
    scores = Score.objects.filter(track=track, counted_at__isnull=False)
    if segment != EVERY_CASE:
        scores = scores.filter(segment_key=segment)
    return [bool(each) for each in scores.order_by("-counted_at").values_list("agreed", flat=True)[:WINDOW]]
