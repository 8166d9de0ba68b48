"""Why nothing happens: what an item waits for, why a stage is still open, and why an agent lacks a tool.

These are sentences for people. They are read from the state and the model, and change neither.
"""

from collections.abc import Iterator

from kirto.engine.agent.case_mode import address_of, tool_of
from kirto.engine.agent.runs import Running
from kirto.engine.agent.tools import connection_tools
from kirto.engine.cmmn import case_mode, completion, listeners, planning
from kirto.engine.cmmn.entries import Instance
from kirto.engine.cmmn.model import CaseModel, Choice, Criterion, Item, OnPart
from kirto.engine.cmmn.plan import has_started, holds_yet, is_instance, item_of, model_of, root_of, state_of
from kirto.engine.errors import IncidentError
from kirto.engine.expressions import Expression
from kirto.engine.state import Node
from kirto.engine.step import Step

# The standard events that do not read as "for X to ...".
EVENTS = {
    "create": "be created",
    "update": "change",
    "replace": "be replaced",
    "delete": "be deleted",
    "addChild": "gain a part",
    "removeChild": "lose a part",
    "addReference": "gain a reference",
    "removeReference": "lose a reference",
    "enable": "be enabled",
    "reenable": "be enabled again",
    "disable": "be disabled",
    "manualStart": "be started",
    "suspend": "be suspended",
    "parentSuspend": "be suspended with its stage",
    "parentResume": "resume with its stage",
    "parentTerminate": "end with its stage",
    "reactivate": "be reactivated",
    "terminate": "be terminated",
    "fault": "fail",
}


def why_waiting(step: Step, node: Node) -> str | None:
    """For an instance that no task, job or timer of its own explains."""
    item, state, parent = item_of(step, node), state_of(node), step.state.nodes[node.parent]
    if state == "active" and item.kind not in ("task", "listener", "milestone"):
        return _why_open(step, node)
    if state not in ("available", "enabled") or node.pending:
        return None
    if state == "enabled":
        return "Waits for someone to start it."
    if is_instance(parent) and not has_started(parent):
        return f"Waits for '{item_of(step, parent).name}' to start."
    if item.entry:
        return f"Waits {', or '.join(_lacking(step, node, criterion) for criterion in item.entry)}."
    if item.available and not listeners.is_offered(step, node):
        return f"Waits for {_plain(item.available)} to hold."
    return "Waits for someone to raise it." if item.raised_by_hand else None


def _why_open(step: Step, stage: Node) -> str | None:
    """Work under way needs no explaining."""
    children = step.state.children(stage)
    if any(state_of(child) == "active" for child in children):
        return None
    try:
        obstacle = completion.obstacle(step, stage, by_hand=False)
    except IncidentError as error:
        obstacle = error.message
    if obstacle is None:
        return None
    by_hand = completion.obstacle(step, stage, by_hand=True) is None
    return f"Still open, because {obstacle}." + (" It can be completed by hand." if by_hand else "")


def _lacking(step: Step, node: Node, criterion: Criterion) -> str:
    model, heard = model_of(step, node), node.read(Instance).heard.get(criterion.id, ())
    parts = [_event(model, part) for index, part in enumerate(criterion.on_parts) if index not in heard]
    if criterion.condition and not _holds(step, node, criterion.condition):
        parts.append(f"for {_plain(criterion.condition)} to hold")
    return " and ".join(parts) or "for its entry criterion"


def _holds(step: Step, node: Node, condition: Expression) -> bool:
    try:
        return holds_yet(step, node, condition)
    except IncidentError:
        return False


def _event(model: CaseModel, part: OnPart) -> str:
    source = model.items.get(part.source) or model.file.get(part.source)
    return f"for '{source.name if source else part.source}' to {EVENTS.get(part.event, part.event)}"


def _plain(condition: Expression) -> str:
    return condition.text.strip().removeprefix("=").strip()


def withheld_tools(step: Step, agent: Node) -> Iterator[tuple[str, str]]:
    """The name of each discretionary task that an agent in case mode is not offered now, and why."""
    running, model = Running(step, agent), model_of(step, agent)
    if not running.agent.case_mode:
        return
    told = {tool.item for tool in running.tools()}
    for owner in planning.owners(step, root_of(step.state, agent)):
        for choice in model.tables[item_of(step, owner).definition]:
            item = model.items.get(choice.id)
            if item and item.kind == "task" and choice.id not in told:
                told.add(choice.id)
                yield choice.name, _why_withheld(running, owner, choice, item)


def _why_withheld(running: Running, owner: Node, choice: Choice, item: Item) -> str:
    """What the model or the agent's file would have to change comes before what may change by itself."""
    step, agent = running.step, running.agent
    if not planning.authorised(choice, [agent.name]):
        roles = ", and ".join(" or ".join(group) for group in choice.roles)
        return f"Planning it takes the role {roles}, and an agent holds only the role that has its name."
    offer = case_mode.offer_of(item)
    address = offer and address_of(offer)
    if offer is None or address is None:
        return "It names no fixed piece of work that an agent could ask for."
    allowed = connection_tools(agent, step.models, running.run.discovered)
    if tool_of(offer, agent, {tool.address: tool for tool in allowed}) is None:
        return f"The agent's allowed tools do not include {address}."
    if rule := planning.failing_rule(step, owner, choice):
        return f"Its rule {_plain(rule)} does not hold."
    return f"'{item_of(step, owner).name}' is {state_of(owner)}."
