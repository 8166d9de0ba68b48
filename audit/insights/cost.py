"""What a period's cases have cost, as Gate priced the calls that name them."""

from typing import Any

from django.db.models import Count, Sum, TextField, Value
from django.db.models.functions import Cast, Replace

from audit.insights.figures import MOST_ROWS
from audit.insights.period import Period
from cases.models import Usage
from kirto.gate.api.policy import in_force
from kirto.gate.budgets import as_money
from kirto.gate.models import TrailEntry
from kirto.gate.trail.writer import least_id


def _digits(field: str) -> Replace:
    """SQLite keeps a case's id without its hyphens, and the trail keeps it as text."""
    return Replace(Cast(field, TextField()), Value("-"), output_field=TextField())


def cost(period: Period) -> dict[str, Any]:
    priced = (
        TrailEntry.objects.filter(call__gte=least_id(period.since), cost__isnull=False)
        .alias(digits=_digits("case"))
        .filter(digits__in=period.cases.values(digits=_digits("id")))
    )
    rows = priced.values("hop", "target").annotate(calls=Count("*"), billionths=Sum("cost"))
    parts = [
        {"hop": row["hop"], "name": row["target"], "calls": row["calls"], "cost": as_money(row["billionths"])}
        for row in rows.order_by("-billionths", "target")
    ]
    turns = Usage.objects.filter(at__gte=period.since, **period.of_cases("case__")).count()
    return {
        "currency": in_force().policy.config.currency,
        "total": sum(part["cost"] for part in parts) if parts else None,
        "parts": parts[:MOST_ROWS],
        "unpriced_turns": max(turns - sum(part["calls"] for part in parts if part["hop"] == "model"), 0),
    }
