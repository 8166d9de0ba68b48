"""The two sides of a share, over the cases that were drawn for it. A migrated case stays on its side."""

from dataclasses import replace
from typing import Any

from django.db.models import Avg, Count, Q, Sum

from audit.insights.cost import cost
from audit.insights.figures import COMPLETED, RUNNING, TOOK
from audit.insights.period import Period
from cases.models import Incident, Task, Usage


def side(period: Period, share: int, on_share: bool) -> dict[str, Any]:
    period = replace(period, only={"share": share, "on_share": on_share})
    theirs = period.of_cases("case__")
    cases = period.cases.aggregate(
        started=Count("*"),
        completed=Count("id", filter=COMPLETED),
        running=Count("id", filter=RUNNING),
        mean=Avg(TOOK, filter=COMPLETED),
    )
    tasks = Task.objects.filter(**theirs).aggregate(
        with_tasks=Count("case", distinct=True),
        decided=Count("id", filter=Q(approved__isnull=False)),
        rejected=Count("id", filter=Q(approved=False)),
    )
    tokens = Usage.objects.filter(**theirs).aggregate(all=Sum("input_tokens") + Sum("output_tokens"))["all"]
    return {
        **cases,
        **tasks,
        "mean": None if cases["mean"] is None else cases["mean"].total_seconds(),
        "with_incidents": Incident.objects.filter(**theirs).values("case").distinct().count(),
        "tokens": tokens or 0,
        "cost": cost(period),
    }
