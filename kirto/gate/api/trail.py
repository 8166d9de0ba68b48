from collections.abc import AsyncIterator, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from asgiref.sync import sync_to_async
from django.db.models import Exists, OuterRef, Q
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import workspaces
from kirto.accounts.authentication import caller
from kirto.api.fields import VariablesField
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried
from kirto.gate.api.policy import GateFileVersionSerializer
from kirto.gate.config.schema import Hop
from kirto.gate.models import TrailEntry
from kirto.gate.trail import reading
from kirto.gate.trail.calls import Call, calls_in
from kirto.gate.trail.writer import least_id
from kirto.ledger.links import Broken
from kirto.ledger.permits import Approval
from kirto.workspaces import current


class GateFindingSerializer(serializers.Serializer[Any]):
    guardrail = serializers.CharField()
    kind = serializers.CharField()
    action = serializers.CharField(help_text="block, rewrite or flag")
    direction = serializers.CharField(help_text="request or reply")
    controls = serializers.ListField(child=serializers.CharField())


class GateUsageSerializer(serializers.Serializer[Any]):
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cached_tokens = serializers.IntegerField()
    estimated = serializers.BooleanField()
    reasoning_tokens = serializers.IntegerField(help_text="Part of the output.")
    cache_write_tokens = serializers.IntegerField(help_text="Part of the input.")
    cache_write_1h_tokens = serializers.IntegerField(help_text="Part of the cache writes.")
    compaction_tokens = serializers.IntegerField(help_text="Part of the input and the output.")


class GateBoundSerializer(serializers.Serializer[Any]):
    tokens = serializers.IntegerField(help_text="The limit that Gate put on each choice's output.")
    asked = serializers.IntegerField(allow_null=True, help_text="The caller's own limit.")
    budget = serializers.CharField()


class GateClaimSerializer(serializers.Serializer[Any]):
    case = serializers.CharField()
    step = serializers.CharField()
    call = serializers.CharField()


class GatePermitSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    workspace = serializers.CharField()
    definition = serializers.CharField()
    case = serializers.CharField()
    element = serializers.CharField()
    call = serializers.CharField()
    idempotency_key = serializers.CharField()
    approvers = serializers.ListField(child=serializers.CharField())
    signers = serializers.ListField(child=serializers.CharField())
    values = serializers.DictField(child=serializers.CharField(), help_text="Salted digests, by name.")


class GateApprovalSerializer(serializers.Serializer[Any]):
    by = serializers.CharField()
    on_behalf_of = serializers.CharField()
    signed = serializers.BooleanField()
    values = VariablesField()
    too_large = serializers.ListField(
        child=serializers.CharField(), help_text="The values of which the permit has only a digest."
    )

    def to_representation(self, instance: Approval) -> dict[str, Any]:
        shown = {name: getattr(instance, name) for name in ("by", "on_behalf_of", "values")}
        return shown | {"signed": instance.signature is not None, "too_large": list(instance.digests)}


class GateShadowSerializer(serializers.Serializer[Any]):
    rule = serializers.CharField()
    file = serializers.CharField()
    profile = serializers.CharField()
    action = serializers.CharField(help_text="allow or deny")
    failed = serializers.BooleanField(help_text="It could not be evaluated, and so would deny.")


class RecordSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField()
    message = serializers.CharField()
    rule = serializers.CharField()
    rule_file = serializers.CharField(help_text="The workspace's file that has the rule, if one does.")
    controls = serializers.ListField(child=serializers.CharField())
    findings = GateFindingSerializer(many=True)
    rewritten = serializers.ListField(child=serializers.CharField())
    changed = serializers.BooleanField()
    upstream = serializers.CharField()
    digest = serializers.CharField()


class GateDecisionSerializer(RecordSerializer):
    verdict = serializers.CharField(help_text="allowed or refused")
    key = serializers.CharField()
    profile = serializers.CharField()
    agent = serializers.CharField()
    user = serializers.CharField()
    hop = serializers.CharField()
    method = serializers.CharField()
    target = serializers.CharField()
    routine = serializers.BooleanField()
    claim = GateClaimSerializer()
    policy = serializers.CharField()
    writes = serializers.BooleanField()
    permit_required = serializers.BooleanField(help_text="Whether writes to the upstream need a permit.")
    permit = GatePermitSerializer(allow_null=True)
    bound = GateBoundSerializer(allow_null=True)
    rule_files = GateFileVersionSerializer(many=True, help_text="The workspace's, as they were in force.")
    shadows = GateShadowSerializer(many=True, help_text="What rules in shadow would have done.")


class GateSettlementSerializer(RecordSerializer):
    outcome = serializers.CharField(help_text="completed, upstream_error, blocked, failed or disconnected")
    status = serializers.IntegerField(allow_null=True)
    streamed = serializers.BooleanField()
    scrubbed = serializers.BooleanField()
    usage = GateUsageSerializer(allow_null=True)
    cost = serializers.DecimalField(None, None, allow_null=True, coerce_to_string=True)
    first_byte_ms = serializers.FloatField(allow_null=True)
    duration_ms = serializers.FloatField()
    reservation_kept = serializers.BooleanField(help_text="Whether `usage` is all that the call was allowed.")
    abandoned = GateUsageSerializer(
        allow_null=True, help_text="Also charged, for a provider that timed out before its fallback ran."
    )
    price_list = serializers.CharField(help_text="Where the price came from, when not from the file.")


class GateCallSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="decided.id")
    at = serializers.DateTimeField()
    decided = GateDecisionSerializer()
    settled = GateSettlementSerializer(allow_null=True)
    approvals = GateApprovalSerializer(
        many=True,
        allow_null=True,
        help_text="Those of the permit it spent. Null if the case is erased or another workspace's.",
    )


class GateVerdictSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    verdict = serializers.CharField(
        help_text="allowed, refused, or what became of an allowed call that Gate ended"
    )
    reason = serializers.CharField()
    message = serializers.CharField()
    rule = serializers.CharField()
    controls = serializers.ListField(child=serializers.CharField())
    rewritten = serializers.ListField(child=serializers.CharField())


class TrailFilter(TypedRequest):
    case: str | None = None
    key: str | None = None
    hop: Hop | None = None
    target: str | None = field(
        default=None, help_text="Part of the name of the model or tool, or of the path."
    )
    agent: str | None = field(default=None, help_text="Part of the agent's name.")
    after: datetime | None = None
    before: datetime | None = None
    verdict: Literal["allowed", "refused", "failed", "findings", "shadow"] | None = None
    routine: bool = field(default=True, help_text="Whether to list handshakes and listings too.")


class GateVerificationSerializer(serializers.Serializer[Any]):
    whole = serializers.BooleanField()
    records = serializers.IntegerField()
    chains = serializers.IntegerField()
    problem = serializers.CharField()


def _calls(ids: list[str]) -> list[Call]:
    found = calls_in(reading.lines_of(TrailEntry.objects.filter(call__in=ids)))
    return [found[id] for id in ids if id in found]


def _call(id: str) -> Call:
    for call in _calls([id] if id.isalnum() else []):
        return call
    raise Problem(404, "The trail has no call with this id.")


def _ended(**how: Any) -> Q:
    return Q(Exists(TrailEntry.objects.filter(call=OuterRef("call"), **how)))


class TrailView(GenericAPIView[TrailEntry]):
    abilities = {"GET": Ability.READ_GATE}
    pagination_class = CursorPage

    @extend_schema(
        operation_id="gate_trail_list",
        parameters=[TrailFilter.serializer],
        responses=GateCallSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """The calls on the trail, newest first."""
        wanted = queried(TrailFilter, request.query_params.dict())
        columns: dict[str, str | None] = {"case": wanted.case, "key": wanted.key, "hop": wanted.hop}
        columns |= {"target__icontains": wanted.target, "agent__icontains": wanted.agent}
        for lookup, at in (("call__gte", wanted.after), ("call__lt", wanted.before)):
            columns[lookup] = least_id(at) if at else None
        entries = TrailEntry.objects.filter(
            state__in=reading.FIRST_RECORDS, **{name: value for name, value in columns.items() if value}
        )
        verdicts = {
            "allowed": Q(state="allowed"),
            "refused": Q(state="refused") | _ended(state="blocked"),
            "failed": _ended(state__in=("failed", "upstream_error")),
            "findings": _ended(findings=True),
            "shadow": Q(shadowed=True),
        }
        if wanted.verdict:
            entries = entries.filter(verdicts[wanted.verdict])
        if not wanted.routine:
            entries = entries.exclude(routine=True, state="allowed")
        page = self.paginate_queryset(entries) or []
        return self.get_paginated_response(
            GateCallSerializer(_calls([row.call for row in page]), many=True).data
        )


class CallView(APIView):
    abilities = {"GET": Ability.READ_GATE}

    @extend_schema(responses=GateCallSerializer)
    def get(self, request: Request, id: str) -> Response:
        return Response(GateCallSerializer(_call(id)).data)


class VerdictView(APIView):
    # A trail id cannot be guessed: whoever has one read it in a case that they may see.
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(responses=GateVerdictSerializer)
    def get(self, request: Request, id: str) -> Response:
        """What Gate made of one call, without who made it."""
        call = _call(id)
        decided, settled = call.decided, call.settled
        deciding = settled if settled and settled.reason else decided
        return Response(
            {
                "id": id,
                "verdict": settled.outcome if settled and settled.reason else decided.verdict,
                **{name: getattr(deciding, name) for name in ("reason", "message", "rule", "controls")},
                "rewritten": sorted({*decided.rewritten, *(settled.rewritten if settled else ())}),
            }
        )


def _spans_workspaces(request: Request) -> bool:
    return may(caller(request), Ability.MANAGE_INSTALLATION) or len(workspaces.names()) == 1


class VerifyView(APIView):
    abilities = {"GET": Ability.READ_GATE}

    @extend_schema(responses=GateVerificationSerializer)
    def get(self, request: Request) -> Response:
        """Checks every hash and signature of the stored trail."""
        try:
            verified = reading.verify_stored()
        except Broken as broken:
            return Response({"whole": False, "records": 0, "chains": 0, "problem": str(broken)})
        records = verified.records if _spans_workspaces(request) else TrailEntry.objects.count()
        return Response({"whole": True, "records": records, "chains": verified.chains, "problem": ""})


async def _in_pages(lines: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django would gather a plain iterator in memory before sending any of it."""
    while page := await sync_to_async(lambda: b"".join(islice(lines, reading.PAGE)))():
        yield page


class ExportView(APIView):
    abilities = {"GET": Ability.EXPORT_GATE_TRAIL}

    @extend_schema(responses={(200, "application/jsonl"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> StreamingHttpResponse:
        """The workspace's part of the trail. For an admin, or with one workspace, that is the whole."""
        if _spans_workspaces(request):
            lines = reading.export_lines(reading.manifest())
        else:
            lines = reading.excerpt_lines(TrailEntry.objects.all(), current())
        return StreamingHttpResponse(
            _in_pages(lines),
            content_type="application/jsonl",
            headers={"Content-Disposition": 'attachment; filename="gate-trail.jsonl"'},
        )
