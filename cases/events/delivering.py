"""Working through a subscription's deliveries.

One worker at a time has a subscription, so a subscriber that hangs costs one thread and no case waits for it.
A delivery is settled only after its answer. A worker that dies in between leaves it to be sent again, under
the same id.
"""

import random
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef

from cases import clock
from cases.events.feed import shown
from cases.events.models import Delivery, Subscription
from cases.events.posting import TIMEOUT_SECONDS, Answer, post_all
from cases.events.subscribing import secrets_of
from cases.wakeups import wakeup
from kirto.accounts import administration, notices
from kirto.accounts.secrets import SecretError, origin_of
from kirto.api.policy import Ability
from kirto.database.sql import give_back_connection
from kirto.notices.notifying import notify

MINUTE, HOUR = 60, 3600
# The seconds before each further attempt.
RETRIES = (2, 5, 15, MINUTE, 5 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 5 * HOUR, 10 * HOUR, 10 * HOUR)
LEASE = timedelta(seconds=TIMEOUT_SECONDS + 10)
# After a round in which nothing was taken. It bounds the work that a dead subscriber causes.
REST = timedelta(seconds=1)
AT_ONCE = 16
ROUNDS = 20
LOGGED_ATTEMPTS = 20
GONE = 410
SUBSCRIBER = "(the subscriber)"


def wake_for_due() -> None:
    now = clock.now()
    due = Delivery.objects.filter(subscription=OuterRef("pk"), wake_at__lte=now)
    idle = Subscription.objects.filter(paused=False, busy_until__lte=now)
    for id in list(idle.filter(Exists(due)).values_list("id", flat=True)):
        if idle.filter(id=id).update(woken=True, busy_until=now + LEASE):
            deliver.send(str(id))


@wakeup("cases.events.deliver", queue="calls")
def deliver(id: str) -> None:
    lease, row, rest = clock.now() + LEASE, Subscription.objects.filter(id=id), timedelta()
    if not row.filter(woken=True).update(woken=False, busy_until=lease):
        return
    for _ in range(ROUNDS):
        renewed = clock.now() + LEASE
        if not row.filter(busy_until=lease).update(busy_until=renewed):
            return
        lease, subscription = renewed, row.filter(paused=False).first()
        if subscription is None or not (deliveries := _next_round(subscription)):
            break
        answers = _post(subscription, deliveries)
        _settle(subscription, deliveries, answers)
        if not any(answer.taken for answer in answers):
            rest = REST
            break
    row.filter(busy_until=lease).update(busy_until=clock.now() + rest)


def _next_round(subscription: Subscription) -> list[Delivery]:
    """At most one of each case, so that a subscriber which is up gets a case's events in their order."""
    due = Delivery.objects.filter(subscription=subscription, wake_at__lte=clock.now())
    by_case: dict[object, Delivery] = {}
    for delivery in due.select_related("event").order_by("wake_at", "id")[: 4 * AT_ONCE]:
        by_case.setdefault(delivery.event.case or delivery.event.uid, delivery)
    return list(by_case.values())[:AT_ONCE]


def _post(subscription: Subscription, deliveries: list[Delivery]) -> list[Answer]:
    try:
        secrets = secrets_of(subscription, clock.now())
    except SecretError:
        return [Answer(None, "The secret was stored under another encryption key. Rotate it.")] * len(
            deliveries
        )
    give_back_connection()
    return post_all(subscription.url, secrets, [shown(delivery.event) for delivery in deliveries])


def _settle(subscription: Subscription, deliveries: list[Delivery], answers: list[Answer]) -> None:
    now, origin = clock.now(), origin_of(subscription.url)
    # No transaction, since one that held several rows could deadlock with an erasure or a resend.
    statuses = [_note(delivery, answer, now) for delivery, answer in zip(deliveries, answers, strict=True)]
    if any(answer.status == GONE for answer in answers):
        with transaction.atomic():
            if Subscription.objects.filter(id=subscription.id, url=subscription.url).update(paused=True):
                facts = {
                    "subscription": str(subscription.id),
                    "origin": origin,
                    "events": subscription.events,
                }
                administration.record("subscription.changed", SUBSCRIBER, **facts, paused=True)
                _tell_admins(subscription, f"{origin} answered 410 Gone, so its subscription is paused", now)
    elif "failed" in statuses:
        _tell_admins(subscription, f"Events could not be delivered to {origin}", now)
    notices.announce("subscriptions")


def _note(delivery: Delivery, answer: Answer, now: datetime) -> str:
    status, wake_at = "delivered" if answer.taken else "failed", None
    if not answer.taken and delivery.failures < len(RETRIES):
        seconds = max(RETRIES[delivery.failures] * random.uniform(1, 1.1), answer.retry_after)
        status, wake_at = "waiting", now + timedelta(seconds=seconds)
    attempt = {
        "at": now.isoformat(),
        "status": answer.status,
        "error": answer.error,
        "milliseconds": answer.milliseconds,
    }
    Delivery.objects.filter(id=delivery.pk).update(
        status=status,
        wake_at=wake_at,
        failures=delivery.failures + (not answer.taken),
        attempts=[*delivery.attempts, attempt][-LOGGED_ATTEMPTS:],
    )
    return status


def _tell_admins(subscription: Subscription, text: str, now: datetime) -> None:
    notify(
        "subscription.failing",
        text,
        f"/admin/subscriptions?id={subscription.id}",
        who_may=Ability.MANAGE_SUBSCRIPTIONS,
        once=f"{subscription.id} {now:%F} {text}",
    )
