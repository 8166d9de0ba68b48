from django.conf import settings
from django.db import models

from cases.saved_views.models import SavedView
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Following(Scoped):
    """How one person keeps up with a saved report. It holds no figures."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    view = models.ForeignKey(SavedView, models.CASCADE, related_name="+")
    pinned = models.BooleanField(default=False)
    # It is mailed on the first day of each such period, or never.
    every = models.CharField(max_length=8, null=True)
    hour = models.IntegerField(default=8)
    zone = models.CharField(max_length=64, default="UTC")
    # The time of the next mail, and of the next attempt at it.
    due = models.DateTimeField(null=True)
    wake_at = models.DateTimeField(null=True, db_index=True)
    # A wake-up has been sent for it, and no worker has begun the attempt yet.
    woken = models.BooleanField(default=False)
    attempts = models.IntegerField(default=0)
    # Why the last mail failed, if it did.
    failure = AnyText(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "view"], name="report_followed_once")]
