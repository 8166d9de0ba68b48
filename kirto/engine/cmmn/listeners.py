"""Milestones and event listeners: the items that do no work and only occur."""

from datetime import datetime

from msgspec.structs import replace

from kirto.engine import deadlines
from kirto.engine.cmmn import instances
from kirto.engine.cmmn.entries import Instance, TimerCycleSet
from kirto.engine.cmmn.plan import holds_yet, item_of, rule_holds, state_of
from kirto.engine.entries import Answer, SubscriptionOpened, TimerSet
from kirto.engine.errors import IncidentError
from kirto.engine.state import Node
from kirto.engine.step import Step, receiver


def listen(step: Step, node: Node) -> None:
    """The instance's entry criteria, or a timer's start trigger, no longer hold it back."""
    item = item_of(step, node)
    if step.waits(node) or item.raised_by_hand:
        return
    if item.timer:
        due = deadlines.first_due(step, node, replace(item.timer, spring=False))
        # A date that has passed fires once, however often the rule would repeat it.
        if due is None or (node.read(Instance).number > 1 and not item.entry and due.at <= step.now):
            instances.end(step, node, "terminate")
        else:
            _set_timer(step, node, due.at, due.cycle)
    elif item.signal:
        name = str(step.evaluate(node, item.signal))
        step.emit(SubscriptionOpened(step.next_id(), node.id, item.id, "case.occur", "", "signal", name))
    else:
        occur(step, node)


def is_offered(step: Step, node: Node) -> bool:
    """False while a listener's available condition does not hold."""
    condition = item_of(step, node).available
    try:
        return condition is None or holds_yet(step, node, condition)
    except IncidentError:
        return False


def occur(step: Step, node: Node, by: str = "") -> None:
    item = item_of(step, node)
    repeat = instances.repeats_on_ending(step, node)
    if item.result_variable:
        step.assign(node, {item.result_variable: True})
    instances.end(step, node, "occur", by=by, repeat=repeat)


@receiver("case.occur")
def _occur(step: Step, node: Node, answer: Answer) -> None:
    if state_of(node) == "available":
        step.assign(node, answer.variables)
        occur(step, node, answer.by)


def _set_timer(step: Step, node: Node, due: datetime, cycle: str | None) -> None:
    if cycle:
        step.emit(TimerCycleSet(node.id, node.element, cycle))
    step.emit(TimerSet(step.next_id(), node.id, node.element, "case.tick", "", due))


@receiver("case.tick")
def _tick(step: Step, node: Node, answer: Answer) -> None:
    """Each firing of a cycle is an instance of its own."""
    cycle, item = node.read(Instance).cycle, item_of(step, node)
    if cycle is None:
        occur(step, node)
        return
    due = deadlines.next_due(step, item.timer, cycle, datetime.fromisoformat(answer.result))
    again = due is not None and (not item.repetition or rule_holds(step, node, item, item.repetition.rule))
    successor = instances.end(step, node, "occur", repeat=again)
    if successor and due:
        _set_timer(step, successor, due, cycle)
