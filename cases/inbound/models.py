from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Delivery(Scoped):
    """One request or mail that a connection received, and what became of it.

    | Status      | It                                                             |
    | ----------- | -------------------------------------------------------------- |
    | `received`  | is yet to be mapped                                            |
    | `waiting`   | is a message, or a reply, that no case has taken yet           |
    | `delivered` | was taken                                                      |
    | `ignored`   | was filtered out, or is an automatic reply or a repeat         |
    | `refused`   | could not be verified, read or mapped, or its message refused  |
    | `expired`   | found no case in time                                          |
    """

    STATUSES = ("received", "waiting", "delivered", "ignored", "refused", "expired")
    UNSETTLED = ("received", "waiting")

    id = models.UUIDField(primary_key=True)
    connection = models.CharField(max_length=128)
    type = models.CharField(max_length=10)
    status = models.CharField(max_length=10, choices=[(status, status) for status in STATUSES])
    received_at = models.DateTimeField()
    # How often its sender has sent it again.
    repeats = models.IntegerField(default=0)
    # How often a person has had it delivered again, and when the latest attempt began.
    attempt = models.IntegerField(default=0)
    tried_at = models.DateTimeField(db_index=True)
    wake_at = models.DateTimeField(null=True, db_index=True)
    # What came: a request's headers and body, or the hash of a mail in the store of files.
    headers = models.JSONField(default=dict)
    body = models.BinaryField(null=True)
    sha256 = models.CharField(max_length=64, default="")
    summary = AnyText(default="")
    # What it became, or why it did not.
    name = AnyText(default="")
    key = AnyText(null=True)
    message = models.UUIDField(null=True, db_index=True)
    reason = AnyText(default="")
    # The case whose mail it answers, and how many quick answers have led to it.
    answers = models.UUIDField(null=True, db_index=True)
    depth = models.IntegerField(default=0)
    # A keyed digest that is the same for the mails that count towards one sender's daily limit.
    source = models.UUIDField(null=True, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "received_at"]),
            models.Index(fields=["workspace", "status", "received_at"]),
        ]

    @property
    def is_kept(self) -> bool:
        return self.body is not None or bool(self.sha256)

    @property
    def sender(self) -> str:
        """As a case's record names it."""
        return f"({self.type} {self.connection})"

    @property
    def keeper(self) -> str:
        """It has its files as an upload, under a name that no user can have."""
        return f"delivery {self.id}"


class Receiver(Scoped):
    """A case that took a delivery, or whose business key kept it out."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="receivers")
    case = models.UUIDField(db_index=True)
    taken = models.BooleanField()


class Fingerprint(Scoped):
    """A keyed digest by which a repeat is known. It outlasts its delivery, and says nothing of what came."""

    id = models.UUIDField(primary_key=True)
    delivery = models.UUIDField()


class Folder(Scoped):
    """How far a mailbox has been read."""

    connection = models.CharField(max_length=128)
    # A digest of the server, user, folder and `since` that `position` is good for.
    place = models.CharField(max_length=64, default="")
    position = models.JSONField(default=dict)
    # Mail that was there before this time is left alone.
    since = models.DateTimeField()
    # When a reading began that then reached the folder's end.
    read_at = models.DateTimeField(null=True)
    failure = AnyText(default="")
    wake_at = models.DateTimeField(db_index=True)
    # It only spares work. Fingerprints are what keeps two readers from taking a mail twice.
    busy_until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "connection"], name="one_folder")]
