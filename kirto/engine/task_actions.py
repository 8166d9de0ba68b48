"""What happens to an open task short of its completion: who has it, who can do it, comments and files."""

from msgspec.structs import replace

from kirto.engine import assignment, task_links
from kirto.engine.entries import Entry, TaskOpened
from kirto.engine.errors import Refused
from kirto.engine.inputs import Input, open_wait
from kirto.engine.state import State
from kirto.engine.step import Step
from kirto.engine.work import barred, readdress


class TaskAssigned(Entry, frozen=True):
    """With no assignee, the task goes back to its candidates."""

    id: int
    element: str
    by: str
    assignee: str | None = None

    def apply(self, state: State) -> None:
        state.waits[self.id] = replace(state.waits[self.id], assignee=self.assignee)


class TaskCommented(Entry, frozen=True):
    id: int
    element: str
    by: str
    text: str


class FileAttached(Entry, frozen=True):
    """The record holds the file's hash; its content is kept beside the record."""

    id: int
    element: str
    by: str
    name: str
    size: int
    sha256: str


class TaskPassed(Entry, frozen=True):
    """For `notBy`, whoever goes past a task has done it."""

    node: int
    element: str
    by: str

    def apply(self, state: State) -> None:
        state.completers.setdefault(self.element, {})[self.by] = None


class AssignTask(Input, frozen=True):
    task: int
    assignee: str | None = None

    def accept(self, step: Step) -> None:
        task = open_wait(step, self.task, TaskOpened, "task")
        if self.assignee in barred(step.state, task):
            raise Refused(f"'{task.name}' must be done by someone other than {self.assignee}")
        step.emit(TaskAssigned(task.id, task.element, self.by, self.assignee))
        if self.assignee is not None:
            assignment.resolve_incident(step, task)


class ReportEligibility(Input, frozen=True):
    """What the users and groups now mean for a task: why nobody can do it, or else that someone can."""

    task: int
    problem: str | None = None

    def accept(self, step: Step) -> None:
        task = open_wait(step, self.task, TaskOpened, "task")
        if (self.problem is None) == (assignment.incident_of(step.state, task) is None):
            raise Refused(f"who can do '{task.name}' is on the record already")
        if self.problem is None:
            assignment.resolve_incident(step, task)
        else:
            assignment.raise_incident(step, task, self.problem)


class NarrowTask(Input, frozen=True):
    """Hold a task that opened on the first semantics to today's rules of who may do it."""

    task: int

    def accept(self, step: Step) -> None:
        task = open_wait(step, self.task, TaskOpened, "task")
        if assignment.narrowed(step, task)[0] == task:
            raise Refused(f"'{task.name}' keeps to these rules already")
        readdress(step, task)


class PassTasks(Input, frozen=True):
    """What its sender does to `node` next goes past the tasks at these elements."""

    node: int
    elements: tuple[str, ...]

    def accept(self, step: Step) -> None:
        for element in self.elements:
            step.emit(TaskPassed(self.node, element, self.by))


class CommentOnTask(Input, frozen=True):
    task: int
    text: str

    def accept(self, step: Step) -> None:
        task = open_wait(step, self.task, TaskOpened, "task")
        step.emit(TaskCommented(task.id, task.element, self.by, self.text))


class AttachFile(Input, frozen=True):
    task: int
    name: str
    size: int
    sha256: str

    def accept(self, step: Step) -> None:
        task = open_wait(step, self.task, TaskOpened, "task")
        step.emit(FileAttached(task.id, task.element, self.by, self.name, self.size, self.sha256))


class MakeTaskLink(Input, frozen=True):
    """A new link to the task, in place of its earlier ones."""

    task: int

    def accept(self, step: Step) -> None:
        task = open_wait(step, self.task, TaskOpened, "task")
        if (lasts := task_links.lifetime(step, task)) is None:
            raise Refused(f"the model allows no link to '{task.name}'")
        if self.by in barred(step.state, task):
            raise Refused(f"'{task.name}' must be done by someone other than {self.by}")
        task_links.replace_links(step, task, lasts, self.by)
