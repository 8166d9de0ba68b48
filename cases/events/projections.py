"""The events of a step. They hold ids, codes and the case's declared fields, and no other variable."""

from cases.fields.reading import as_json
from cases.plans.endings import status_at_end
from cases.stepping.projections import Rows, on
from cases.stepping.transaction import own_pin
from kirto.engine.abandoned_writes import DoubtRaised, WriteSettled
from kirto.engine.entries import (
    CaseEnded,
    CaseStarted,
    IncidentRaised,
    IncidentResolved,
    TaskCompleted,
    TaskOpened,
    TaskReaddressed,
    WaitWithdrawn,
    WorkFailed,
)
from kirto.engine.fields import values_of
from kirto.engine.inputs import OUTCOME_UNKNOWN
from kirto.engine.task_actions import TaskAssigned
from kirto.events.recording import record_event


def _record(rows: Rows, type: str, **data: object) -> None:
    pin = own_pin(rows.state)
    of_case = {"definition": pin.key, "version": pin.version, "business_key": rows.state.business_key}
    declared = rows.models.definition(pin.kind, pin.key).settings.fields
    fields = as_json(values_of(declared, rows.state.variables)) if declared else None
    record_event(type, rows.case, of_case | data, fields=fields, at=rows.at, into=rows)


@on(CaseStarted)
def _case_started(rows: Rows, started: CaseStarted) -> None:
    _record(rows, "case.started")


@on(CaseEnded)
def _case_ended(rows: Rows, ended: CaseEnded) -> None:
    _record(rows, "case.ended", status=status_at_end(rows.state))


@on(TaskOpened)
def _task_opened(rows: Rows, task: TaskOpened) -> None:
    _record(rows, "task.opened", task=rows.id(task.id), element=task.element)


@on(TaskAssigned, TaskReaddressed)
def _task_assigned(rows: Rows, task: TaskAssigned | TaskReaddressed) -> None:
    _record(rows, "task.assigned", task=rows.id(task.id), element=task.element, assignee=task.assignee)


@on(TaskCompleted)
def _task_completed(rows: Rows, task: TaskCompleted) -> None:
    _record(rows, "task.completed", task=rows.id(task.id), element=task.element, by=task.by)


@on(WaitWithdrawn, WorkFailed)
def _task_withdrawn(rows: Rows, closed: WaitWithdrawn | WorkFailed) -> None:
    if isinstance(rows.closed[closed.id], TaskOpened):
        _record(rows, "task.withdrawn", task=rows.id(closed.id), element=closed.element)


@on(IncidentRaised)
def _incident_raised(rows: Rows, raised: IncidentRaised) -> None:
    _record(rows, "incident.raised", incident=rows.id(raised.id), element=raised.element, code=raised.code)


@on(IncidentResolved)
def _incident_resolved(rows: Rows, resolved: IncidentResolved) -> None:
    _record(rows, "incident.resolved", incident=rows.id(resolved.id), element=resolved.element)


@on(DoubtRaised)
def _doubt_raised(rows: Rows, doubt: DoubtRaised) -> None:
    _incident_raised(rows, IncidentRaised(doubt.incident, 0, doubt.element, OUTCOME_UNKNOWN, ""))


@on(WriteSettled)
def _write_settled(rows: Rows, settled: WriteSettled) -> None:
    if settled.incident is not None:
        _incident_resolved(rows, IncidentResolved(settled.incident, settled.element))
