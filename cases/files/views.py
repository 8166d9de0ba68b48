from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.files.readers import names_for
from kirto.accounts.authentication import caller
from kirto.api.fields import FreeText, Shape
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried
from kirto.database.sql import give_back_connection
from kirto.files import custody
from kirto.files.downloads import download
from kirto.files.uploads import FileUpload, UploadParser, file_problems, receive


class FileValue(Shape):
    name = serializers.CharField()
    type = serializers.CharField(help_text="For a PDF or an image, it is read from the content.")
    size = serializers.IntegerField()
    sha256 = serializers.CharField()


class FileQuery(TypedRequest):
    name: FreeText = field(
        default="", trim_whitespace=False, help_text="Which name to give it, if it has several."
    )


class UploadQuery(TypedRequest):
    accept: FreeText = field(default="", help_text="Refuses any other kind of file, as in `.pdf,image/*`.")


class Uploads(APIView):
    abilities = {"POST": Ability.UPLOAD_FILES}
    parser_classes = [UploadParser]

    @extend_schema(
        summary="Upload a file",
        parameters=[UploadQuery.serializer],
        request=FileUpload.serializer,
        responses={201: FileValue},
    )
    def post(self, request: Request) -> Response:
        accept = queried(UploadQuery, request.query_params).accept
        return Response(receive(request, caller(request).username, accept).value, 201)


class CaseFile(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(
        summary="Download a file of a case",
        parameters=[FileQuery.serializer],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, id: UUID, sha256: str) -> StreamingHttpResponse:
        wanted = queried(FileQuery, request.query_params).name
        if not (names := names_for(caller(request), id, sha256)):
            raise Problem(404, "No file with this hash is in a case or a task that you may see.")
        give_back_connection()
        with file_problems():
            content = custody.store().open(sha256)
        return download(request, content, wanted if wanted in names else names[0])

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)
