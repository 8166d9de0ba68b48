"""Counts and averages over the rows that running cases keep. They cover every case of the period."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Avg, Count, Exists, F, Max, Min, OuterRef, Q, Sum

from audit.insights.period import Period
from cases.models import Case, Incident, Task, Usage
from cases.operations.resending import DID_NOT_HAPPEN
from cases.states import in_state

COMPLETED = Q(status="completed")
RUNNING = Q(status="running")
ENDED = ("completed", "failed", "rejected")
# The count of suspended cases comes last, since it hides the column of that name.
OPEN = ("running", "incident", "suspended")
COUNTED = (*ENDED, *OPEN)
TOOK = F("ended_at") - F("started_at")
MOST_ROWS = 30


def _seconds(span: timedelta | None) -> float | None:
    return None if span is None else span.total_seconds()


def definitions(since: datetime) -> list[dict[str, Any]]:
    """Each definition that has a case which started in the period or is still running."""
    recent = Q(started_at__gte=since)
    rows = (
        Case.objects.filter(recent | RUNNING)
        .values("definition", "kind", "name")
        .annotate(
            started=Count("*") - Count("status", filter=~recent),
            running=Count("status", filter=in_state("running")),
            stuck=Count("status", filter=in_state("incident")),
            latest=Max("version"),
        )
        .order_by("latest")
    )
    found: dict[str, dict[str, Any]] = {}
    for row in rows:
        # A definition that was renamed has a row for each name; the latest name stands.
        before = found.get(row["definition"], {})
        counts = {name: dict(row)[name] + before.get(name, 0) for name in ("started", "running", "stuck")}
        found[row["definition"]] = {**row, **counts}
    return sorted(found.values(), key=lambda row: (-row["started"], row["definition"]))


def volume(period: Period) -> dict[str, Any]:
    """Cases by the step in which they started."""
    rows = period.cases.values(at=period.step_of("started_at")).annotate(
        started=Count("*"),
        **{status: Count("status", filter=Q(status=status)) for status in ENDED},
        **{state: Count("status", filter=RUNNING & in_state(state)) for state in OPEN},
        mean=Avg(TOOK, filter=COMPLETED),
        longest=Max(TOOK, filter=COMPLETED),
    )
    by_step = {row["at"]: row for row in rows}
    none = {"started": 0, **dict.fromkeys(COUNTED, 0), "mean": None, "longest": None}
    steps: list[dict[str, Any]] = [{**none, **by_step.get(at, {}), "at": at} for at in period.steps()]
    for step in steps:
        step |= {"mean": _seconds(step["mean"]), "longest": _seconds(step["longest"])}
    totals = {name: sum(step[name] for step in steps) for name in ("started", *COUNTED)}
    spent = sum(step["mean"] * step["completed"] for step in steps if step["completed"])
    mean = spent / totals["completed"] if totals["completed"] else None
    return {"unit": period.unit, "steps": steps, **totals, "mean": mean}


def incidents(period: Period) -> dict[str, Any]:
    # To make a request anew, an operator's answer raises an incident and resolves it at once. Nothing failed.
    raised = Incident.objects.filter(**period.of_cases("case__")).exclude(code=DID_NOT_HAPPEN)
    every, unresolved = Count("*"), Count("number", filter=Q(resolved_at=None))
    by_step = {
        row["at"]: row
        for row in raised.values(at=period.step_of("raised_at")).annotate(raised=every, open=unresolved)
    }
    causes = (
        raised.values("code", "element").annotate(raised=every, open=unresolved).order_by("-raised", "code")
    )
    return {
        "unit": period.unit,
        "steps": [by_step.get(at, {"at": at, "raised": 0, "open": 0}) for at in period.steps()],
        "causes": list(causes[:MOST_ROWS]),
    }


def waiting(period: Period) -> list[dict[str, Any]]:
    """The tasks that are open now, however long ago their case started."""
    rows = (
        Task.objects.filter(status="open", **period.of_definition("case__"))
        .values("element")
        .annotate(
            label=Max("name"),
            open=Count("*"),
            overdue=Count("due", filter=Q(due__lte=period.now)),
            oldest=Min("created_at"),
        )
    )
    return [dict(row) for row in rows.order_by("-open", "element")[:MOST_ROWS]]


def tokens(period: Period) -> list[dict[str, Any]]:
    rows = (
        Usage.objects.filter(at__gte=period.since, **period.of_cases("case__"))
        .values("agent")
        .annotate(turns=Count("*"), input=Sum("input_tokens"), output=Sum("output_tokens"))
    )
    return [dict(row) for row in rows.order_by("-input", "agent")[:MOST_ROWS]]


def verdicts(period: Period) -> list[dict[str, Any]]:
    """Tasks that were answered with `approved` after an agent had taken a turn in their case."""
    agent_before = Usage.objects.filter(case=OuterRef("case"), at__lte=OuterRef("created_at"))
    rows = (
        Task.objects.filter(Exists(agent_before), approved__isnull=False, **period.of_cases("case__"))
        .filter(created_at__gte=period.since)
        .values("name", "purpose")
        .annotate(decided=Count("*"), rejected=Count("approved", filter=Q(approved=False)))
    )
    return [dict(row) for row in rows.order_by("-decided", "name")[:MOST_ROWS]]
