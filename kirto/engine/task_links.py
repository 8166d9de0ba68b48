"""The links by which someone with no account answers one task.

Invariants
- The record holds a link's number, and never its address. A server derives that with a key of its own.
- A link opens at most one task, in the scope of the mail that carried it. So it ends when that task does.
- No link opens a task that asks for an approval.
"""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine import verdicts
from kirto.engine.entries import Entry, JobCreated, TaskOpened
from kirto.engine.errors import IncidentError
from kirto.engine.state import Node, Rename, State
from kirto.engine.step import Step

# Who acted, on the record. No user can have this name.
OUTSIDER = "an outsider"


class TaskLinkIssued(Entry, frozen=True):
    """`element` is the task's. The link is in the mail that `job` sends at `node`, or was made by hand."""

    number: int
    node: int
    element: str
    expires: datetime
    job: int = 0
    mail: str = ""
    # The node and the scopes around it, nearest first.
    scopes: tuple[int, ...] = ()
    # It is for a task that opens once the mail has gone.
    after_mail: bool = False
    by: str = ""

    def apply(self, state: State) -> None:
        links = state.nodes[0].write(Links)
        links.issued[self.number] = links.waiting[self.number] = self


class TaskLinkAttached(Entry, frozen=True):
    number: int
    task: int

    def apply(self, state: State) -> None:
        links = state.nodes[0].write(Links)
        del links.waiting[self.number]
        links.tasks[self.number] = self.task


class TaskLinkWithdrawn(Entry, frozen=True):
    number: int

    def apply(self, state: State) -> None:
        links = state.nodes[0].write(Links)
        links.waiting.pop(self.number, None)
        links.tasks.pop(self.number, None)


class Links(Struct):
    """A facet of the case's own node. Each is by the link's number."""

    issued: dict[int, TaskLinkIssued] = {}
    # Those whose task has yet to open, and the task of each of the others.
    waiting: dict[int, TaskLinkIssued] = {}
    tasks: dict[int, int] = {}

    def rename(self, new: Rename) -> None:
        for number, link in self.waiting.items():
            self.waiting[number] = replace(link, element=new(link.element), mail=new(link.mail))


def links_of(state: State) -> Links:
    return state.nodes[0].read(Links)


def lifetime(step: Step, task: TaskOpened) -> timedelta | None:
    """How long a link to the open task lasts, if it may have one."""
    if task.purpose != "task" or task.form is None or verdicts.asks(step, task):
        return None
    node = step.state.nodes[task.node]
    return getattr(step.language(node).work_of(step, node), "link", None)


def task_behind(step: Step, number: int) -> TaskOpened | None:
    """The task that the link opens now."""
    links = links_of(step.state)
    task = step.state.waits.get(links.tasks.get(number, 0))
    if isinstance(task, TaskOpened) and step.now < links.issued[number].expires and lifetime(step, task):
        return task
    return None


def working(step: Step, task: TaskOpened) -> list[TaskLinkIssued]:
    """The links that open the task now, oldest first."""
    links = links_of(step.state)
    numbers = sorted(number for number, id in links.tasks.items() if id == task.id)
    return [links.issued[number] for number in numbers if task_behind(step, number)]


def for_mail(step: Step, job: JobCreated, named: str) -> TaskLinkIssued:
    """The link for a mail whose job is about to be created. It emits nothing."""
    node = step.state.nodes[job.node]
    language, model = step.language(node), step.models.model(node.language, node.model)
    found = language.tasks_named(model, named)
    lasts = getattr(language.works(model)[found[0]], "link", None) if len(found) == 1 else None
    if lasts is None:
        raise IncidentError("INVALID_INPUT", f"the mail's link names '{named}', which is no task with a link")
    return TaskLinkIssued(
        len(links_of(step.state).issued) + 1,
        node.id,
        found[0],
        step.now + lasts,
        job.id,
        node.element,
        tuple(scope.id for scope in step.state.scopes(node)),
        language.leads_to(model, node.element, found[0]),
    )


def mailed(step: Step, link: TaskLinkIssued) -> None:
    """When a loop comes back to the mail, a link whose task never opened must not open the next round's."""
    state = step.state
    one_of_many = state.nodes[link.node].role == "instance"
    for earlier in list(links_of(state).waiting.values()):
        again = earlier.mail == link.mail and earlier.job not in state.waits
        skipped = 2 if one_of_many else 1
        is_sibling = one_of_many and earlier.scopes[1] == link.scopes[1]
        if again and earlier.scopes[skipped:] == link.scopes[skipped:] and not is_sibling:
            step.emit(TaskLinkWithdrawn(earlier.number))
    step.emit(link)
    if not link.after_mail:
        tasks = (wait for wait in reversed(state.waits.values()) if isinstance(wait, TaskOpened))
        if task := next((task for task in tasks if _is_for(link, task, state.nodes[task.node])), None):
            step.emit(TaskLinkAttached(link.number, task.id))


def opened(step: Step, task: TaskOpened) -> None:
    for link in list(links_of(step.state).waiting.values()):
        is_unsent = link.after_mail and link.job in step.state.waits
        if _is_for(link, task, step.state.nodes[task.node]) and not is_unsent:
            step.emit(TaskLinkAttached(link.number, task.id))


def _is_for(link: TaskLinkIssued, task: TaskOpened, node: Node) -> bool:
    return task.purpose == "task" and task.element == link.element and node.parent in link.scopes


def replace_links(step: Step, task: TaskOpened, lasts: timedelta, by: str) -> None:
    number = len(links_of(step.state).issued) + 1
    step.emit(TaskLinkIssued(number, task.node, task.element, step.now + lasts, by=by))
    for earlier in working(step, task):
        step.emit(TaskLinkWithdrawn(earlier.number))
    step.emit(TaskLinkAttached(number, task.id))
