"""Publishing drafts, and seeing beforehand what that would do."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts.authentication import caller
from kirto.accounts.entering import token_of
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from modeler import drafting, retiring
from modeler.api.deployments import (
    PUBLISHED,
    REPLACES,
    RETIRES,
    SHARE,
    ModelProblemSerializer,
    published,
)
from modeler.api.drafts import ModelSummarySerializer, draft_at, summary
from modeler.checking import check
from modeler.files import ModelFile
from modeler.models import Draft, Version
from modeler.saved_scenarios import run_scenarios


class Reviewed(TypedRequest):
    id: int = field(min_value=1, max_value=2**63 - 1)
    revision: int = field(help_text="The revision that was reviewed.")


class Publish(TypedRequest):
    revision: int = field(help_text="The revision that was reviewed.")
    note: str = field(default="", allow_blank=True, max_length=2000)
    replaces: list[str] = field(default_factory=list, max_length=1000, help_text=REPLACES)
    retires: list[str] = field(default_factory=list, max_length=1000, help_text=RETIRES)
    share: int | None = field(default=None, min_value=1, max_value=99, help_text=SHARE)
    along: list[Reviewed] = field(
        default_factory=list, max_length=100, help_text="Other drafts to publish in the same deployment."
    )


class Selection(TypedRequest):
    along: list[int] = field(
        default_factory=list, max_length=100, help_text="Drafts to add to those that Play uses."
    )
    without: list[int] = field(default_factory=list, max_length=100, help_text="Those of them to leave out.")


class ScenarioOutcomeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    model = serializers.IntegerField()
    model_name = serializers.CharField()
    failure = serializers.CharField(allow_null=True)


class LeftBehindSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    key = serializers.CharField()
    warning = serializers.CharField(help_text="The message among the problems that retiring it settles.")
    users = serializers.ListField(
        child=serializers.CharField(), help_text="What keeps it from being retired."
    )


class PublicationSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField()
    version = serializers.IntegerField(help_text="The number that the model's new version would have.")
    changed = ModelSummarySerializer(many=True, help_text="Published models whose changed drafts Play uses.")
    together = ModelSummarySerializer(many=True, help_text="The other drafts that would be published.")
    problems = ModelProblemSerializer(many=True)
    scenarios = ScenarioOutcomeSerializer(many=True)
    left_behind = LeftBehindSerializer(many=True, help_text="Live ids that their files no longer define.")


def _as_reviewed(id: int, revision: int) -> Draft:
    draft = draft_at(id)
    if draft.revision != revision:
        raise Problem(
            409, f"{draft.updated_by} has changed {draft.name} since you opened it. Reload to see how."
        )
    return draft


def _next_version(draft: Draft) -> int:
    kind, key = draft.defines[0] if draft.defines else ("", "")
    last = Version.objects.filter(kind=kind, key=key).order_by("number").last()
    if last is None:
        return 1
    live = Version.objects.filter(kind=kind, key=key, latest=True, draft=draft).first()
    if live and draft.digest == draft.published_digest:
        return live.number
    return last.number if last.tried == "running" and last.source_id == draft.digest else last.number + 1


class PublishView(APIView):
    abilities = {"GET": Ability.READ_MODELS, "POST": Ability.PUBLISH_MODELS}

    @extend_schema(parameters=[Selection.serializer], responses=PublicationSerializer)
    def get(self, request: Request, id: int) -> Response:
        """What publishing the draft would do, together with the changed drafts that Play uses."""
        draft, asked = draft_at(id), queried(Selection, request.query_params)
        changed = drafting.changed_with(draft)
        chosen = [each for each in changed if each.id not in asked.without]
        together = drafting.published_together(draft, *chosen, *map(draft_at, asked.along))
        files = [ModelFile.read(*each.file, each) for each in together]
        left = list(retiring.left_behind(files))
        return Response(
            {
                "revision": draft.revision,
                "version": _next_version(draft),
                "changed": [summary(each) for each in changed],
                "together": [summary(each) for each in together[1:]],
                "problems": check(files)[0],
                "scenarios": [
                    {"name": each.saved.name, "failure": each.failure}
                    | {"model": each.saved.draft_id, "model_name": each.saved.draft.name}
                    for each in run_scenarios(files)
                ],
                "left_behind": [
                    {"kind": each.version.kind, "key": each.version.key, "warning": str(each)}
                    | {"users": retiring.users(each.reference, files, [one.reference for one in left])}
                    for each in left
                ],
            }
        )

    @extend_schema(request=Publish.serializer, responses=PUBLISHED)
    def post(self, request: Request, id: int) -> Response:
        """Publish a draft, with the drafts it refers to that have never been published."""
        asked = validated(Publish, request.data)
        along = [_as_reviewed(each.id, each.revision) for each in asked.along]
        together = drafting.published_together(_as_reviewed(id, asked.revision), *along)
        files = [each.file for each in together]
        return published(
            files,
            caller(request),
            token_of(request),
            asked.note,
            together,
            asked.replaces,
            asked.retires,
            share=asked.share,
        )
