"""The fields that requests and answers share."""

from typing import Annotated, Any, Protocol
from zoneinfo import ZoneInfo

from django.core.validators import ProhibitNullCharactersValidator
from drf_spectacular.utils import OpenApiParameter, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from kirto.api.problems import Problem
from kirto.engine import values

MAX_KEY = 255

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    str,
    OpenApiParameter.HEADER,
    description="A repeat with the same key has no further effect.",
)

Shape = serializers.Serializer[Any]


class FreeTextField(serializers.CharField):
    """Any Unicode text; a CharField refuses NUL."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.validators = [
            check for check in self.validators if not isinstance(check, ProhibitNullCharactersValidator)
        ]


class ExactTextField(FreeTextField):
    """A key or a name exactly as it was sent, outer spaces included."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"trim_whitespace": False, "max_length": MAX_KEY, **options})


class VersionField(serializers.IntegerField):
    """The number of a published version."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**31 - 1, **options)


def idempotency_key(request: Request) -> str | None:
    key = request.headers.get("Idempotency-Key")
    if key is not None and not 0 < len(key) <= MAX_KEY:
        raise Problem(400, f"An Idempotency-Key has 1 to {MAX_KEY} characters; this one has {len(key)}.")
    return key


@extend_schema_field({})
class ValueField(serializers.Field[Any, Any, Any, Any]):
    """Any JSON value, read as an engine value. DRF's JSONField refuses decimals."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            return values.normalize(data)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None

    def to_representation(self, value: Any) -> Any:
        return values.plain(value)


@extend_schema_field({"type": "object", "additionalProperties": {}})
class VariablesField(ValueField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected an object of variables by name.")
        return super().to_internal_value(data)


class _Uploaded(Protocol):
    """Django's uploaded file once it is checked, when it is sure to have a name and a size."""

    name: str
    size: int

    def read(self, size: int = -1, /) -> bytes: ...


# The types that a typed request can name, beyond plain ones.
ExactText = Annotated[str, ExactTextField]
FreeText = Annotated[str, FreeTextField]
Version = Annotated[int, VersionField]
File = Annotated[_Uploaded, serializers.FileField]
AnyValue = Annotated[values.Value, ValueField]
Variables = Annotated[dict[str, values.Value], VariablesField]


class ZoneField(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> ZoneInfo:
        name = str(super().run_validation(data))
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise serializers.ValidationError(
                f"Expected a time zone such as Europe/Paris, found {name!r}."
            ) from None
