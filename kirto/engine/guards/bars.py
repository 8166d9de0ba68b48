"""The tasks that `notBy` keeps a person from, whether they have opened yet or not."""

from collections.abc import Iterator
from contextlib import suppress

from kirto.engine import Models, Reference, assignment
from kirto.engine.entries import TaskOpened
from kirto.engine.graphs import graph_of
from kirto.engine.guards.setters import Place
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.work import HumanWork, barred


def tasks_barring(person: str, step: Step, seen_from: Node) -> set[Place]:
    """For a task that is not open, an expression is worked out on the variables that `seen_from` sees."""
    state = step.state
    places = {place_of(state.nodes[task.node], task.element) for task in open_tasks_barring(person, step)}
    for place, not_by in bars(step.models):
        for entry in not_by:
            task = TaskOpened(0, seen_from.id, place.element, "", "", "", not_by=(entry,))
            with suppress(assignment.Unclear):
                if person in barred(state, assignment.with_bars(step, task)):
                    places.add(place)
    return places


def open_tasks_barring(person: str, step: Step) -> list[TaskOpened]:
    tasks = (wait for wait in step.state.waits.values() if isinstance(wait, TaskOpened))
    return [task for task in tasks if person in barred(step.state, task)]


def place_of(node: Node, element: str | None = None) -> Place:
    return Place(Reference(node.language, node.model), element or node.element)


def bars(models: Models) -> Iterator[tuple[Place, tuple[str, ...]]]:
    """Each task that has a `notBy`, with its entries."""
    for pin in models.pins:
        if pin.kind in ("process", "case"):
            for part in graph_of(models, pin.reference).parts.values():
                if isinstance(part.work, HumanWork) and part.work.not_by:
                    yield Place(pin.reference, part.id), part.work.not_by


def name_of(place: Place, models: Models) -> str:
    return graph_of(models, place.model).parts[place.element].name
