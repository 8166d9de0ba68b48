"""Planning tables: which discretionary items apply, and adding one to the plan."""

from collections.abc import Collection, Iterator

from kirto.engine.cmmn import instances
from kirto.engine.cmmn.entries import Contents, ItemPlanned, ToolCall
from kirto.engine.cmmn.model import Choice
from kirto.engine.cmmn.plan import has_started, holds_yet, instances_of, item_of, model_of, open_stages
from kirto.engine.entries import ConditionEvaluated
from kirto.engine.errors import IncidentError
from kirto.engine.expressions import Expression
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value


def applicable(step: Step, owner: Node) -> list[Choice]:
    """The rows of a stage's or human task's table that apply now. A rule that fails does not apply."""
    table = model_of(step, owner).tables.get(item_of(step, owner).definition, ())
    return [choice for choice in table if failing_rule(step, owner, choice) is None]


def failing_rule(step: Step, owner: Node, choice: Choice) -> Expression | None:
    """A case file item that does not exist yet reads as null, so that a rule can ask for its absence."""
    absent = dict.fromkeys(item.path[0] for item in model_of(step, owner).file.values() if item.declared)
    variables = {**absent, **step.variables(owner)} if choice.rules else None
    for rule in choice.rules:
        try:
            if not holds_yet(step, owner, rule, variables):
                return rule
        except IncidentError:
            return rule
    return None


def owners(step: Step, root: Node) -> Iterator[Node]:
    """The open stages and human tasks of one case that have a planning table, outermost first."""
    model = model_of(step, root)
    for stage in open_stages(step, root):
        if item_of(step, stage).definition in model.tables:
            yield stage
        for id, open in stage.read(Contents).open.items():
            if open and model.items[id].kind == "task" and model.items[id].definition in model.tables:
                yield from instances_of(step.state, stage, id)


def authorised(choice: Choice, roles: Collection[str]) -> bool:
    return all(any(role in roles for role in group) for group in choice.roles)


def plan(
    step: Step,
    owner: Node,
    choice: Choice,
    planner: str,
    arguments: dict[str, Value],
    call: ToolCall | None = None,
) -> list[Node]:
    """Add the instances to the owner, or to a human task's stage. Any `arguments` become its variable."""
    stage = step.state.nodes[owner.parent] if item_of(step, owner).kind == "task" else owner
    for rule in choice.rules:
        step.emit(ConditionEvaluated(owner.id, choice.id, rule.text, True))
    nodes = [instances.create(step, stage, model_of(step, stage).items[id]) for id in choice.items]
    for node in nodes:
        step.emit(ItemPlanned(node.id, node.element, planner, arguments, call))
        if arguments or call:
            step.declare(node, {"arguments": arguments})
        if has_started(stage):
            instances.arrive(step, node)
    return nodes
