"""What the cases of a scenario have done so far: the way that they took, and what they sent."""

from collections.abc import Iterator

from kirto.engine.entries import CaseRequested, Entry, JobCreated, MessageThrown, SignalThrown
from kirto.engine.scenarios.names import Place, type_of
from kirto.engine.scenarios.world import World
from kirto.engine.values import Value, plain

# A simulated case's id follows from its model's bytes, so any edit would change it.
CASE_ID = "(case id)"


def path(world: World) -> list[Place]:
    """The activities, events and plan items that have completed, in order, case by case. Gateways and start
    events show in what follows them, so redrawing one changes nothing."""
    return [
        place
        for run in world.runs
        for place in run.passed
        if not type_of(run.case.models, place).endswith(("Gateway", "startEvent"))
    ]


def ends(world: World) -> list[Place]:
    models = world.runs[0].case.models
    return [place for place in path(world) if type_of(models, place) == "endEvent"]


def sent(world: World) -> Iterator[tuple[Place, dict[str, Value]]]:
    """Each call, message, signal and start of another case, with the element that it came from."""
    for run in world.runs:
        for entry in (entry for _, entries in run.steps for entry in entries):
            if isinstance(entry, JobCreated | MessageThrown | SignalThrown | CaseRequested) and (
                content := _content(entry)
            ):
                given = {name: _without(run.case.state.id, plain(value)) for name, value in content.items()}
                place = (*run.places[entry.node][:2], entry.element)
                yield place, {name: value for name, value in given.items() if value not in (None, {})}


def _content(entry: Entry) -> dict[str, Value]:
    match entry:
        case JobCreated() if entry.then != "work.script":
            return {"type": entry.type, "inputs": entry.inputs}
        case MessageThrown():
            return {"message": entry.name, "key": entry.key, "variables": entry.variables}
        case SignalThrown():
            return {"signal": entry.name, "variables": entry.variables}
        case CaseRequested():
            return {"start": entry.definition.key, "variables": entry.variables}
    return {}


def _without(case: str, value: Value) -> Value:
    if isinstance(value, dict):
        return {name: _without(case, each) for name, each in value.items()}
    if isinstance(value, list):
        return [_without(case, each) for each in value]
    return value.replace(case, CASE_ID) if isinstance(value, str) else value
