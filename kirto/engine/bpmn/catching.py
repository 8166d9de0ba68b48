"""Waiting for messages, signals, timers and conditions, and what happens when one comes.

A wait belongs to its *host*: the catch event itself, the activity under a boundary event, the scope around
an event sub-process, or an event-based gateway. So it ends when its host does. Its `element` is the event.
Its `ref` is a JSON list of the trigger's index and whatever is needed to wait for the same thing again.
"""

import json
from collections.abc import Iterable
from datetime import datetime

from kirto.engine import deadlines
from kirto.engine.bpmn import tokens
from kirto.engine.bpmn.entries import ConditionAwaited, FlowTaken, Interruption, ScopeInterrupted
from kirto.engine.bpmn.model import AWAITED, Element, Trigger
from kirto.engine.entries import Answer, IncidentResolved, SubscriptionOpened, TimerSet, Wait, WaitWithdrawn
from kirto.engine.errors import IncidentError
from kirto.engine.state import Node
from kirto.engine.step import Step, receiver
from kirto.engine.values import Value
from kirto.engine.work import text_of

CAUGHT = "process.caught"


def index_of(wait: Wait | Answer) -> int:
    index: int = json.loads(wait.ref)[0]
    return index


def kind_of(wait: Wait) -> str:
    if isinstance(wait, SubscriptionOpened):
        return wait.event
    return "timer" if isinstance(wait, TimerSet) else "conditional"


def listen(step: Step, host: Node, events: Iterable[Element]) -> None:
    """Wait for each trigger of these events that the host does not wait for already."""
    armed = {(wait.element, index_of(wait)) for wait in step.waits(host) if wait.then == CAUGHT}
    for event in events:
        if event.defect:
            raise IncidentError("ELEMENT_UNSUPPORTED", f"{event.label} cannot run: {event.defect}")
        for index, trigger in enumerate(event.triggers):
            if trigger.kind in AWAITED and (event.id, index) not in armed:
                _open(step, host, event, index, _details(step, host, trigger))


def _details(step: Step, host: Node, trigger: Trigger) -> list[str | None]:
    if trigger.timer is not None:
        due = deadlines.first_due(step, host, trigger.timer)
        return [None, None] if due is None else [due.at.isoformat(), due.cycle]
    return [] if trigger.kind == "conditional" else [*name_and_key(step, host, trigger)]


def name_and_key(step: Step, node: Node, trigger: Trigger) -> tuple[str, str | None]:
    assert trigger.expression is not None
    name = text_of(step.evaluate(node, trigger.expression))
    if trigger.key is None:
        return name, None
    key = step.evaluate(node, trigger.key)
    if key is None or isinstance(key, list | dict):
        message = f"the correlation key '{trigger.key.text}' must give text or a number"
        raise IncidentError("EXPRESSION_FAILED", message)
    return name, text_of(key)


def _open(
    step: Step, host: Node, event: Element, index: int, details: list[str | None], again: bool = False
) -> None:
    trigger = event.triggers[index]
    head = (step.next_id(), host.id, event.id, CAUGHT, json.dumps([index, *details]))
    if trigger.kind == "conditional":
        assert trigger.expression is not None
        step.emit(ConditionAwaited(*head, trigger.expression.text, held=again))
    elif trigger.kind != "timer":
        kind = "signal" if trigger.kind == "signal" else "message"
        step.emit(SubscriptionOpened(*head, kind, details[0] or "", details[1]))  # type: ignore[arg-type]
    elif details[0] is not None:
        step.emit(TimerSet(*head, datetime.fromisoformat(details[0])))
    elif event.type == "intermediateCatchEvent":
        raise IncidentError("TIMER_INVALID", f"the cycle of {event.label} has no firing left")


def _listen_again(step: Step, host: Node, event: Element, answer: Answer) -> None:
    index, *details = json.loads(answer.ref)
    if event.triggers[index].kind == "timer":
        previous, cycle = details
        due = cycle and deadlines.next_due(
            step, event.triggers[index].timer, cycle, datetime.fromisoformat(previous)
        )
        details = [due.isoformat() if due else None, cycle]
    _open(step, host, event, index, details, again=True)


@receiver(CAUGHT)
def _caught(step: Step, host: Node, answer: Answer) -> None:
    event = tokens.process_of(step, host).elements[answer.element]
    if event.type == "startEvent" and host.read(Interruption).happened:
        return
    if event.needs_all_triggers:
        if any(wait.element == event.id for wait in step.waits(host)):
            step.assign(host, answer.variables)
            return
        if not event.interrupting:
            listen(step, host, [event])
    elif not event.interrupting:
        _listen_again(step, host, event, answer)
    occur(step, host, event, answer.variables)


def occur(step: Step, host: Node, event: Element, payload: dict[str, Value]) -> None:
    """Make a catch event happen on its host."""
    if event.id == host.element:
        receive(step, host, event, payload)
    elif event.type == "startEvent":
        _start_event_sub_process(step, host, event, payload)
    else:
        scope = step.state.nodes[host.parent]
        if event.host is None:
            gateway = tokens.element_of(step, host)
            tokens.complete(step, host, gateway)
            step.emit(FlowTaken(scope.id, next(flow.id for flow in gateway.outgoing if flow.target is event)))
        elif event.interrupting:
            tokens.terminate(step, host)
        receive(step, step.activate(scope, event.id), event, payload)


def receive(step: Step, node: Node, event: Element, payload: dict[str, Value]) -> None:
    if payload:
        (step.declare if event.mappings and event.mappings.contained else step.assign)(node, payload)
    tokens.finish(step, node)


def _start_event_sub_process(step: Step, scope: Node, start: Element, payload: dict[str, Value]) -> None:
    assert start.parent is not None
    if start.interrupting:
        interrupt(step, scope)
    inner = step.activate(scope, start.parent.id)
    step.schedule("process.open", inner, Answer(0, start.id, variables=payload))


def interrupt(step: Step, scope: Node) -> None:
    """Stop all that runs inside a scope or could start there. Its boundary events stay."""
    tokens.clear(step, scope)
    boundaries = {event.id for event in tokens.element_of(step, scope).boundaries}
    for wait in step.waits(scope):
        if wait.element not in boundaries:
            step.emit(WaitWithdrawn(wait.id, wait.element))
    for incident in tokens.failures_to_open(step, scope):
        step.emit(IncidentResolved(incident.id, incident.element))
    step.emit(ScopeInterrupted(scope.id, scope.element))
