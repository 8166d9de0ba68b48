"""The heat map, over every case of the period."""

from typing import Any

from django.db.models import Count, Sum

from audit.insights.journeys import catch_up
from audit.insights.period import Period
from cases.journeys.models import Journey, Stay


def heat(period: Period) -> dict[str, Any]:
    counting, theirs = catch_up(period), period.of_cases("case__")
    rows = (
        Stay.objects.filter(**theirs)
        .values_list("element")
        .annotate(Count("visits"), Sum("visits"), Sum("ended"), Sum("seconds"))
    )
    elements = [
        {"element": element, "cases": cases, "visits": visits, "seconds": seconds / ended if ended else None}
        for element, cases, visits, ended, seconds in rows.order_by("element")
    ]
    return {"sampled": Journey.objects.filter(**theirs).count(), "counting": counting, "elements": elements}
