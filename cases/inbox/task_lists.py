"""The lists of the inbox."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal
from uuid import UUID

from django.db.models import Count, Exists, ExpressionWrapper, OuterRef, Q, Value, fields
from django.db.models.functions import Coalesce

from cases import access, clock
from cases.fields import filters as by_fields
from cases.fields.declared import declared
from cases.fields.spellings import words_in
from cases.inbox import rights
from cases.inbox.attention.mentions import mentioning
from cases.inbox.attention.snoozes import snoozed_by
from cases.inbox.models import Seen
from cases.models import Task
from cases.targets import task_target
from kirto import workspaces
from kirto.accounts.models import User
from kirto.api.fields import FreeText
from kirto.api.paging import Part
from kirto.api.requests import TypedRequest, field

URGENT = 70
DUE_SOON = timedelta(days=1)
NEVER = datetime(9999, 1, 1, tzinfo=UTC)
SEARCHED = ("name", "title", "case__name", "case__business_key", "case__starter")

ORDERINGS = {
    "oldest": ("created_at", "wait"),
    "newest": ("-created_at", "-wait"),
    "due": ("due_or_never", "created_at"),
    "priority": ("-priority", "due_or_never", "created_at"),
}


class TaskFilter(TypedRequest):
    view: Literal["all", "open", "mine", "groups", "snoozed", "done"] = field(
        default="all",
        help_text="open: yours to do. mine: assigned to you. groups: the rest. done: completed by you."
        " all: every open task that you may see. snoozed: those that you have put off, which open, mine and"
        " groups give only with `search` or `case`.",
    )
    case: UUID | None = None
    definition: FreeText | None = None
    element: FreeText | None = None
    search: FreeText | None = field(default=None, max_length=200)
    only: (
        Literal["unread", "overdue", "at_risk", "escalated", "due_soon", "urgent", "mentioned", "agent"]
        | None
    ) = None
    sort: str = field(
        default="oldest",
        validators=by_fields.sort_pattern(*ORDERINGS),
        help_text="`oldest`, `newest`, `due`, `priority`, `field.NAME`, or `-field.NAME` for descending.",
    )
    everywhere: bool = field(default=False, help_text="Your own tasks in all of your workspaces.")
    # It comes last, because its name hides the function.
    field: by_fields.Conditions | None = field(default=None, help_text=by_fields.HELP)


class Reach(TypedRequest):
    everywhere: bool = field(default=False, help_text="In all of your workspaces.")


def _in_any(inboxes: list[str], condition: Callable[[User], Q], user: User) -> Q:
    """Each condition names its own workspace."""
    found = Q()
    for name in inboxes:
        with workspaces.within(name):
            found |= condition(user)
    return found


def _unread(user: User) -> Q:
    return rights.up_to(user) & ~Q(Exists(Seen.objects.filter(task=OuterRef("pk"), username=user.username)))


def _fields_are_seen(user: User) -> Q:
    return Q(access.whose_inside_is_seen(user, "case__"), workspace=workspaces.current())


def _in_a_field(word: str, search: str, user: User) -> Q:
    found = (values.filter(case=OuterRef("case")) for values in by_fields.holding(word, search, declared()))
    return _fields_are_seen(user) & Q(*map(Exists, found), _connector=Q.OR)


def _declared(filters: TaskFilter, inboxes: list[str]) -> by_fields.Declared:
    found = []
    for name in inboxes:
        with workspaces.within(name):
            found += declared(filters.definition)
    return found


def find(user: User, filters: TaskFilter, inboxes: list[str]) -> list[Part]:
    """The tasks that pass the filters, in order. Sorted by a field, those that lack it come last."""
    view, now = filters.view, clock.now()
    ordering: tuple[str, ...] = ORDERINGS.get(filters.sort, ORDERINGS["oldest"])
    is_unread = _in_any(inboxes, _unread, user) if view != "done" or filters.only == "unread" else Q()
    if view == "done":
        tasks = Task.everywhere.filter(workspace__in=inboxes, completed_by=user.username)
        ordering = ("-closed_at",)
    elif view == "all" and rights.oversees(user):
        tasks = Task.objects.filter(status="open")
    else:
        unread = Coalesce(ExpressionWrapper(is_unread, fields.BooleanField()), False)
        tasks = Task.everywhere.filter(_in_any(inboxes, rights.open_to, user)).annotate(unread=unread)
    mine = Q(assignee=user.username)
    tasks = tasks.filter({"mine": mine, "groups": ~mine}.get(view, Q()))
    if view == "snoozed":
        tasks = tasks.filter(_in_any(inboxes, snoozed_by, user))
    elif view in ("open", "mine", "groups") and not (filters.search or filters.case):
        tasks = tasks.exclude(_in_any(inboxes, snoozed_by, user))
    lookups = {"case": filters.case, "case__definition": filters.definition, "element": filters.element}
    tasks = tasks.filter(**{lookup: value for lookup, value in lookups.items() if value is not None})
    for word in words_in(search := filters.search or ""):
        in_columns = Q.create([(f"{column}__icontains", word) for column in SEARCHED], Q.OR)
        tasks = tasks.filter(in_columns | _in_any(inboxes, partial(_in_a_field, word, search), user))
    if filters.field:
        tasks = tasks.filter(_in_any(inboxes, _fields_are_seen, user))
        tasks = by_fields.matching(tasks, filters.field, _declared(filters, inboxes), "case__")
    only = {
        "unread": is_unread,
        "overdue": Q(due__lte=now),
        "at_risk": task_target("at_risk"),
        "escalated": Q(escalated_at__isnull=False),
        "due_soon": Q(due__lte=now + DUE_SOON),
        "urgent": Q(priority__gte=URGENT),
        "mentioned": _in_any(inboxes, mentioning, user),
        "agent": Q(purpose__in=["approval", "confirmation", "activation", "question"]),
    }
    tasks = tasks.filter(only[filters.only] if filters.only else Q())
    tasks = tasks.annotate(due_or_never=Coalesce("due", Value(NEVER)))
    tasks = tasks.select_related("case").prefetch_related("candidates")
    if filters.sort in ORDERINGS:
        return [(tasks, ordering)]
    tasks, by_value, has_it = by_fields.sorted_by(tasks, filters.sort, _declared(filters, inboxes), "case__")
    has_it &= _in_any(inboxes, _fields_are_seen, user)
    return [(tasks.filter(has_it), by_value), (tasks.exclude(has_it), ordering)]


def counts(user: User, inboxes: list[str]) -> dict[str, int]:
    snoozed = _in_any(inboxes, snoozed_by, user)
    counted = Task.everywhere.filter(_in_any(inboxes, rights.open_to, user)).aggregate(
        open=Count("pk", filter=~snoozed),
        mine=Count("pk", filter=~snoozed & Q(assignee=user.username)),
        unread=Count("pk", filter=~snoozed & _in_any(inboxes, _unread, user)),
        overdue=Count("pk", filter=~snoozed & Q(due__lte=clock.now())),
        snoozed=Count("pk", filter=snoozed),
    )
    return counted | {"groups": counted["open"] - counted["mine"]}
