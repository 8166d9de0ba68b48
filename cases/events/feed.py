"""Reading the feed as one user."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet

from cases import access
from cases.events.placing import place_all
from kirto.accounts import workspaces
from kirto.accounts.models import User
from kirto.api.policy import Ability, may
from kirto.events.models import Event

# What someone who sees only a case's status learns of it.
OF_STATUS = ("case.started", "case.ended")

_read = msgspec.json.Decoder(dict[str, Any], float_hook=Decimal).decode


@dataclass(frozen=True)
class Page:
    results: list[dict[str, Any]]
    next: str
    more: bool


def shown(event: Event, inside: bool = True) -> dict[str, Any]:
    return {
        "id": str(event.uid),
        "type": event.type,
        "case": event.case and str(event.case),
        "time": event.time,
        "workspace": event.workspace,
        "data": _read(event.data),
        **(_read(event.fields) if event.fields and inside else {"fields": {}, "currencies": {}}),
    }


def page_of(user: User, after: int, limit: int, types: list[str] | None, case: UUID | None) -> Page:
    last = place_all()
    events = _visible_to(user).filter(position__gt=after, position__lte=last).order_by("position")
    if types is not None:
        events = events.filter(type__in=types)
    if case is not None:
        events = events.filter(case=case)
    found = list(events[: limit + 1])
    more, found = len(found) > limit, found[:limit]
    cases = {event.case for event in found if event.case}
    inside = set(access.readable_cases(user).filter(id__in=cases).values_list("id", flat=True))
    results = [shown(event, event.case in inside) for event in found]
    return Page(results, str(found[-1].position if more else last), more)


def _visible_to(user: User) -> QuerySet[Event]:
    if may(user, Ability.READ_ALL_CASES):
        everything = Event.objects.all()
        return everything if may_have_checkpoints(user) else everything.exclude(type="checkpoint.made")
    own = access.visible_cases(user).filter(id=OuterRef("case"))
    return Event.objects.filter(Q(Exists(own.filter(tasks_only=False))) | Q(Exists(own), type__in=OF_STATUS))


def may_have_checkpoints(user: User) -> bool:
    """The daily checkpoint spans all workspaces."""
    alone = len(workspaces.names()) == 1
    return may(user, Ability.TAKE_CHECKPOINTS if alone else Ability.MANAGE_INSTALLATION)
