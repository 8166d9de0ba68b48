"""Finds cases and incidents by what their rows say."""

import re
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from cases.models import Case, Incident, Job, Subscription, Task, Timer
from cases.states import STATES, in_state
from kirto.api.fields import ExactText, Version
from kirto.api.requests import TypedRequest, field

ID_START = re.compile(r"[0-9a-f]{6}[0-9a-f-]*", re.IGNORECASE)


class CaseFilter(TypedRequest):
    definition: ExactText | None = None
    version: Version | None = None
    status: str | None = field(default=None, choices=STATES)
    state: str | None = field(
        default=None,
        choices=STATES,
        help_text="Unlike `status`, `running` leaves out incidents and suspensions.",
    )
    business_key: ExactText | None = None
    search: ExactText | None = field(default=None, help_text="Part of a business key, or the start of an id.")
    starter: ExactText | None = None
    parent: UUID | None = None
    waiting: ExactText | None = field(default=None, help_text="The id of an element at which the case waits.")
    started_after: datetime | None = None
    started_before: datetime | None = None


class IncidentFilter(TypedRequest):
    case: UUID | None = None
    definition: ExactText | None = None
    element: ExactText | None = None
    code: ExactText | None = None


def _given(**lookups: object) -> Q:
    return Q(**{lookup: value for lookup, value in lookups.items() if value is not None})


def _named_by(text: str) -> Q:
    """The start of an id is a range of the primary key. Only a text that begins some id is searched so."""
    in_key, digits = Q(business_key__icontains=text), text.replace("-", "")
    if not ID_START.fullmatch(text) or len(digits) > 32:
        return in_key
    in_id = Q(id__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))
    if not Case.objects.filter(in_id).exists():
        return in_key
    # With as many digits as the screens show, the match is no accident, and the keys need no scan.
    return in_id | (Q(business_key=text) if len(digits) >= 8 else in_key)


def find_cases(cases: QuerySet[Case], where: CaseFilter) -> QuerySet[Case]:
    cases = cases.filter(
        _given(
            definition=where.definition,
            version=where.version,
            business_key=where.business_key,
            starter=where.starter,
            parent=where.parent,
            started_at__gte=where.started_after,
            started_at__lt=where.started_before,
        )
    )
    if status := where.status:
        cases = cases.filter(Q(status=status) if status in Case.STATUSES else in_state(status))
    if where.state:
        cases = cases.filter(in_state(where.state))
    if text := (where.search or "").strip():
        cases = cases.filter(_named_by(text))
    if element := where.waiting:
        here = Q(case=OuterRef("id"), element=element)
        # For an EXISTS, PostgreSQL would first gather every open task.
        task = Subquery(Task.objects.filter(here, status="open").values("id")[:1])
        cases = cases.filter(
            Q(IsNull(task, False))
            | Exists(Job.objects.filter(here, request=None))
            | Exists(Timer.objects.filter(here))
            | Exists(Subscription.objects.filter(here))
            | Exists(Incident.objects.filter(here, resolved_at=None)),
            status="running",
        )
    return cases


def open_incidents(where: IncidentFilter) -> QuerySet[Incident]:
    given = _given(case=where.case, case__definition=where.definition, element=where.element, code=where.code)
    return Incident.objects.filter(given, resolved_at=None)
