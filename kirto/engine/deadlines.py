"""By when a task or a case should be done, and what is done about a task that stays open.

A reminder and an escalation are timers on the task's node. Their `ref` is a JSON list of the task's id and,
for a reminder that repeats, its cycle. They end with the task.
"""

import json
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine import timers
from kirto.engine.calendars.counting import Calendar
from kirto.engine.entries import Answer, Entry, TaskOpened, TimerSet, WaitWithdrawn
from kirto.engine.expressions import Expression, value_expression
from kirto.engine.semantics import Change
from kirto.engine.state import Node, State
from kirto.engine.step import Step
from kirto.engine.timers import Timer
from kirto.engine.values import Value

REMIND, ESCALATE = "work.remind", "work.escalate"
# Unless the model says when, work is at risk once this much of its time has passed.
AT_RISK_SHARE = 0.75


class Escalation(Struct, frozen=True):
    after: Timer
    users: Expression | None = None
    groups: Expression | None = None


class Target(Struct, frozen=True):
    """Each is a duration from the start of the work, or a date and time."""

    due: Expression
    at_risk: Expression | None = None
    calendar: str | None = None


class CaseDueSet(Entry, frozen=True):
    due: datetime
    at_risk: datetime

    def apply(self, state: State) -> None:
        state.due, state.at_risk = self.due, self.at_risk


class TaskReminded(Entry, frozen=True):
    """The command to remind the people whose task it is."""

    id: int
    element: str


class TaskEscalated(Entry, frozen=True):
    """The command to tell these people, or else the operators. If `shared`, they may now do the task too."""

    id: int
    element: str
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    shared: bool = False

    def apply(self, state: State) -> None:
        if self.shared and isinstance(task := state.waits[self.id], TaskOpened):
            users = tuple(dict.fromkeys((*task.candidate_users, *self.users)))
            groups = tuple(dict.fromkeys((*task.candidate_groups, *self.groups)))
            state.waits[self.id] = replace(task, candidate_users=users, candidate_groups=groups)


def calendar_named(step: Step, name: str | None) -> Calendar | None:
    return step.models.model("calendar", name) if name else None


def first_due(step: Step, node: Node, timer: Timer) -> timers.Due | None:
    """The first firing of a timer that is set now."""
    return _first_due(step, timer, step.evaluate(node, timer.expression))


def first_due_if_any(step: Step, node: Node, timer: Timer) -> timers.Due | None:
    """As `first_due`, but a null sets no timer."""
    value = step.evaluate(node, timer.expression)
    return None if value is None else _first_due(step, timer, value)


def _first_due(step: Step, timer: Timer, value: Value) -> timers.Due | None:
    calendar = calendar_named(step, timer.calendar)
    return timers.first_due(value, step.now, timer.zone, timer.spring, calendar, timer.skips_days_off)


def next_due(step: Step, timer: Timer | None, cycle: str, previous: datetime) -> datetime | None:
    calendar = calendar_named(step, timer.calendar if timer else None)
    return timers.next_due(cycle, previous, step.now, calendar, bool(timer and timer.skips_days_off))


def times_of(step: Step, node: Node, target: Target) -> tuple[datetime | None, datetime | None]:
    """When work that begins now is due, and from when it is at risk. A null sets no target."""
    if (value := step.evaluate(node, target.due)) is None:
        return None, None
    calendar, now = calendar_named(step, target.calendar), step.now
    due = timers.moment(value, now, calendar=calendar)
    if not step.has(Change.WORKING_TIME):
        return due, None
    if target.at_risk and (value := step.evaluate(node, target.at_risk)) is not None:
        return due, min(due, timers.moment(value, now, calendar=calendar))
    return due, timers.part_way(now, due, AT_RISK_SHARE, calendar) if due > now else due


def set_case_due(step: Step, case: Node) -> None:
    settings = step.models.definition(case.language, case.model).settings
    if settings.due_in is None:
        return
    risk = value_expression(settings.at_risk_after) if settings.at_risk_after else None
    due, at_risk = times_of(step, case, Target(value_expression(settings.due_in), risk, settings.calendar))
    if due and at_risk:
        step.emit(CaseDueSet(due, at_risk))


def set_timer(step: Step, task: TaskOpened, then: str, due: timers.Due) -> None:
    ref = json.dumps([task.id, due.cycle])
    step.emit(TimerSet(step.next_id(), task.node, task.element, then, ref, due.at))


def task_and_cycle(step: Step, answer: Answer) -> tuple[TaskOpened | None, str | None]:
    """What a timer that has fired is about. The task may have closed while its scope was suspended."""
    id, cycle = json.loads(answer.ref)
    task = step.state.waits.get(id)
    return task if isinstance(task, TaskOpened) else None, cycle


def stop_timers(step: Step, task: TaskOpened) -> None:
    for wait in step.waits(step.state.nodes[task.node]):
        if wait.then in (REMIND, ESCALATE) and json.loads(wait.ref)[0] == task.id:
            step.emit(WaitWithdrawn(wait.id, wait.element))
