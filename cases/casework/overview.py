"""A case's plan as one user sees it: open plan items, what can be planned, and the case file."""

from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from cases.casework.permissions import bar_to_planning, bar_to_transition, kept_from
from cases.models import row_id
from kirto.accounts.models import User
from kirto.api.policy import Ability, may
from kirto.engine import Case, Refused
from kirto.engine.cmmn import casework, planning, reasons
from kirto.engine.cmmn.entries import Instance, value_at
from kirto.engine.cmmn.inputs import TransitionPlanItem
from kirto.engine.cmmn.model import Choice
from kirto.engine.cmmn.plan import is_instance, item_of, model_of, roots
from kirto.engine.entries import TaskOpened, TimerSet
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.work import JobWork


def overview(id: UUID, case: Case, user: User, now: datetime) -> dict[str, Any]:
    step, works = Step(case.state, case.models, now), may(user, Ability.WORK_ON_PLAN_ITEMS)
    nodes = filter(is_instance, case.state.nodes.values())
    items = [_item(id, step, node, user, works) for node in nodes]
    return {
        "items": [
            {**item, "ends_case": "occur" in item["transitions"] and _ends_case(case, item["node"], now)}
            for item in items
        ],
        "discretionary": [
            {
                "node": owner.id,
                "element": choice.id,
                "name": choice.name,
                "description": choice.description,
                "within": item_of(step, owner).name,
                **_arguments(step, owner, choice),
                "barred": bar_to_planning(user, choice) if works else "Only a case worker may plan items.",
            }
            for root in roots(case.state)
            for owner in planning.owners(step, root)
            if case.state.suspender(owner) is None
            for choice in planning.applicable(step, owner)
        ],
        "file": [
            {
                "node": root.id,
                "element": item.id,
                "name": ".".join(item.path),
                "is_list": item.many,
                "value": value_at(step.variables(root), item.path),
                "editable": works
                and not item.in_list
                and case.state.suspender(root) is None
                and all(item.path[: len(each.path)] != each.path for each in kept_from(user, step, root)),
            }
            for root in roots(case.state)
            for item in model_of(step, root).file.values()
            if item.declared
        ],
    }


def _ends_case(case: Case, event: int, now: datetime) -> bool:
    """The event is raised in a copy of the case, so whatever follows from it counts."""
    trial = Case(case.models.sources, case.snapshot())
    with suppress(Refused):
        trial.take(TransitionPlanItem(event, "occur", at=now))
    return trial.state.status != "running"


def _item(id: UUID, step: Step, node: Node, user: User, works: bool) -> dict[str, Any]:
    item, instance, waits = item_of(step, node), node.read(Instance), step.waits(node)
    parent = step.state.nodes[node.parent]
    return {
        "node": node.id,
        "stage": parent.id if is_instance(parent) else None,
        "definition": node.model,
        "element": item.id,
        "name": item.name,
        "type": item.type,
        "state": instance.state,
        "reason": reasons.why_waiting(step, node),
        "is_required": instance.required,
        "number": instance.number,
        "planner": instance.planner,
        "task": next((row_id(id, wait.id) for wait in waits if isinstance(wait, TaskOpened)), None),
        "due": next((wait.due for wait in waits if isinstance(wait, TimerSet) and item.timer), None),
        "transitions": [
            transition
            for transition in (casework.BY_HAND if works else ())
            if not casework.refusal(step, node, transition) and not bar_to_transition(user, item, transition)
        ],
    }


def _arguments(step: Step, owner: Node, choice: Choice) -> dict[str, Any]:
    """What to ask of a planner, if the item has a schema or calls a tool with no set arguments."""
    item = model_of(step, owner).items.get(choice.id)
    if item and item.input_schema and item.input_schema.get("properties"):
        return _taking(item.input_schema)
    work = item.work if item else None
    inputs = {each.name: each.expression.literal for each in work.inputs} if isinstance(work, JobWork) else {}
    connection, tool = inputs.get("connection"), inputs.get("tool")
    if not tool or "arguments" in inputs or connection not in step.models.keys("connection"):
        return {"takes_arguments": False, "argument_names": [], "argument_schema": {}}
    spec = step.models.model("connection", str(connection)).spec(tool)
    return _taking((spec and spec.input_schema) or {})


def _taking(schema: dict[str, Any]) -> dict[str, Any]:
    return {"takes_arguments": True, "argument_names": schema.get("required", []), "argument_schema": schema}
