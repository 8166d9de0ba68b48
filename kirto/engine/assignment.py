"""Who a task is for. Where that cannot be told, it is for nobody, and never for everyone.

A task that nobody can do stays open beside the incident NO_ELIGIBLE_PERSON. The engine raises it when the
model gives no names. Whether the names stand for anyone is read outside, and arrives as an input.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from kirto.engine import not_by
from kirto.engine.entries import Answer, IncidentRaised, IncidentResolved, TaskOpened
from kirto.engine.errors import IncidentError
from kirto.engine.expressions import ExpressionSyntaxError, value_expression
from kirto.engine.semantics import Change
from kirto.engine.state import State
from kirto.engine.step import Step, family
from kirto.engine.values import Value

NO_ELIGIBLE_PERSON = "NO_ELIGIBLE_PERSON"
# What a retry of that incident runs.
READDRESS = "work.readdress"
# The form by which the confirmation of a plan is known.
PLAN_CONFIRMATION = "plan-confirmation"


class Unclear(Exception):
    """An entry of `notBy` does not say whom it bars."""


def open_task(step: Step, task: TaskOpened) -> None:
    problem = None
    if step.has(Change.TASKS_FAIL_CLOSED):
        task, problem = narrowed(step, task)
    step.emit(task)
    if problem:
        raise_incident(step, task, problem)


def is_agents(task: TaskOpened) -> bool:
    """Whether the task is for an agent's `approvers`, or for those whom it `asks`."""
    return task.then.startswith("agent.") or task.then == "case.decided"


def for_approvers(step: Step, task: TaskOpened) -> TaskOpened:
    """The task, addressed as the agent that its details name asks."""
    agent = step.models.model("agent", task.details["agent"])
    approvers = agent.asks if task.purpose == "question" else agent.approvers
    return replace(
        task,
        assignee=approvers.assignee,
        candidate_users=approvers.users,
        candidate_groups=approvers.groups,
        not_by=approvers.not_by,
    )


def narrowed(step: Step, task: TaskOpened) -> tuple[TaskOpened, str | None]:
    """The task with its `notBy` worked out and its audience set, and why it is for nobody if it is."""
    if task.not_by:
        try:
            task = with_bars(step, task)
        except Unclear as unclear:
            closed = replace(task, assignee=None, candidate_users=(), candidate_groups=(), audience="nobody")
            return closed, f"'{task.name}' is closed to everyone, because {unclear}"
    if task.assignee or task.candidate_users or task.candidate_groups:
        return task, None
    if is_agents(task) or task.form == PLAN_CONFIRMATION:
        return replace(task, audience="operators"), None
    node = step.state.nodes[task.node]
    work = step.language(node).work_of(step, node)
    if written := work.people():
        gave = " and ".join(f"'{expression.text}'" for expression in written)
        return replace(task, audience="nobody"), f"'{task.name}' is for nobody, because {gave} gave no name"
    if task.approves:
        return replace(task, audience="nobody"), f"'{task.name}' is for nobody, because it names no approver"
    if task.purpose == "task" and getattr(work, "link", None):
        return replace(task, audience="outsider"), None
    return task, None


def with_bars(step: Step, task: TaskOpened) -> TaskOpened:
    """A file that is published already may hold what publishing now refuses, such as `Starter`."""
    kept: list[str] = []
    people = list(task.not_by_people)
    for entry in task.not_by:
        if entry == not_by.STARTER:
            kept.append(entry)
        elif not_by.is_expression(entry):
            people += _people(step, task, entry)
        elif tasks := list(_tasks_named(step, entry.strip())):
            kept += tasks
        elif not_by.is_nearly_starter(entry):
            kept.append(not_by.STARTER)
        else:
            raise Unclear(f"notBy names '{entry}', which is neither 'starter' nor the id of a person's task")
    return replace(task, not_by=tuple(dict.fromkeys(kept)), not_by_people=tuple(dict.fromkeys(people)))


def _tasks_named(step: Step, name: str) -> Iterator[str]:
    for pin in step.state.pins:
        if pin.kind in ("process", "case"):
            yield from family(pin.kind).tasks_named(step.models.model(pin.kind, pin.key), name)


def _people(step: Step, task: TaskOpened, entry: str) -> list[str]:
    """Only an empty list says that there is nobody to bar."""
    try:
        value = step.evaluate(step.state.nodes[task.node], value_expression(entry))
    except (IncidentError, ExpressionSyntaxError) as error:
        raise Unclear(f"notBy cannot be worked out: {error}") from error
    given: list[Value] = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) and each.strip(", \t\n") for each in given):
        raise Unclear(f"notBy's '{entry}' gave neither a user name nor a list of them")
    step.weigh(given)
    return [name for each in given for part in each.split(",") if (name := part.strip())]


def raise_incident(step: Step, task: TaskOpened, message: str) -> None:
    node = step.state.nodes[task.node]
    step.incident(node, NO_ELIGIBLE_PERSON, message, READDRESS, Answer(task.id, task.element))


def incident_of(state: State, task: TaskOpened) -> IncidentRaised | None:
    """The open incident that says why nobody can do the task."""
    for id in state.nodes[task.node].pending if state.incidents else ():
        incident = state.incidents.get(id)
        if incident and incident.action == READDRESS and incident.answer and incident.answer.wait == task.id:
            return incident
    return None


def resolve_incident(step: Step, task: TaskOpened) -> None:
    if incident := incident_of(step.state, task):
        step.emit(IncidentResolved(incident.id, incident.element))
