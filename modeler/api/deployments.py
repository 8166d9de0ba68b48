"""Publishing files, and listing what is published."""

from collections.abc import Sequence
from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts.authentication import caller
from kirto.accounts.entering import token_of
from kirto.accounts.models import ApiToken, User
from kirto.api.fields import File
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from kirto.engine import Reference
from modeler.models import Deployment, Draft, Version
from modeler.proposals.evidence import in_words
from modeler.proposals.proposing import Examined, examine, submit
from modeler.proposals.shapes import ProposalSerializer, described
from modeler.publishing import NotPublished
from modeler.retiring import reference_in


class VersionSerializer(serializers.ModelSerializer[Version]):
    version = serializers.IntegerField(source="number")
    hash = serializers.CharField(source="source_id")
    published_at = serializers.DateTimeField(source="deployment.created_at")
    published_by = serializers.CharField(source="deployment.by")
    note = serializers.CharField(source="deployment.note")
    model = serializers.IntegerField(source="draft_id")
    tried = serializers.CharField(allow_null=True, help_text="running or withdrawn, if it is only a share's.")

    class Meta:
        model = Version
        fields = [
            "kind",
            "key",
            "version",
            "name",
            "filename",
            "hash",
            "published_at",
            "published_by",
            "note",
            "model",
            "tried",
        ]


class MarkSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(help_text="The expression, path or name that holds the mistake.")
    start = serializers.IntegerField(help_text="Where the word at fault starts, in code points.")
    end = serializers.IntegerField()
    replacement = serializers.CharField(allow_null=True, help_text="What was probably meant in its place.")
    cell = serializers.CharField(allow_null=True, help_text="In a decision, the id of what holds the text.")


class ModelProblemSerializer(serializers.Serializer[Any]):
    file = serializers.CharField()
    severity = serializers.ChoiceField(["error", "warning"])
    element = serializers.CharField(allow_null=True)
    line = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()
    replaces = serializers.CharField(
        allow_null=True, help_text="The other file that defines this id. Name it in `replaces` to go ahead."
    )
    model = serializers.IntegerField(
        allow_null=True, help_text="The id of that file's model, or of the agent whose guard is in the way."
    )
    path = serializers.ListField(
        child=serializers.CharField(),
        help_text="The ids of the elements and flows by which `element` is reached without its approvals.",
    )
    mark = MarkSerializer(allow_null=True)


class DeploymentSerializer(serializers.ModelSerializer[Deployment]):
    definitions = VersionSerializer(many=True, help_text="Those that got a new version.")
    problems = ModelProblemSerializer(many=True, help_text="Warnings, which did not stop it.")
    scenarios = serializers.ListField(child=serializers.CharField(), help_text="The files that were saved.")

    class Meta:
        model = Deployment
        fields = ["id", "by", "note", "created_at", "definitions", "problems", "scenarios"]


class Upload(TypedRequest):
    files: list[File] = field(allow_empty=False, each={"allow_empty_file": True})


REPLACES = "Published files whose ids these may take, by name."

SHARE = "The percentage of new cases that get the new versions, if not all."

RETIRES = "Published definitions to retire, each as KIND:ID."


def _retired(names: Sequence[str]) -> list[Reference]:
    try:
        return [reference_in(name) for name in names]
    except ValueError as error:
        raise Problem(400, str(error)) from error


PUBLISHED = {201: DeploymentSerializer, 202: ProposalSerializer}


class DryRunSerializer(serializers.Serializer[Any]):
    summary = serializers.DictField()
    findings = serializers.ListField(child=serializers.DictField())
    lines = serializers.ListField(child=serializers.CharField(), help_text="The summary in words.")
    failures = serializers.ListField(child=serializers.CharField(), help_text="Of the saved scenarios.")
    problems = ModelProblemSerializer(many=True)


def published(
    files: list[tuple[str, bytes]],
    by: User | None,
    token: ApiToken | None,
    note: str,
    drafts: Sequence[Draft] = (),
    replaces: Sequence[str] = (),
    retires: Sequence[str] = (),
    dry_run: bool = False,
    share: int | None = None,
) -> Response:
    """Publishes, proposes or only examines the files, and answers as a route does."""
    arguments = files, by, note, drafts, replaces, _retired(retires), share
    try:
        if dry_run:
            return Response(DryRunSerializer(_dry_run(examine(*arguments))).data)
        made = submit(*arguments, token)
    except NotPublished as refusal:
        raise Problem(400, str(refusal), problems=refusal.problems) from refusal
    if isinstance(made, Deployment):
        return Response(DeploymentSerializer(made).data, 201)
    return Response(described(made, by, token), 202)


def _dry_run(examined: Examined) -> dict[str, Any]:
    findings = examined.preview()
    return {
        "summary": msgspec.to_builtins(examined.summary),
        "findings": msgspec.to_builtins(findings),
        "lines": in_words(examined.summary, findings)
        if examined.changes
        else ["Everything is published already."],
        "failures": [f"{each.saved.name}: {each.failure}" for each in examined.outcomes if each.failure],
        "problems": examined.problems,
    }


class Deploy(Upload):
    note: str = field(default="", allow_blank=True, max_length=2000)
    replaces: list[str] = field(default_factory=list, max_length=1000, help_text=REPLACES)
    retires: list[str] = field(default_factory=list, max_length=1000, help_text=RETIRES)
    share: int | None = field(default=None, min_value=1, max_value=99, help_text=SHARE)
    dry_run: bool = field(default=False, help_text="Only say what a proposal of these files would say.")


class DeploymentsView(APIView):
    abilities = {"POST": Ability.PUBLISH_MODELS}
    parser_classes = [MultiPartParser]

    @extend_schema(request=Deploy.serializer, responses={200: DryRunSerializer, **PUBLISHED})
    def post(self, request: Request) -> Response:
        """Publish files, all or nothing. Where sign-off is required, it makes a proposal and answers 202.

        A file such as refund.bpmn.small-claim.scenario.yaml is saved with its model as a scenario.
        """
        upload = validated(Deploy, request.data)
        files = [(file.name, file.read()) for file in upload.files]
        return published(
            files,
            caller(request),
            token_of(request),
            upload.note,
            (),
            upload.replaces,
            upload.retires,
            upload.dry_run,
            upload.share,
        )


class Retirement(TypedRequest):
    retires: list[str] = field(allow_empty=False, max_length=1000, help_text=RETIRES)
    note: str = field(default="", allow_blank=True, max_length=2000)


class RetirementsView(APIView):
    abilities = {"POST": Ability.PUBLISH_MODELS}

    @extend_schema(request=Retirement.serializer, responses=PUBLISHED)
    def post(self, request: Request) -> Response:
        """Retire definitions that nothing else uses, all or nothing. Running cases keep their versions."""
        asked = validated(Retirement, request.data)
        return published([], caller(request), token_of(request), asked.note, retires=asked.retires)


class DefinitionFilter(TypedRequest):
    kind: str | None = None


class DefinitionsView(APIView):
    abilities = {"GET": Ability.READ_DEFINITIONS}

    @extend_schema(parameters=[DefinitionFilter.serializer], responses=listing(VersionSerializer))
    def get(self, request: Request) -> Response:
        """The latest version of each published definition."""
        wanted = queried(DefinitionFilter, request.query_params)
        latest = Version.objects.filter(latest=True).exclude(kind="namespace")
        latest = latest.filter(kind=wanted.kind) if wanted.kind else latest
        rows = latest.select_related("deployment__share").order_by("kind", "key")
        return Response({"results": VersionSerializer(rows, many=True).data, "next": None})
