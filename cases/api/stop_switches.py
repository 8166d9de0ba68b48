"""Stop switches: suspending a definition, and stopping an agent, a connection or all outside calls."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.refusals import refusals
from cases.suspension import release_switch
from kirto.accounts.authentication import caller
from kirto.api.fields import ExactText
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.calls import stop_switches
from kirto.calls.models import StopSwitch
from modeler.pinning import pins_for


class HoldChange(TypedRequest):
    kind: str = field(choices=StopSwitch.KINDS)
    key: ExactText = field(
        default="", allow_blank=True, help_text="The definition, agent or connection; none for calls."
    )
    why: ExactText = field(max_length=2000, trim_whitespace=True)

    def __post_init__(self) -> None:
        if (self.kind == "calls") == bool(self.key):
            raise serializers.ValidationError(
                {"key": "The stop switch for calls has no key, and every other one has a key."}
            )


class HoldSerializer(serializers.ModelSerializer[StopSwitch]):
    class Meta:
        model = StopSwitch
        fields = read_only_fields = ("kind", "key", "by", "why", "since")


class Holds(generics.ListAPIView[StopSwitch]):
    abilities = {"GET": Ability.READ_STOP_SWITCHES, "POST": Ability.SET_STOP_SWITCHES}
    serializer_class = HoldSerializer
    pagination_class = CursorPage

    def get_queryset(self) -> QuerySet[StopSwitch]:
        return StopSwitch.objects.all()

    @extend_schema(request=HoldChange.serializer, responses={201: HoldSerializer})
    def post(self, request: Request) -> Response:
        body = validated(HoldChange, request.data)
        kind, key = body.kind, body.key
        if key:
            # A misspelt name must not look like a switch that was thrown.
            with refusals():
                pins_for(key, None if kind == "definition" else kind, retired=True)
        return Response(
            HoldSerializer(stop_switches.place(kind, key, caller(request).username, body.why)).data, 201
        )


class Release(APIView):
    abilities = {"POST": Ability.SET_STOP_SWITCHES}

    @extend_schema(request=HoldChange.serializer, responses={204: None})
    def post(self, request: Request) -> Response:
        body = validated(HoldChange, request.data)
        if not release_switch(body.kind, body.key, caller(request).username, body.why):
            raise Problem(409, "There is no such stop switch; it may have been released already.")
        return Response(status=204)
