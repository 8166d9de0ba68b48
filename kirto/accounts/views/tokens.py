"""API tokens: everyone manages their own, and a manager those of the workspace."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import people, tokens
from kirto.accounts.authentication import caller
from kirto.accounts.entering import token_of
from kirto.accounts.models import ApiToken
from kirto.accounts.views.people import user_named
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated


class TokenSerializer(serializers.Serializer[ApiToken]):
    id = serializers.IntegerField()
    user = serializers.CharField(source="user.username")
    name = serializers.CharField()
    hint = serializers.CharField(help_text="How the token begins.")
    created = serializers.DateTimeField()
    expires = serializers.DateTimeField(allow_null=True)
    last_used = serializers.DateTimeField(allow_null=True)


class NewToken(TypedRequest):
    name: str = field(max_length=100)
    user: str | None = field(default=None, help_text="A manager may name someone else.")
    days: int | None = field(default=None, min_value=1, max_value=3650, allow_null=True)


class IssuedTokenSerializer(serializers.Serializer[Any]):
    token = serializers.CharField()


class TokensView(ListAPIView[ApiToken]):
    shows_secret = True
    abilities = {"GET": Ability.MANAGE_OWN_ACCOUNT, "POST": Ability.MANAGE_OWN_ACCOUNT}
    serializer_class = TokenSerializer
    pagination_class = CursorPage

    def get_queryset(self) -> QuerySet[ApiToken]:
        user = caller(self.request)
        rows = ApiToken.objects.select_related("user")
        everyones = self.request.query_params.get("all") == "true" and may(user, Ability.READ_PEOPLE)
        return rows if everyones else rows.filter(user=user)

    @extend_schema(
        summary="List API tokens",
        parameters=[OpenApiParameter("all", bool, description="Everyone's, for a manager or an auditor.")],
    )
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return self.list(request)

    @extend_schema(
        summary="Issue an API token", request=NewToken.serializer, responses={201: IssuedTokenSerializer}
    )
    def post(self, request: Request) -> Response:
        by = caller(request)
        body = validated(NewToken, request.data)
        username = body.user or by.username
        if username != by.username and not may(by, Ability.MANAGE_PEOPLE):
            raise Problem(403, "Only a manager or an admin can issue a token for someone else.")
        user = user_named(username)
        if not user.is_active:
            raise Problem(409, f"{user.username} is deactivated.")
        people.must_have_charge_of(user, by)
        expires = timezone.now() + timedelta(days=body.days) if body.days else None
        return Response({"token": tokens.issue(user, body.name, by, expires, token_of(request))}, 201)


class TokenView(APIView):
    abilities = {"DELETE": Ability.MANAGE_OWN_ACCOUNT}

    @extend_schema(summary="Revoke an API token", responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        by = caller(request)
        token = ApiToken.objects.filter(id=id).first()
        if token is None or not (token.user == by or may(by, Ability.MANAGE_PEOPLE)):
            raise Problem(404, f"You have no token {id}.")
        tokens.revoke(token, by)
        return Response(status=204)
