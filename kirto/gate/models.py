from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class VirtualKey(Scoped):
    """Only the hash is kept. A name may be used again once its key is revoked, and keeps its spending."""

    name = models.CharField(max_length=100)
    hash = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12)
    profile = models.CharField(max_length=100, blank=True)
    agent = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.CharField(max_length=150)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["name", "workspace"], condition=models.Q(revoked_at=None), name="gate_key_name"
            )
        ]


class PublishedRules(Scoped):
    """The version in force of one of a workspace's rule files. Publishing writes it; the doors follow it."""

    name = models.CharField(max_length=100)
    version = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "workspace"], name="gate_rule_file_name")]


class Spending(models.Model):
    """What one subject has spent or reserved of one budget, in the window that `ends` (Unix time)."""

    pk = models.CompositePrimaryKey("budget", "subject", "ends")
    budget = models.TextField()
    subject = models.TextField()
    ends = models.BigIntegerField()
    spent = models.BigIntegerField()


class Tally(models.Model):
    """As `Spending`, for a budget of a value. `spent` is a decimal, as text."""

    pk = models.CompositePrimaryKey("budget", "subject", "ends")
    budget = models.TextField()
    subject = models.TextField()
    ends = models.BigIntegerField()
    spent = models.TextField()


class Share(models.Model):
    """That one write is counted in the tally which `ends` then. Its id is a keyed digest of the write."""

    id = models.CharField(max_length=64, primary_key=True)
    ends = models.BigIntegerField()
    kept_until = models.BigIntegerField()
    attempts = models.TextField()


class SpentPermit(models.Model):
    id = models.TextField(primary_key=True)
    expires = models.BigIntegerField()


class KeptPermit(Scoped):
    """The permit of a call on the trail, with the values in it, until its case is erased."""

    call = models.CharField(max_length=32, primary_key=True)
    case = models.TextField(db_column="case_id")
    salt = models.CharField(max_length=32)
    token = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["case"], name="gate_kept_permit_case")]


class PeerTask(models.Model):
    """Whose an A2A task or context is. Its id and its owner are kept only as digests."""

    peer = models.TextField()
    kind = models.CharField(max_length=7)
    digest = models.CharField(max_length=64)
    owner = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "peer"], name="gate_peer_task")]
        indexes = [models.Index(fields=["owner"], name="gate_peer_task_owner")]


class TrailEntry(Scoped):
    """The signature of one link in the ledger, and what the trail is searched by."""

    chain = models.CharField(max_length=80)
    seq = models.BigIntegerField()
    signature = models.CharField(max_length=140)
    call = models.CharField(max_length=32)
    # "allowed" or "refused" on a call's first record, the outcome on its last.
    state = models.CharField(max_length=20)
    hop = models.CharField(max_length=10)
    key = models.CharField(max_length=100)
    case = models.CharField(max_length=200, db_column="case_id", null=True)
    routine = models.BooleanField()
    findings = models.BooleanField()
    agent = AnyText(db_default="")
    # The model, the tool or the path.
    target = AnyText(db_default="")
    # On a call's last record, if it had a price. In billionths, as budgets count money.
    cost = models.BigIntegerField(null=True)
    # Whether a rule in shadow would have decided the call. Null on records from before there were any.
    shadowed = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chain", "seq"], name="gate_entry_link")]
        indexes = [
            models.Index(fields=["call"], name="gate_entry_call"),
            models.Index(fields=["case"], name="gate_entry_case", condition=models.Q(case__isnull=False)),
        ]
