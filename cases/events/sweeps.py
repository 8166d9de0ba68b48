from datetime import datetime, timedelta

from cases import clock
from cases.events.delivering import wake_for_due
from cases.events.models import Delivery, Subscription
from cases.events.placing import place_all, place_some
from cases.sweeper import after_restart, every, when_due
from cases.wakeups import wakeup
from kirto.events.models import Event

LOG_KEPT = timedelta(days=30)


@when_due(
    "subscriptions_subscription s WHERE (SELECT id FROM events_event e WHERE e.workspace = s.workspace"
    " AND position IS NULL ORDER BY id LIMIT 1) IS NOT NULL AND created"
)
def _sweep_new_events() -> None:
    place_some()
    wake_for_due()


when_due(
    "subscriptions_subscription s WHERE NOT paused AND (SELECT CASE WHEN min(wake_at) < s.busy_until"
    " THEN s.busy_until ELSE min(wake_at) END FROM subscriptions_delivery"
    " WHERE subscription_id = s.id AND wake_at IS NOT NULL)"
)(wake_for_due)


@after_restart
def _end_leases(started: datetime) -> None:
    Subscription.objects.filter(busy_until__gt=started).update(busy_until=started)


@wakeup("cases.events.place")
def _place() -> None:
    place_all()


@every(300)
def _spare_the_first_reader() -> None:
    """With no reader and no subscription, nothing else gives events their places."""
    if Event.objects.filter(position=None).exists():
        _place.send()


@every(3600)
def _shorten_log() -> None:
    Delivery.objects.filter(created__lt=clock.now() - LOG_KEPT, wake_at=None).delete()
