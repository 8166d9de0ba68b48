"""The titles of open tasks change in the step that changes the variables they hold."""

from collections.abc import Iterator

from cases.models import Task
from cases.stepping.effects import Deferred, Effects
from cases.stepping.projections import Rows, on
from kirto.engine import State
from kirto.engine.entries import TaskOpened, VariablesSet
from kirto.engine.operations import CaseMigrated
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.titles import title_of, written_title
from modeler.pinning import STARTABLE


class _Followed(Deferred):
    """However often a step sets a variable, the tasks that see it are looked for once."""

    def __init__(self, effects: Effects) -> None:
        super().__init__(effects)
        self.changes: set[tuple[int, int, frozenset[str]]] = set()


def _retitle(rows: Rows, task: TaskOpened, title: str | None) -> None:
    rows.update(Task, rows.id(task.id), title=title)
    rows.effects.topics.add("tasks")


def _step(rows: Rows) -> Step:
    return Step(rows.state, rows.models, rows.at)


@on(TaskOpened)
def _task_opened(rows: Rows, task: TaskOpened) -> None:
    if title := title_of(_step(rows), task):
        _retitle(rows, task, title)


@on(VariablesSet)
def _variables_set(rows: Rows, entry: VariablesSet) -> None:
    runs = (rows.models.definition(pin.kind, pin.key) for pin in rows.state.pins if pin.kind in STARTABLE)
    names = frozenset(name for each in runs for name in each.settings.in_titles if name in entry.values)
    if not names or entry.node not in rows.state.nodes or entry.node > rows.last_id or rows.seq == 1:
        return
    followed, change, step = rows.effects.defer(_Followed), (rows.seq, entry.node, names), _step(rows)
    if change in followed.changes:
        return
    followed.changes.add(change)
    for task, seen in _tasks_seeing(rows.state, rows.state.nodes[entry.node], names):
        if task.id <= rows.last_id and (title := written_title(step, task)) and title.names & seen:
            _retitle(rows, task, title_of(step, task))


def _tasks_seeing(
    state: State, scope: Node, names: frozenset[str]
) -> Iterator[tuple[TaskOpened, frozenset[str]]]:
    """The open tasks at or below the scope, each with those of the names that nothing nearer hides."""
    found = [(scope, names)]
    for node, seen in found:
        waits = map(state.waits.get, node.pending)
        yield from ((wait, seen) for wait in waits if isinstance(wait, TaskOpened))
        for child in state.children(node):
            if not child.isolated and (left := seen.difference(child.variables)):
                found.append((child, left))


@on(CaseMigrated)
def _case_migrated(rows: Rows, migrated: CaseMigrated) -> None:
    step = _step(rows)
    for wait in rows.state.waits.values():
        if isinstance(wait, TaskOpened):
            _retitle(rows, wait, title_of(step, wait))
