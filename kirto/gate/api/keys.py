from datetime import datetime
from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts.authentication import caller
from kirto.accounts.notices import announce
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.gate.api.policy import in_force, regimes_in_force
from kirto.gate.api.spending import GateKeyBudgetSerializer, budgets_of, visible_spending
from kirto.gate.config.regimes import Regime
from kirto.gate.identity import keys
from kirto.gate.models import VirtualKey


class GateKeySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    hint = serializers.CharField(help_text="The key's last characters.")
    profile = serializers.CharField()
    agent = serializers.CharField()
    state = serializers.SerializerMethodField(
        help_text="active, expired, revoked, or refused if Gate's configuration no longer has its profile"
    )
    budgets = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()
    created_by = serializers.CharField()
    expires_at = serializers.DateTimeField(allow_null=True)
    revoked_at = serializers.DateTimeField(allow_null=True)

    @cached_property
    def _regimes(self) -> dict[str, Regime]:
        return regimes_in_force()

    def get_state(self, key: VirtualKey) -> str:
        state, file = keys.state_of(key), in_force()
        return (
            "refused" if state == "active" and file.path and key.profile not in file.policy.regimes else state
        )

    @extend_schema_field(GateKeyBudgetSerializer(many=True))
    def get_budgets(self, key: VirtualKey) -> list[dict[str, Any]]:
        policy = in_force().policy
        if keys.state_of(key) != "active" or key.profile not in policy.regimes:
            return []
        regime, visible = self._regimes[key.profile], self.context["visible"]
        return budgets_of(keys.holder_of(key), regime, policy.config.currency, visible)


class NewGateKey(TypedRequest):
    name: str = field(max_length=100)
    profile: str = field(default="", max_length=100, allow_blank=True)
    agent: str = field(default="", max_length=100, allow_blank=True)
    expires_at: datetime | None = field(default=None, allow_null=True)


class MadeGateKeySerializer(GateKeySerializer):
    key = serializers.CharField(help_text="Shown only in this reply.")


class KeysView(GenericAPIView[VirtualKey]):
    shows_secret = True
    abilities = {"GET": Ability.READ_GATE, "POST": Ability.MANAGE_GATE_KEYS}
    pagination_class = CursorPage

    @extend_schema(responses=GateKeySerializer(many=True))
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(VirtualKey.objects.all())
        context = {"visible": visible_spending(request)}
        return self.get_paginated_response(GateKeySerializer(page, many=True, context=context).data)

    @extend_schema(request=NewGateKey.serializer, responses={201: MadeGateKeySerializer})
    def post(self, request: Request) -> Response:
        wanted = validated(NewGateKey, request.data)
        file = in_force()
        if file.path and wanted.profile not in file.policy.regimes:
            raise Problem(400, f"Gate's configuration has no profile named {wanted.profile!r}.")
        try:
            key, secret = keys.create(
                wanted.name,
                profile=wanted.profile,
                agent=wanted.agent,
                expires_at=wanted.expires_at,
                by=caller(request),
            )
        except ValueError as error:
            raise Problem(409 if isinstance(error, keys.NameTaken) else 400, str(error)) from None
        announce("gate")
        shown = GateKeySerializer(key, context={"visible": visible_spending(request)})
        return Response({**shown.data, "key": secret}, 201)


class KeyView(APIView):
    abilities = {"DELETE": Ability.MANAGE_GATE_KEYS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Revokes the key. Its calls stay on the trail."""
        if not keys.revoke(VirtualKey.objects.filter(pk=id), caller(request)):
            raise Problem(404, "No key with this id is in force.")
        announce("gate")
        return Response(status=204)
