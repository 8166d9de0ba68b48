"""The gateways that do more than choose flows: inclusive joins and event-based gateways."""

from kirto.engine.bpmn import catching, tokens
from kirto.engine.bpmn.entries import Arrivals, Joins
from kirto.engine.bpmn.model import Element
from kirto.engine.state import Node
from kirto.engine.step import Step


def await_first_event(step: Step, node: Node, gateway: Element) -> None:
    catching.listen(step, node, (flow.target for flow in gateway.outgoing))


def review_joins(step: Step) -> None:
    for id in step.scratch.pop(tokens.STIRRED, ()):
        if (scope := step.state.nodes.get(id)) is None:
            continue
        element, joins = tokens.element_of(step, scope), scope.read(Joins).nodes
        for gateway in element.inclusive_joins:
            join = step.state.nodes.get(joins.get(gateway.id, -1))
            if join and _is_ready(step, join):
                tokens.fire(step, join)
        if element.failures_variable and _only_joins_wait(step, scope):
            tokens.clear(step, scope)
            step.schedule("process.close", scope)


def _only_joins_wait(step: Step, scope: Node) -> bool:
    """Then no token can come, as happens when the branches that the joins wait for have failed."""
    joins = scope.read(Joins).nodes
    if not 0 < len(scope.children) <= len(joins):
        return False
    return all(joins.get(step.state.nodes[id].element) == id for id in scope.children)


def _is_ready(step: Step, join: Node) -> bool:
    """BPMN 2.0.2, 13.4.3: wait for a token that can reach an empty flow, unless it can reach a full one."""
    process = tokens.process_of(step, join)
    gateway = process.elements[join.element]
    arrived = join.read(Arrivals).tokens
    empty = [process.upstream(flow, True) for flow in gateway.incoming if flow.id not in arrived]
    full = [process.upstream(flow, False) for flow in gateway.incoming if flow.id in arrived]
    siblings = step.state.nodes[join.parent].children
    for number, id in enumerate(siblings, 1):
        step.operations += number % 100 == 0
        token = step.state.nodes[id]
        # A token that is leaving this very gateway has yet to be seen on a flow.
        if token.element == gateway.id and token is not join:
            return False
        coming = token.role != "compensation" and any(token.element in reach for reach in empty)
        if coming and not any(token.element in reach for reach in full):
            return False
    return True
