from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts.authentication import caller
from kirto.api.fields import Shape
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.calls import environment
from kirto.calls.models import EnvironmentVariable
from modeler.environment import set_variable, unpaired, users


class UnpairedSecretSerializer(Shape):
    secret = serializers.CharField()
    origin = serializers.CharField()
    oauth2 = serializers.BooleanField()


class EnvironmentVariableSerializer(Shape):
    name = serializers.CharField()
    value = serializers.CharField(
        allow_null=True, help_text="Null if a model names it and nobody has set it."
    )
    updated_at = serializers.DateTimeField(allow_null=True)
    updated_by = serializers.CharField(allow_null=True)
    used_by = serializers.ListField(child=serializers.CharField())
    unpaired = UnpairedSecretSerializer(many=True, help_text="Secrets that may not go to this address yet.")


class EnvironmentValue(TypedRequest):
    value: str = field(max_length=environment.MAX_VALUE)
    pair: list[str] = field(default_factory=list, max_length=100, help_text="Secrets that may go there too.")


class EnvironmentView(APIView):
    abilities = {"GET": Ability.READ_ENVIRONMENT}

    @extend_schema(operation_id="env_list", responses=listing(EnvironmentVariableSerializer))
    def get(self, request: Request) -> Response:
        """The values of `${env.NAME}` in this workspace."""
        stored, using = {row.name: row for row in EnvironmentVariable.objects.all()}, users()
        rows = [
            {each: getattr(stored.get(name), each, None) for each in ("value", "updated_at", "updated_by")}
            | {"name": name, "used_by": [each.reference.key for each in using.get(name, ())]}
            | {"unpaired": unpaired(using.get(name, ()))}
            for name in sorted({*stored, *using})
        ]
        return Response({"results": EnvironmentVariableSerializer(rows, many=True).data, "next": None})


class VariableView(APIView):
    abilities = {"PUT": Ability.SET_ENVIRONMENT, "DELETE": Ability.SET_ENVIRONMENT}

    @extend_schema(request=EnvironmentValue.serializer, responses={204: None})
    @transaction.atomic
    def put(self, request: Request, name: str) -> Response:
        """Set a value. The next call of every case uses it."""
        asked = validated(EnvironmentValue, request.data)
        set_variable(name, asked.value, caller(request), asked.pair)
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Remove a value. Calls that need it become incidents."""
        if not (name.isprintable() and environment.remove(name, caller(request))):
            raise Problem(404, f"There is no variable {name!r}.")
        return Response(status=204)
