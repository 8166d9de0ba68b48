"""Giving a case the latest version of the connection or agent that one of its steps uses.

The case stays on its own version and keeps every other pin. Its later steps that use the same connection or
agent get the new version too, since a case has one version of each.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from cases.clock import now
from cases.jobs import questions
from kirto.calls.environment import address_now
from kirto.engine import Case, Pin, Reference, Refused
from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import Run
from kirto.engine.documents import Kind
from kirto.engine.errors import IncidentError
from kirto.engine.models import MissingDefinition, definition_of, pin_closure
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.work import JobWork
from modeler.pinning import latest_pins, source, usable_pins


@dataclass(frozen=True)
class Newer:
    """`published` is what people know it as. That is not `pin` for an agent that was made for the case."""

    pin: Pin
    published: Pin
    keep: Callable[[], None] = lambda: None


# Each makes an agent of a case again from today's published one, if it made that agent.
REMAKERS: list[Callable[[UUID, Agent], Newer | None]] = []


def address_of(pin: Pin) -> str | None:
    model = definition_of(pin, source).model
    address: str | None = getattr(model, "endpoint", None) or getattr(model, "base_url", None)
    return address and address_now(address, pin.workspace)


def work_at(step: Step, node: Node) -> JobWork | None:
    """None unless the node is a task that makes calls."""
    if node.id == 0 or node.role == "root":
        return None
    work = step.language(node).works(step.models.model(node.language, node.model)).get(node.element)
    return work if isinstance(work, JobWork) else None


def _used_at(step: Step, node: Node) -> Iterable[Reference]:
    work = work_at(step, node)
    for binding in work.inputs if work else ():
        if binding.name in ("connection", "agentRef"):
            with suppress(IncidentError):
                kind: Kind = "connection" if binding.name == "connection" else "agent"
                yield Reference(kind, str(step.evaluate(node, binding.expression)))


def newer_for(case: Case, node: int) -> list[Newer]:
    """What the node's work uses, or would now use, in a version that the case does not have."""
    step, latest = Step(case.state, case.models, now()), {pin.reference: pin for pin in usable_pins()}
    found: list[Newer] = []
    for used in _used_at(step, case.state.nodes[node]):
        if used in latest:
            try:
                pins = pin_closure(used, latest.get, source, connections=lambda: latest_pins("connection"))
            except MissingDefinition as error:
                raise Refused(f"the latest {used} cannot be used: {error}") from error
            found += (Newer(pin, pin) for pin in pins)
        elif used.kind == "agent" and used.key in case.models.keys("agent"):
            agent = case.models.model("agent", used.key)
            found += filter(None, (remake(UUID(case.state.id), agent) for remake in REMAKERS))
    held = {(pin.reference, pin.hash) for pin in case.state.pins}
    return [each for each in found if (each.pin.reference, each.pin.hash) not in held]


def pins_with(case: Case, newer: list[Newer]) -> tuple[Pin, ...]:
    """Raises `Refused` while a change of address or of agent could harm work that has begun."""
    state, id = case.state, UUID(case.state.id)
    if reason := questions.in_doubt(id):
        raise Refused(reason)
    for row in questions.under_way(id):
        raise Refused(f"the write at '{row.element}' is under way; wait for its outcome")
    stuck = {incident.node for incident in state.incidents.values()}
    for node in state.nodes.values():
        if node.read(Run).start and node.id not in stuck:
            raise Refused(f"the agent of '{node.element}' is at work; wait until it has answered")
    for each in newer:
        each.keep()
    return tuple(
        ({pin.reference: pin for pin in state.pins} | {n.pin.reference: n.pin for n in newer}).values()
    )
