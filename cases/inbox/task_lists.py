"""The lists of the inbox."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Literal
from uuid import UUID

from django.db.models import Count, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, Value, fields
from django.db.models.functions import Coalesce

from cases import clock
from cases.inbox import rights
from cases.inbox.models import Seen
from cases.models import Task
from kirto import workspaces
from kirto.accounts.models import User
from kirto.api.fields import FreeText
from kirto.api.requests import TypedRequest, field

URGENT = 70
DUE_SOON = timedelta(days=1)
NEVER = datetime(9999, 1, 1, tzinfo=UTC)

ORDERINGS = {
    "oldest": ("created_at", "wait"),
    "newest": ("-created_at", "-wait"),
    "due": ("due_or_never", "created_at"),
    "priority": ("-priority", "due_or_never", "created_at"),
}


class TaskFilter(TypedRequest):
    view: Literal["all", "open", "mine", "groups", "done"] = field(
        default="all",
        help_text="open: yours to do. mine: assigned to you. groups: the rest. done: completed by you."
        " all: every open task that you may see.",
    )
    case: UUID | None = None
    definition: FreeText | None = None
    element: FreeText | None = None
    search: FreeText | None = field(default=None, max_length=200)
    only: Literal["unread", "overdue", "due_soon", "urgent", "agent"] | None = None
    sort: Literal["oldest", "newest", "due", "priority"] = "oldest"
    everywhere: bool = field(default=False, help_text="Your own tasks in all of your workspaces.")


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


def find(user: User, filters: TaskFilter, inboxes: list[str]) -> tuple[QuerySet[Task], tuple[str, ...]]:
    """The tasks that pass the filters, and their order."""
    view, now = filters.view, clock.now()
    ordering: tuple[str, ...] = ORDERINGS[filters.sort]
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
    lookups = {"case": filters.case, "case__definition": filters.definition, "element": filters.element}
    tasks = tasks.filter(**{lookup: value for lookup, value in lookups.items() if value is not None})
    for word in (filters.search or "").split():
        searched = ("name", "case__name", "case__business_key", "case__starter")
        tasks = tasks.filter(Q.create([(f"{column}__icontains", word) for column in searched], Q.OR))
    only = {
        "unread": is_unread,
        "overdue": Q(due__lte=now),
        "due_soon": Q(due__lte=now + DUE_SOON),
        "urgent": Q(priority__gte=URGENT),
        "agent": Q(purpose__in=["approval", "confirmation", "activation", "question"]),
    }
    tasks = tasks.filter(only[filters.only] if filters.only else Q())
    tasks = tasks.annotate(due_or_never=Coalesce("due", Value(NEVER)))
    return tasks.select_related("case").prefetch_related("candidates"), ordering


def counts(user: User, inboxes: list[str]) -> dict[str, int]:
    counted = Task.everywhere.filter(_in_any(inboxes, rights.open_to, user)).aggregate(
        open=Count("pk"),
        mine=Count("pk", filter=Q(assignee=user.username)),
        unread=Count("pk", filter=_in_any(inboxes, _unread, user)),
        overdue=Count("pk", filter=Q(due__lte=clock.now())),
    )
    return counted | {"groups": counted["open"] - counted["mine"]}
