"""Compensation and cancelled transactions.

Work is undone against the direction of its sequence flows (BPMN 2.0.2, 13.5.5): a handler waits for the
handlers of the work that followed it, and work from parallel branches is undone side by side. Only
completed activities are undone: a sub-process that is cancelled while it runs is not, nor are its parts.
"""

from kirto.engine.bpmn import catching, tokens
from kirto.engine.bpmn.entries import (
    CompensationAssigned,
    CompensationFinished,
    CompensationRecorded,
    CompensationStarted,
    Done,
    ScopeInterrupted,
    Undoable,
    Undoing,
)
from kirto.engine.bpmn.model import Element, MultiInstance, Trigger
from kirto.engine.entries import Answer, ElementCompleted
from kirto.engine.state import Node
from kirto.engine.step import Step, action


def throw(step: Step, node: Node, event: Element, trigger: Trigger) -> None:
    """Undo one activity, or all in the event's scope; from an event sub-process, in the scope around too."""
    scopes = [step.state.nodes[node.parent]]
    while scopes[-1].role != "root" and (
        trigger.code or tokens.element_of(step, scopes[-1]).triggered_by_event
    ):
        scopes.append(step.state.nodes[scopes[-1].parent])
    undoer = step.activate(node if trigger.waits else scopes[0], event.id, "compensation")
    _begin(step, undoer, scopes[::-1], trigger.code)
    if not trigger.waits:
        tokens.finish(step, node)


def cancel(step: Step, node: Node, event: Element, trigger: Trigger) -> None:
    """Stop the transaction, and its loop's other instances, and undo what they have finished."""
    transaction = tokens.complete(step, node, event)
    while tokens.element_of(step, transaction).type != "transaction":
        transaction = step.state.nodes[transaction.parent]
    catching.interrupt(step, transaction)
    scopes = [transaction]
    if transaction.role == "instance":
        body = step.state.nodes[transaction.parent]
        others = [other for other in step.state.children(body) if other is not transaction]
        for other in others:
            if other.read(Undoable).done:
                step.emit(CompensationRecorded(other.id, other.element))
            tokens.terminate(step, other)
        step.emit(ScopeInterrupted(body.id, body.element))
        scopes.insert(0, body)
    _begin(step, step.activate(transaction, event.id, "cancel"), scopes, None)


def _begin(step: Step, undoer: Node, scopes: list[Node], activity: str | None) -> None:
    for scope in scopes:
        step.emit(CompensationStarted(undoer.id, undoer.element, scope.id, activity))
    step.schedule("process.undo", undoer)


@action("process.undo")
def _undo(step: Step, undoer: Node) -> None:
    undoing = undoer.read(Undoing)
    for handler in [id for id in undoing.handlers if id not in undoer.children]:
        step.emit(CompensationFinished(undoer.id, undoer.element, handler))
    process = tokens.process_of(step, undoer)
    running = set(undoing.handlers.values())
    blocked: set[str] = set()
    seen: set[str] = set()
    for id, done in reversed(undoing.queue.items()):
        element = process.elements[done.element]
        if id not in running and done.element not in blocked:
            _assign(step, undoer, id, done, element)
        if done.element not in seen:
            seen.add(done.element)
            blocked |= process.predecessors(element)
            if element.loop and (not isinstance(element.loop, MultiInstance) or element.loop.sequential):
                blocked.add(done.element)
    if not undoer.children:
        retire(step, undoer)


def _assign(step: Step, undoer: Node, id: int, done: Done, element: Element) -> None:
    handler = element.compensation_handler if done.whole else None
    if handler and not handler.triggered_by_event:
        node = tokens.enter(step, undoer, handler)
        step.emit(CompensationAssigned(node.id, node.element, id))
        return
    restored = step.activate(undoer, element.id, "compensation")
    step.emit(CompensationAssigned(restored.id, restored.element, id))
    if handler:
        step.schedule("process.open", step.activate(restored, handler.id), Answer(0, handler.entries[0].id))
    else:
        _begin(step, restored, [restored], None)


def retire(step: Step, undoer: Node) -> None:
    """All is undone. A cancelled transaction now leaves by its cancel event."""
    step.withdraw(undoer)
    step.emit(ElementCompleted(undoer.id, undoer.element, undoer.role))
    host = step.state.nodes[undoer.parent]
    if undoer.role != "cancel":
        tokens.vacated(step, host)
        return
    event = next(event for event in tokens.element_of(step, host).boundaries if event.trigger("cancel"))
    catching.occur(step, step.state.nodes[host.parent] if host.role == "instance" else host, event, {})
