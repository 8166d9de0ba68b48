"""Finds cases and incidents by what their rows say."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from cases.access import visible_cases, whose_inside_is_seen
from cases.fields import filters, words
from cases.fields.declared import declared
from cases.grouping import FIGURES, Slice, SliceField, in_row
from cases.models import Case, Incident, Job, Subscription, Task, Timer
from cases.outcomes import OUTCOMES, outcome
from cases.states import STATES, in_state
from cases.targets import STANDINGS, case_target
from kirto.accounts.models import User
from kirto.api.fields import ExactText, Version
from kirto.api.paging import Part
from kirto.api.requests import TypedRequest, field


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
    search: ExactText | None = field(
        default=None, help_text="Words of a business key or of fields, or the start of an id."
    )
    starter: ExactText | None = None
    parent: UUID | None = None
    waiting: ExactText | None = field(default=None, help_text="The id of an element at which the case waits.")
    target: str | None = field(
        default=None, choices=STANDINGS, help_text="How the case stands against its target time."
    )
    outcome: str | None = field(
        default=None, choices=OUTCOMES, help_text="The status, or what people last said to its approvals."
    )
    approver: ExactText | None = field(default=None, help_text="Someone who said yes to an approval in it.")
    row: Annotated[Slice, SliceField] | None = field(
        default=None, max_length=8000, help_text="What a report gave for one of its rows."
    )
    figure: str | None = field(
        default=None, choices=FIGURES, help_text="Of the `row`, only the cases that went into this figure."
    )
    started_after: datetime | None = None
    started_before: datetime | None = None
    # It comes last, because its name hides the function.
    field: filters.Conditions | None = field(default=None, help_text=filters.HELP)


class IncidentFilter(TypedRequest):
    case: UUID | None = None
    definition: ExactText | None = None
    element: ExactText | None = None
    code: ExactText | None = None


def _given(**lookups: object) -> Q:
    return Q(**{lookup: value for lookup, value in lookups.items() if value is not None})


def cases_for(user: User, where: CaseFilter, newest_page: bool = False) -> QuerySet[Case]:
    """Those that the user may see. No filter tells them of a field that they may not."""
    return find_cases(visible_cases(user), where, whose_inside_is_seen(user), newest_page)


def in_order(cases: QuerySet[Case], where: CaseFilter, sort: str, inside: Q) -> list[Part]:
    """What `find_cases` gave, for paging. Those that lack what they are sorted by come last."""
    if sort in ("due", "-due"):
        return [(cases.filter(due__isnull=False), sort), (cases.filter(due=None), "-started_at")]
    if sort not in ("newest", "oldest"):
        cases, ordering, has_it = filters.sorted_by(cases, sort, declared(where.definition))
        return [(cases.filter(has_it, inside), ordering), (cases.exclude(has_it & inside), "-started_at")]
    sign = "-" * (sort == "newest")
    if name := filters.leading(where.field or {}):
        cases, prefix = filters.joined(cases, name)
        return [(cases.annotate(sort_time=F(f"{prefix}started_at")), f"{sign}sort_time")]
    return [(cases, f"{sign}started_at")]


def find_cases(
    cases: QuerySet[Case], where: CaseFilter, inside: Q | None = None, newest_page: bool = False
) -> QuerySet[Case]:
    """`inside` says whose fields count, if not everyone's. `newest_page` says that only that will be read."""
    if where.field:
        cases = filters.matching(cases.filter(inside or Q()), where.field, declared(where.definition))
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
    if where.target:
        cases = cases.filter(case_target(where.target))
    if where.outcome:
        cases = cases.alias(outcome=outcome()).filter(inside or Q(), outcome=where.outcome)
    if where.approver:
        said_yes = Task.objects.filter(completed_by=where.approver, approved=True)
        cases = cases.filter(inside or Q(), id__in=said_yes.values("case"))
    if where.row or where.figure:
        cases = in_row(cases, where.row or Slice(), where.figure, inside or Q())
    if text := (where.search or "").strip():
        cases = cases.filter(words.found_by(text, where.definition, inside or Q(), newest_page))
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
