"""Cursor pages. A cursor holds the last row's sort values, so ties skip and repeat no row."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import DataError
from django.db.models import Q, QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import exceptions, pagination, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

BAD_CURSOR = "The cursor is not one that this list gave out."

# Rows, and their ordering.
Part = tuple[QuerySet[Any], str | Sequence[str]]


class CursorPage(pagination.CursorPagination):
    """`{"results", "next"}` in the view's `ordering`, whose fields are never null; else newest first."""

    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 500

    _next: str | None = None

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        return self.paginate_parts([(queryset, getattr(view, "ordering", "-pk"))], request)

    def paginate_parts(self, parts: Sequence[Part], request: Request) -> list[Any]:
        """One list made of several, one after the other. A cursor starts with a dot for each that is done."""
        size, cursor = self.get_page_size(request) or 1, request.query_params.get("cursor", "")
        place = cursor.lstrip(".")
        first = len(cursor) - len(place)
        if first >= len(parts):
            raise exceptions.ParseError(BAD_CURSOR)
        found: list[tuple[int, list[str], Any]] = []
        for number, (queryset, ordering) in enumerate(parts[first:], first):
            if wanted := size + 1 - len(found):
                fields = _unique_ordering(queryset, ordering)
                rows = _rows(queryset.order_by(*fields), fields, place if number == first else "", wanted)
                found += [(number, fields, row) for row in rows]
        if len(found) > size:
            number, fields, row = found[size - 1]
            names = [field.lstrip("-") for field in fields]
            last = [row[name] if isinstance(row, dict) else getattr(row, name) for name in names]
            cursor = "." * number + urlsafe_b64encode(msgspec.json.encode(last)).decode()
            self._next = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return [row for *_, row in found[:size]]

    def get_next_link(self) -> str | None:
        return self._next

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self._next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": {"type": "string", "format": "uri", "nullable": True}},
        }


def pages_of(parts: Sequence[Part], size: int) -> Iterator[list[Any]]:
    """The whole of a list, with one short query for each page."""
    for queryset, ordering in parts:
        fields = _unique_ordering(queryset, ordering)
        rest = ordered = queryset.order_by(*fields)
        while rows := list(rest[:size]):
            yield rows
            rest = ordered.filter(_after(fields, [getattr(rows[-1], field.lstrip("-")) for field in fields]))


def _rows(queryset: QuerySet[Any], fields: list[str], place: str, count: int) -> list[Any]:
    if not place:
        return list(queryset[:count])
    try:
        last = msgspec.json.decode(urlsafe_b64decode(place), type=list[str | int])
        return list(queryset.filter(_after(fields, last))[:count])
    except (DataError, ValidationError, ValueError, TypeError, OverflowError):
        raise exceptions.ParseError(BAD_CURSOR) from None


def _unique_ordering(queryset: QuerySet[Any], ordering: str | Sequence[str]) -> list[str]:
    """The primary key settles ties among whole rows. Rows from `values()` must be ordered uniquely."""
    fields = [ordering] if isinstance(ordering, str) else list(ordering)
    meta = queryset.model._meta
    if not queryset.query.default_cols or meta.is_composite_pk or fields[-1].lstrip("-") in ("pk", "id"):
        return fields
    return [*fields, "-pk" if fields[-1].startswith("-") else "pk"]


def _after(fields: list[str], last: list[str | int]) -> Q:
    beyond = Q()
    for field, value in reversed(list(zip(fields, last, strict=True))):
        name, side = field.lstrip("-"), "lt" if field.startswith("-") else "gt"
        # The inclusive bound comes first, so that an index on the field serves.
        beyond = Q(**{f"{name}__{side}e": value}) & (Q(**{f"{name}__{side}": value}) | beyond)
    return beyond


@cache
def listing(item: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    """The schema of a list that is short enough to come whole, in the shape of a page."""
    fields = {"results": item(many=True), "next": serializers.CharField(allow_null=True)}
    return inline_serializer(f"{item.__name__.removesuffix('Serializer')}Listing", fields)
