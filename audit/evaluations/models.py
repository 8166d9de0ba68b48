from django.db import models

from audit.scorecards.models import Review
from cases.models.cases import OfCase
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Evaluation(Scoped):
    """One agent version tried at one step: on past reviews or, as a `shadow`, on the answers to come."""

    # A shadow is done when its version is the published one.
    STATUSES = ("running", "done", "capped", "failed", "cancelled")

    definition = AnyText()
    element = AnyText()
    shadow = models.BooleanField()
    agent = AnyText()
    model = AnyText()
    version = models.CharField(max_length=16)
    today_version = models.CharField(max_length=16)
    # A `Pinned`, as MessagePack.
    pinned = models.BinaryField()
    # The ids of the drafts that the files came from, unless they were uploaded or proposed.
    drafts = models.JSONField(null=True)
    # A model that was named in place of the agent's own.
    other_model = AnyText(default="")
    # It asks again where the version has answered before.
    fresh = models.BooleanField(default=False)
    proposal = models.ForeignKey("proposals.Proposal", models.CASCADE, null=True, related_name="+")
    by = models.CharField(max_length=150)
    created_at = models.DateTimeField()

    status = models.CharField(max_length=10, choices=[(each, each) for each in STATUSES], default="running")
    token_cap = models.BigIntegerField()
    tokens_used = models.BigIntegerField(default=0)
    errors_in_a_row = models.IntegerField(default=0)
    # When a shadow last looked for new answers.
    looked_at = models.DateTimeField()
    wake_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [
            # Of many shadows side by side, one would earn autonomy by luck.
            models.UniqueConstraint(
                fields=["workspace", "definition", "element"],
                condition=models.Q(shadow=True, status="running"),
                name="one_shadow_at_a_step",
            )
        ]


class TriedAnswer(OfCase):
    """What one agent version made of the case behind a review. With `error`, its model was not reached."""

    OUTCOMES = ("answered", "failed", "undetermined", "error")

    review = models.ForeignKey(Review, models.CASCADE, db_constraint=False, related_name="+")
    version = models.CharField(max_length=16)
    # It is a copy of the answer that the case went on with.
    live = models.BooleanField(default=False)
    outcome = models.CharField(max_length=12, choices=[(each, each) for each in OUTCOMES])
    # As in a `Score`.
    proposed = AnyText(default="{}")
    model = AnyText(default="")
    tokens = models.BigIntegerField(default=0)
    calls = AnyText(default="")
    reason = AnyText(default="")


class EvaluatedCase(Scoped):
    """A shadow's answer is `late` if a person came first, and is not asked for if the task was `passed`."""

    STATES = ("pending", "done", "late", "passed", "erased")

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="cases")
    review = models.ForeignKey(Review, models.CASCADE, db_constraint=False, related_name="+")
    state = models.CharField(max_length=8, choices=[(each, each) for each in STATES], default="pending")
    draft = models.ForeignKey(TriedAnswer, models.SET_NULL, null=True, related_name="+")
    today = models.ForeignKey(TriedAnswer, models.SET_NULL, null=True, related_name="+")
    # A worker takes a case that is `offered` by raising `turn`, and holds it until `wake_at`.
    offered = models.BooleanField(default=False)
    turn = models.IntegerField(default=0)
    wake_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "review"], name="evaluated_once")]
        indexes = [models.Index(fields=["evaluation", "state"], name="evaluated_case_state")]
