"""Reads cases as traces. An event is a completed task, event or milestone, also of what a case called."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import QuerySet

from cases.fields.reading import fields_of
from cases.models import Case
from kirto import workspaces
from kirto.api.paging import pages_of
from kirto.engine.cmmn.entries import PlanItemTransitioned
from kirto.engine.codec import UnknownKind
from kirto.engine.entries import ElementCompleted, TaskCompleted
from kirto.engine.fields import Typed
from kirto.ledger.links import Broken
from kirto.ledger.store import chains
from kirto.record.reading import Record, steps_in
from kirto.record.spans import ElementRun
from modeler.pinning import source

PAGE = 50

Attribute = str | int | bool | Decimal | datetime


@dataclass(frozen=True)
class Event:
    id: str
    activity: str
    element: str
    began: datetime
    time: datetime
    person: str | None


@dataclass(frozen=True)
class Trace:
    case: Case
    attributes: dict[str, Attribute]
    events: list[Event]


def traces_of(cases: QuerySet[Case], workspace: str) -> Iterator[list[Trace]]:
    """In pages, oldest first. An erased case is left out."""
    for page in pages_of([(cases.filter(erased_at=None), "started_at")], PAGE):
        # A streamed page is read after the request has left its workspace.
        with workspaces.within(workspace):
            values = fields_of(case.id for case in page)
            traces = [_trace(case, values[case.id]) for case in page]
        yield traces


def _trace(case: Case, values: dict[str, Typed]) -> Trace:
    attributes: dict[str, Attribute] = {"version": case.version, "status": case.status}
    if case.business_key:
        attributes["business_key"] = case.business_key
    for name, typed in sorted(values.items()):
        attributes[f"field.{name}"] = _attribute(typed)
        if typed.currency:
            attributes[f"field.{name}.currency"] = typed.currency
    try:
        record = Record(steps_in(list(chains.links_of(str(case.id)))), source)
    except (Broken, UnknownKind):
        return Trace(case, attributes | {"unreadable": True}, [])
    return Trace(case, attributes, list(_events(case, record)))


def _attribute(typed: Typed) -> Attribute:
    if typed.type not in ("date", "dateTime"):
        return typed.value
    return datetime.fromisoformat(f"{typed.value}T00:00Z" if typed.type == "date" else str(typed.value))


def _events(case: Case, record: Record) -> Iterator[Event]:
    inside: dict[ElementRun | None, set[str]] = {}
    for run in record.runs.values():
        inside.setdefault(run.parent, set()).add(run.opening.element)
    began: dict[int, datetime] = {}
    people: dict[int, str] = {}
    for step in record.steps:
        for entry in step.entries:
            if isinstance(entry, PlanItemTransitioned):
                if entry.transition in ("start", "manualStart"):
                    began[entry.node] = step.time
                if entry.by:
                    people.setdefault(entry.node, entry.by)
            elif isinstance(entry, TaskCompleted):
                people[record.run_of(entry).opening.node] = entry.by
            elif isinstance(entry, ElementCompleted) and entry.node and entry.node in record.runs:
                run = record.runs[entry.node]
                type, name = step.names.element(run.model, entry.element)
                if _is_activity(type, entry.element, inside.get(run, set())):
                    is_instant = run.model.kind == "case" and entry.node not in began
                    start = step.time if is_instant else began.get(entry.node, run.opened.time)
                    id, activity = f"{case.id}.{entry.node}", " ".join(name.split())
                    yield Event(id, activity, entry.element, start, step.time, people.get(entry.node))


def _is_activity(type: str, element: str, inside: set[str]) -> bool:
    """What only routes, or only holds other elements or its own instances, is none."""
    holds = element in inside or (bool(inside) and not type.lower().endswith("task"))
    return not holds and "gateway" not in type.lower()
