from functools import lru_cache
from hashlib import sha256
from uuid import UUID, uuid5

import msgspec
from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


@lru_cache(maxsize=4096)
def row_id(case: UUID, number: int | str) -> UUID:
    """The id of the row for a case's wait or incident, which a step therefore never has to look up."""
    return uuid5(case, str(number))


def digest(*parts: str | None) -> str:
    """A short stand-in for texts of any length, to index them by."""
    return sha256(msgspec.json.encode(parts)).hexdigest()


class Case(Scoped):
    """What lists show of a case. Its id, as text, is the id of its chain."""

    # Only a plan's case fails or is rejected.
    STATUSES = ("running", "completed", "terminated", "cancelled", "failed", "rejected")

    id = models.UUIDField(primary_key=True)
    kind = models.CharField(max_length=10)
    definition = AnyText()
    version = models.IntegerField()
    name = AnyText()
    business_key = AnyText(null=True)
    starter = AnyText()
    parent = models.UUIDField(null=True)
    status = models.CharField(max_length=12, choices=[(status, status) for status in STATUSES])
    suspended = models.BooleanField(db_default=False)
    open_incidents = models.IntegerField(db_default=0)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    # Its target time, and from when that is at risk.
    due = models.DateTimeField(null=True)
    at_risk = models.DateTimeField(null=True)
    # Digests of the Idempotency-Key with its sender, and of the request that came with it.
    request_key = models.CharField(max_length=64, null=True)
    request_digest = models.CharField(max_length=64, null=True)
    # Participants see their own tasks and a starter the status, but neither sees the record.
    tasks_only = models.BooleanField(db_default=False)
    legal_hold = models.BooleanField(db_default=False)
    erased_at = models.DateTimeField(null=True)
    # The share that its start was drawn for, and whether it got that share's versions.
    share = models.BigIntegerField(null=True)
    on_share = models.BooleanField(db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["started_at"]),
            models.Index(fields=["definition", "started_at"]),
            models.Index(fields=["status", "started_at"]),
            models.Index(fields=["starter"]),
            models.Index(
                fields=["at_risk"],
                name="case_at_risk",
                condition=models.Q(status="running", at_risk__isnull=False),
            ),
            models.Index(fields=["due"], name="case_due", condition=models.Q(due__isnull=False)),
            models.Index(fields=["started_at"], name="case_ailing", condition=models.Q(open_incidents__gt=0)),
            models.Index(
                fields=["business_key"],
                name="case_business_key",
                condition=models.Q(business_key__isnull=False),
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["request_key"], name="case_once", condition=models.Q(request_key__isnull=False)
            )
        ]


class OfCase(Scoped):
    """Rows are written under their case's lock, so the database is spared checking the reference."""

    case = models.ForeignKey(Case, models.CASCADE, db_constraint=False, related_name="%(class)ss")

    class Meta:
        abstract = True


class CaseKey(OfCase):
    """A keyed digest of one of a case's business keys, with its workspace and definition."""

    id = models.UUIDField(primary_key=True)
    digest = models.CharField(max_length=64, db_index=True)
    # A digest of the `key` expression that was in force when the row was written.
    basis = models.CharField(max_length=64)
    # Whether the case holds the key until it ends, and for good. An earlier case does neither.
    running = models.BooleanField(default=False)
    always = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["digest"], name="key_running", condition=models.Q(running=True)),
            models.UniqueConstraint(fields=["digest"], name="key_always", condition=models.Q(always=True)),
        ]


class KeyedVersion(Scoped):
    """A version, by a digest, for which the keys of all earlier cases have been noted."""

    id = models.CharField(primary_key=True, max_length=64)
    at = models.DateTimeField()
    # The starts that were under way at that time have been noted too.
    settled = models.BooleanField(default=False)


class Snapshot(Scoped):
    """A disposable copy of a case's state at one link. It is read only if `seal` holds."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, db_constraint=False)
    seq = models.BigIntegerField()
    hash = models.CharField(max_length=64)
    state = models.BinaryField()
    seal = models.CharField(max_length=64)


class Incident(OfCase):
    id = models.UUIDField(primary_key=True)
    number = models.IntegerField()
    element = AnyText()
    code = AnyText()
    message = AnyText()
    raised_at = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)
    resolved_by = AnyText(db_default="")
    # It asks about a write whose element has ended.
    outlived = models.BooleanField(db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["raised_at"], name="incident_open", condition=models.Q(resolved_at=None))
        ]


class Usage(OfCase):
    """The tokens of one model turn."""

    agent = AnyText()
    element = AnyText()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    at = models.DateTimeField()
