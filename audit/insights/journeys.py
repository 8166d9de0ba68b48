"""Folds cases' records into journeys and stays, when someone asks for the insights that need them.

Invariants
- A request folds one page, so that a small period is exact at once. Workers fold the rest, newest first.
- A record only grows, so folding a case again adds to its rows and removes none.
- Journeys are written first and in order, so two who fold the same case wait for each other.
"""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby
from typing import Any
from uuid import UUID

import msgspec
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Least

from audit.insights.diagrams import elements_ever
from audit.insights.period import Period
from cases import clock
from cases.journeys.models import Backlog, Journey, Stay
from cases.models import Case, digest
from cases.wakeups import PATIENCE, wakeup
from kirto.database.sql import MAX_INDEXED
from kirto.ledger.store.models import Chain, StoredLink
from kirto.record.outlines import Visit, needed_a_person, visits_in

PAGE_CASES, PAGE_LINKS = 500, 20_000
MOST_STEPS = 60
LEASE = timedelta(minutes=1)


def catch_up(period: Period) -> bool:
    """Says whether some cases are left for the background."""
    page, more = _next_page(period.cases)
    _fold(page, period.definition)
    if more:
        span = {"since": period.since, "until": period.now, "wake_at": period.now}
        backlog, made = Backlog.objects.get_or_create(definition=period.definition, defaults=span)
        if not made:
            Backlog.objects.filter(id=backlog.id).update(since=Least("since", period.since))
    return more


def wake_for_due() -> None:
    due = Backlog.objects.filter(wake_at__lte=clock.now())
    for id in list(due.values_list("id", flat=True)):
        if due.filter(id=id).update(woken=True, wake_at=clock.now() + PATIENCE):
            fold_backlog.send(id)


@wakeup("audit.insights.fold_backlog")
def fold_backlog(id: int) -> None:
    row = Backlog.objects.filter(id=id)
    if not row.filter(woken=True).update(woken=False, wake_at=clock.now() + LEASE) or not (
        backlog := row.first()
    ):
        return
    cases = Case.objects.filter(
        definition=backlog.definition, started_at__range=(backlog.since, backlog.until)
    )
    page, more = _next_page(cases)
    _fold(page, backlog.definition)
    if not more and row.filter(since=backlog.since).delete()[0]:
        return
    row.update(
        until=page[-1].started_at if page else backlog.until, woken=True, wake_at=clock.now() + PATIENCE
    )
    fold_backlog.send(id)


def _next_page(cases: QuerySet[Case]) -> tuple[list[Case], bool]:
    """The newest cases whose journeys are not current, and whether there are more."""
    head = Subquery(Chain.objects.filter(id=OuterRef("journey__chain")).values("seq"))
    behind = Q(journey__isnull=True) | Q(journey__seq__lt=head) | Q(ended_at__isnull=False)
    stale = cases.filter(behind, journey__path__isnull=True).only("status", "started_at", "ended_at")
    found = list(stale.order_by("-started_at")[: PAGE_CASES + 1])
    lengths = dict(Chain.objects.filter(id__in=[str(case.id) for case in found]).values_list("id", "seq"))
    links = 0
    for taken, case in enumerate(found):
        links += lengths.get(str(case.id), 0)
        if taken == PAGE_CASES or (taken and links > PAGE_LINKS):
            return found[:taken], True
    return found, False


def _fold(cases: Sequence[Case], definition: str) -> None:
    """The cases were read before their links are, so the record of one that has ended is whole."""
    if not cases:
        return
    steps = {id for id, element in elements_ever(definition).items() if element["step"]}
    links: dict[str, list[Any]] = {str(case.id): [] for case in cases}
    stored = StoredLink.objects.filter(chain__in=links).order_by("chain", "seq")
    for chain, outline, body in stored.values_list("chain", "outline", "body"):
        links[chain].append((outline, body))
    journeys, stays = [], []
    for case in sorted(cases, key=lambda case: case.id):
        own = links[str(case.id)]
        visits = visits_in(own)
        path = _path(visits, steps) if case.ended_at else []
        journeys.append(
            Journey(
                case=case,
                chain=str(case.id),
                seq=len(own),
                path=digest(case.status, *path)[:16] if case.ended_at else None,
                steps=msgspec.json.encode(path[: MOST_STEPS + 1]).decode(),
                needed_a_person=any(needed_a_person(*link) for link in own),
            )
        )
        stays += [_stay(case.id, element, each) for element, each in visits.items()]
    with transaction.atomic():
        columns = ["seq", "path", "steps", "needed_a_person"]
        Journey.objects.bulk_create(
            journeys, update_conflicts=True, unique_fields=["case"], update_fields=columns
        )
        Stay.objects.bulk_create(
            stays,
            batch_size=2000,
            update_conflicts=True,
            unique_fields=["case", "element"],
            update_fields=["visits", "ended", "seconds"],
        )


def _path(visits: dict[str, list[Visit]], steps: set[str]) -> list[str]:
    """In the order in which they began. A step that follows itself, as instances do, counts once."""
    began = sorted((visit.place, id) for id, each in visits.items() if id in steps for visit in each)
    return [id for id, _ in groupby(id for _, id in began)]


def _stay(case: UUID, element: str, visits: list[Visit]) -> Stay:
    lengths = [(visit.ended - visit.began).total_seconds() for visit in visits if visit.ended]
    return Stay(
        case_id=case,
        element=element[:MAX_INDEXED],
        visits=len(visits),
        ended=len(lengths),
        seconds=sum(lengths),
    )
