"""The expectations of a scenario. Each gives what is wrong, if anything."""

from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from kirto.engine.cmmn.entries import PlanItemTransitioned
from kirto.engine.deadlines import TaskEscalated, TaskReminded
from kirto.engine.entries import TaskOpened
from kirto.engine.fields import own_fields, values_of
from kirto.engine.scenarios import trace
from kirto.engine.scenarios.errors import StepFailed
from kirto.engine.scenarios.names import Place, best_named, label_of, names_of, places
from kirto.engine.scenarios.world import World
from kirto.engine.timers import TimerError, moment
from kirto.engine.values import Temporal, Value, dumps, plain
from kirto.engine.work import text_of

Names = tuple[str, ...]

_NOTHING: Any = object()


def status_of(world: World) -> str:
    state = world.runs[0].case.state
    return "incident" if state.status == "running" and state.incidents else state.status


def _exactly(
    world: World, noun: str, expected: list[Value], found: list[Names], coded: bool = False
) -> Iterator[str]:
    """If `coded`, each name is followed by a colon and its code."""
    names, left = [text_of(name) for name in expected], list(found)
    for rank in range(max(map(len, found), default=0)):
        for each in list(left):
            if rank < len(each) and each[rank] in names:
                names.remove(each[rank])
                left.remove(each)

    def label(name: str) -> str:
        element, colon, code = name.partition(": ") if coded else (name, "", "")
        return f"{world.label(element)}{colon}{code}"

    if names or left:
        wanted = ", ".join(label(text_of(name)) for name in expected)
        yield f"expected {noun}: [{wanted}], found [{', '.join(label(each[0]) for each in found)}]"


def _waiting(world: World, expected: list[Value]) -> Iterator[str]:
    return _exactly(world, "waiting", expected, [run.names(wait.node) for run, wait in world.tasks()])


def _enabled(world: World, expected: list[Value]) -> Iterator[str]:
    found = [run.names(offer.node, offer.element) for run, offer in world.offers()]
    if world.runs[0].case.models.keys("case"):
        from kirto.engine.cmmn.scenario_steps import enabled

        found += (run.names(node.id) for run in world.runs for node in enabled(run.case))
    return _exactly(world, "enabled", expected, found)


def _incidents(world: World, expected: dict[str, Value]) -> Iterator[str]:
    found = [(run, incident) for run in world.runs for incident in run.case.state.incidents.values()]
    coded = [
        tuple(f"{name}: {i.code}" for name in (run.names(i.node) if i.node else (i.element,)))
        for run, i in found
    ]
    wanted: list[Value] = [f"{name}: {text_of(code)}" for name, code in expected.items()]
    return _exactly(world, "incidents", wanted, coded, coded=True)


def _ends(world: World, expected: list[Value]) -> Iterator[str]:
    models = world.runs[0].case.models
    return _exactly(world, "ends", expected, [names_of(models, place) for place in trace.ends(world)])


def _path(world: World, expected: list[Value]) -> Iterator[str]:
    """Only the first difference is told, since all that follows comes of it."""
    models, before = world.runs[0].case.models, "first"
    for name, place in zip_longest(map(text_of, expected), trace.path(world)):
        if place is None or name not in names_of(models, place):
            wanted = "nothing more" if name is None else f"'{world.label(name)}'"
            found = "nothing more" if place is None else f"'{label_of(models, place)}'"
            found = f"another {found}" if found == wanted else found
            yield f"expected the path to have {wanted} {before}, found {found}"
            return
        before = f"after '{label_of(models, place)}'"


def _sent(world: World, expected: list[Value]) -> Iterator[str]:
    models = world.runs[0].case.models
    for wanted, found in zip_longest(expected, trace.sent(world), fillvalue=_NOTHING):
        if wanted is _NOTHING:
            yield f"expected nothing more to be sent, found that '{label_of(models, found[0])}' sent more"
            return
        if not (isinstance(wanted, dict) and "from" in wanted):
            raise StepFailed("expected each of 'sent' to name its element, as in {from: pay, type: …}")
        name = text_of(wanted["from"])
        if found is _NOTHING or name not in names_of(models, found[0]):
            other = "nothing" if found is _NOTHING else f"'{label_of(models, found[0])}'"
            yield f"expected '{world.label(name)}' to send next, found that {other} did"
            return
        content = {key: value for key, value in wanted.items() if key != "from"}
        for where, one, another in _differences(content, found[1]):
            yield f"expected '{world.label(name)}' to send {where} as {one}, found {another}"


def _differences(expected: Value, found: Value, where: str = "") -> Iterator[tuple[str, str, str]]:
    if isinstance(expected, dict) and isinstance(found, dict):
        for key in expected | found:
            inner = f"{where}.{key}" if where not in ("", "inputs", "variables") else key
            yield from _differences(expected.get(key, _NOTHING), found.get(key, _NOTHING), inner)
    elif not _same(expected, found):
        one, another = ("nothing" if each is _NOTHING else dumps(each).decode() for each in (expected, found))
        yield where, one, another


def _named(world: World, name: str) -> list[Place]:
    models = world.runs[0].case.models
    found = best_named(name, places(models), lambda place: names_of(models, place))
    if not found:
        raise StepFailed(f"no element is named '{world.label(name)}'")
    return found


def _states(world: World, expected: dict[str, Value]) -> Iterator[str]:
    for name, state in expected.items():
        named = _named(world, name)
        instances = {
            (number, entry.node): entry.state
            for number, run in enumerate(world.runs)
            for _, entries in run.steps
            for entry in entries
            if isinstance(entry, PlanItemTransitioned) and run.places[entry.node] in named
        }
        found = instances[max(instances)] if instances else "never created"
        if found != state:
            yield f"expected '{world.label(name)}' to be {text_of(state)}, found it {found}"


def _completed(world: World, expected: dict[str, Value]) -> Iterator[str]:
    for name, times in expected.items():
        count = sum(run.completed[place] for place in _named(world, name) for run in world.runs)
        if not _same(times, Decimal(count)):
            yield f"expected '{world.label(name)}' to have completed {text_of(times)} times, found {count}"


def _due(world: World, expected: dict[str, Value]) -> Iterator[str]:
    """Of a waiting task, or of the case by the id that it was started with."""
    case = world.runs[0].case.state
    for name, time in expected.items():
        found = world.oldest(name, world.tasks())
        if found is None and name != case.nodes[0].model:
            raise StepFailed(f"'{world.label(name)}' is neither a waiting task nor the id of the case")
        due = getattr(found[1], "due", None) if found else case.due
        try:
            wanted = None if time is None else moment(time, world.now)
        except TimerError as error:
            raise StepFailed(f"expected a date and time for '{name}'; found '{time}'") from error
        if due != wanted:
            one, another = (each.isoformat() if each else "never" for each in (wanted, due))
            yield f"expected '{world.label(name)}' to be due {one}, found {another}"


def _times(kind: type[TaskReminded | TaskEscalated], verb: str) -> Callable[[World, Any], Iterator[str]]:
    def check(world: World, expected: dict[str, Value]) -> Iterator[str]:
        places = Counter[Place]()
        for run in world.runs:
            entries = [entry for _, step in run.steps for entry in step]
            nodes = {entry.id: entry.node for entry in entries if isinstance(entry, TaskOpened)}
            places.update(run.places[nodes[entry.id]] for entry in entries if isinstance(entry, kind))
        for name, times in expected.items():
            if not _same(times, Decimal(count := sum(places[place] for place in _named(world, name)))):
                yield f"expected '{world.label(name)}' to be {verb} {text_of(times)} times, found {count}"

    return check


def _variables(world: World, expected: dict[str, Value]) -> Iterator[str]:
    variables = world.runs[0].case.state.variables
    for name, value in expected.items():
        if not _same(value, variables.get(name)):
            found = dumps(variables[name]).decode() if name in variables else "it unset"
            yield f"expected {name} to be {dumps(value).decode()}, found {found}"


def _fields(world: World, expected: dict[str, Value]) -> Iterator[str]:
    case = world.runs[0].case
    declared = own_fields(case.state, case.models)
    values = {name: each.value for name, each in values_of(declared, case.state.variables).items()}
    for name, value in expected.items():
        if name not in [field.name for field in declared]:
            raise StepFailed(f"the model has no field '{name}'")
        if not _same(plain(value), values.get(name)):
            found = dumps(values[name]).decode() if name in values else "it empty"
            yield f"expected the field {name} to be {dumps(value).decode()}, found {found}"


def _same(expected: Value, found: Value) -> bool:
    """Equal in type and value, except that a date or a duration may be written as text."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return expected.keys() == found.keys() and all(_same(expected[key], found[key]) for key in found)
    if isinstance(expected, list) and isinstance(found, list):
        return len(expected) == len(found) and all(map(_same, expected, found))
    if isinstance(expected, str) and isinstance(found, Temporal):
        return expected == str(found)
    return type(expected) is type(found) and bool(expected == found)


def _status(world: World, expected: str) -> Iterator[str]:
    if status_of(world) != expected:
        yield f"expected the status {expected}, found {status_of(world)}"


EXPECTATIONS: dict[str, tuple[Callable[[World, Any], Iterator[str]], type]] = {
    "waiting": (_waiting, list),
    "enabled": (_enabled, list),
    "states": (_states, dict),
    "completed": (_completed, dict),
    "due": (_due, dict),
    "reminded": (_times(TaskReminded, "reminded of"), dict),
    "escalated": (_times(TaskEscalated, "escalated"), dict),
    "path": (_path, list),
    "ends": (_ends, list),
    "sent": (_sent, list),
    "variables": (_variables, dict),
    "fields": (_fields, dict),
    "incidents": (_incidents, dict),
    "status": (_status, str),
}
_SHAPES: dict[type, str] = {
    list: "a list, such as [a, b]",
    dict: "names and values, such as {a: 1}",
    str: "one word",
}


def expect(world: World, expectations: dict[str, Value]) -> None:
    if not expectations:
        raise StepFailed("'expect' has nothing to check")
    wrong: list[str] = []
    for key, expected in expectations.items():
        if key not in EXPECTATIONS:
            raise StepFailed(f"expected an expectation among {', '.join(EXPECTATIONS)}; found '{key}'")
        check, shape = EXPECTATIONS[key]
        if not isinstance(expected, shape):
            raise StepFailed(f"expected '{key}' to be {_SHAPES[shape]}")
        wrong += check(world, expected)
    if wrong:
        raise StepFailed("; ".join(wrong))
