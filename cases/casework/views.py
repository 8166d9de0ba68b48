from collections.abc import Callable
from uuid import UUID

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.access import visible_case
from cases.casework import actions, withheld
from cases.casework.overview import overview
from cases.casework.serializers import CasePlanSerializer, WithheldToolsSerializer
from cases.refusals import refusals
from cases.stepping.transaction import reading
from kirto.accounts.authentication import caller
from kirto.accounts.models import User
from kirto.api.policy import Ability
from kirto.api.requests import Asked, validated


def _plan(id: UUID, user: User) -> Response:
    with refusals(), reading(id) as case:
        return Response(CasePlanSerializer(overview(id, case, user, timezone.now())).data)


def _act(
    request: Request, id: UUID, node: int, body: type[Asked], action: Callable[[UUID, User, int, Asked], None]
) -> Response:
    user = caller(request)
    visible_case(user, id)
    with refusals():
        action(id, user, node, validated(body, request.data))
    return _plan(id, user)


class PlanView(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(summary="Read a case's plan", tags=["case work"], responses=CasePlanSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        visible_case(caller(request), id)
        return _plan(id, caller(request))


class WithheldView(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(
        summary="Read which tools an agent lacked at each turn, and why",
        tags=["case work"],
        responses=WithheldToolsSerializer,
    )
    def get(self, request: Request, id: UUID, node: int) -> Response:
        visible_case(caller(request), id)
        with refusals():
            return Response({"turns": list(withheld.by_turn(id, node))})


class TransitionView(APIView):
    abilities = {"POST": Ability.WORK_ON_PLAN_ITEMS}

    @extend_schema(
        summary="Start, disable, raise, complete, suspend or terminate a plan item",
        tags=["case work"],
        request=actions.PlanTransition.serializer,
        responses=CasePlanSerializer,
    )
    def post(self, request: Request, id: UUID, node: int) -> Response:
        return _act(request, id, node, actions.PlanTransition, actions.make_transition)


class PlanningView(APIView):
    abilities = {"POST": Ability.WORK_ON_PLAN_ITEMS}

    @extend_schema(
        summary="Plan a discretionary item",
        tags=["case work"],
        request=actions.Planning.serializer,
        responses=CasePlanSerializer,
    )
    def post(self, request: Request, id: UUID, node: int) -> Response:
        return _act(request, id, node, actions.Planning, actions.plan_item)


class CaseFileView(APIView):
    abilities = {"POST": Ability.WORK_ON_PLAN_ITEMS}

    @extend_schema(
        summary="Change a case file item",
        tags=["case work"],
        request=actions.CaseFileChange.serializer,
        responses=CasePlanSerializer,
    )
    def post(self, request: Request, id: UUID, node: int) -> Response:
        return _act(request, id, node, actions.CaseFileChange, actions.change_file)
