"""The rows of tasks, and of who may and may not do them."""

from collections.abc import Hashable, Iterator
from functools import partial
from uuid import UUID

from cases.access import OPERATORS, OUTSIDERS
from cases.inbox.eligibility import review_task
from cases.models import Candidate, Task
from cases.stepping.projections import Rows, on
from kirto.database.sql import indexed
from kirto.engine import Models, State
from kirto.engine.approvals.entries import SetByHand
from kirto.engine.assignment import READDRESS, narrowed
from kirto.engine.deadlines import TaskEscalated
from kirto.engine.entries import (
    IncidentRaised,
    IncidentResolved,
    TaskCompleted,
    TaskOpened,
    TaskReaddressed,
    WaitWithdrawn,
    WorkFailed,
)
from kirto.engine.inputs import CompleteTask
from kirto.engine.operations import TaskFormChanged, TaskRenamed
from kirto.engine.semantics import FIRST
from kirto.engine.step import Step
from kirto.engine.task_actions import TaskAssigned, TaskPassed
from kirto.engine.work import barred
from modeler.pinning import source


def _holders(task: TaskOpened) -> dict[str, Hashable]:
    named = task.assignee or task.candidate_users or task.candidate_groups or task.audience != "anyone"
    return {"assignee": indexed(task.assignee or None), "has_candidates": bool(named), "from_pool": False}


def _candidates(state: State, task: TaskOpened) -> Iterator[dict[str, Hashable]]:
    people = {
        "user": task.candidate_users,
        "group": task.candidate_groups,
        "role": {"operators": [OPERATORS], "outsider": [OUTSIDERS]}.get(task.audience, []),
        "barred": barred(state, task),
    }
    return ({"kind": kind, "name": indexed(name)} for kind, names in people.items() for name in names)


def _changed(rows: Rows, id: UUID, **columns: Hashable) -> None:
    """Someone must look again at who can do the task."""
    rows.update(Task, id, review_due=rows.seq, **columns)
    rows.effects.wake(review_task, str(id))
    rows.effects.topics.add("tasks")


@on(TaskOpened)
def _task_opened(rows: Rows, task: TaskOpened) -> None:
    state = rows.state
    if state.semantics == FIRST:
        # The rows keep to today's rules at once. The record follows when the task is reviewed.
        task, _ = narrowed(Step(state, Models(state.pins, source, FIRST), rows.at), task)
    rows.insert_wait(
        Task,
        task,
        name=task.name,
        purpose=task.purpose,
        status="open",
        form=task.form,
        due=task.due,
        at_risk=task.at_risk,
        priority=task.priority,
        semantics=state.semantics,
    )
    _changed(rows, rows.id(task.id), **_holders(task))
    for candidate in _candidates(state, task):
        rows.insert(Candidate, task=rows.id(task.id), **candidate)


@on(TaskReaddressed)
def _task_readdressed(rows: Rows, readdressed: TaskReaddressed) -> None:
    task, id = rows.state.waits.get(readdressed.id), rows.id(readdressed.id)
    if not isinstance(task, TaskOpened):
        return

    def replace_candidates() -> None:
        Candidate.objects.filter(task=id).delete()
        Candidate.objects.bulk_create(Candidate(task_id=id, **each) for each in _candidates(rows.state, task))

    _changed(rows, id, **_holders(task))
    rows.after_write(("candidates", id), replace_candidates)


@on(TaskEscalated)
def _task_shared(rows: Rows, escalated: TaskEscalated) -> None:
    id = rows.id(escalated.id)
    for kind, names in (("user", escalated.users), ("group", escalated.groups)) if escalated.shared else ():
        for name in names:
            row = {"task_id": id, "kind": kind, "name": indexed(name)}
            rows.after_write((kind, escalated.id, name), partial(_add_candidate, row))
            _changed(rows, id)


@on(TaskRenamed, TaskFormChanged)
def _task_migrated(rows: Rows, entry: TaskRenamed | TaskFormChanged) -> None:
    if isinstance(task := rows.state.waits.get(entry.id), TaskOpened):
        rows.update(Task, rows.id(task.id), name=task.name, form=task.form)
        rows.effects.topics.add("tasks")


@on(TaskAssigned)
def _task_assigned(rows: Rows, assigned: TaskAssigned) -> None:
    _changed(rows, rows.id(assigned.id), assignee=indexed(assigned.assignee), from_pool=False)


@on(IncidentRaised, IncidentResolved)
def _incident_changed(rows: Rows, entry: IncidentRaised | IncidentResolved) -> None:
    incident = entry if isinstance(entry, IncidentRaised) else rows.closed[entry.id]
    if isinstance(incident, IncidentRaised) and incident.action == READDRESS and incident.answer:
        _changed(rows, rows.id(incident.answer.wait), has_incident=incident is entry)


@on(WaitWithdrawn, WorkFailed)
def _task_withdrawn(rows: Rows, closed: WaitWithdrawn | WorkFailed) -> None:
    if isinstance(rows.closed[closed.id], TaskOpened):
        rows.update(Task, rows.id(closed.id), status="withdrawn", closed_at=rows.at)
        rows.effects.topics.add("tasks")


@on(TaskCompleted)
def _task_completed(rows: Rows, completed: TaskCompleted) -> None:
    given = rows.input.variables.get("approved") if isinstance(rows.input, CompleteTask) else None
    rows.update(
        Task,
        rows.id(completed.id),
        status="completed",
        closed_at=rows.at,
        completed_by=completed.by,
        completed_for=completed.on_behalf_of or None,
        approved=given if isinstance(given, bool) else None,
    )
    rows.effects.topics.add("tasks")


@on(TaskCompleted, TaskPassed)
def _bar_completer(rows: Rows, completed: TaskCompleted | TaskPassed) -> None:
    """Tasks that were already open may now be closed to whoever completed this one."""
    people = completed.people if isinstance(completed, TaskCompleted) else (completed.by,)
    earlier = "SELECT 1 FROM cases_task WHERE case_id = %s AND completed_by = %s AND element = %s LIMIT 1"
    query = rows.effects.session.query
    new = [
        name for name in people if rows.state.waits and not query(earlier, rows.case, name, completed.element)
    ]
    for wait in rows.state.waits.values() if new else ():
        if type(wait) is TaskOpened and completed.element in wait.not_by and wait.id not in rows.opened:
            for name in new:
                rows.insert(Candidate, task=rows.id(wait.id), kind="barred", name=name)
            _changed(rows, rows.id(wait.id))


@on(SetByHand)
def _bar_setter(rows: Rows, entry: SetByHand) -> None:
    """An open task is now closed to whoever changed what it approves."""
    for wait in rows.state.waits.values():
        if type(wait) is not TaskOpened or wait.approves is None or wait.id in rows.opened:
            continue
        if not set(entry.names).isdisjoint(wait.approves.not_by_setters):
            row = {"task_id": rows.id(wait.id), "kind": "barred", "name": indexed(entry.by)}
            rows.after_write(("barred", wait.id, entry.by), partial(_add_candidate, row))
            _changed(rows, rows.id(wait.id))


def _add_candidate(row: dict[str, Hashable]) -> None:
    if not Candidate.objects.filter(**row).exists():
        Candidate.objects.create(**row)
