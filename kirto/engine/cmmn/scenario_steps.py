"""The steps of a scenario that only a CMMN case can take."""

from datetime import datetime

from kirto.engine.case import Case
from kirto.engine.cmmn import casework, planning
from kirto.engine.cmmn.inputs import PlanItem, TransitionPlanItem
from kirto.engine.cmmn.language import names_of
from kirto.engine.cmmn.plan import is_instance, item_of, model_of, roots, state_of
from kirto.engine.inputs import Input
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value

TRANSITIONS = {
    "activate": "manualStart",
    "disable": "disable",
    "enable": "reenable",
    "occur": "occur",
    "complete": "complete",
    "suspend": "suspend",
    "resume": "resume",
    "terminate": "terminate",
    "reactivate": "reactivate",
}
STEPS = (*(verb for verb in TRANSITIONS if verb != "complete"), "plan")


def enabled(case: Case) -> list[Node]:
    return [node for node in case.state.nodes.values() if state_of(node) == "enabled"]


def input_for(verb: str, name: str, case: Case, at: datetime, variables: dict[str, Value]) -> Input | None:
    """The input for the oldest instance that can take the step or, if none can, one that will be refused."""
    step = Step(case.state, case.models, at)
    if verb == "plan":
        return _plan(step, name, variables)
    candidates = []
    for node in filter(is_instance, case.state.nodes.values()):
        names = names_of(case.models, node.model, node.element)
        if name in names:
            reactivates = verb == "resume" and item_of(step, node).kind == "case"
            transition = "reactivate" if reactivates else TRANSITIONS[verb]
            refused = casework.refusal(step, node, transition) is not None
            candidates.append((refused, names.index(name), node.id, transition))
    if not candidates:
        return None
    _, _, id, transition = min(candidates)
    return TransitionPlanItem(id, transition, variables, at=at)


def _plan(step: Step, name: str, arguments: dict[str, Value]) -> Input | None:
    candidates = []
    for owner in (owner for root in roots(step.state) for owner in planning.owners(step, root)):
        applicable = planning.applicable(step, owner)
        for choice in model_of(step, owner).tables[item_of(step, owner).definition]:
            names = (choice.id, choice.name, *names_of(step.models, owner.model, choice.id))
            if name in names:
                candidates.append((choice not in applicable, names.index(name), owner.id, choice.id))
    return PlanItem(*min(candidates)[2:], arguments, at=step.now) if candidates else None
