"""Listing and adding workspaces, and their sign-off."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import sign_off, workspaces
from kirto.accounts.authentication import caller
from kirto.api.fields import Shape
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.workspaces import within


class WorkspaceSerializer(Shape):
    name = serializers.CharField()
    sign_off = serializers.BooleanField(help_text="Whether a change to what runs needs a second person.")
    passing_scenarios = serializers.BooleanField(help_text="Whether a proposal's scenarios must pass.")


class NewWorkspace(TypedRequest):
    name: str = field(max_length=100)
    sign_off: bool = False
    passing_scenarios: bool = False


class WorkspaceChange(TypedRequest):
    sign_off: bool | None = None
    passing_scenarios: bool | None = None


def _described(name: str) -> dict[str, object]:
    with within(name):
        rule = sign_off.current()
    return {"name": name, "sign_off": rule.required, "passing_scenarios": rule.scenarios}


class WorkspacesView(APIView):
    abilities = {"GET": Ability.MANAGE_INSTALLATION, "POST": Ability.MANAGE_INSTALLATION}

    @extend_schema(
        summary="List workspaces", operation_id="workspaces_list", responses=listing(WorkspaceSerializer)
    )
    def get(self, request: Request) -> Response:
        return Response({"results": [_described(name) for name in workspaces.names()], "next": None})

    @extend_schema(
        summary="Add a workspace", request=NewWorkspace.serializer, responses={201: WorkspaceSerializer}
    )
    def post(self, request: Request) -> Response:
        new = validated(NewWorkspace, request.data)
        workspaces.add(new.name, caller(request), new.sign_off, new.passing_scenarios)
        return Response(_described(new.name), 201)


class WorkspaceView(APIView):
    abilities = {"PATCH": Ability.MANAGE_INSTALLATION}

    @extend_schema(
        summary="Turn sign-off on or off", request=WorkspaceChange.serializer, responses=WorkspaceSerializer
    )
    def patch(self, request: Request, name: str) -> Response:
        asked = validated(WorkspaceChange, request.data)
        if not workspaces.exists(name):
            raise Problem(404, f"There is no workspace {name!r}.")
        with within(name):
            sign_off.change(caller(request), asked.sign_off, asked.passing_scenarios)
        return Response(_described(name))
