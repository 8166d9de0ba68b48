"""CMMN as the core sees it: the functions of `step.Language`, and those that an agent in case mode calls."""

from collections.abc import Iterator

from kirto.engine.approvals.flows import Flow, flows_at
from kirto.engine.cmmn import admission, casework, instances, repair, tasks  # noqa: F401 (they register actions)
from kirto.engine.cmmn.admission import repeated
from kirto.engine.cmmn.case_mode import offers, plan_call
from kirto.engine.cmmn.human_tasks import leads_to, reads_next, task_forms, tasks_named
from kirto.engine.cmmn.instances import abandon_calls, terminate
from kirto.engine.cmmn.model import CaseModel
from kirto.engine.cmmn.plan import item_of, model_of
from kirto.engine.cmmn.sentries import settle
from kirto.engine.cmmn.tasks import fail, finish
from kirto.engine.mappings import Mappings
from kirto.engine.models import Models
from kirto.engine.state import Node, Status
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.work import Work

__all__ = [
    "abandon_calls",
    "begin",
    "fail",
    "finish",
    "flows",
    "leads_to",
    "mappings_of",
    "names_of",
    "offers",
    "plan_call",
    "reads_next",
    "repeated",
    "returned",
    "settle",
    "task_forms",
    "tasks_named",
    "terminate",
    "work_of",
    "works",
]


def begin(step: Step, root: Node, start_event: str | None) -> None:
    model, given = model_of(step, root), step.variables(root)
    if model.initiator and model.initiator not in given:
        step.assign(root, {model.initiator: step.state.starter or None})
    if model.root.mappings:
        parameters = model.root.mappings.passed_in(step, root)
        step.assign(root, {name: value for name, value in parameters.items() if value is not None})
    instances.move(step, root, "create")
    instances.open_stage(step, root)


def work_of(step: Step, node: Node) -> Work:
    return item_of(step, node).work


def works(model: CaseModel) -> dict[str, Work]:
    return {id: item.work for id, item in model.items.items()}


def flows(model: CaseModel) -> Iterator[Flow]:
    for item in (model.root, *model.items.values()):
        yield from flows_at(item.work, item.mappings)
        if item.repetition and item.repetition.element_variable and item.repetition.collection:
            yield Flow(item.repetition.element_variable, item.repetition.collection.names)


def mappings_of(step: Step, node: Node) -> Mappings | None:
    return None if node.role == "root" else item_of(step, node).mappings


def returned(step: Step, caller: Node, variables: dict[str, Value], status: Status) -> None:
    """The task completes however the process or case that it called came to its end."""
    tasks.returned(step, caller, variables)


def names_of(models: Models, key: str, element: str) -> tuple[str, ...]:
    """What a scenario may call an element, best first."""
    model: CaseModel = models.model("case", key)
    item = model.root if element in (key, model.root.id) and element not in model.items else None
    item = item or model.items.get(element)
    if item is None:
        return (element,)
    return (item.id, item.name, key if item is model.root else item.definition, item.definition_name)
