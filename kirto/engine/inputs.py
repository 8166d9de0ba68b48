"""The inputs that BPMN and CMMN share: all that can happen to a case from outside.

`accept` checks an input against the state, raising `Refused` before it emits anything, records its receipt
and schedules what follows. It stays small, because it is the part of a discarded step that is kept.
A new kind of input is a subclass, here or in a module that the codec lists.
"""

from datetime import datetime
from typing import ClassVar, TypeVar

from msgspec import Struct

from kirto.engine import assignment, deadlines, task_links, verdicts
from kirto.engine.approvals.entries import Signature
from kirto.engine.approvals.giving import note_setter, record_answer
from kirto.engine.documents import Reference
from kirto.engine.entries import (
    Answer,
    CaseEnded,
    CaseStarted,
    EventReceived,
    Fault,
    IncidentResolved,
    JobCompleted,
    JobCreated,
    JobRetried,
    SubscriptionOpened,
    TaskCompleted,
    TaskOpened,
    TimerFired,
    TimerSet,
    Wait,
    WorkFailed,
)
from kirto.engine.errors import Refused
from kirto.engine.models import Pin
from kirto.engine.semantics import Change
from kirto.engine.step import Step, reviews
from kirto.engine.values import Value
from kirto.engine.work import barred

OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"

W = TypeVar("W", bound=Wait)


class Input(Struct, frozen=True, kw_only=True, tag=True, tag_field="kind", omit_defaults=True):
    """`at` is in UTC. `by` is the person or program behind the input, and `why` their reason."""

    # Whether a case that has ended still takes it.
    after_end: ClassVar[bool] = False

    at: datetime
    by: str = ""
    why: str = ""

    def accept(self, step: Step) -> None:
        raise NotImplementedError


class Arrival:
    """An input that another case may have caused. If it is `held`, the case takes receipt of it, and what
    would follow waits in an incident with that code."""

    __slots__ = ()
    held: Fault | None


def open_wait(step: Step, id: int, kind: type[W], noun: str) -> W:
    wait = step.state.waits.get(id)
    if not isinstance(wait, kind):
        raise Refused(f"{noun} {id} is not open; it may have been settled already")
    return wait


def release(step: Step, wait: Wait) -> None:
    """A job that gets its answer after all no longer needs the incident that held it."""
    for id in list(step.state.nodes[wait.node].pending):
        incident = step.state.incidents.get(id)
        if incident is not None and incident.job == wait.id:
            step.emit(IncidentResolved(id, incident.element))


class StartCase(Input, Arrival, frozen=True):
    case: str
    definition: Reference
    pins: tuple[Pin, ...]
    variables: dict[str, Value] = {}
    business_key: str | None = None
    start_event: str | None = None
    simulated: bool = False
    held: Fault | None = None
    # Left out for `default`.
    workspace: str | None = None
    originator: str = ""

    def accept(self, step: Step) -> None:
        if step.state.definition is not None:
            raise Refused("the case has already started")
        if self.definition.kind not in ("process", "case"):
            raise Refused(f"only a process or a case can be started, not {self.definition}")
        step.emit(
            CaseStarted(
                self.case,
                self.definition,
                self.pins,
                self.by,
                self.business_key,
                self.simulated,
                self.originator,
            )
        )
        step.repin(step.models.semantics)
        case = step.state.nodes[0]
        step.declare(case, self.variables)
        step.schedule("work.begin", case, Answer(0, self.start_event or ""))


class CompleteTask(Input, frozen=True):
    task: int
    variables: dict[str, Value] = {}
    # Whom `by` stands in for, as their deputy. For an outsider, it is whoever made their link by hand.
    on_behalf_of: str = ""
    # Whoever takes the answer has checked it.
    signature: Signature | None = None
    # The number of the link by which an outsider answers.
    link: int = 0

    def accept(self, step: Step) -> None:
        task = open_wait(step, self.task, TaskOpened, "task")
        if step.state.suspender(step.state.nodes[task.node]) is not None:
            raise Refused(f"'{task.name}' is suspended; resume it first")
        if self.link and task_links.task_behind(step, self.link) != task:
            raise Refused(f"link {self.link} does not open '{task.name}'")
        if self.link and verdicts.APPROVED in self.variables:
            raise Refused("a link can never give an approval")
        completed = TaskCompleted(task.id, task.element, self.by, self.on_behalf_of)
        for person in completed.people if task.not_by or task.not_by_people or task.approves else ():
            if person in barred(step.state, task):
                raise Refused(f"'{task.name}' must be done by someone other than {person}")
        if task.purpose == "question":
            if self.variables.get("answer") in (None, ""):
                raise Refused(f"'{task.name}' needs the variable 'answer'")
        elif task.purpose != "task" and not isinstance(self.variables.get("approved"), bool):
            raise Refused(f"'{task.name}' needs the variable 'approved', true or false")
        if task.audience == "nobody" and task.assignee is None:
            raise Refused(f"'{task.name}' is for nobody; correct that and retry its incident, or reassign it")
        unanswered = self.variables.get(verdicts.APPROVED) is None
        if unanswered and step.has(Change.APPROVALS_ARE_ANSWERED) and verdicts.must_answer(step, task):
            raise Refused(f"'{task.name}' needs the variable 'approved'")
        step.weigh(self.variables)
        record_answer(step, task, completed, self.variables, self.signature)
        if task.form is None and task.purpose == "task":
            known = step.variables(step.state.nodes[task.node])
            overwritten = {name: value for name, value in self.variables.items() if name in known}
            overwritten.pop(verdicts.APPROVED, None)
            note_setter(step, step.state.nodes[task.node], self.by, overwritten)
        if task.purpose == "task" and step.state.nodes[task.node].facets:
            reviews("tasks").record_review(step, task, self.variables, self.by)
        assignment.resolve_incident(step, task)
        step.emit(completed)
        deadlines.stop_timers(step, task)
        step.answer(task, variables=self.variables, by=self.by)


class CompleteJob(Input, frozen=True):
    """`result` goes through the task's outputs; `variables` are set as they are."""

    job: int
    result: Value = None
    variables: dict[str, Value] = {}
    # What the runtime knows of the call: attempts, timing, scrubbing, Gate's trail id.
    notes: dict[str, Value] = {}

    def accept(self, step: Step) -> None:
        job = open_wait(step, self.job, JobCreated, "job")
        if step.state.incidents:
            release(step, job)
        if self.by and job.then in ("work.done", "case.sent"):
            node = step.state.nodes[job.node]
            outputs = step.language(node).work_of(step, node).outputs_of(self.result)
            note_setter(step, node, self.by, self.variables | ({} if self.result is None else outputs))
        step.emit(JobCompleted(job.id, job.element))
        step.answer(job, result=self.result, variables=self.variables, notes=self.notes, by=self.by)


class ThrowError(Input, frozen=True):
    """End a job or a task with a business error."""

    wait: int
    code: str
    message: str = ""
    variables: dict[str, Value] = {}
    notes: dict[str, Value] = {}

    def accept(self, step: Step) -> None:
        wait = step.state.waits.get(self.wait)
        if not isinstance(wait, JobCreated | TaskOpened):
            raise Refused(f"task or job {self.wait} is not open; it may have been settled already")
        release(step, wait)
        if isinstance(wait, TaskOpened):
            assignment.resolve_incident(step, wait)
            deadlines.stop_timers(step, wait)
        note_setter(step, step.state.nodes[wait.node], self.by, self.variables)
        step.emit(WorkFailed(wait.id, wait.element, self.code, self.message))
        fault = Fault(self.code, self.message, business=True)
        step.answer(wait, fault=fault, variables=self.variables, notes=self.notes, by=self.by)


class FailJob(Input, frozen=True):
    """A job has no attempts left. One whose outcome is unknown stays open, held by an incident."""

    job: int
    code: str
    message: str = ""
    notes: dict[str, Value] = {}

    def accept(self, step: Step) -> None:
        job = open_wait(step, self.job, JobCreated, "job")
        release(step, job)
        if self.code == OUTCOME_UNKNOWN:
            step.incident(step.state.nodes[job.node], self.code, self.message, job=job.id)
        else:
            step.emit(WorkFailed(job.id, job.element, self.code, self.message))
            step.answer(job, fault=Fault(self.code, self.message), notes=self.notes)


class FireTimer(Input, frozen=True):
    """The receiver finds the time that was due, in ISO form, as the answer's result."""

    timer: int

    def accept(self, step: Step) -> None:
        timer = open_wait(step, self.timer, TimerSet, "timer")
        if self.at < timer.due:
            raise Refused(f"timer {timer.id} is not due until {timer.due.isoformat()}")
        step.emit(TimerFired(timer.id, timer.element))
        step.answer(timer, result=timer.due.isoformat())


class DeliverMessage(Input, Arrival, frozen=True):
    subscription: int
    variables: dict[str, Value] = {}
    held: Fault | None = None

    def accept(self, step: Step) -> None:
        subscription = open_wait(step, self.subscription, SubscriptionOpened, "subscription")
        step.weigh(self.variables)
        note_setter(step, step.state.nodes[subscription.node], self.by, self.variables)
        step.emit(EventReceived(subscription.id, subscription.element, subscription.name))
        step.answer(subscription, variables=self.variables)


class DeliverSignal(Input, Arrival, frozen=True):
    name: str
    variables: dict[str, Value] = {}
    held: Fault | None = None

    def accept(self, step: Step) -> None:
        step.weigh(self.variables)
        note_setter(step, step.state.nodes[0], self.by, self.variables)
        if not broadcast(step, self.name, self.variables):
            raise Refused(f"nothing in this case waits for the signal '{self.name}'")


def broadcast(step: Step, name: str, variables: dict[str, Value]) -> bool:
    """Give a signal to each subscription of this case that waits for it, oldest first."""
    listening = [step.state.waits[id] for id in step.state.topics.get(f"signal {name}", ())]
    for subscription in listening:
        step.emit(EventReceived(subscription.id, subscription.element, name))
        step.answer(subscription, variables=variables)
    return bool(listening)


class SetVariables(Input, frozen=True):
    """Set variables as `node` would; by default, the case's own."""

    variables: dict[str, Value]
    node: int = 0

    def accept(self, step: Step) -> None:
        if self.node not in step.state.nodes:
            raise Refused(f"element instance {self.node} is not active")
        note_setter(step, step.state.nodes[self.node], self.by, self.variables, always=True)
        step.assign(step.state.nodes[self.node], self.variables)


class RetryIncident(Input, frozen=True):
    incident: int

    def accept(self, step: Step) -> None:
        incident = step.state.incidents.get(self.incident)
        if incident is None:
            raise Refused(f"incident {self.incident} is not open; it may have been resolved already")
        step.emit(IncidentResolved(incident.id, incident.element))
        if incident.job is not None:
            step.emit(JobRetried(incident.job, incident.element))
        else:
            step.schedule(incident.action, step.state.nodes[incident.node], incident.answer)


class CancelCase(Input, frozen=True):
    def accept(self, step: Step) -> None:
        case = step.state.nodes[0]
        for root in step.state.children(case):
            step.language(root).terminate(step, root)
        step.agenda.clear()
        step.withdraw(case)
        step.emit(CaseEnded("cancelled"))
