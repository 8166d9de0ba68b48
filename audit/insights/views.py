from collections.abc import Callable
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from audit.insights import diagrams, figures, heat_map
from audit.insights import serializers as shapes
from audit.insights.cost import cost
from audit.insights.paths import paths
from audit.insights.period import Period
from audit.insights.sides import side
from cases import clock
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.requests import queried
from modeler.shares.views import share_at

Handler = TypeVar("Handler", bound=Callable[..., Response])


class InsightView(APIView):
    abilities = {"GET": Ability.READ_INSIGHTS}

    def period(self, key: str) -> Period:
        asked = queried(shapes.PeriodQuery, self.request.query_params)
        return Period(key, asked.version, asked.days, asked.zone, clock.now())


def _described(summary: str, responses: Any, **options: Any) -> Callable[[Handler], Handler]:
    return extend_schema(
        summary=summary, parameters=[shapes.PeriodQuery.serializer], responses=responses, **options
    )


def _whole(shape: type[Serializer[Any]], rows: list[dict[str, Any]]) -> Response:
    return Response({"results": shape(rows, many=True).data, "next": None})


class DefinitionsView(InsightView):
    @_described("Count cases by definition", listing(shapes.ActivitySerializer), operation_id="insights_list")
    def get(self, request: Request) -> Response:
        return _whole(shapes.ActivitySerializer, figures.definitions(self.period("").since))


class VolumeView(InsightView):
    @_described("Volume and duration over time", shapes.VolumeSerializer)
    def get(self, request: Request, key: str) -> Response:
        return Response(figures.volume(self.period(key)))


class HeatView(InsightView):
    @_described("Visits and time by element, with the diagram", shapes.HeatSerializer)
    def get(self, request: Request, key: str) -> Response:
        period = self.period(key)
        pin = diagrams.pin_of(key, period.version)
        heat, drawn = heat_map.heat(period), {each["id"]: each for each in diagrams.elements_of(pin)}
        heat["elements"] = [
            row | drawn[row["element"]] for row in heat["elements"] if row["element"] in drawn
        ]
        diagram = {"kind": pin.kind, "version": pin.version, "xml": diagrams.diagram_of(pin)}
        return Response(shapes.HeatSerializer(diagram | heat).data)


class PathsView(InsightView):
    @extend_schema(
        summary="The paths that ended cases took",
        parameters=[shapes.PathsQuery.serializer],
        responses=shapes.TakenPathsSerializer,
    )
    def get(self, request: Request, key: str) -> Response:
        rank = queried(shapes.PathsQuery, request.query_params).rank
        return Response(shapes.TakenPathsSerializer(paths(self.period(key), rank)).data)


class IncidentsView(InsightView):
    @_described("Incidents over time and by cause", shapes.IncidentFiguresSerializer)
    def get(self, request: Request, key: str) -> Response:
        return Response(figures.incidents(self.period(key)))


class WaitingView(InsightView):
    @_described("Open tasks by element", listing(shapes.WaitingWorkSerializer))
    def get(self, request: Request, key: str) -> Response:
        return _whole(shapes.WaitingWorkSerializer, figures.waiting(self.period(key)))


class TokensView(InsightView):
    @_described("Tokens by agent", listing(shapes.AgentTokensSerializer))
    def get(self, request: Request, key: str) -> Response:
        return _whole(shapes.AgentTokensSerializer, figures.tokens(self.period(key)))


class CostView(InsightView):
    @_described("What Gate priced the cases' calls at", shapes.CostSerializer)
    def get(self, request: Request, key: str) -> Response:
        return Response(shapes.CostSerializer(cost(self.period(key))).data)


class VerdictsView(InsightView):
    @_described("How often people say no after an agent's work", listing(shapes.VerdictTallySerializer))
    def get(self, request: Request, key: str) -> Response:
        return _whole(shapes.VerdictTallySerializer, figures.verdicts(self.period(key)))


class SidesView(InsightView):
    @extend_schema(summary="Compare the two sides of a share", responses=shapes.SidesSerializer)
    def get(self, request: Request, key: str, id: int) -> Response:
        began, now = share_at(id).deployment.created_at, clock.now()
        period = Period(key, None, (now - began).days + 2, ZoneInfo("UTC"), now)
        sides = {"live": side(period, id, False), "tried": side(period, id, True)}
        return Response(shapes.SidesSerializer(sides).data)


class NamesView(InsightView):
    abilities = {"GET": Ability.READ_DEFINITIONS}

    @_described("The names of a definition's elements", listing(shapes.NamedElementSerializer))
    def get(self, request: Request, key: str) -> Response:
        pin = diagrams.pin_of(key, self.period(key).version)
        return _whole(shapes.NamedElementSerializer, diagrams.elements_of(pin))
