"""The names that an editor offers at an element."""

from itertools import islice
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
from modeler.files import ModelFile
from modeler.models import Draft

MAX_CALLERS = 5


class Place(TypedRequest):
    element: str = field(
        default="", allow_blank=True, help_text="The id of an element, a flow or a decision."
    )


class SuggestionSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    type = serializers.CharField()


class SuggestionsSerializer(serializers.Serializer[Any]):
    variables = SuggestionSerializer(many=True, help_text="Those that can exist there, and their fields.")
    result = SuggestionSerializer(many=True, help_text="The parts of the result of the element's job.")
    read = serializers.ListField(child=serializers.CharField(), help_text="All that the model reads.")


def _naming(decision: str) -> list[Draft]:
    """The processes and cases that have the decision's id in them, the latest first."""
    drafts = Draft.objects.filter(type__in=("bpmn", "cmmn")).order_by("-updated_at").iterator()
    return list(
        islice((each for each in drafts if decision and decision.encode() in each.file[1]), MAX_CALLERS)
    )


class SuggestionsView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(parameters=[Place.serializer], responses=SuggestionsSerializer)
    def get(self, request: Request, id: int) -> Response:
        """What an expression on one element of a draft can name."""
        files = files_of(draft := draft_at(id))
        element, document = queried(Place, request.query_params).element, files[0].document
        if draft.type == "dmn":
            callers = _naming(element)
            beside = (each for caller in callers for each in files_of(caller))
            documents = (ModelFile.read(*each.file, each).document for each in callers)
            found = checker_of([*beside, *files]).in_decision(document, element, documents)
        else:
            found = checker_of([*changes_beside(draft), *files]).suggestions(document, element)
        return Response(SuggestionsSerializer(found).data)
