"""An admin's changes to subscriptions. The administration record gets only the origin of an address."""

import base64
from datetime import datetime, timedelta
from secrets import token_bytes
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet

from cases import clock
from cases.events.models import Delivery, Subscription
from cases.events.placing import TESTED, lock_feed, place_all
from kirto.accounts import administration, notices, secrets
from kirto.accounts.models import User
from kirto.api.problems import Problem
from kirto.events.recording import record_event

MAX_SUBSCRIPTIONS = 50


def subscribe(url: str, events: list[str], description: str, by: User) -> tuple[Subscription, str]:
    """It hears of what happens from now on. Also returns its secret."""
    place_all()
    id, secret, now = uuid4(), _new_secret(), clock.now()
    with transaction.atomic():
        lock_feed()
        if Subscription.objects.count() >= MAX_SUBSCRIPTIONS:
            raise Problem(
                409, f"A workspace has at most {MAX_SUBSCRIPTIONS} subscriptions. Remove one first."
            )
        subscription = Subscription.objects.create(
            id=id,
            url=url,
            events=events,
            description=description,
            sealed_secret=secrets.seal(_label(id), secret),
            busy_until=now,
            created=now,
            created_by=by.username,
        )
        _record("subscription.added", subscription, by, events=events)
    return subscription, secret


@transaction.atomic
def change(subscription: Subscription, by: User, **changes: object) -> None:
    Subscription.objects.filter(id=subscription.id).update(**changes)
    subscription.refresh_from_db()
    _record("subscription.changed", subscription, by, events=subscription.events, paused=subscription.paused)


@transaction.atomic
def remove(subscription: Subscription, by: User) -> None:
    lock_feed()
    Subscription.objects.filter(id=subscription.id).delete()
    _record("subscription.removed", subscription, by)


@transaction.atomic
def rotate(id: UUID, overlap: timedelta, by: User) -> tuple[Subscription, str]:
    subscription, secret = Subscription.objects.select_for_update().get(id=id), _new_secret()
    subscription.sealed_former_secret = subscription.sealed_secret if overlap else None
    subscription.former_secret_until = clock.now() + overlap if overlap else None
    subscription.sealed_secret = secrets.seal(_label(id), secret)
    subscription.save()
    _record("subscription.rotated", subscription, by)
    return subscription, secret


def send_test(subscription: Subscription) -> None:
    record_event(TESTED, data={"subscription": subscription.id})
    place_all()
    notices.announce("subscriptions")


def resend(deliveries: QuerySet[Delivery]) -> int:
    count = deliveries.update(status="waiting", failures=0, wake_at=clock.now())
    notices.announce("subscriptions")
    return count


def secrets_of(subscription: Subscription, at: datetime) -> list[str]:
    """Those that sign. Raises `SecretError` if the key that encrypted them is gone."""
    until = subscription.former_secret_until
    sealed = [subscription.sealed_secret, subscription.sealed_former_secret if until and at < until else None]
    return [secrets.unseal(_label(subscription.id), bytes(each)) for each in sealed if each]


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(token_bytes(32)).decode()}"


def _label(id: UUID) -> str:
    return f"subscription {id}"


def _record(kind: str, subscription: Subscription, by: User, **facts: object) -> None:
    origin = secrets.origin_of(subscription.url)
    administration.record(kind, by, subscription=str(subscription.id), origin=origin, **facts)
    notices.announce("subscriptions")
