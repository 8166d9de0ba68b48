"""The paths that a period's ended cases took, and how many of the cases needed no person."""

from typing import Any

import msgspec
from django.db.models import Avg, BigIntegerField, Count, F, Min, OuterRef, Q, Subquery, Sum, Value

from audit.insights.diagrams import elements_ever
from audit.insights.journeys import MOST_STEPS, catch_up
from audit.insights.period import Period
from cases.grouping import PATH, Slice
from cases.journeys.models import Journey
from cases.targets import UNFINISHED
from kirto.gate.api.policy import in_force
from kirto.gate.budgets import as_money
from kirto.gate.models import TrailEntry
from kirto.gate.trail.writer import least_id

MOST_PATHS = 20
RANKS = {"count": "cases", "time": "seconds", "cost": "cost"}


def _billionths(period: Period) -> Any:
    priced = TrailEntry.objects.filter(call__gte=least_id(period.since), cost__isnull=False)
    if not priced.exists():
        return Value(None, BigIntegerField())
    return Sum(
        Subquery(priced.filter(case=OuterRef("chain")).values("case").annotate(all=Sum("cost")).values("all"))
    )


def paths(period: Period, rank: str) -> dict[str, Any]:
    counting = catch_up(period)
    rows = (
        Journey.objects.filter(path__isnull=False, **period.of_cases("case__"))
        .values("path", status=F("case__status"))
        .annotate(
            ids=Min("steps"),
            cases=Count("*"),
            unattended=Count("seq", filter=Q(needed_a_person=False)),
            took=Avg(F("case__ended_at") - F("case__started_at")),
            billionths=_billionths(period),
        )
    )
    found: list[dict[str, Any]] = [dict(row) for row in rows.order_by("-cases", "path")]
    for row in found:
        row["seconds"] = row["took"].total_seconds()
        row["cost"] = None if row["billionths"] is None else as_money(row["billionths"]) / row["cases"]
    found.sort(key=lambda row: row[RANKS[rank]] or 0, reverse=True)
    finished = [row for row in found if row["status"] not in UNFINISHED]
    elements = elements_ever(period.definition)
    return {
        "counting": counting,
        "ended": sum(row["cases"] for row in found),
        "finished": sum(row["cases"] for row in finished),
        "unattended": sum(row["unattended"] for row in finished),
        "distinct": len(found),
        "currency": in_force().policy.config.currency,
        "paths": [_described(row, period, elements) for row in found[:MOST_PATHS]],
    }


def _described(row: dict[str, Any], period: Period, elements: dict[str, dict[str, Any]]) -> dict[str, Any]:
    ids = msgspec.json.decode(row["ids"], type=list[str])
    return row | {
        "steps": [{"id": id, "name": elements.get(id, {}).get("name", id)} for id in ids[:MOST_STEPS]],
        "longer": len(ids) > MOST_STEPS,
        "row": Slice(group=PATH, key=row["path"], since=period.since).token(),
    }
