"""Messages and signals from outside."""

from datetime import timedelta
from typing import Annotated, Any
from uuid import UUID

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.api.cases import DUPLICATE
from cases.messaging import messages, outbox
from cases.models import Message
from cases.refusals import refusals
from kirto.accounts.authentication import caller
from kirto.api.fields import IDEMPOTENCY_KEY, ExactText, Shape, Variables, idempotency_key
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.engine.values.durations import fixed_length


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "number"}]})
class TimeToLive(serializers.Field[timedelta, Any, str, Any]):
    def to_internal_value(self, data: Any) -> timedelta:
        try:
            ttl = fixed_length(data) if str(data).startswith("P") else timedelta(seconds=float(str(data)))
        except (ValueError, OverflowError):
            ttl = None
        if ttl is None or not timedelta() <= ttl <= messages.MAX_TTL:
            raise serializers.ValidationError("Expected seconds or a duration such as PT10M, up to 366 days.")
        return ttl


class MessageRequest(TypedRequest):
    name: ExactText
    key: ExactText | None = field(
        default=None, allow_null=True, allow_blank=True, help_text="The correlation key."
    )
    variables: Variables = field(default_factory=dict)
    ttl: Annotated[timedelta, TimeToLive] = field(
        default_factory=lambda: messages.DEFAULT_TTL,
        help_text="How long it waits for a case. By default, an hour.",
    )
    id: ExactText | None = field(
        default=None, help_text="A repeat with the same id, name and key is the same message."
    )


class MessageSerializer(serializers.ModelSerializer[Message]):
    class Meta:
        model = Message
        fields = read_only_fields = (
            "id",
            "name",
            "status",
            "held",
            "case",
            "refusal",
            "published_at",
            "expires_at",
        )


class SignalRequest(TypedRequest):
    name: ExactText
    variables: Variables = field(default_factory=dict)


class SignalSent(Shape):
    cases = serializers.IntegerField(help_text="How many cases it goes to or starts.")


class Messages(APIView):
    abilities = {"POST": Ability.SEND_MESSAGES}

    @extend_schema(
        request=MessageRequest.serializer,
        parameters=[IDEMPOTENCY_KEY],
        responses={200: MessageSerializer, 202: MessageSerializer, **DUPLICATE},
    )
    def post(self, request: Request) -> Response:
        """202 while the message waits for a case."""
        body = validated(MessageRequest, request.data)
        id = body.id or idempotency_key(request)
        with refusals():
            message = messages.publish(
                body.name, body.key, body.variables, caller(request).username, body.ttl, id
            )
        if message.refusal and message.case:
            raise Problem(409, message.refusal, case=message.case)
        if message.refusal:
            raise Problem(400, message.refusal)
        return Response(MessageSerializer(message).data, 202 if message.status == "waiting" else 200)


class OneMessage(APIView):
    abilities = {"GET": Ability.READ_MESSAGES}

    @extend_schema(responses=MessageSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        user = caller(request)
        own = {} if may(user, Ability.READ_ALL_MESSAGES) else {"sender": user.username}
        return Response(MessageSerializer(Message.objects.get(id=id, **own)).data)


class Signals(APIView):
    abilities = {"POST": Ability.SEND_MESSAGES}

    @extend_schema(
        request=SignalRequest.serializer,
        parameters=[IDEMPOTENCY_KEY],
        responses={202: SignalSent, **DUPLICATE},
    )
    def post(self, request: Request) -> Response:
        body = validated(SignalRequest, request.data)
        with refusals():
            count = outbox.send_signal(
                body.name, body.variables, caller(request).username, idempotency_key(request)
            )
        return Response({"cases": count}, 202)
