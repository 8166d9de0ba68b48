from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Batch(Scoped):
    """One operator's action on many cases or incidents."""

    id = models.UUIDField(primary_key=True)
    action = models.CharField(max_length=20)
    arguments = models.BinaryField()
    by = AnyText()
    why = AnyText()
    created_at = models.DateTimeField(db_index=True)
    finished_at = models.DateTimeField(null=True)
    wake_at = models.DateTimeField(null=True)


class BatchItem(Scoped):
    STATUSES = ("pending", "done", "refused")
    OUTCOMES = ("under way", "went on", "failed again")

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="items", db_index=False)
    case = models.UUIDField(db_index=True)
    incident = models.IntegerField(null=True)
    status = models.CharField(max_length=8, default="pending", choices=[(name, name) for name in STATUSES])
    detail = AnyText(default="")
    # For a step that was tried again: how that came out, its nodes, and the case's highest id before.
    outcome = models.CharField(max_length=12, db_default="", choices=[(name, name) for name in OUTCOMES])
    nodes = models.JSONField(null=True)
    since = models.IntegerField(db_default=0)

    class Meta:
        indexes = [models.Index(fields=["batch", "status", "id"])]
