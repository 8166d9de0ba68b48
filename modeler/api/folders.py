"""The routes behind `kirto pull`, and behind the scenarios that `kirto deploy` takes back."""

from base64 import b64encode
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.api.fields import Shape
from kirto.api.policy import Ability
from kirto.api.requests import TypedRequest, field, validated
from modeler import pulling


class FolderSerializer(Shape):
    files = serializers.DictField(child=serializers.CharField(), help_text="In Base64, by path.")
    findings = serializers.ListField(
        child=serializers.CharField(), help_text="Where deploying these would not give what is live."
    )


class ScenarioFile(TypedRequest):
    name: str = field(max_length=500, help_text="Such as refund.bpmn.small-claim.scenario.yaml.")
    text: str = field(max_length=1_000_000, trim_whitespace=False)


class ScenarioFiles(TypedRequest):
    files: list[ScenarioFile] = field(max_length=10_000)


class KeptScenariosSerializer(Shape):
    saved = serializers.ListField(child=serializers.CharField())
    without_model = serializers.ListField(child=serializers.CharField())


def pulled() -> dict[str, Any]:
    found = pulling.folder()
    files = {path: b64encode(content).decode() for path, content in found.files.items()}
    return {"files": files, "findings": found.findings}


def kept(files: list[tuple[str, str]]) -> dict[str, Any]:
    saved, homeless = pulling.keep_scenarios(files)
    return {"saved": saved, "without_model": homeless}


class FolderView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(responses=FolderSerializer)
    def get(self, request: Request) -> Response:
        """Every live file as it was published, and its model's scenarios."""
        return Response(pulled())


class ScenarioFilesView(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}

    @extend_schema(request=ScenarioFiles.serializer, responses=KeptScenariosSerializer)
    def post(self, request: Request) -> Response:
        """Give scenarios to the published models that their file names begin with."""
        return Response(
            kept([(each.name, each.text) for each in validated(ScenarioFiles, request.data).files])
        )
