"""Someone whom `notBy` bars from a task cannot get round it either, whatever their role."""

from msgspec.structs import replace

from cases.guards.passing import Passing, as_passing, is_to_come, tasks_passed
from kirto.accounts.models import User
from kirto.engine import Case, Models
from kirto.engine.cmmn.inputs import ChangeCaseFile
from kirto.engine.errors import Forbidden
from kirto.engine.graphs import graph_of
from kirto.engine.guards.answers import SOMEONE_ELSE, refuse_answers
from kirto.engine.guards.bars import bars, name_of, open_tasks_barring, place_of, tasks_barring
from kirto.engine.guards.setters import Place
from kirto.engine.inputs import Input
from kirto.engine.operations import MigrateCase, MoveToken
from kirto.engine.state import Node
from kirto.engine.step import Step, family
from kirto.engine.task_actions import PassTasks


def vetted(input: Input, case: Case) -> list[Input]:
    """The inputs to take for what someone does to a case by hand. Raises `Forbidden`.

    Whoever passes a task counts as having done it, or they could skip the first approval and give the second.
    """
    step = Step(case.state, case.models, input.at)
    node = step.state.nodes.get(getattr(input, "node", 0))
    if node is None or step.state.status != "running":
        return [input]
    barring = tasks_barring(input.by, step, node)
    if isinstance(input, MigrateCase):
        _refuse_lifting(input, step, barring)
    given = (
        input.variables_after(step) if isinstance(input, ChangeCaseFile) else getattr(input, "variables", {})
    )
    refuse_answers(input.by, step, node, given)
    # To end the whole case passes nothing, since nothing follows.
    if (passing := as_passing(input)) is None or not (node.id and node.parent):
        return [input]
    passed = tasks_passed(passing, place_of(node), step.models)
    _refuse_passing(passing, step, node, [place for place in passed if place in barring])
    if passed and User.objects.filter(username=input.by, is_service=True).exists():
        raise Forbidden(
            f"a service account cannot go past '{name_of(passed[0], step.models)}', which is for a person"
        )
    named = [place.element for place in passed if _is_named(place, step.models)]
    return [PassTasks(node.id, tuple(named), at=input.at, by=input.by), input] if named else [input]


def _refuse_passing(input: Passing, step: Step, node: Node, passed: list[Place]) -> None:
    names = [name_of(place, step.models) for place in passed]
    # An agent's tasks are not in the diagram. A token that goes back to the agent meets them again.
    if not (isinstance(input, MoveToken) and input.to == node.element):
        names += (
            task.name
            for task in open_tasks_barring(input.by, step)
            if task.purpose != "task" and node in step.state.ancestors(step.state.nodes[task.node])
        )
    if names:
        raise Forbidden(f"this would go past '{names[0]}', {SOMEONE_ELSE}")


def _refuse_lifting(input: MigrateCase, step: Step, barring: set[Place]) -> None:
    """Refuses a migration to models in which a task that bars the person is gone, or could be missed."""
    state, own = step.state, step.state.definition
    completers: dict[str, dict[str, None]] = {}
    for element, people in state.completers.items():
        completers.setdefault(input.mapping.get(element, element), {}).update(people)
    moved = replace(state, pins=input.pins, completers=completers, waits={})
    after = Step(moved, Models(input.pins, step.models.sources), input.at)
    still = tasks_barring(input.by, after, moved.nodes[0])
    versions = {pin.reference: pin.version for pin in state.pins}
    older = any(pin.version < versions.get(pin.reference, 0) for pin in input.pins)
    asking = {task.element for task in open_tasks_barring(input.by, step)}
    for place in sorted(barring & dict(bars(step.models)).keys(), key=lambda place: place.element):
        element = input.mapping.get(place.element, place.element) if place.model == own else place.element
        settled = place.element in state.completers and place.element not in asking
        if not settled and Place(place.model, element) not in still:
            raise Forbidden(f"this would lift your bar from '{name_of(place, step.models)}', {SOMEONE_ELSE}")
        if (not settled and older) or _remaps_past(input, step, after.models, place, element):
            raise Forbidden(f"this could go past '{name_of(place, step.models)}', {SOMEONE_ELSE}")


def _remaps_past(input: MigrateCase, step: Step, moved: Models, task: Place, element: str) -> bool:
    """Whether the mapping carries a token past the task, which is `element` in the `moved` models."""
    if task.model != step.state.definition or task.model.kind != "process":
        return False
    old, new = graph_of(step.models, task.model), graph_of(moved, task.model)
    for node in step.state.nodes.values():
        to = input.mapping.get(node.element, node.element)
        if to == node.element or place_of(node).model != task.model or to not in new.parts:
            continue
        if task in tasks_passed(MoveToken(node.id, to, at=input.at), place_of(node), step.models):
            return True
        if is_to_come(old, task.element, node.element) and not is_to_come(new, element, to):
            return True
    return False


def _is_named(place: Place, models: Models) -> bool:
    """Whether some `notBy` bars those who did the task."""
    agents = (models.model("agent", key).not_by for key in models.keys("agent"))
    entries = {entry for listed in (*agents, *dict(bars(models)).values()) for entry in listed}
    model = models.model(place.model.kind, place.model.key)
    return any(place.element in family(place.model.kind).tasks_named(model, entry) for entry in entries)
