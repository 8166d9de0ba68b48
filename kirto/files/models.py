from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Blob(models.Model):
    """Bytes in the store, which workspaces share. Whoever takes custody or deletes them locks this row."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.BigIntegerField()
    # A custody of it has gone, and nobody has looked yet whether that was the last.
    released = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["sha256"], condition=models.Q(released=True), name="released_blobs")]


class Custody(Scoped):
    """Keeps bytes in the store, and lets their keeper read them."""

    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    # One of these three is the keeper. `uploader` alone makes it an upload; beside another, it says whose
    # upload the file came from.
    case = models.UUIDField(null=True, db_index=True)
    # A message, or the outbox item that takes a signal to one case.
    message = models.UUIDField(null=True, db_index=True)
    uploader = models.CharField(max_length=150, default="")
    name = AnyText()
    # Set until the file is on a case's record.
    expires_at = models.DateTimeField(null=True, db_index=True)


class TypedValue(Scoped):
    """A file value that came into a case without its bytes. Sending it back vouches for nothing."""

    case = models.UUIDField()
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "digest"], name="typed_value_once")]
