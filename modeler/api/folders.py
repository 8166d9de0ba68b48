"""The route behind `kirto pull`."""

from base64 import b64encode
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.api.fields import Shape
from kirto.api.policy import Ability
from modeler import pulling


class FolderSerializer(Shape):
    files = serializers.DictField(child=serializers.CharField(), help_text="In Base64, by path.")
    findings = serializers.ListField(
        child=serializers.CharField(), help_text="Where deploying these would not give what is live."
    )


def pulled() -> dict[str, Any]:
    found = pulling.folder()
    files = {path: b64encode(content).decode() for path, content in found.files.items()}
    return {"files": files, "findings": found.findings}


class FolderView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(responses=FolderSerializer)
    def get(self, request: Request) -> Response:
        """Every live file as it was published, and its model's scenarios."""
        return Response(pulled())
