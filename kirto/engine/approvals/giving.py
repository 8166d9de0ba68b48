"""What a task asks a person to approve, and recording their answer."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from kirto.engine.approvals.book import Approves, Overwrite, Place
from kirto.engine.approvals.copies import holder_of, overlap
from kirto.engine.approvals.entries import ApprovalGiven, ApprovalNotAsked, Position, SetByHand, Signature
from kirto.engine.approvals.flows import approved_paths, origins
from kirto.engine.approvals.keeping import computed, lapse, value_now
from kirto.engine.approvals.paths import same, value_at, variable_of
from kirto.engine.entries import TaskCompleted, TaskOpened
from kirto.engine.errors import Refused
from kirto.engine.semantics import Change
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.work import HumanWork, JobWork


def asked_by(step: Step, work: HumanWork) -> Approves:
    """Whoever chose the approver by hand is barred, as is whoever set a value."""
    read = {*work.approves, *(name for each in work.people() for name in each.names)}
    return Approves(
        work.approves, work.signed, () if work.self_approval else tuple(sorted(origins(step, read)))
    )


def places_asked(step: Step, task: TaskOpened, given: Mapping[str, Value]) -> list[Place]:
    """What a yes would approve, if the task were completed with these variables."""
    node = step.state.nodes[task.node]
    if task.approves is None:
        return []
    if task.approves.first:
        return as_they_are(step, task.approves.places)
    variables = {**step.variables(node), **given}
    own = given if step.language(node).work_of(step, node).contained else {}
    return [
        Place(
            path,
            node.id if variable_of(path) in own else holder_of(step.state, node, path).id,
            path,
            value_at(variables, path),
        )
        for path in task.approves.paths
    ]


def values_asked(step: Step, task: TaskOpened, given: Mapping[str, Value]) -> dict[str, Value]:
    return values_in(step, places_asked(step, task, given))


def as_they_are(step: Step, places: Iterable[Place]) -> list[Place]:
    """Where the places of one name no longer agree, the later ones go by their own paths."""
    found: list[Place] = []
    first: dict[str, Value] = {}
    for place in places:
        name, value = place.name, value_now(step, place)
        if not place.formula:
            names = (name, place.path, f"{place.path} {len(found)}")
            name = next(each for each in names if same(first.setdefault(each, value), value))
        found.append(replace(place, name=name, value=value))
    return found


def values_in(step: Step, places: list[Place]) -> dict[str, Value]:
    values = {place.name: place.value for place in places if not place.formula}
    for place in places:
        if place.name not in values:
            operands = {each.operand: each.value for each in places if each.name == place.name}
            values[place.name] = computed(step, place.formula, operands)
    return values


def record_answer(
    step: Step, task: TaskOpened, done: TaskCompleted, given: Mapping[str, Value], signature: Signature | None
) -> None:
    """Raises `Refused` before it emits."""
    yes, call = given.get("approved") is True, ""
    if task.approves:
        places = places_asked(step, task, given)
        values = values_in(step, places)
        _check(step, task, given, values, signature)
        if not yes:
            _take_back(step, task, done, places)
    elif task.then in ("agent.confirmed", "case.decided") and step.has(Change.APPROVALS_OF_VALUES):
        if _is_own_call(step, task, done):
            return
        arguments = task.details.get("arguments")
        values, call = arguments if isinstance(arguments, dict) else {}, task.ref
        places = [] if call else [Place("arguments", task.node, "arguments", arguments)]
    else:
        return
    if yes:
        step.weigh(values)
        step.emit(
            ApprovalGiven(
                task.id, task.element, done.by, values, tuple(places), done.on_behalf_of, signature, call
            )
        )


def _is_own_call(step: Step, task: TaskOpened, done: TaskCompleted) -> bool:
    """The starter may let a call go. Where the step demands approvals, that is not one of them."""
    node = step.state.nodes[task.node]
    work = step.language(node).work_of(step, node)
    starters = {step.state.starter, step.state.originator} - {""}
    return isinstance(work, JobWork) and work.approvals is not None and not starters.isdisjoint(done.people)


def _check(
    step: Step,
    task: TaskOpened,
    given: Mapping[str, Value],
    values: dict[str, Value],
    signature: Signature | None,
) -> None:
    assert task.approves is not None
    if not isinstance(given.get("approved"), bool):
        raise Refused(f"'{task.name}' needs the variable 'approved', true or false")
    if given["approved"] and all(value is None for value in values.values()):
        raise Refused(f"'{task.name}' approves {', '.join(values)}, and there is no such value yet")
    if given["approved"] and task.approves.signed and signature is None and not step.state.simulated:
        raise Refused(f"'{task.name}' is approved with a passkey")


def is_one_of_many(step: Step, node: Node) -> bool:
    return any(each.role == "instance" or Position in each.facets for each in step.state.ancestors(node))


def note_passed(step: Step, node: Node, work: HumanWork) -> None:
    """A task with `approves` is ending without a person."""
    approves = asked_by(step, work)
    unopened = TaskOpened(0, node.id, node.element, "", "", work.name, approves=approves)
    places = tuple(places_asked(step, unopened, {}))
    step.emit(ApprovalNotAsked(node.id, node.element, work.name, approves, places, work.not_by))


def _take_back(step: Step, task: TaskOpened, done: TaskCompleted, places: list[Place]) -> None:
    """A no ends that person's earlier yes to the same values, and any from the task's last round."""
    book, node = step.state.approvals, step.state.nodes[task.node]
    one_of_many = is_one_of_many(step, node)
    watching = (book.watchers.get((place.node, variable_of(place.path)), ()) for place in places)
    for approval in [book.given[id] for id in sorted({id for ids in watching for id in ids})]:
        next_round = approval.task.element == task.element and task.purpose == "task" and not one_of_many
        if (next_round or approval.people & set(done.people)) and not approval.lapsed:
            names = [
                earlier.name
                for earlier in approval.places
                if any(earlier.node == place.node and overlap(earlier.path, place.path) for place in places)
            ]
            lapse(step, approval, names, rejected=True)


def note_setter(step: Step, node: Node, by: str, values: Mapping[str, Value], always: bool = False) -> None:
    """Call this before the values are set. `always` is for a case that may yet move to a model that asks."""
    if not (by and values and step.has(Change.APPROVALS_OF_VALUES) and (always or approved_paths(step))):
        return
    before = step.variables(node)
    if names := tuple(name for name, value in values.items() if not same(before.get(name), value)):
        overwrites = []
        for name in (name for name in names if before.get(name) is not None):
            holder = holder_of(step.state, node, name).id
            last = step.state.approvals.overwritten.get((holder, name))
            first = last.before if last and same(last.after, before[name]) else before[name]
            overwrites.append(Overwrite(holder, name, first, values[name]))
        step.emit(SetByHand(by, names, tuple(overwrites)))
