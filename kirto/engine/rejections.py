"""A later yes must not erase a no that nothing has read. A server and a scenario refuse it alike."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from kirto.engine.bpmn.model import MultiInstance
from kirto.engine.bpmn.tokens import element_of
from kirto.engine.documents import Reference
from kirto.engine.entries import Entry, TaskCompleted, TaskOpened, VariablesSet
from kirto.engine.graphs import Part, graph_of
from kirto.engine.inputs import CompleteTask, Input
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.verdicts import APPROVED
from kirto.engine.work import DecisionWork, HumanWork


class Rejection(Struct, frozen=True):
    """The task whose no is what `approved` holds now."""

    wait: int
    element: str
    name: str
    by: str


def settings_in(input: Input, entries: list[Entry]) -> Iterator[tuple[str, Value, str | None, bool]]:
    """Each setting of a variable in a step, last first: its name and value, the task that gave it, and
    whether with a verdict."""
    task = next((entry.element for entry in entries if isinstance(entry, TaskCompleted)), None)
    sent = input.variables if isinstance(input, CompleteTask) else {}
    for entry in reversed(entries):
        for name, value in entry.values.items() if isinstance(entry, VariablesSet) else ():
            given = name in sent and sent[name] == value
            yield name, value, task if given else None, given and APPROVED in sent


def standing(step: Step, task: TaskOpened, last: Callable[[], Rejection | None]) -> str | None:
    """Says so if a yes to this task would erase a no. `last` looks that no up in the case's past."""
    node = step.state.nodes[task.node]
    language, model = step.language(node), step.models.model(node.language, node.model)
    work = language.work_of(step, node)
    if step.variables(node).get(APPROVED) is not False or not isinstance(work, HumanWork):
        return None
    no = None if work.overrules or work.contained else last()
    if no is None or no.element not in language.tasks_named(model, no.element):
        return None
    if no.element == node.element:
        # Another instance of the same activity. After that, it is a new round.
        unread = node.role == "instance" and no.wait > node.parent and not _loop_reads(step, node)
    else:
        unread = not _is_read_between(step, node, no.element)
    return f"{no.by} has rejected “{no.name}”, and a yes here would erase that." if unread else None


def _loop_reads(step: Step, instance: Node) -> bool:
    loop = element_of(step, instance).loop
    read = (
        (loop.completion, loop.output_element)
        if isinstance(loop, MultiInstance)
        else (loop and loop.condition,)
    )
    return any(each and APPROVED in each.names for each in read)


def _is_read_between(step: Step, node: Node, earlier: str) -> bool:
    """Whether every way from the earlier task to this one tests the answer, or maps it to another name."""
    model = Reference(node.language, node.model)
    if step.language(node).reads_next(step.models.model(model.kind, model.key), earlier, APPROVED):
        return True
    graph = graph_of(step.models, model)

    def is_blind(part: Part) -> bool:
        return not isinstance(part.work, DecisionWork) and all(
            APPROVED not in test.names for test in part.tests
        )

    return node.element in graph.following([earlier]) and node.element not in graph.following(
        [earlier], is_blind
    )
