"""What every API view shares: who is calling, which roles may, exact numbers, pages and problems.

DRF imports this module while it builds `APIView`, so it must not import `rest_framework.views`.
"""

from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from http import HTTPStatus
from typing import IO, TYPE_CHECKING, Any

import msgspec
from django.conf import settings
from django.core import exceptions as django_errors
from django.db.models import QuerySet
from django.http import Http404
from django.utils.functional import Promise
from drf_spectacular.utils import extend_schema_field, inline_serializer
from rest_framework import (
    authentication,
    exceptions,
    parsers,
    permissions,
    renderers,
    serializers,
)
from rest_framework.request import Request
from rest_framework.response import Response

from kirto.accounts.models import User
from kirto.accounts.pages import CursorPage
from kirto.accounts.people import Refused
from kirto.accounts.roles import ADMIN, AUDITOR, EVERYONE, MODELER, OPERATOR, PARTICIPANT, PUBLIC, ROLES
from kirto.accounts.tokens import holder_of
from kirto.engine import values

if TYPE_CHECKING:
    from rest_framework.views import APIView

__all__ = [
    "ADMIN", "AUDITOR", "EVERYONE", "MODELER", "OPERATOR", "PARTICIPANT", "PUBLIC",
    "BearerAuthentication", "CursorPage", "DecimalJSONParser", "DecimalJSONRenderer", "Problem",
    "RolePermission", "SessionAuthentication", "ValueField", "VariablesField",
    "caller", "exception_handler", "listing", "validated",
]  # fmt: skip


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        user = holder_of(token.strip())
        if user is None:
            raise exceptions.AuthenticationFailed("The API token is unknown, expired or revoked.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SessionAuthentication(authentication.SessionAuthentication):
    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class RolePermission(permissions.BasePermission):
    """Applies a view's `roles = {"GET": {...}}`. A method with no rule is refused, even to an admin."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        method = "GET" if request.method == "HEAD" else str(request.method)
        allowed = getattr(view, "roles", {}).get(method)
        if allowed is None:
            if method == "OPTIONS" or not hasattr(view, method.lower()):
                raise exceptions.MethodNotAllowed(method)
            return False
        if allowed == PUBLIC:
            return True
        names = " or ".join(role for role in ROLES if role in allowed or role == ADMIN)
        self.message = f"This needs the role {names}."
        return isinstance(request.user, User) and request.user.has_role(*allowed)


def caller(request: Request) -> User:
    """The signed-in user of a request that a role rule let through."""
    if not isinstance(request.user, User):
        raise exceptions.NotAuthenticated
    return request.user


class Problem(exceptions.APIException):
    """An RFC 9457 problem document; `extra` becomes its extension members."""

    def __init__(self, status: int, detail: str, /, **extra: object) -> None:
        super().__init__(detail)
        self.status_code = status
        self.extra = extra


def _flatten(detail: object, path: str = "") -> list[dict[str, str]]:
    if isinstance(detail, Mapping):
        return [
            error
            for key, inner in detail.items()
            for error in _flatten(inner, path if key == "non_field_errors" else f"{path}.{key}".lstrip("."))
        ]
    if isinstance(detail, list):
        return [error for inner in detail for error in _flatten(inner, path)]
    return [{"field": path, "message": str(detail)}]


def exception_handler(error: Exception, context: Mapping[str, Any]) -> Response | None:
    if isinstance(error, Http404 | django_errors.ObjectDoesNotExist):
        error = exceptions.NotFound(str(error) or None)
    elif isinstance(error, django_errors.PermissionDenied):
        error = exceptions.PermissionDenied(str(error) or None)
    elif isinstance(error, Refused):
        error = Problem(400, str(error))
    elif isinstance(error, django_errors.RequestDataTooBig):
        error = Problem(413, f"The request is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE} bytes.")
    elif isinstance(error, django_errors.TooManyFilesSent | django_errors.TooManyFieldsSent):
        error = Problem(413, "The request has too many files or fields.")
    if not isinstance(error, exceptions.APIException):
        return None
    status = error.status_code
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    if isinstance(error, exceptions.ValidationError):
        errors = _flatten(error.detail)
        detail = " ".join(f"{e['field']}: {e['message']}" if e["field"] else e["message"] for e in errors)
        body |= {"detail": detail, "errors": errors}
    else:
        body |= {"detail": str(error.detail), **getattr(error, "extra", {})}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if wait := body.get("retry_after"):
        headers["Retry-After"] = str(wait)
    return Response(body, status, headers=headers, content_type="application/problem+json")


def _encodable(value: object) -> object:
    if isinstance(value, str | Promise):
        return "".join(str(value))  # DRF's messages are subclasses of str, which msgspec refuses.
    if isinstance(value, QuerySet):
        return list(value)
    return values.plain(value)


_decoder = msgspec.json.Decoder(float_hook=Decimal)
_encoder = msgspec.json.Encoder(decimal_format="number", enc_hook=_encodable)


class DecimalJSONParser(parsers.BaseParser):
    """Whole numbers arrive as int and all others as Decimal, never as float."""

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = stream.read(limit + 1)
        if len(body) > limit:
            raise django_errors.RequestDataTooBig
        try:
            return _decoder.decode(body.removeprefix(b"\xef\xbb\xbf"))
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise exceptions.ParseError(f"The body is not JSON in UTF-8: {error}") from None
        except ArithmeticError:
            raise exceptions.ParseError("The body holds a number that is out of range.") from None
        except RecursionError:
            raise exceptions.ParseError("The body is nested too deeply.") from None


class DecimalJSONRenderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else _encoder.encode(data)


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


def validated(serializer: type[serializers.BaseSerializer[Any]], data: Any, **options: Any) -> dict[str, Any]:
    """The checked fields of a body or a query string; raises a 400 that names what is wrong."""
    reader = serializer(data=data, **options)
    reader.is_valid(raise_exception=True)
    return dict(reader.validated_data)


@cache
def listing(item: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    """The schema of a list that is short enough to come whole, in the shape of a page."""
    fields = {"results": item(many=True), "next": serializers.CharField(allow_null=True)}
    return inline_serializer(f"{item.__name__.removesuffix('Serializer')}Listing", fields)
