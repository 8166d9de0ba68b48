"""A reply goes to the very case whose mail it answers, whatever key that case waits with.

It waits for as long as the case runs, behind the earlier replies to that case.
"""

from uuid import UUID

from cases.clock import now
from cases.inbound import deliveries
from cases.inbound.mapping import NotDelivered, Scope
from cases.inbound.models import Delivery, Receiver
from cases.messaging import case_causes
from cases.messaging.causes import OUTSIDE
from cases.models import Case
from cases.stepping.transaction import case_transaction, reading
from cases.wakeups import PATIENCE
from kirto.calls.stop_switches import stop_reason
from kirto.engine import State
from kirto.engine.entries import SubscriptionOpened
from kirto.engine.guards.answers import without_verdicts
from kirto.engine.inputs import DeliverMessage


class CaseEnded(NotDelivered):
    status = "expired"

    def __init__(self) -> None:
        super().__init__(
            "The case whose mail it answers has ended. Deliver it again to take it as a new mail."
        )


def is_running(case: UUID) -> bool:
    return Case.objects.filter(id=case, status="running").exists()


def _subscription(state: State, name: str) -> SubscriptionOpened | None:
    open_ = (wait for wait in state.waits.values() if isinstance(wait, SubscriptionOpened))
    return next((each for each in open_ if (each.event, each.name) == ("message", name)), None)


def has_its_turn(delivery: Delivery, case: UUID) -> bool:
    """Cheap enough to ask again and again while a reply waits."""
    if not is_running(case):
        raise CaseEnded
    waiting = Delivery.objects.filter(answers=case, status="waiting", message=None, name=delivery.name)
    if waiting.filter(received_at__lt=delivery.received_at).exists():
        return False
    with reading(case) as read:
        own, is_open = read.state.definition, _subscription(read.state, delivery.name) is not None
        if read.state.case_suspended or not (own and is_open):
            return False
    return not stop_reason(("definition", own.key))


def wait(delivery: Delivery) -> None:
    reason = "The case whose mail it answers does not wait for this message yet."
    deliveries.settle(delivery, "waiting", reason=reason, wake_at=now() + PATIENCE)


def deliver(delivery: Delivery, case: UUID, variables: Scope) -> None:
    with case_transaction(case) as tx:
        subscription = _subscription(tx.state, delivery.name)
        if subscription is None or tx.stop_reason():
            wait(delivery)
        elif deliveries.settle(delivery, "delivered"):
            Receiver.objects.create(delivery=delivery, case=case, taken=True)
            case_causes.heard(case, tx.state, [subscription.node], OUTSIDE)
            arrival = DeliverMessage(subscription.id, variables, at=now(), by=delivery.sender)
            tx.take(without_verdicts(arrival, tx.case, [subscription.node]))
