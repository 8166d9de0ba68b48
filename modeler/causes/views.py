"""The fields that an editor shows for an error."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.engine.documents import MAX_FILE_BYTES, Unreadable
from modeler.api.drafts import changes_beside, draft_at, files_of
from modeler.causes.finding import causes_of
from modeler.checking import conflicts, data_problems, own_problems
from modeler.files import ModelFile


class ModelError(TypedRequest):
    content: str = field(max_length=MAX_FILE_BYTES, trim_whitespace=False, help_text="The draft's XML.")
    message: str = field(max_length=100_000, trim_whitespace=False)
    element: str | None = field(default=None, allow_blank=True)


def _path() -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField())


class CausingSettingSerializer(serializers.Serializer[Any]):
    place = serializers.CharField()
    name = serializers.CharField(source="label")
    path = _path()
    namespace = serializers.CharField(allow_null=True)
    attribute = serializers.CharField(allow_null=True, help_text="Null for the element's text.")
    value = serializers.CharField()
    removable = serializers.BooleanField(help_text="Removing it ends the error, and brings no other.")


class CausingElementSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="label")
    paths = serializers.ListField(child=_path(), help_text="It, and what depends on it.")


class CausesSerializer(serializers.Serializer[Any]):
    settings = CausingSettingSerializer(many=True)
    removal = CausingElementSerializer(allow_null=True)


class CausesView(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}

    @extend_schema(request=ModelError.serializer, responses=CausesSerializer)
    def post(self, request: Request, id: int) -> Response:
        """What causes one of a draft's errors. A path counts elements from the root. Nothing changes."""
        draft, asked = draft_at(id), validated(ModelError, request.data)
        name, others, beside = draft.file[0], files_of(draft)[1:], changes_beside(draft)

        def check(content: bytes) -> list[str]:
            files = [ModelFile.read(name, content, draft), *others]
            found = (*own_problems(files), *data_problems(files, beside)[0], *conflicts(files, (), ()))
            return [each.message for each in found if each.severity == "error" and each.file == name]

        try:
            causes = causes_of(name, asked.content.encode(), asked.element, asked.message, check)
        except Unreadable as error:
            raise Problem(
                400, f"Causes are found in a process, a case or a decision, and {error}."
            ) from error
        return Response(CausesSerializer(causes).data)
