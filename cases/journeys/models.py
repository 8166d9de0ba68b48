"""These tables are a cache of what links' outlines say, which erasure leaves. No step writes them."""

from django.db import models

from cases.models import Case
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Journey(Scoped):
    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, db_constraint=False)
    chain = models.CharField(max_length=64)
    # The link as of which it and its case's stays are current.
    seq = models.BigIntegerField()
    # Once the case has ended: a digest of its steps and its status, and the first steps' ids in JSON.
    path = models.CharField(max_length=16, null=True)
    steps = AnyText()
    needed_a_person = models.BooleanField()


class Stay(Scoped):
    """All of one case's visits to one element. `seconds` is the length of those that `ended`."""

    pk = models.CompositePrimaryKey("case", "element")
    case = models.ForeignKey(Case, models.CASCADE, db_constraint=False, db_index=False, related_name="+")
    element = AnyText()
    visits = models.IntegerField()
    ended = models.IntegerField()
    seconds = models.FloatField()


class Backlog(Scoped):
    """A definition's cases that started from `since` up to `until`, which workers are folding."""

    definition = AnyText()
    since = models.DateTimeField()
    until = models.DateTimeField()
    wake_at = models.DateTimeField()
    # A wake-up has been sent for it, and no worker has begun yet.
    woken = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "definition"], name="backlog_once")]
