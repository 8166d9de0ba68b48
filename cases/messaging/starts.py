"""Cases that begin with a message, a signal or a timer."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from msgspec.structs import replace

from cases.clock import now
from cases.errors import Duplicate, UnusableKey
from cases.messaging import case_causes
from cases.messaging.causes import OUTSIDE, Cause
from cases.stepping.business_keys import keyed
from cases.stepping.new_case import start_case
from cases.wakeups import wakeup
from kirto.accounts import administration
from kirto.calls.stop_switches import stop_reason
from kirto.engine import Models, Reference
from kirto.engine.calendars.counting import Calendar
from kirto.engine.entries import Fault
from kirto.engine.errors import IncidentError
from kirto.engine.inputs import StartCase
from kirto.engine.timers import next_due
from kirto.engine.values import Value
from kirto.workspaces.rows import on_commit
from modeler.models import StartSubscription
from modeler.pinning import pins_for, source

TIMER = "(timer)"

log = logging.getLogger(__name__)


class Beginning(NamedTuple):
    definition: Reference
    element: str


def _beginning(row: StartSubscription) -> Beginning:
    return Beginning(row.version.pin.reference, row.element)


def listening(trigger: str, name: str) -> list[Beginning]:
    if "\0" in name:  # XML cannot hold it, and PostgreSQL cannot be asked for it.
        return []
    rows = StartSubscription.objects.filter(trigger=trigger, name=name).select_related("version")
    return [_beginning(row) for row in rows.order_by("id")]


@transaction.atomic
def start(
    beginning: Beginning,
    id: UUID,
    variables: dict[str, Value],
    by: str,
    business_key: str | None = None,
    cause: Cause = OUTSIDE,
) -> None:
    def admit(start: StartCase) -> StartCase:
        return caused(start, cause)

    definition, event = beginning
    start_case(definition, variables, by, business_key, start_event=event, id=id, admit=admit)


def key_refusal(beginning: Beginning, variables: dict[str, Value]) -> Duplicate | UnusableKey | None:
    """Why a start with these variables and no business key would be refused now, if it would."""
    definition, pins = pins_for(beginning.definition.key, beginning.definition.kind)
    try:
        if claim := keyed(StartCase("", definition, pins, variables, at=now()), None)[1]:
            claim.refuse_if_taken()
    except (Duplicate, UnusableKey) as refusal:
        return refusal
    return None


@transaction.atomic
def record_refusal(refusal: Duplicate | UnusableKey, definition: Reference, trigger: str, by: str) -> None:
    """For a start whose sender is not there to be told. That record is never erased, so it gets no key."""
    administration.record(
        "start.refused", by, definition=str(definition), trigger=trigger, reason=str(refusal)
    )
    log.warning("A %s started no case: %s", trigger, refusal)


@contextmanager
def refusals_recorded(definition: Reference, trigger: str, by: str) -> Iterator[None]:
    try:
        yield
    except (Duplicate, UnusableKey) as refusal:
        record_refusal(refusal, definition, trigger, by)


def caused(start: StartCase, cause: Cause) -> StartCase:
    """The start as a part of this chain. Call it in the transaction that stores the case."""
    case_causes.started(UUID(start.case), cause)
    return replace(start, held=cause.fault(), originator=cause.originator * (cause.originator != start.by))


def due() -> list[tuple[int, datetime]]:
    rows = StartSubscription.objects.filter(due__lte=now()).values_list("id", "due", "version__key")
    return [(id, at) for id, at, key in rows if at and not stop_reason(("definition", key))]


def _start_on_a_working_day(beginning: Beginning, due: datetime) -> None:
    """If the timer's calendar cannot tell, the case starts with that incident, and waits for an operator."""
    definition, event = beginning
    models = Models(pins_for(definition.key, definition.kind)[1], source)
    starts = models.definition(definition.kind, definition.key).starts
    timer, held = next((each.timer for each in starts if each.element == event and each.timer), None), None
    if timer and timer.skips_days_off:
        calendar: Calendar = models.model("calendar", timer.calendar)
        try:
            if not calendar.works_on(calendar.day_of(due)):
                return
        except IncidentError as error:
            held = Fault(error.code, error.message)

    def admit(start: StartCase) -> StartCase:
        return replace(caused(start, OUTSIDE), held=held)

    with transaction.atomic():
        start_case(definition, {}, TIMER, start_event=event, admit=admit)


@wakeup("cases.tasks.start_by_timer")
def start_by_timer(id: int, due: str) -> None:
    """The timer is moved on in the transaction that starts its case, so each firing starts one."""
    at = now()
    with transaction.atomic():
        rows = StartSubscription.objects.select_for_update()
        row = rows.filter(id=id, due=datetime.fromisoformat(due)).first()
        if row is None or row.due is None or stop_reason(("definition", row.version.key)):
            return
        row.due = next_due(row.cycle, row.due, at) if row.cycle else None
        row.save(update_fields=["due"])
        beginning = _beginning(row)
        try:
            _start_on_a_working_day(beginning, datetime.fromisoformat(due))
        except (Duplicate, UnusableKey) as refusal:
            # Publishing locks the administration record first and the timer second.
            on_commit(partial(record_refusal, refusal, beginning.definition, "timer", TIMER))
