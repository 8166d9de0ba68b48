"""A case's plan as one user sees it: open plan items, what can be planned, and the case file."""

from datetime import datetime
from typing import Any
from uuid import UUID

from cases.casework.permissions import CASE_WORKERS, bar_to_planning, bar_to_transition
from cases.models import row_id
from kirto.accounts.models import User
from kirto.engine import Case
from kirto.engine.cmmn import casework, planning
from kirto.engine.cmmn.entries import Instance, value_at
from kirto.engine.cmmn.plan import is_instance, item_of, model_of, roots
from kirto.engine.entries import TaskOpened, TimerSet
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.work import JobWork


def overview(id: UUID, case: Case, user: User, now: datetime) -> dict[str, Any]:
    step, works = Step(case.state, case.models, now), user.has_role(*CASE_WORKERS)
    nodes = filter(is_instance, case.state.nodes.values())
    return {
        "items": [_item(id, step, node, user, works) for node in nodes],
        "discretionary": [
            {
                "node": owner.id,
                "element": choice.id,
                "name": choice.name,
                "description": choice.description,
                "within": item_of(step, owner).name,
                "takes_arguments": any(_takes_arguments(step, owner, item) for item in choice.items),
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
                "many": item.many,
                "value": value_at(step.variables(root), item.path),
                "editable": works and not item.in_list and case.state.suspender(root) is None,
            }
            for root in roots(case.state)
            for item in model_of(step, root).file.values()
            if item.declared
        ],
    }


def _item(id: UUID, step: Step, node: Node, user: User, works: bool) -> dict[str, Any]:
    item, instance, waits = item_of(step, node), node.read(Instance), step.waits(node)
    parent = step.state.nodes[node.parent]
    return {
        "node": node.id,
        "parent": parent.id if is_instance(parent) else None,
        "definition": node.model,
        "element": item.id,
        "name": item.name,
        "type": item.type,
        "state": instance.state,
        "required": instance.required,
        "number": instance.number,
        "planner": instance.planner,
        "task": next((row_id(id, wait.id) for wait in waits if isinstance(wait, TaskOpened)), None),
        "due": next((wait.due for wait in waits if isinstance(wait, TimerSet)), None),
        "transitions": [
            transition
            for transition in (casework.BY_HAND if works else ())
            if not casework.refusal(step, node, transition) and not bar_to_transition(user, item, transition)
        ],
    }


def _takes_arguments(step: Step, owner: Node, item: str) -> bool:
    """Whether the item calls a connection's tool with arguments that the diagram leaves to its planner."""
    work = model_of(step, owner).items[item].work
    names = {binding.name for binding in work.inputs} if isinstance(work, JobWork) else set()
    return "tool" in names and "arguments" not in names
