"""Ad-hoc sub-processes.

Each activity that nothing leads to is offered to people as an activation task, to start or to decline. With
a completion condition an activity is offered again once it has finished; without one it runs at most once.
The sub-process ends when its condition holds, or when nothing runs and nothing is left to offer.
"""

from kirto.engine import assignment, deadlines
from kirto.engine.bpmn import conditions, tokens
from kirto.engine.bpmn.entries import Interruption, Offers, OffersClosed, OffersOpened, OfferSpent
from kirto.engine.bpmn.model import Element
from kirto.engine.entries import Answer, TaskOpened, WaitWithdrawn
from kirto.engine.errors import IncidentError
from kirto.engine.state import Node
from kirto.engine.step import Step, action, receiver
from kirto.engine.work import HumanWork, names_in

CHOSEN = "process.chosen"


def begin(step: Step, scope: Node, element: Element) -> None:
    assert element.ad_hoc is not None
    if element.ad_hoc.chosen is None:
        step.emit(OffersOpened(scope.id, scope.element))
        _offer(step, scope, element)
        return
    available = {activity.id: activity for activity in element.entries}
    chosen = names_in(step.evaluate(scope, element.ad_hoc.chosen))
    if unknown := [id for id in chosen if id not in available]:
        raise IncidentError("EXPRESSION_FAILED", f"{element.label} has no activity '{unknown[0]}' to start")
    step.emit(OffersOpened(scope.id, scope.element))
    step.emit(OffersClosed(scope.id, scope.element))
    for id in chosen:
        tokens.enter(step, scope, available[id])
    if not chosen:
        step.schedule("process.close", scope)


@action("process.review")
def _review(step: Step, scope: Node) -> None:
    element = tokens.element_of(step, scope)
    rules = element.ad_hoc
    assert rules is not None
    interrupted = scope.read(Interruption).happened
    if (
        rules.completion
        and not interrupted
        and conditions.holds_yet(step, scope, element.id, rules.completion)
    ):
        if not scope.read(Offers).closed:
            step.emit(OffersClosed(scope.id, scope.element))
        if rules.cancels_remaining:
            tokens.clear(step, scope)
    _offer(step, scope, element)


def _offer(step: Step, scope: Node, element: Element) -> None:
    """Make the open offers match what may start now."""
    assert element.ad_hoc is not None
    offers = scope.read(Offers)
    busy = {child.element for child in step.state.children(scope)}
    paused = offers.closed or scope.read(Interruption).happened or (element.ad_hoc.sequential and busy)
    due = (
        {} if paused else {a.id: a for a in element.entries if a.id not in offers.spent and a.id not in busy}
    )
    if not due and not busy:
        step.schedule("process.close", scope)
    for wait in step.waits(scope):
        if isinstance(wait, TaskOpened) and wait.then == CHOSEN and due.pop(wait.element, None) is None:
            assignment.resolve_incident(step, wait)
            step.emit(WaitWithdrawn(wait.id, wait.element))
            deadlines.stop_timers(step, wait)
    people = element.work
    assert isinstance(people, HumanWork)
    for activity in due.values():
        head = (step.next_id(), scope.id, activity.id, CHOSEN, "")
        task = TaskOpened(*head, f"Start {activity.label}?", "activation")
        people.open_with_timers(step, scope, task)


@receiver(CHOSEN)
def _chosen(step: Step, scope: Node, answer: Answer) -> None:
    element = tokens.element_of(step, scope)
    assert element.ad_hoc is not None
    approved = answer.variables.get("approved") is True
    if not approved or element.ad_hoc.completion is None:
        step.emit(OfferSpent(scope.id, answer.element))
    step.assign(scope, {k: v for k, v in answer.variables.items() if k not in ("approved", "reason")})
    if approved:
        tokens.enter(step, scope, tokens.process_of(step, scope).elements[answer.element])
    step.schedule("process.offer", scope)


@action("process.offer")
def _offer_again(step: Step, scope: Node) -> None:
    _offer(step, scope, tokens.element_of(step, scope))
