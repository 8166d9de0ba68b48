"""The names that an editor offers at an element."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.api.policy import Ability
from kirto.api.requests import TypedRequest, field, queried
from modeler.api.drafts import changes_beside, draft_at, files_of
from modeler.checking import checker_of


class Place(TypedRequest):
    element: str = field(default="", allow_blank=True, help_text="The id of an element or a flow.")


class SuggestionSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    type = serializers.CharField()


class SuggestionsSerializer(serializers.Serializer[Any]):
    variables = SuggestionSerializer(many=True, help_text="Those that can exist there, and their fields.")
    result = SuggestionSerializer(many=True, help_text="The parts of the result of the element's job.")
    read = serializers.ListField(child=serializers.CharField(), help_text="All that the model reads.")


class SuggestionsView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(parameters=[Place.serializer], responses=SuggestionsSerializer)
    def get(self, request: Request, id: int) -> Response:
        """What an expression on one element of a draft can name."""
        files = files_of(draft := draft_at(id))
        checker = checker_of([*changes_beside(draft), *files])
        found = checker.suggestions(files[0].document, queried(Place, request.query_params).element)
        return Response(SuggestionsSerializer(found).data)
