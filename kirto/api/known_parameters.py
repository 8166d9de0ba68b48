"""A list, and any other GET that takes parameters, refuses one that it does not know.

A filter that is ignored in silence gives an answer that looks right and is not.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import mixins, permissions, serializers
from rest_framework.request import Request

from kirto.api.requests import DottedField
from kirto.engine.unknown_names import advice

if TYPE_CHECKING:
    from rest_framework.views import APIView

EVERYWHERE = ("cursor", "limit", "workspace")


class SendsNoStrayParameter(permissions.BasePermission):
    """A permission, since that is what runs before every view and after the caller is known."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        sent = [name for name in request.query_params if name not in EVERYWHERE]
        route: type = type(view)
        if sent and request.method in ("GET", "HEAD") and (known := _parameters_of(route)) is not None:
            unknown = [name for name in sent if name not in known and not known.get(name.partition(".")[0])]
            if unknown:
                raise serializers.ValidationError({name: [_refusal(name, known)] for name in unknown[:20]})
        return True


def _refusal(name: str, known: dict[str, bool]) -> str:
    hint = advice(name, list(known)) if known else "this list has no filters"
    dotted = next((each for each in known if known[each]), None)
    if dotted and not hint.endswith("?"):
        hint = f"for one of a model's fields, write {dotted}.{name}"
    return f"There is no such parameter; {hint}" + ("" if hint.endswith("?") else ".")


@cache
def _parameters_of(view: Any) -> dict[str, bool] | None:
    """Those that its `extend_schema` names, and whether each is dotted. None if the route is not checked."""
    instance = view(request=None, kwargs={})
    described = getattr(getattr(view, "get", None), "kwargs", {}).get("schema")
    schema = described() if described else instance.schema
    schema.view, schema.method = instance, "GET"
    known: dict[str, bool] = {}
    for each in schema.get_override_parameters():
        if not isinstance(each, OpenApiParameter):
            known |= {name: isinstance(field, DottedField) for name, field in each().fields.items()}
        elif each.location == OpenApiParameter.QUERY:
            known[each.name] = False
    is_list = issubclass(view, mixins.ListModelMixin) or (
        described and _is_list(schema.get_response_serializers())
    )
    return known if known or is_list else None


def _is_list(response: Any) -> bool:
    if isinstance(response, dict):
        return _is_list(response.get(200))
    shape = response if isinstance(response, type) else type(response)
    return shape is serializers.ListSerializer or "results" in getattr(shape, "_declared_fields", ())
