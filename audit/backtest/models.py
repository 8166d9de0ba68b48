from django.db import models

from cases.models import Case
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Backtest(Scoped):
    """One draft tried on many cases. `files` and `report` are MessagePack."""

    STATUSES = ("running", "done", "cancelled")

    draft = models.ForeignKey("modeler.Draft", models.CASCADE, related_name="+")
    name = AnyText()
    files = models.BinaryField()
    by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)
    # A running case is tried up to this time, by which it had heard nothing that is not in its record.
    until = models.DateTimeField()
    status = models.CharField(max_length=10, choices=[(each, each) for each in STATUSES], default="running")
    total = models.IntegerField(default=0)
    done = models.IntegerField(default=0)
    report = models.BinaryField()
    token_cap = models.BigIntegerField(default=0)
    tokens_used = models.BigIntegerField(default=0)
    # A worker takes a turn by raising this, so a wake-up that comes twice does the work once.
    turn = models.IntegerField(default=0)
    wake_at = models.DateTimeField(null=True, db_index=True)
    # If it is a proposal's evidence. That keeps a salted digest of its sums, and the salt goes with them.
    proposal = models.ForeignKey("proposals.Proposal", models.CASCADE, null=True, related_name="+")
    salt = models.CharField(max_length=32, default="")


class BacktestCase(Scoped):
    """One case of a back-test. It holds some of the case's data; so erasure deletes its back-test."""

    backtest = models.ForeignKey(Backtest, models.CASCADE, related_name="cases")
    case = models.ForeignKey(Case, models.CASCADE, db_constraint=False, related_name="+")
    # Empty until it has run.
    outcome = models.CharField(max_length=12, default="")
    result = models.BinaryField(default=b"")
    # A line for each task gained (+) or lost (-), to filter by.
    tasks = models.TextField(default="")
    # How many links the case had, and the model's live replies: enough to show the same rerun again.
    links = models.IntegerField(default=0)
    replies = models.BinaryField(default=b"")

    class Meta:
        db_table = "backtest_trial"
        indexes = [models.Index(fields=["backtest", "outcome", "id"], name="backtest_tr_backtes_075ca9_idx")]
