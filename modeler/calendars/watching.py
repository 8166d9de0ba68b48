"""The published calendars whose holidays end soon."""

from datetime import date
from typing import NamedTuple

from kirto.engine.models import definition_of
from modeler.calendars.fixing import ending
from modeler.models import Version
from modeler.pinning import source


class Ending(NamedTuple):
    name: str
    model: int
    warning: str


def ending_calendars(today: date) -> list[Ending]:
    return [
        Ending(version.key, version.draft_id, warning)
        for version in Version.objects.filter(kind="calendar", latest=True).order_by("key")
        if (warning := ending(definition_of(version.pin, source).model, today))
    ]
