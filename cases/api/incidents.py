"""The incident queue."""

from datetime import datetime

from django.db.models import Count, Max, Min, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.models import Incident
from cases.search import IncidentFilter, open_incidents
from kirto.api.fields import Shape
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability
from kirto.api.requests import field, queried
from kirto.engine.inputs import OUTCOME_UNKNOWN

MAX_CAUSES = 500
# As many as one batch takes by id.
MAX_SELECTED = 10_000


class IncidentSerializer(serializers.ModelSerializer[Incident]):
    definition = serializers.CharField(source="case.definition")
    version = serializers.IntegerField(source="case.version")
    name = serializers.CharField(source="case.name")
    business_key = serializers.CharField(source="case.business_key", allow_null=True)
    asks_outcome = serializers.SerializerMethodField()

    class Meta:
        model = Incident
        read_only_fields = ("id", "case", "element", "code", "message", "raised_at", "outlived")
        fields = (*read_only_fields, "definition", "version", "name", "business_key", "asks_outcome")

    def get_asks_outcome(self, incident: Incident) -> bool:
        return incident.code == OUTCOME_UNKNOWN


class IncidentCause(Shape):
    definition = serializers.CharField(source="case__definition")
    name = serializers.CharField()
    element = serializers.CharField()
    code = serializers.CharField()
    message = serializers.CharField(source="example", help_text="That of one of them.")
    count = serializers.IntegerField()
    oldest = serializers.DateTimeField()
    newest = serializers.DateTimeField()


class IncidentCauses(Shape):
    results = IncidentCause(many=True)


@extend_schema(parameters=[IncidentFilter.serializer])
class Incidents(generics.ListAPIView[Incident]):
    """Open incidents, oldest first."""

    abilities = {"GET": Ability.READ_INCIDENTS}
    serializer_class = IncidentSerializer
    pagination_class = CursorPage
    ordering = "raised_at"

    def get_queryset(self) -> QuerySet[Incident]:
        return open_incidents(queried(IncidentFilter, self.request.query_params)).select_related("case")


class SelectionFilter(IncidentFilter):
    raised_until: datetime | None = field(default=None, help_text="A cause's `newest`.")


class IncidentSelection(Shape):
    incidents = serializers.ListField(child=serializers.UUIDField())
    cases = serializers.IntegerField(help_text="How many cases they are in.")


class Selection(APIView):
    abilities = {"GET": Ability.READ_INCIDENTS}

    @extend_schema(parameters=[SelectionFilter.serializer], responses=IncidentSelection)
    def get(self, request: Request) -> Response:
        """The ids of the oldest 10,000 open incidents that match, for a batch that acts on just those."""
        where = queried(SelectionFilter, request.query_params)
        incidents = open_incidents(where).order_by("raised_at")
        if where.raised_until:
            incidents = incidents.filter(raised_at__lte=where.raised_until)
        found = dict(incidents.values_list("id", "case")[:MAX_SELECTED])
        return Response({"incidents": list(found), "cases": len(set(found.values()))})


class Causes(APIView):
    abilities = {"GET": Ability.READ_INCIDENTS}

    @extend_schema(parameters=[IncidentFilter.serializer], responses=IncidentCauses)
    def get(self, request: Request) -> Response:
        """Open incidents grouped by definition, element and code, the largest group first."""
        causes = (
            open_incidents(queried(IncidentFilter, request.query_params))
            .values("case__definition", "element", "code")
            .annotate(
                count=Count("id"),
                oldest=Min("raised_at"),
                newest=Max("raised_at"),
                name=Max("case__name"),
                example=Max("message"),
            )
            .order_by("-count", "oldest")
        )
        return Response(IncidentCauses({"results": causes[:MAX_CAUSES]}).data)
