"""The fields that lists can show, and be filtered and sorted by."""

from typing import get_args

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.fields.declared import fields_in, own_pins
from cases.fields.models import Backfill
from kirto.api.fields import ExactText, Shape
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.requests import TypedRequest, queried
from kirto.engine.documents import FieldType


class FieldFilter(TypedRequest):
    definition: ExactText | None = None


class DeclaredField(Shape):
    definition = serializers.CharField()
    name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    type = serializers.CharField(allow_null=True, help_text=f"{', '.join(get_args(FieldType))}, or none.")
    filling = serializers.BooleanField(help_text="Cases of earlier versions may not have it yet.")


class Fields(APIView):
    abilities = {"GET": Ability.READ_DEFINITIONS}

    @extend_schema(
        operation_id="fields_list", parameters=[FieldFilter.serializer], responses=listing(DeclaredField)
    )
    def get(self, request: Request) -> Response:
        """Those that the latest version of each process and case declares."""
        wanted = queried(FieldFilter, request.query_params).definition
        filled = set(Backfill.objects.filter(finished=True).values_list("kind", "definition", "version"))
        rows = [
            {"definition": pin.key, "name": field.name, "label": field.label, "type": field.type}
            | {"filling": pin.version > 1 and (pin.kind, pin.key, pin.version) not in filled}
            for pin in own_pins()
            if wanted in (None, pin.key)
            for field in fields_in(pin)
        ]
        return Response({"results": rows, "next": None})
