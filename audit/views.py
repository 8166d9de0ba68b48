from typing import Any, get_args
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from audit import checkpoints, erasure
from audit.link_json import link_json
from audit.stored_exports import export_of, pins_of, replay_stored
from audit.verdicts import Outcome
from cases.access import visible_case
from kirto.accounts.authentication import caller
from kirto.api.fields import ValueField
from kirto.api.paging import listing
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from kirto.engine import Refused
from kirto.ledger.links import Broken
from kirto.ledger.store import chains
from modeler.files import as_utf8
from modeler.pinning import source

JSON_LINES = "application/jsonl"


class AnyAccept(APIView):
    """For downloads, whose type is not the caller's to choose."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


def _download(lines: Any, filename: str) -> HttpResponse:
    disposition = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return HttpResponse(b"".join(lines), content_type=JSON_LINES, headers=disposition)


class LinkSerializer(serializers.Serializer[Any]):
    seq = serializers.IntegerField()
    time = serializers.DateTimeField()
    build = serializers.CharField()
    hash = serializers.CharField()
    outline = serializers.ListField(child=serializers.CharField())
    erased = serializers.BooleanField()
    input = ValueField()
    entries = serializers.ListField(child=ValueField())


class After(TypedRequest):
    after: int = field(default=0, min_value=0, max_value=2**62)


class LinksView(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(parameters=[After.serializer], responses=listing(LinkSerializer))
    def get(self, request: Request, id: UUID) -> Response:
        """The links of a case's record, oldest first."""
        visible_case(caller(request), id)
        page = chains.page_of(str(id), queried(After, request.query_params).after)
        more = len(page) == chains.PAGE
        next = replace_query_param(request.build_absolute_uri(), "after", page[-1].seq) if more else None
        return Response({"results": [link_json(link) for link in page], "next": next})


class SourceView(AnyAccept):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID, hash: str) -> HttpResponse:
        """A file that the case has pinned, in UTF-8. The export has its exact bytes."""
        visible_case(caller(request), id)
        pins = (pin for link in chains.links_of(str(id)) for pin in pins_of(link))
        pin = next((pin for pin in pins if pin.hash == hash), None)
        if pin is None:
            raise Problem(404, "This case has pinned no file with that hash.")
        return HttpResponse(as_utf8(pin.filename, source(hash)), content_type="application/octet-stream")


class ExportView(AnyAccept):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """The record as one file, which `kirto-flow-replay` checks offline."""
        visible_case(caller(request), id)
        try:
            return _download(export_of(id).lines(), f"case-{id}.jsonl")
        except Broken as broken:
            raise Problem(409, f"The record cannot be exported: {broken}.") from broken


class ReplayOptions(TypedRequest):
    allow_build_mismatch: bool = False


class VerdictSerializer(serializers.Serializer[Any]):
    matches = serializers.BooleanField()
    outcome = serializers.ChoiceField(get_args(Outcome))
    message = serializers.CharField()
    links = serializers.IntegerField()
    entries = serializers.IntegerField()
    derived_links = serializers.IntegerField()
    semantics = serializers.IntegerField(allow_null=True)
    signer = serializers.CharField(allow_null=True)
    difference = inline_serializer(
        "Difference",
        {
            "link": serializers.IntegerField(),
            "entry": serializers.IntegerField(),
            "recorded": ValueField(),
            "derived": ValueField(),
        },
        allow_null=True,
    )


class ReplayView(APIView):
    abilities = {"POST": Ability.READ_CASES}

    @extend_schema(parameters=[ReplayOptions.serializer], request=None, responses=VerdictSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Verify the record and derive it again from its inputs. Nothing is called or changed."""
        visible_case(caller(request), id)
        options = queried(ReplayOptions, request.query_params)
        return Response(replay_stored(id, options.allow_build_mismatch))


class Erasure(TypedRequest):
    why: str = field(max_length=1000)


class ErasureView(APIView):
    abilities = {"POST": Ability.ERASE_CASES}

    @extend_schema(request=Erasure.serializer, responses={204: None})
    def post(self, request: Request, id: UUID) -> Response:
        """Erase a closed case's data for good. Its chain still verifies."""
        visible_case(caller(request), id)
        try:
            erasure.erase(id, caller(request).username, validated(Erasure, request.data).why)
        except (Refused, Broken) as refusal:
            raise Problem(409, f"The case was not erased: {refusal}.") from refusal
        return Response(status=204)


class LegalHold(Erasure):
    held: bool


class LegalHoldView(APIView):
    abilities = {"PUT": Ability.PLACE_LEGAL_HOLDS}

    @extend_schema(request=LegalHold.serializer, responses={204: None})
    def put(self, request: Request, id: UUID) -> Response:
        """Keep a case from being erased. Only an admin lifts a legal hold."""
        user = caller(request)
        visible_case(user, id)
        hold = validated(LegalHold, request.data)
        if not hold.held and not may(user, Ability.LIFT_LEGAL_HOLDS):
            raise Problem(403, "Lifting a legal hold needs the role admin.")
        try:
            erasure.set_legal_hold(id, hold.held, user.username, hold.why)
        except Refused as refusal:
            raise Problem(409, f"The legal hold was not changed: {refusal}.") from refusal
        return Response(status=204)


class CheckpointView(AnyAccept):
    abilities = {"GET": Ability.TAKE_CHECKPOINTS}

    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponse:
        """A signed list of the workspace's records, or for an admin of all, for `kirto audit verify`."""
        spans = may(caller(request), Ability.MANAGE_INSTALLATION)
        heads = checkpoints.heads() if spans else checkpoints.heads_in_workspace()
        return _download(checkpoints.write_checkpoint(heads), "checkpoint.jsonl")
