from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from audit.gate_rules.trial import MOST_CALLS, SHOWN_OF_EACH, USUAL_DAYS, try_on_past_calls
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.engine import read_document
from kirto.gate.rule_files.reading import MOST_BYTES
from modeler.api.drafts import draft_at


class PastCallsRequest(TypedRequest):
    content: str | None = field(
        default=None, trim_whitespace=False, max_length=MOST_BYTES, help_text="In place of the saved draft."
    )
    days: int = field(default=USUAL_DAYS, min_value=1, max_value=3650)


class PastCallSerializer(serializers.Serializer[Any]):
    outcome = serializers.CharField(help_text="refused, let_through, shadow or undetermined")
    rule = serializers.CharField()
    why = serializers.CharField()
    id = serializers.CharField(source="call.decided.id", help_text="On the trail.")
    at = serializers.DateTimeField(source="call.at")
    key = serializers.CharField(source="call.decided.key")
    hop = serializers.CharField(source="call.decided.hop")
    upstream = serializers.CharField(source="call.decided.upstream")
    method = serializers.CharField(source="call.decided.method")
    target = serializers.CharField(source="call.decided.target")
    case = serializers.CharField(source="call.decided.claim.case")


class PastCallCountsSerializer(serializers.Serializer[Any]):
    refused = serializers.IntegerField(help_text="Allowed then, and refused by the draft.")
    let_through = serializers.IntegerField(help_text="Refused by this file then, and by no rule now.")
    shadow = serializers.IntegerField(help_text="Would change if the rules in shadow were enforced.")
    undetermined = serializers.IntegerField()
    same = serializers.IntegerField()


class PastCallsSerializer(serializers.Serializer[Any]):
    since = serializers.DateTimeField()
    cut_short = serializers.BooleanField(help_text=f"Whether only the newest {MOST_CALLS} calls were tried.")
    counts = PastCallCountsSerializer()
    calls = PastCallSerializer(many=True, help_text=f"The newest {SHOWN_OF_EACH} of each outcome but `same`.")


class PastCallsView(APIView):
    abilities = {"POST": Ability.RUN_BACKTESTS}

    @extend_schema(request=PastCallsRequest.serializer, responses=PastCallsSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Put a draft of Gate's rules to the workspace's past calls. Nothing is sent or stored."""
        draft, asked = draft_at(id), validated(PastCallsRequest, request.data)
        if draft.type != "gate":
            raise Problem(400, f"{draft.name} is not a file of Gate's rules.")
        filename, saved = draft.file
        document = read_document(filename, saved if asked.content is None else asked.content.encode())
        if document.errors:
            raise Problem(400, f"Mend the draft first: {document.errors[0].message}")
        (definition,) = document.definitions
        trial = try_on_past_calls({definition.reference.key: definition.model}, asked.days)
        return Response(PastCallsSerializer(trial).data)
