"""A route that takes no body refuses one that has fields, as the others refuse a field that they lack."""

from typing import TYPE_CHECKING

from rest_framework import permissions
from rest_framework.request import Request

from kirto.api.requests import refuse_unknown

if TYPE_CHECKING:
    from rest_framework.views import APIView


class SendsNoStrayBody(permissions.BasePermission):
    """A permission, since that is what runs before every view and after the caller is known."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        is_json = request.content_type.startswith("application/json")
        if is_json and request.method not in permissions.SAFE_METHODS and not _takes_a_body(request, view):
            refuse_unknown(request.data if isinstance(request.data, dict) else (), [])
        return True


def _takes_a_body(request: Request, view: "APIView") -> bool:
    """Whether its `extend_schema` names a request."""
    method = str(request.method)
    described = getattr(getattr(view, method.lower()), "kwargs", {}).get("schema")
    if described is None:
        return False
    schema = described()
    schema.view, schema.method = view, method
    return method != "DELETE" and schema.get_request_serializer() is not None
