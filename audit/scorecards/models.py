"""What people made of an answer is a `Review`. What one agent version proposed for it is a `Score`.

The agent that ran has the `live` score. Any other version that is run on the same case can be scored against
the same review, and so earns a track record of its own.
"""

from django.db import models

from cases.models.cases import OfCase
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Review(OfCase):
    """One for each answer of an agent step that a task reviews, however many tasks come to it."""

    id = models.UUIDField(primary_key=True)
    # The number of the agent step's node.
    answer = models.IntegerField()
    definition = AnyText()
    element = AnyText()
    proposed_at = models.DateTimeField()

    # From when a task comes to it. The key is empty while the segment is unknown.
    opened_at = models.DateTimeField(null=True)
    segment = AnyText(null=True)
    segment_key = models.CharField(max_length=32, db_default="")
    # Of the task's autonomy: its threshold as written, whether `when` held, and the draw.
    agreement = models.CharField(max_length=10, db_default="")
    covered = models.BooleanField(db_default=True)
    draw = models.CharField(max_length=10, db_default="")
    passed = models.BooleanField(db_default=False)

    reviewed_at = models.DateTimeField(null=True)
    reviewer = AnyText(db_default="")
    rejected = models.BooleanField(db_default=False)
    # The values that people hold to be right, as JSON. It may lack the fields that nobody has checked.
    left = AnyText(null=True)

    mistake_at = models.DateTimeField(null=True)
    mistake_by = AnyText(db_default="")
    mistake_why = AnyText(db_default="")
    # Whether the report of the mistake gave right values.
    corrected = models.BooleanField(db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["definition", "element", "proposed_at"], name="review_of_step"),
            models.Index(fields=["segment_key"], name="review_in_segment"),
        ]

    @property
    def judged(self) -> bool:
        return bool(self.reviewed_at or self.mistake_at)


class Score(Scoped):
    id = models.UUIDField(primary_key=True)
    review = models.ForeignKey(Review, models.CASCADE, db_constraint=False, related_name="scores")
    live = models.BooleanField()
    agent = AnyText()
    # See `AnswerProposed`.
    version = models.CharField(max_length=16)
    model = AnyText()
    # A digest of the step, the version, the model and the served tools. With a segment, it names a record.
    track = models.CharField(max_length=64)
    segment_key = models.CharField(max_length=32, db_default="")
    # As JSON. It is null once the case is erased.
    proposed = AnyText(null=True)
    tokens = models.BigIntegerField()
    milliseconds = models.BigIntegerField()
    # The ids of its model calls on Gate's trail, with spaces between.
    calls = AnyText()

    # Both are null until it counts. `fields` says as JSON which of them agree.
    counted_at = models.DateTimeField(null=True)
    agreed = models.BooleanField(null=True)
    fields = AnyText(db_default="{}")

    class Meta:
        indexes = [
            models.Index(fields=["track", "segment_key", "counted_at"], name="score_in_segment"),
            models.Index(fields=["track", "counted_at"], name="score_on_track"),
        ]


class Standing(Scoped):
    """What was last announced of one track record against one threshold. No decision reads it."""

    id = models.CharField(primary_key=True, max_length=64)
    # A digest of the step and the segment, which other versions share.
    place = models.CharField(max_length=64, db_index=True)
    earned = models.BooleanField(default=False)
    # Its autonomy was announced as lost when another version took over, so its return is news.
    replaced = models.BooleanField(default=False)
    since = models.DateTimeField()


class Stop(Scoped):
    """Full review for an agent, a step, or a segment of a step. What it does not name is empty."""

    agent = AnyText()
    definition = AnyText()
    element = AnyText()
    segment_key = models.CharField(max_length=32)
    by = AnyText()
    why = AnyText()
    since = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "agent", "definition", "element", "segment_key"], name="stopped_once"
            )
        ]
