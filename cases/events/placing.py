"""Giving committed events their places in the feed, and a delivery for each subscription that wants them.

Invariants
- A step only inserts its events, so steps wait for no counter. Their row ids do not follow the order of
  commits, and are no cursor.
- Places are given under the feed's lock, to rows that have committed. So an event that commits late gets a
  place after every place that a reader has seen.
- A place is never less than the time in microseconds. So the events that follow the restoring of a backup
  still come after every cursor that was given out before it.
- Subscriptions are added and removed, and events erased, under the same lock.
"""

import time
from fnmatch import fnmatchcase

from django.db import transaction
from django.db.models import F

from cases import clock
from cases.events.models import Delivery, Feed, Subscription
from kirto.events.models import Event

PAGE = 1000
TESTED = "subscription.tested"


def lock_feed() -> Feed:
    return Feed.objects.select_for_update().get_or_create()[0]


def place_all() -> int:
    """Returns the feed's last place."""
    if Event.objects.filter(position=None).exists():
        while place_some():
            pass
    return Feed.objects.values_list("position", flat=True).first() or 0


@transaction.atomic
def place_some() -> bool:
    """Says whether there may be more. It is brief, since the sweeper calls it."""
    feed, subscriptions = lock_feed(), list(Subscription.objects.all())
    most = PAGE // max(len(subscriptions), 1)
    new = list(Event.objects.filter(position=None).order_by("id").values_list("id", "type", "data")[:most])
    if not new:
        return False
    offset = max(feed.position + 1, time.time_ns() // 1000) - new[0][0]
    Event.objects.filter(id__in=[id for id, _, _ in new]).update(position=F("id") + offset)
    Feed.objects.update(position=new[-1][0] + offset)
    now = clock.now()
    Delivery.objects.bulk_create(
        (
            Delivery(subscription=subscription, event_id=id, wake_at=now, created=now)
            for subscription in subscriptions
            for id, type, data in new
            if _wants(subscription, type, data)
        ),
    )
    return len(new) == most


def _wants(subscription: Subscription, type: str, data: str) -> bool:
    if type == TESTED:
        return str(subscription.id) in data
    return any(matches(pattern, type) for pattern in subscription.events)


def matches(pattern: str, type: str) -> bool:
    return fnmatchcase(type, pattern)
