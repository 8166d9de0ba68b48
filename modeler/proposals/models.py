from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped
from modeler.models import Deployment, Draft, SavedScenario


class Proposal(Scoped):
    """`summary` and `findings` are the JSON whose digests the administration record holds."""

    STATUSES = ("open", "approved", "emergency", "reviewed", "rejected", "withdrawn", "void")
    PUBLISHED = ("approved", "emergency", "reviewed")

    status = models.CharField(max_length=10, choices=[(each, each) for each in STATUSES], default="open")
    by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)
    authors = models.JSONField()
    summary = models.BinaryField()
    # The names of the trials that were begun, and what they had found when it was decided.
    trials = models.JSONField(default=list)
    findings = models.BinaryField(default=b"")
    # The scenarios that came with its files, until it is closed.
    brought = models.BinaryField(default=b"")
    deployment = models.OneToOneField(Deployment, models.PROTECT, null=True, related_name="proposal")

    class Meta:
        indexes = [models.Index(fields=["workspace", "status"], name="proposals_by_status")]


class ProposedDraft(Scoped):
    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="drafts")
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="+")


class Event(Scoped):
    """A comment, or a change of status. `link` is the latter's number in the administration record."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=10)
    by = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)
    text = AnyText(blank=True)
    caveats = models.JSONField(default=list)
    link = models.PositiveIntegerField(null=True)


class ScenarioRun(Scoped):
    """A scenario may be a copy of a case, so its name and its failure last only as long as it does."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="scenario_runs")
    scenario = models.ForeignKey(SavedScenario, models.CASCADE, related_name="+")
    failure = AnyText(null=True)


class LostScenario(Scoped):
    """Someone deleted or changed a scenario of this model, and no signer has been told yet."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="+")
    by = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)
