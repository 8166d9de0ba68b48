"""A task's answer is given by whoever does that task, and by no other route."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from msgspec.structs import replace

from kirto.engine import Case, Models, State, not_by
from kirto.engine.approvals.paths import rest_of
from kirto.engine.entries import TaskOpened
from kirto.engine.errors import Forbidden
from kirto.engine.expressions import value_expression
from kirto.engine.graphs import graph_of
from kirto.engine.guards import presets
from kirto.engine.guards.bars import bars, name_of, open_tasks_barring, place_of, tasks_barring
from kirto.engine.guards.paths import form_paths, found_at, reads
from kirto.engine.guards.setters import APPROVED, Place, Setter, setters_of
from kirto.engine.inputs import DeliverMessage, DeliverSignal, StartCase
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.work import HumanWork, JobWork

SOMEONE_ELSE = "which someone other than you must do"

Arriving = TypeVar("Arriving", DeliverMessage, DeliverSignal)


def refuse_barred_start(start: StartCase, models: Models) -> None:
    """A starter gives a case its data, so only what decides the case's way is kept from them."""
    state = State(pins=start.pins, starter=start.by)
    state.variables.update(start.variables)
    step = Step(state, models, start.at)
    if not start.variables or not (tasks := tasks_barring(start.by, step, state.nodes[0])):
        return
    starts = models.definition(start.definition.kind, start.definition.key).starts
    forms = (
        models.model("form", each.form) for each in starts if each.form and each.form in models.keys("form")
    )
    asked = {path for form in forms for path in form_paths(form)}
    given = start.variables
    if APPROVED in asked and not given.get("approved"):
        given = {name: value for name, value in given.items() if name != "approved"}
    answers = (
        setter
        for setter in setters_of(models, start.definition)
        if setter.task in tasks and setter.decisive and setter.path not in asked - {APPROVED}
    )
    presets.refuse(presets.changed(answers, given, {}), SOMEONE_ELSE)


def refuse_answers(person: str, step: Step, node: Node, given: Mapping[str, Value]) -> None:
    """Refuses what would set the answer of a task that bars the person, or change whom it bars."""
    if not given or not (barring := tasks_barring(person, step, node)):
        return
    before, lapsing = step.variables(node), _lapsing(step, barring)
    answers = (
        each
        for each in setters_of(step.models, place_of(node).model)
        if each.task in barring and not lapsing(each)
    )
    presets.refuse(presets.changed(answers, given, before), SOMEONE_ELSE)
    # What has no value yet is theirs to give, as it was when they started the case.
    routing = (
        each
        for each in _routing(step.models, barring)
        if any(found_at(before, each.path)) and not lapsing(each)
    )
    for setters, what in ((_bar_sources(step.models, barring), "who may not do"), (routing, "the way to")):
        for path, setter in presets.changed(setters, given, before).items():
            reason = f"'{path}' decides {what} '{setter.name}', so someone other than you must change it"
            raise Forbidden(reason, {path: reason})


def _lapsing(step: Step, tasks: set[Place]) -> Callable[[Setter], bool]:
    """Tells a value that one of these tasks is approving or has approved, in a case that demands approvals.

    Anyone may correct it, because the approval then lapses and the approver sees the change.
    """
    state = step.state
    graphs = (graph_of(step.models, pin.reference) for pin in state.pins if pin.kind in ("process", "case"))
    works = (part.work for graph in graphs for part in graph.parts.values())
    if not any(isinstance(work, JobWork) and work.approvals for work in works):
        return lambda setter: False
    waiting = (wait for wait in state.waits.values() if isinstance(wait, TaskOpened))
    asked = [*waiting, *(each.task for each in state.approvals.given.values() if not each.passed)]
    elements = {task.element for task in tasks}
    paths = [
        path for task in asked if task.approves and task.element in elements for path in task.approves.paths
    ]
    return lambda setter: any(rest_of(".".join(map(str, setter.path)), path) is not None for path in paths)


def refuse_others_answers(
    person: str, step: Step, task: TaskOpened, given: Mapping[str, Value], asks: bool, mends: bool
) -> None:
    """For a task with no form, which could set anything. Whoever `mends` is held only to their bars."""
    node = step.state.nodes[task.node]
    here, setters = place_of(node), setters_of(step.models, place_of(node).model)
    own = {each.path for each in setters if each.task == here and each.decisive} - {APPROVED} | (
        {APPROVED} if asks else set()
    )
    theirs = [each for each in setters if each.decisive and each.task != here and each.path not in own]
    # Where no task has a form for it, `approved` is any task's to give.
    if not any(_has_form(each.task, step.models) for each in theirs if each.path == APPROVED):
        theirs = [
            each for each in theirs if each.path != APPROVED or each.task in tasks_barring(person, step, node)
        ]
    if mends:
        theirs = [each for each in theirs if each.task in tasks_barring(person, step, node)]
    presets.refuse(presets.changed(theirs, given, step.variables(node)), "so this task cannot set it")


def _has_form(task: Place | None, models: Models) -> bool:
    work = graph_of(models, task.model).parts[task.element].work if task else None
    return isinstance(work, HumanWork) and work.form is not None


def verdicts_overruled(person: str, step: Step, node: Node, given: Mapping[str, Value]) -> dict[str, Setter]:
    """In what a model takes from outside, such as a message: the verdicts that are another's to give."""
    if not given or not (barring := tasks_barring(person, step, node)):
        return {}
    begun = step.state.completers.keys() | {task.element for task in open_tasks_barring(person, step)}
    setters = setters_of(step.models, place_of(node).model)
    answers = (
        each for each in setters if each.decisive and each.task in barring and each.task.element in begun
    )
    return presets.changed(answers, given, step.variables(node))


def without_verdicts(input: Arriving, case: Case, nodes: Iterable[int]) -> Arriving:
    """Its sender is not there to be refused, so the rest of a message or a signal is delivered."""
    step = Step(case.state, case.models, input.at)
    found = (verdicts_overruled(input.by, step, step.state.nodes[id], input.variables) for id in nodes)
    if not (names := {setter.path[0] for each in found for setter in each.values()}):
        return input
    rest = {name: value for name, value in input.variables.items() if name not in names}
    return replace(
        input, variables=rest, why=f"Left out, as its sender may not set it: {', '.join(sorted(names))}"
    )


def _routing(models: Models, barring: set[Place]) -> Iterator[Setter]:
    """What the conditions on the way to these tasks read."""
    for place in barring & dict(bars(models)).keys():
        graph = graph_of(models, place.model)
        if skip := graph.parts[place.element].skip:
            yield from (Setter(path, name_of(place, models)) for path in reads(skip))
        for part in graph.parts.values():
            if part.tests and place.element in graph.following([part.id], loops=False):
                yield from (
                    Setter(path, name_of(place, models)) for test in part.tests for path in reads(test)
                )


def _bar_sources(models: Models, barring: set[Place]) -> Iterator[Setter]:
    for place, entries in bars(models):
        for entry in filter(not_by.is_expression, entries) if place in barring else ():
            yield from (Setter(path, name_of(place, models)) for path in reads(value_expression(entry)))
