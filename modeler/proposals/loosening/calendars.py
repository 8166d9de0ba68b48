"""Calendars: no change is judged, since more time may be looser or stricter. Each is named."""

from collections.abc import Iterator

from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening.unjudged import changed, differing

WORDS = {
    "days": "working days",
    "hours": "working hours",
    "closed": "closed days",
    "open": "extra working days",
}


def loosenings(change: Change) -> Iterator[Loosening]:
    if change.before and change.after:
        yield from changed(
            [WORDS.get(name, name) for name in differing(change.before.model, change.after.model)]
        )
