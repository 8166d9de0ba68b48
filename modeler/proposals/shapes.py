"""A proposal as the API shows it."""

from typing import Any

import msgspec
from rest_framework import serializers

from kirto.accounts.models import ApiToken, User
from kirto.api.fields import Shape
from kirto.workspaces import page_path
from modeler.proposals import authors, deciding, history
from modeler.proposals.brought_scenarios import read_brought
from modeler.proposals.evidence import digest_of, in_words, read_summary
from modeler.proposals.models import Event, Proposal


class ProposalEventSerializer(serializers.ModelSerializer[Event]):
    kind = serializers.CharField(help_text="made, comment, or the status that it brought.")
    text = serializers.CharField()
    caveats = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Event
        fields = ["kind", "by", "at", "text", "caveats", "link"]


class ProposalRowSerializer(Shape):
    id = serializers.IntegerField()
    status = serializers.CharField(help_text=", ".join(Proposal.STATUSES))
    title = serializers.CharField()
    note = serializers.CharField()
    by = serializers.CharField()
    authors = serializers.ListField(child=serializers.CharField())
    created_at = serializers.DateTimeField()
    loosens = serializers.IntegerField(help_text="How many of its changes loosen control.")
    models = serializers.ListField(child=serializers.IntegerField())
    page = serializers.CharField(help_text="The path of its page.")


class ScenarioRunSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    failure = serializers.CharField(allow_null=True)


class BroughtScenarioSerializer(ScenarioRunSerializer):
    text = serializers.CharField()
    before = serializers.CharField(help_text="The text of the saved scenario that it replaces, if any.")


class ProposalSerializer(ProposalRowSerializer):
    summary = serializers.DictField()
    evidence = serializers.CharField(help_text="The summary's SHA-256, as the administration record has it.")
    findings = serializers.ListField(child=serializers.DictField())
    lines = serializers.ListField(child=serializers.CharField(), help_text="The summary in words.")
    scenarios = ScenarioRunSerializer(many=True)
    brought = BroughtScenarioSerializer(
        many=True, help_text="The scenarios that are saved if it is approved."
    )
    events = ProposalEventSerializer(many=True)
    deployment = serializers.IntegerField(allow_null=True)
    barred = serializers.CharField(allow_null=True, help_text="Why the caller may not decide it.")
    held_back = serializers.CharField(allow_null=True, help_text="Why nobody can approve it.")


def row_of(proposal: Proposal) -> dict[str, Any]:
    summary = read_summary(proposal.summary)
    return {
        **{name: getattr(proposal, name) for name in ("id", "status", "by", "authors", "created_at")},
        "title": summary.title,
        "note": summary.note,
        "loosens": sum(each.certain for each in summary.loosenings),
        "models": [each.model for each in summary.files if each.model and each.changed],
        "page": page_path(f"/proposals/{proposal.id}"),
    }


def described(proposal: Proposal, user: User | None, token: ApiToken | None) -> dict[str, Any]:
    summary, findings = read_summary(proposal.summary), history.findings_of(proposal)
    runs = proposal.scenario_runs.select_related("scenario").order_by("id")
    held_back = None
    if proposal.status == "open":
        held_back = (
            deciding.outdated(summary) or deciding.held_back(summary.failing) or deciding.erased(findings)
        )
    facts = {
        "summary": msgspec.to_builtins(summary),
        "evidence": digest_of(bytes(proposal.summary)),
        "findings": msgspec.to_builtins(findings),
        "lines": in_words(summary, findings),
        "scenarios": [
            {"id": run.scenario_id, "name": run.scenario.name, "failure": run.failure} for run in runs
        ],
        "brought": [each for each in read_brought(proposal.brought) if each.id],
        "events": proposal.events.order_by("id"),
        "deployment": proposal.deployment_id,
        "barred": authors.why_not(proposal, user, token) if user else None,
        "held_back": held_back,
    }
    return dict(ProposalSerializer(row_of(proposal) | facts).data)
