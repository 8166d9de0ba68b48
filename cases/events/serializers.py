from typing import Any, Literal
from uuid import UUID

import httpx2
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from cases.events.feed import shown
from cases.events.models import Delivery, Subscription
from cases.events.placing import matches
from kirto.api.fields import Shape, VariablesField
from kirto.api.requests import TypedRequest, field
from kirto.engine.agent.addresses import WEB, fault_of, variables_in
from kirto.engine.unknown_names import advice
from kirto.events.types import TYPES

PATTERNS = ["*", *dict.fromkeys(f"{type.partition('.')[0]}.*" for type in TYPES), *TYPES]


def check_url(url: str) -> None:
    """The rule for a connection's endpoint, but with neither variables nor a `secretRef` to point to."""
    if "@" in url.partition("//")[2].partition("/")[0]:
        raise serializers.ValidationError(
            "It must not hold a user name or password. The signature proves who sent it."
        )
    if variables_in(url):
        raise serializers.ValidationError("Write the address out, without ${env.NAME}.")
    try:
        usable = fault_of("url", url, WEB) is None and httpx2.URL(url).host
    except (httpx2.InvalidURL, UnicodeError):
        usable = False
    if not usable:
        raise serializers.ValidationError("Expected an address that starts with https:// or http://.")


def check_pattern(pattern: str) -> None:
    if pattern not in PATTERNS:
        hint = advice(pattern, list(TYPES))
        raise serializers.ValidationError(f"No event has the type '{pattern}'; {hint}")


def types_in(patterns: str) -> list[str]:
    wanted = [pattern.strip() for pattern in patterns.split(",")]
    for pattern in wanted:
        check_pattern(pattern)
    return [type for type in TYPES if any(matches(pattern, type) for pattern in wanted)]


_PATTERN = {"max_length": 60, "validators": [check_pattern]}
_ABOUT_PATTERNS = "Types of event, or patterns such as `task.*` and `*`."


class FeedQuery(TypedRequest):
    after: str = field(
        default="",
        allow_blank=True,
        help_text="The `next` of the last page, or `now` to skip what came before.",
    )
    limit: int = field(default=100, min_value=1, max_value=1000)
    type: str | None = field(
        default=None, max_length=2000, help_text="Types or patterns, with commas between."
    )
    case: UUID | None = None


class NewSubscription(TypedRequest):
    url: str = field(max_length=2000, validators=[check_url])
    events: list[str] = field(
        default_factory=lambda: ["*"],
        allow_empty=False,
        max_length=100,
        each=_PATTERN,
        help_text=_ABOUT_PATTERNS,
    )
    description: str = field(default="", allow_blank=True, max_length=200)


class SubscriptionChange(TypedRequest):
    url: str | None = field(default=None, max_length=2000, validators=[check_url])
    events: list[str] | None = field(
        default=None, allow_empty=False, max_length=100, each=_PATTERN, help_text=_ABOUT_PATTERNS
    )
    description: str | None = field(default=None, allow_blank=True, max_length=200)
    paused: bool | None = None


class SecretRotation(TypedRequest):
    overlap_hours: int = field(
        default=24, min_value=0, max_value=168, help_text="For how long the former secret signs as well."
    )


class Resending(TypedRequest):
    delivery: int | None = field(
        default=None, min_value=1, max_value=2**63 - 1, help_text="Without it, all that were not delivered."
    )


class DeliveryQuery(TypedRequest):
    status: Literal["waiting", "delivered", "failed"] | None = None


class FeedEventSerializer(Shape):
    id = serializers.UUIDField()
    type = serializers.CharField()
    case = serializers.UUIDField(allow_null=True)
    time = serializers.DateTimeField()
    workspace = serializers.CharField()
    currencies = serializers.DictField(
        child=serializers.CharField(), help_text="Of the fields that are money."
    )

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        """A serializer has attributes of its own by these two names."""
        return super().get_fields() | {"data": VariablesField(), "fields": VariablesField()}


class FeedPageSerializer(Shape):
    results = FeedEventSerializer(many=True)
    next = serializers.CharField(help_text="The cursor to ask `after` next time, also when nothing is new.")
    more = serializers.BooleanField(help_text="Whether further events are ready now.")


class EventTypeSerializer(Shape):
    type = serializers.CharField()
    description = serializers.CharField()


class SubscriptionSerializer(serializers.Serializer[Subscription]):
    id = serializers.UUIDField()
    url = serializers.CharField()
    events = serializers.ListField(child=serializers.CharField())
    description = serializers.CharField()
    paused = serializers.BooleanField()
    former_secret_until = serializers.DateTimeField(allow_null=True)
    created = serializers.DateTimeField()
    created_by = serializers.CharField()
    waiting = serializers.SerializerMethodField()
    failed = serializers.SerializerMethodField()

    def get_waiting(self, subscription: Subscription) -> int:
        return subscription.deliveries.filter(status="waiting").count()

    def get_failed(self, subscription: Subscription) -> int:
        return subscription.deliveries.filter(status="failed").count()


class SubscriptionWithSecretSerializer(SubscriptionSerializer):
    secret = serializers.SerializerMethodField(help_text="It is shown only this once.")

    def get_secret(self, subscription: Subscription) -> str:
        return str(self.context["secret"])


class EventAttemptSerializer(Shape):
    at = serializers.CharField()
    status = serializers.IntegerField(allow_null=True)
    error = serializers.CharField()
    milliseconds = serializers.IntegerField()


class EventDeliverySerializer(serializers.Serializer[Delivery]):
    id = serializers.IntegerField()
    event = serializers.SerializerMethodField()
    status = serializers.ChoiceField(Delivery.STATUSES)
    next_attempt = serializers.DateTimeField(source="wake_at", allow_null=True)
    attempts = EventAttemptSerializer(many=True)

    @extend_schema_field(FeedEventSerializer)
    def get_event(self, delivery: Delivery) -> dict[str, Any]:
        return shown(delivery.event)


class ResentSerializer(Shape):
    resent = serializers.IntegerField()
