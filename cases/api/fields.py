from typing import Any

from django.core.validators import ProhibitNullCharactersValidator
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request

from kirto.accounts.api import Problem

MAX_KEY = 255

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    str,
    OpenApiParameter.HEADER,
    description="A repeat with the same key has no further effect.",
)

Shape = serializers.Serializer[Any]


class Answer(Shape):
    # A task or a job is completed once, so a value that is put beside `variables` must not be dropped.

    ignored: tuple[str, ...] = ()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if strays := sorted(self.initial_data.keys() - {*self.fields, *self.ignored}):
            raise serializers.ValidationError(dict.fromkeys(strays, 'Put this inside "variables".'))
        return attrs


class Text(serializers.CharField):
    """Text exactly as it was sent, NUL and outer spaces included."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"trim_whitespace": False, "max_length": MAX_KEY, **options})
        self.validators = [
            check for check in self.validators if not isinstance(check, ProhibitNullCharactersValidator)
        ]


def idempotency_key(request: Request) -> str | None:
    key = request.headers.get("Idempotency-Key")
    if key is not None and not 0 < len(key) <= MAX_KEY:
        raise Problem(400, f"An Idempotency-Key has 1 to {MAX_KEY} characters; this one has {len(key)}.")
    return key
