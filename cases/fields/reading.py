"""The fields of many cases at once. The caller decides who may see them; see `access.sees_inside`."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any
from uuid import UUID

from cases.fields.models import FieldValue
from kirto.engine.fields import Scalar, Typed


def fields_of(cases: Iterable[UUID]) -> dict[UUID, dict[str, Typed]]:
    """Of cases in the current workspace. One that has no fields gives an empty dictionary."""
    found: dict[UUID, dict[str, Typed]] = defaultdict(dict)
    rows: Any = FieldValue.objects.filter(case__in=set(cases))
    for case, name, type, text, currency in rows.values_list("case", "name", "type", "text", "currency"):
        found[case][name] = Typed(type, value_of(type, text), currency)
    return found


def value_of(type: str, text: str) -> Scalar:
    if type in ("number", "money"):
        return Decimal(text)
    return text == "true" if type == "boolean" else text


def as_json(values: dict[str, Typed]) -> dict[str, dict[str, Any]]:
    """`fields` and `currencies`, as a case and a task have them."""
    return {
        "fields": {name: each.value for name, each in values.items()},
        "currencies": {name: each.currency for name, each in values.items() if each.currency},
    }
