"""Finding a decision, published or in a draft, and evaluating it outside a case."""

from __future__ import annotations

from functools import lru_cache

from django.utils import timezone

from kirto.api.problems import Problem
from kirto.engine import Models
from kirto.engine.calendars.counting import Calendar
from kirto.engine.dmn.files import File
from kirto.engine.dmn.graph import Element
from kirto.engine.dmn.model import Model
from kirto.engine.dmn.trace import Result
from kirto.engine.dmn.work import pinned_decision
from kirto.engine.documents import Unreadable
from kirto.engine.errors import IncidentError
from kirto.engine.feel import EvaluationError
from kirto.engine.feel.host import with_calendars
from kirto.engine.models import MissingDefinition
from kirto.engine.values import Value
from modeler.pinning import latest_pins, pins_for, source


def published_decision(key: str, version: int | None) -> tuple[Element, int]:
    try:
        _, pins = pins_for(key, "decision", version)
    except MissingDefinition as error:
        raise Problem(404, str(error)) from None
    return pinned_decision(Models(pins, source), key), pins[0].version


def read_draft(xml: str | bytes) -> File:
    try:
        return File(xml.encode() if isinstance(xml, str) else xml)
    except Unreadable as error:
        raise Problem(400, f"The draft cannot be read: {error}.") from None


# Trying a draft sends it again with every change of an input.
_compiled_draft = lru_cache(maxsize=4)(read_draft)


def _published_file(namespace: str) -> File | None:
    try:
        _, pins = pins_for(namespace, "namespace")
    except MissingDefinition:
        return None
    file: File = Models(pins, source).model("namespace", namespace)
    return file


def linked_draft(xml: str) -> Model:
    """The draft with the latest published version of each file that it imports."""
    try:
        return _compiled_draft(xml).link(_published_file)
    except EvaluationError as error:
        raise Problem(400, f"The draft cannot be read: {error}.") from None


def _published_calendar(name: str) -> Calendar:
    pins = tuple(pin for pin in latest_pins("calendar", offered=True) if pin.key == name)
    if not pins:
        raise EvaluationError(f"no calendar '{name}' is published")
    calendar: Calendar = Models(pins, source).model("calendar", name)
    return calendar


def evaluate(element: Element, variables: dict[str, Value]) -> Result:
    try:
        with with_calendars(_published_calendar):
            return element.evaluate(variables, timezone.now())
    except IncidentError as error:
        raise Problem(422, f"decision '{element.name}' failed: {error}", code=error.code) from None
    except EvaluationError as error:
        raise Problem(422, f"decision '{element.name}' failed: {error}", code="EXPRESSION_FAILED") from None
