"""Secrets are written here and never read back."""

import os
from collections import defaultdict
from typing import Annotated, Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto import workspaces
from kirto.accounts import configured_secrets, secrets
from kirto.accounts.authentication import caller
from kirto.accounts.models import Pairing, Secret, User
from kirto.accounts.secret_variables import ENVIRONMENT_PREFIX, variable_of
from kirto.api.paging import listing
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated


class SecretSenderSerializer(serializers.Serializer[Any]):
    by = serializers.CharField(help_text="Gate or Sign-in")
    origin = serializers.CharField()


class SecretSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    kept_in = serializers.ChoiceField(["store", "environment", "nowhere"])
    origins = serializers.ListField(child=serializers.CharField())
    also_sent = SecretSenderSerializer(many=True, help_text="By configuration, which needs no pairing.")
    updated = serializers.DateTimeField(allow_null=True)
    updated_by = serializers.CharField(allow_null=True)


class SecretValue(TypedRequest):
    value: str = field(max_length=65_536, write_only=True)


class OriginField(serializers.CharField):
    def run_validation(self, data: Any = empty) -> str:
        try:
            return secrets.origin_of(super().run_validation(data))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None


class Origin(TypedRequest):
    origin: Annotated[str, OriginField] = field(max_length=300)


class NewPairing(Origin):
    oauth2: bool = field(default=False, help_text="Only for a connection that buys tokens with the secret.")


def _checked(name: str) -> str:
    if not name.isprintable() or name != name.strip() or len(name) > 150:
        raise Problem(400, "A secret's name has up to 150 printable characters and no space at either end.")
    return name


def _manager(request: Request) -> User:
    if not secrets.may_manage(caller(request)):
        raise Problem(403, "Only an admin manages the secrets of 'default', which Gate and sign-in use too.")
    return caller(request)


class SecretsView(APIView):
    abilities = {"GET": Ability.LIST_SECRETS}

    @extend_schema(
        summary="List secrets by name", operation_id="secrets_list", responses=listing(SecretSerializer)
    )
    def get(self, request: Request) -> Response:
        stored = {row.name: row for row in Secret.objects.defer("sealed")}
        origins = defaultdict(list)
        for name, origin in Pairing.objects.order_by("origin").values_list("secret", "origin"):
            origins[name].append(origin)
        senders: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for use in () if workspaces.qualifier() else configured_secrets.uses():
            senders[use.secret].add((use.by, secrets.origin_of(use.url)))
        names = {*stored, *origins, *senders}
        variables = {name for name in os.environ if name.startswith(ENVIRONMENT_PREFIX)}
        shown = not workspaces.qualifier() or may(caller(request), Ability.MANAGE_INSTALLATION)
        for variable in variables - {variable_of(name) for name in names} if shown else ():
            names.add(variable.removeprefix(ENVIRONMENT_PREFIX).lower().replace("_", "-"))
        results = []
        for name in sorted(names):
            row = stored.get(name)
            elsewhere = "environment" if variable_of(name) in variables else "nowhere"
            results.append(
                {
                    "name": name,
                    "kept_in": "store" if row else elsewhere,
                    "origins": origins[name],
                    "also_sent": [{"by": by, "origin": origin} for by, origin in sorted(senders[name])],
                    "updated": row and row.updated,
                    "updated_by": row and row.updated_by,
                }
            )
        return Response({"results": results, "next": None})


class SecretView(APIView):
    abilities = {"PUT": Ability.MANAGE_SECRETS, "DELETE": Ability.MANAGE_SECRETS}

    @extend_schema(summary="Store a secret", request=SecretValue.serializer, responses={204: None})
    def put(self, request: Request, name: str) -> Response:
        if "/" in name:
            raise Problem(400, f"A secret's name cannot have a slash. Try {name.replace('/', '-')!r}.")
        secrets.store(_checked(name), validated(SecretValue, request.data).value, _manager(request))
        return Response(status=204)

    @extend_schema(summary="Remove a secret and its pairings", responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        if not secrets.remove(_checked(name), _manager(request)):
            raise Problem(404, f"No secret {name!r} is stored or paired.")
        return Response(status=204)


class OriginsView(APIView):
    abilities = {"POST": Ability.MANAGE_SECRETS, "DELETE": Ability.MANAGE_SECRETS}

    @extend_schema(
        summary="Pair a secret with an origin", request=NewPairing.serializer, responses={204: None}
    )
    def post(self, request: Request, name: str) -> Response:
        asked = validated(NewPairing, request.data)
        try:
            secrets.pair(_checked(name), asked.origin, _manager(request), asked.oauth2)
        except secrets.NotPaired as refusal:
            raise Problem(403, str(refusal)) from None
        return Response(status=204)

    @extend_schema(summary="End a pairing", parameters=[Origin.serializer], responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        origin = queried(Origin, request.query_params).origin
        secrets.unpair(_checked(name), origin, _manager(request))
        return Response(status=204)
