"""How a case or a task stands against its target time, for lists and reports.

Work that ended late has missed its target, however it ended. Work that was given up in time has neither met
nor missed it. So the share that met its target is `met` out of `met` and `missed`.
"""

from django.db.models import F, Q

from cases import clock

STANDINGS = ("at_risk", "overdue", "met", "missed")
UNFINISHED = ("running", "cancelled", "failed")
FINISHED = ~Q(status__in=UNFINISHED)


def case_target(standing: str) -> Q:
    # `at_risk` is never after `due`, and has the index.
    return _standing(standing, Q(status="running", at_risk__lte=clock.now()), FINISHED, "ended_at")


def task_target(standing: str) -> Q:
    return _standing(standing, Q(status="open"), Q(status="completed"), "closed_at")


def _standing(standing: str, under_way: Q, finished: Q, end: str) -> Q:
    now = clock.now()
    return {
        "at_risk": Q(under_way, at_risk__lte=now, due__gt=now),
        "overdue": Q(under_way, due__lte=now),
        "met": Q(finished, due__gte=F(end)),
        "missed": Q(due__lt=F(end)),
    }[standing]
