"""Whether a running case can move to other versions of its models, and a mapping to move it with.

Each language's `repair` module says what its elements are, and whether an active one still fits.
"""

from kirto.engine.case import Case
from kirto.engine.documents import Definition
from kirto.engine.entries import JobCreated
from kirto.engine.errors import IncidentError
from kirto.engine.models import Models, Pin
from kirto.engine.semantics import SEMANTICS
from kirto.engine.state import Node, State
from kirto.engine.step import repair


def elements_of(definition: Definition) -> dict[str, tuple[str, str]]:
    """The type and name of each element that can be active, by id."""
    elements: dict[str, tuple[str, str]] = repair(definition.reference.kind).elements(definition.model)
    return elements


def propose_mapping(old: Definition, new: Definition) -> dict[str, str]:
    """An element keeps its id; one whose id is gone goes to the only new element of its type and name."""
    before, after = elements_of(old), elements_of(new)
    added: dict[tuple[str, str], list[str]] = {}
    removed: dict[tuple[str, str], list[str]] = {}
    for found, these, others in ((added, after, before), (removed, before, after)):
        for id, (type, name) in these.items():
            if name and id not in others:
                found.setdefault((type, name), []).append(id)
    mapping = {id: id for id in before if id in after}
    for key, ids in removed.items():
        if len(ids) == len(added.get(key, ())) == 1:
            mapping[ids[0]] = added[key][0]
    if old.reference.kind == "process":
        mapping |= repair("process").redrawn_flows(old.model, new.model, mapping)
    return mapping


def for_case(state: State, mapping: dict[str, str]) -> dict[str, str]:
    """Where several elements go to one, as when a removed task goes to one that stays, the case needs only
    those that it stands at."""
    nodes = [node for node in state.nodes.values() if node.model == state.nodes[0].model]
    waits = (state.waits[id] for node in nodes for id in node.pending if id in state.waits)
    active = {node.element for node in nodes} | {wait.element for wait in waits}
    sources: dict[str, list[str]] = {}
    for old, new in mapping.items():
        sources.setdefault(new, []).append(old)
    return {
        old: new
        for new, olds in sources.items()
        for old in [each for each in olds if each in active] or [new if new in olds else olds[0]]
    }


def verdict(case: Case, pins: tuple[Pin, ...], mapping: dict[str, str] | None = None) -> list[str]:
    """A dry run: why the case cannot move to these pins and the latest semantics, if it cannot."""
    if case.state.status != "running":
        return [f"it has already ended as {case.state.status}"]
    old, new = case.models, Models(pins, case.models.sources, SEMANTICS)
    return misfits(case.state, old, new, mapping or {}) or _hazards(case.state, old, new)


def _hazards(state: State, old: Models, new: Models) -> list[str]:
    """`MigrateCase` does not ask this, so that a record of such a move replays."""
    found = (
        hazard
        for node in list(state.nodes.values())[1:]
        if node.language == "case"
        for hazard in repair("case").hazards(
            node, old.model("case", node.model), new.model("case", node.model)
        )
    )
    return list(dict.fromkeys(found))


def misfits(state: State, old: Models, new: Models, mapping: dict[str, str]) -> list[str]:
    case = state.nodes[0]
    if not new.pins or new.pins[0].reference != state.definition:
        return [f"the new versions are not those of {state.definition}"]
    if len(set(mapping.values())) < len(mapping):
        return ["the mapping sends two elements to the same one"]
    problems: list[str] = []
    active: dict[tuple[str, str, str], str] = {}
    for node in list(state.nodes.values())[1:]:
        renames = mapping if (node.language, node.model) == (case.language, case.model) else {}
        target = renames.get(node.element, node.element)
        if active.setdefault((node.language, node.model, target), node.element) != node.element:
            problems.append(f"two active elements would both become '{target}'")
        try:
            before, after = old.model(node.language, node.model), new.model(node.language, node.model)
        except IncidentError:
            problems.append(
                f"the {node.language} '{node.model}' is running, and the new version does not call it"
            )
            continue
        problems += repair(node.language).misfits(state, node, before, after, renames)
        problems += _work_in_flight(state, node, old, new)
    return list(dict.fromkeys(problems))


def _work_in_flight(state: State, node: Node, old: Models, new: Models) -> list[str]:
    waits = [state.waits[id] for id in node.pending if id in state.waits]
    if any(facet.__module__.startswith("kirto.engine.agent") for facet in node.facets):
        kept = {pin.hash for pin in new.pins}
        if any(pin.kind in ("agent", "connection") and pin.hash not in kept for pin in old.pins):
            return [f"the agent of '{node.element}' is in its loop, and agents or connections would change"]
    return [
        f"'{node.element}' is calling the connection '{name}', which the new version does not use"
        for wait in waits
        if isinstance(wait, JobCreated) and (name := wait.inputs.get("connection")) in old.keys("connection")
        if name not in new.keys("connection")
    ]
