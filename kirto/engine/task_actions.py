"""What people do with an open task short of completing it: take it, hand it on, comment, attach a file."""

from msgspec.structs import replace

from kirto.engine.entries import Entry, TaskOpened
from kirto.engine.errors import Refused
from kirto.engine.inputs import Input, open_wait
from kirto.engine.state import State
from kirto.engine.step import Step
from kirto.engine.work import barred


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


class AssignTask(Input, frozen=True):
    task: int
    assignee: str | None = None

    def accept(self, step: Step) -> None:
        task = open_wait(step, self.task, TaskOpened, "task")
        if self.assignee in barred(step.state, task):
            raise Refused(f"'{task.name}' must be done by someone other than {self.assignee}")
        step.emit(TaskAssigned(task.id, task.element, self.by, self.assignee))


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
