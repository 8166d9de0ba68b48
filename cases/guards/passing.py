"""The people's tasks that a skip, a move or a termination gets past, whether they have opened yet or not."""

from collections.abc import Iterator

from kirto.engine import Models, Reference
from kirto.engine.cmmn.inputs import TransitionPlanItem
from kirto.engine.graphs import Graph, Part, graph_of
from kirto.engine.graphs.graph import end_of
from kirto.engine.guards.paths import overlaps, reads
from kirto.engine.guards.setters import Place, setters_of
from kirto.engine.inputs import Input
from kirto.engine.operations import MoveToken, SkipWork
from kirto.engine.work import HumanWork

Passing = SkipWork | MoveToken | TransitionPlanItem


def as_passing(input: Input) -> Passing | None:
    """The input, if it ends an element before its work is done."""
    if isinstance(input, TransitionPlanItem):
        return input if input.transition in ("terminate", "disable") else None
    return input if isinstance(input, SkipWork | MoveToken) else None


def tasks_passed(input: Passing, at: Place, models: Models) -> list[Place]:
    """`at` is the element that the input names."""
    graph = graph_of(models, at.model)
    if at.element not in graph.parts:
        return []
    if isinstance(input, MoveToken) and input.to not in graph.parts:
        return []
    found: list[Place] = []
    for part in graph.parts.values():
        tasks = list(_tasks_at(part, at.model, models))
        if tasks and (
            _is_jumped(part, tasks, at, input.to, models)
            if isinstance(input, MoveToken)
            else at.element in graph.around(part.id)
        ):
            found += tasks
    return list(dict.fromkeys(found))


def _tasks_at(
    part: Part, model: Reference, models: Models, callers: tuple[Reference, ...] = ()
) -> Iterator[Place]:
    if isinstance(part.work, HumanWork):
        yield Place(model, part.id)
    if (called := part.calls) and called not in callers and called.key in models.keys(called.kind):
        for inner in graph_of(models, called).parts.values():
            yield from _tasks_at(inner, called, models, (*callers, called))


def _is_jumped(part: Part, tasks: list[Place], at: Place, to: str, models: Models) -> bool:
    """Whether a move from `at` to `to` leaves the part out, or overrules what was answered there."""
    graph = graph_of(models, at.model)
    if is_to_come(graph, part.id, to):
        return False
    if part.id == at.element or part.id in graph.following([at.element], loops=False):
        return True
    if to == at.element or to not in graph.following([part.id], loops=False):
        return False
    answers = [setter.path for setter in setters_of(models, at.model) if setter.task in tasks]

    def goes_on_regardless(each: Part) -> bool:
        tested = (path for test in each.tests for path in reads(test))
        return each is not part and not each.joins and not any(overlaps(path, answers) for path in tested)

    onward = (
        goes_on_regardless(graph.parts[at.element])
        and not graph.parts[to].joins
        and to in graph.following([at.element], goes_on_regardless)
    )
    came_that_way = at.element in graph.following([to]) and at.element not in graph.following(
        [part.id], lambda each: each.id != to
    )
    return not (onward or came_that_way)


def is_to_come(graph: Graph, part: str, start: str) -> bool:
    """Whether the part lies ahead of `start`. By a loop's way back it does only if there is no other way."""
    if part == start or part in graph.following([start], loops=False):
        return True
    short_of_it = graph.following([start], lambda each: each.id != part)
    return part in short_of_it and end_of(graph.root.id) not in short_of_it
