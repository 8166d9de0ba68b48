"""A person's own settings for notices, in the current workspace."""

from typing import Any, Literal
from zoneinfo import ZoneInfo

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.notices import channels, chats
from cases.notices.choices import change_choice, choice_of, pace_of, reaches
from cases.notices.messages import Item, Message, url_of
from kirto.accounts.authentication import caller
from kirto.accounts.models import User
from kirto.api.fields import Shape
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.notices.models import Choice

Pace = Literal["singly", "digest", "never"]


def _check_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise serializers.ValidationError("Expected a time zone such as Europe/Berlin.") from None


class NoticeSettingsChange(TypedRequest):
    channel: Literal["mail", "slack", "teams"] | None = None
    address: str | None = field(
        default=None, max_length=1000, help_text="The chat's webhook. It is never shown."
    )
    tasks: Pace | None = None
    overdue: Pace | None = None
    incidents: Pace | None = None
    other: Pace | None = None
    digest_hour: int | None = field(default=None, min_value=0, max_value=23)
    time_zone: str | None = field(default=None, max_length=64, validators=[_check_zone])


class NoticeSettingsSerializer(Shape):
    channel = serializers.ChoiceField(Choice.CHANNELS)
    tasks = serializers.ChoiceField(Choice.PACES)
    overdue = serializers.ChoiceField(Choice.PACES)
    incidents = serializers.ChoiceField(Choice.PACES)
    other = serializers.ChoiceField(Choice.PACES)
    digest_hour = serializers.IntegerField()
    time_zone = serializers.CharField()
    mail_obstacle = serializers.CharField(help_text="Why mail cannot reach this person, or empty.")
    failure = serializers.CharField(help_text="Why the last message was not sent, or empty.")


def _mail_obstacle(user: User) -> str:
    if not settings.EMAIL_HOST:
        return "This installation has no mail server. An admin sets EMAIL_HOST."
    return "" if user.email else "Your account has no email address. An admin or a manager can add one."


def _shown(user: User) -> dict[str, Any]:
    choice = choice_of(user)
    plain = {name: getattr(choice, name) for name in ("channel", "digest_hour", "time_zone", "failure")}
    paces = {topic: pace_of(choice, topic) for topic in Choice.TOPICS}
    return plain | paces | {"mail_obstacle": _mail_obstacle(user)}


class Settings(APIView):
    abilities = {"GET": Ability.MANAGE_OWN_ACCOUNT, "PATCH": Ability.MANAGE_OWN_ACCOUNT}

    @extend_schema(summary="Read where and when you get notices", responses=NoticeSettingsSerializer)
    def get(self, request: Request) -> Response:
        return Response(_shown(caller(request)))

    @extend_schema(
        summary="Choose where and when you get notices",
        request=NoticeSettingsChange.serializer,
        responses=NoticeSettingsSerializer,
    )
    def patch(self, request: Request) -> Response:
        user, asked = caller(request), validated(NoticeSettingsChange, request.data)
        earlier = choice_of(user).channel
        channel = asked.channel or earlier
        if channel == "mail" and asked.address:
            raise serializers.ValidationError({"address": "Mail goes to the address of your account."})
        needs_address = channel != "mail" and (asked.address or channel != earlier)
        if needs_address and not chats.parts_of(channel, asked.address or ""):
            raise serializers.ValidationError({"address": f"Expected {chats.EXPECTED[channel]}."})
        change_choice(user, asked.given() | {"channel": channel})
        return Response(_shown(user))


class TestNotice(APIView):
    abilities = {"POST": Ability.MANAGE_OWN_ACCOUNT}

    @extend_schema(summary="Send yourself a test notice, now", request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        choice = choice_of(user := caller(request))
        if not reaches(choice, user):
            raise Problem(409, _mail_obstacle(user))
        test = Message("A test from Kirto", [Item("Your notices will come here.", url_of("/account"))])
        try:
            channels.send(test, user, choice)
        except channels.NotSent as error:
            raise Problem(424, str(error)) from None
        Choice.objects.filter(user=user).update(failure="")
        return Response(status=204)
