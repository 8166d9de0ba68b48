"""The routes under /api/public. They know no user, so a sign-in in the same browser changes nothing."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import BaseThrottle
from rest_framework.views import APIView

from cases.inbox.views import visible_task
from cases.outsiders import limits, links
from cases.outsiders.public_forms import PublicForm, no_form
from kirto.accounts import workspaces
from kirto.accounts.authentication import caller
from kirto.api.fields import FreeText, Shape, Variables
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from kirto.database.sql import give_back_connection
from kirto.files import custody
from kirto.files.downloads import download
from kirto.files.uploads import UploadParser, file_problems
from kirto.workspaces import enter

# A link's code, or for a start form a random text that the page makes up.
CODE = "Kirto-Code"


class Submission(TypedRequest):
    variables: Variables = field(default_factory=dict)


class _Accepting(TypedRequest):
    accept: FreeText = ""


class _PublicView(APIView):
    authentication_classes = []
    permission_classes = []
    throttle_classes: Sequence[type[BaseThrottle]] = [limits.Requests]
    http_method_names = ["get", "post"]
    schema = None

    def initial(self, request: Request, *arguments: Any, **named: Any) -> None:
        super().initial(request, *arguments, **named)
        if not workspaces.exists(named["workspace"]):
            raise no_form() if "key" in named else links.unusable("wrong")
        enter(named["workspace"])

    def finalize_response(self, request: Request, response: Any, *arguments: Any, **named: Any) -> Response:
        response["Cache-Control"] = "no-store"
        return super().finalize_response(request, response, *arguments, **named)


class _UploadView(_PublicView):
    parser_classes = [UploadParser]
    throttle_classes = [limits.Requests, limits.Uploads]

    def get_parser_context(self, request: Any) -> dict[str, Any]:
        return super().get_parser_context(request) | {"limit": settings.KIRTO_MAX_PUBLIC_FILE_BYTES}


def _secret(request: Request) -> str:
    if not 16 <= len(secret := request.headers.get(CODE, "")) <= 100:
        raise Problem(400, f"The header {CODE} must be a random text of 16 to 100 characters.")
    return secret


def _link(request: Request) -> links.Link:
    return links.Link(request.headers.get(CODE, ""))


def _accept(request: Request) -> str:
    return queried(_Accepting, request.query_params).accept


class FormView(_PublicView):
    def get(self, request: Request, workspace: str, key: str) -> Response:
        return Response(PublicForm(key).page())

    def post(self, request: Request, workspace: str, key: str) -> Response:
        form = PublicForm(key)
        limits.Starts().allow_request(request, self)
        case = form.start(validated(Submission, request.data).variables, _secret(request))
        return Response({"reference": case.hex[:8]}, 201)


class FormFilesView(_UploadView):
    def post(self, request: Request, workspace: str, key: str) -> Response:
        form = PublicForm(key)
        return Response(form.visit(_secret(request)).receive(request, form.form, _accept(request)).value, 201)


class TaskView(_PublicView):
    def get(self, request: Request, workspace: str) -> Response:
        return Response(_link(request).page())

    def post(self, request: Request, workspace: str) -> Response:
        _link(request).answer(validated(Submission, request.data).variables)
        return Response({})


class TaskFilesView(_UploadView):
    def post(self, request: Request, workspace: str) -> Response:
        link = _link(request)
        return Response(link.visit.receive(request, link.open().form, _accept(request)).value, 201)


class TaskFileView(_PublicView):
    def get(self, request: Request, workspace: str, sha256: str) -> StreamingHttpResponse:
        file = _link(request).file(sha256)
        give_back_connection()
        with file_problems():
            return download(request, custody.store().open(sha256), file.name)


class MadeLink(Shape):
    url = serializers.CharField()
    expires_at = serializers.DateTimeField()


class MakeLinkView(APIView):
    abilities = {"POST": Ability.WORK_ON_TASKS}
    shows_secret = True

    @extend_schema(
        summary="Make a task's link, in place of its earlier ones", request=None, responses={201: MadeLink}
    )
    def post(self, request: Request, id: UUID) -> Response:
        return Response(links.make(visible_task(request, id), caller(request)), 201)
