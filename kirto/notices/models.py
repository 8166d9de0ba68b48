from django.db import models

from kirto.accounts.models import User
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Notice(Scoped):
    """Something that people are to be told."""

    kind = models.CharField(max_length=60)
    text = AnyText()
    body = AnyText()
    link = AnyText()
    case = models.UUIDField(null=True, db_index=True)
    task = models.UUIDField(null=True)
    incident = models.UUIDField(null=True)
    once = models.CharField(max_length=64, null=True)
    # An `Audience` in JSON. It is null once each of those people has been given a copy.
    audience = AnyText(null=True)
    created = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["workspace", "id"], name="notice_new", condition=models.Q(audience__isnull=False)
            )
        ]


class Copy(Scoped):
    """One notice for one person. `wake_at` is when it is next tried, and None once it is settled."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="copies")
    username = models.CharField(max_length=150)
    once = models.CharField(max_length=64, null=True)
    # It goes in one message with the person's other gathered copies.
    gathered = models.BooleanField(default=False)
    # A wake-up has been sent for it, and no worker has begun the attempt yet.
    woken = models.BooleanField(default=False)
    attempts = models.IntegerField(default=0)
    wake_at = models.DateTimeField(null=True, db_index=True)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "username", "once"], name="copy_once")]
        indexes = [models.Index(fields=["username", "sent_at"], name="copy_sent")]


class Choice(Scoped):
    """Where and when a person hears of things. Someone with no row has these defaults."""

    CHANNELS = ("mail", "slack", "teams")
    TOPICS = ("tasks", "overdue", "incidents", "other")
    PACES = ("singly", "digest", "never")

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    channel = models.CharField(max_length=10, default="mail")
    # The address of the chat's webhook, encrypted: whoever has it can post there.
    sealed_address = models.BinaryField(null=True)
    # A pace by topic. One that is left out is "singly".
    paces = models.JSONField(default=dict)
    digest_hour = models.IntegerField(default=8)
    time_zone = models.CharField(max_length=64, default="UTC")
    # Why the last message failed, if it did.
    failure = models.CharField(max_length=300, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "workspace"], name="one_notice_choice")]
