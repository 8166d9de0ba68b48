from django.db import models

from kirto.events.models import Event
from kirto.workspaces.rows import Scoped


class Feed(Scoped):
    """A workspace's one row, whose lock is held while events are given their places."""

    # No event has a later place.
    position = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_feed")]


class Subscription(Scoped):
    id = models.UUIDField(primary_key=True)
    url = models.CharField(max_length=2000)
    # Types of event, and patterns such as `task.*`.
    events = models.JSONField()
    description = models.CharField(max_length=200)
    paused = models.BooleanField(default=False)
    sealed_secret = models.BinaryField()
    # After a rotation the former secret signs too, for a while.
    sealed_former_secret = models.BinaryField(null=True)
    former_secret_until = models.DateTimeField(null=True)
    # Until then one worker has it, or it rests after a failure.
    busy_until = models.DateTimeField()
    # A wake-up has been sent for it, and no worker has taken it yet.
    woken = models.BooleanField(default=False)
    created = models.DateTimeField()
    created_by = models.CharField(max_length=150)


class Delivery(Scoped):
    """One event for one subscription. `wake_at` is when it is next tried, and None once it is settled."""

    STATUSES = ("waiting", "delivered", "failed")

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.ForeignKey(Event, models.CASCADE, related_name="+")
    status = models.CharField(max_length=10, default="waiting")
    # How many attempts have failed since it was made or sent again.
    failures = models.IntegerField(default=0)
    # The latest attempts, oldest first.
    attempts = models.JSONField(default=list)
    wake_at = models.DateTimeField(null=True)
    created = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["subscription", "status", "id"], name="delivery_log"),
            models.Index(
                fields=["subscription", "wake_at", "id"],
                name="delivery_due",
                condition=models.Q(wake_at__isnull=False),
            ),
        ]
