from django.db import models

from cases.models import Case
from kirto.database.exact import BytewiseText, ExactNumber
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class FieldValue(Scoped):
    """One field of one case. A field that has no value has no row."""

    pk = models.CompositePrimaryKey("case", "name")
    case = models.ForeignKey(Case, models.CASCADE, db_constraint=False, db_index=False, related_name="values")
    name = models.CharField(max_length=60)
    type = models.CharField(max_length=8)
    text = AnyText()
    # Of a number or of money, for sums.
    number = ExactNumber(null=True)
    currency = AnyText()
    # Equal for equal values, and in their order; see `cases.fields.keys`.
    key = BytewiseText()
    # The case's, so that an index gives the newest cases that match.
    started_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "name", "key", "started_at", "case"], name="field_by_value"),
            models.Index(fields=["workspace", "name", "started_at", "key", "case"], name="field_by_time"),
        ]


class Backfill(Scoped):
    """How far the cases of a definition's other versions have been given the fields of its latest."""

    kind = models.CharField(max_length=10)
    definition = AnyText()
    version = models.IntegerField()
    # A digest of that version's fields. It is empty for a definition that never had any.
    basis = models.CharField(max_length=64)
    # The cases are taken in the order of their starts. This is the last that was.
    last_start = models.DateTimeField()
    last_case = models.UUIDField()
    finished = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "kind", "definition"], name="backfill_once")
        ]


class Borrower(Scoped):
    """A running case with fields that its own version lacks, so that its steps do not keep them current."""

    id = models.UUIDField(primary_key=True)
    chain = models.CharField(max_length=64)
    # The link as of which its fields are current.
    seq = models.BigIntegerField()
