"""Filtering, searching and sorting by fields. `path` leads from the rows to their case, such as `case__`."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from django.core.validators import RegexValidator
from django.db.models import F, FilteredRelation, Q, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from cases.fields import keys
from cases.fields.models import FieldValue
from cases.fields.spellings import readings, words_in
from cases.models import digest
from kirto.api.requests import DottedField
from kirto.engine.documents import Field, FieldType
from kirto.engine.fields import Typed, as_text, read_as
from kirto.engine.unknown_names import advice

MAX_CONDITIONS, MAX_VALUES = 12, 100
OPERATORS = ("gte", "gt", "lte", "lt", "contains", "currency", "set")
HELP = (
    "`field.NAME=VALUE`, which may be repeated to give a choice, or `field.NAME.OPERATOR=VALUE` with one of"
    f" {', '.join(OPERATORS)}."
)
_EXPECTED = {
    "number": "a number, such as 1200.50",
    "money": "a number, such as 1200.50",
    "date": "a date, such as 2030-01-31",
    "dateTime": "a date or a time, such as 2030-01-31T09:00:00Z",
    "boolean": "true or false",
    "text": "some text",
}
_UNTYPED: tuple[FieldType, ...] = ("number", "dateTime", "boolean", "text")

Rows = TypeVar("Rows", bound=QuerySet[Any])
Declared = list[tuple[str, Field]]


@extend_schema_field(
    {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "string"}}}
)
class _ConditionsField(DottedField):
    def to_internal_value(self, data: Any) -> dict[str, list[str]]:
        if not isinstance(data, dict) or not 0 < len(data) <= MAX_CONDITIONS:
            self.refuse(f"Expected 1 to {MAX_CONDITIONS} conditions, such as field.amount.gte=100.")
        found = {name: given if isinstance(given, list) else [given] for name, given in data.items()}
        if not all(0 < len(values) <= MAX_VALUES for values in found.values()):
            self.refuse(f"A condition has 1 to {MAX_VALUES} values.")
        return {
            name: [as_text(str(value) if type(value) is int else value) for value in values]
            for name, values in found.items()
        }

    def refuse(self, message: str) -> None:
        raise serializers.ValidationError(message)


# By what follows `field.`, such as `amount.gte`.
Conditions = Annotated[dict[str, list[str]], _ConditionsField]


def _refusal(parameter: str, message: str) -> serializers.ValidationError:
    return serializers.ValidationError({parameter: [message]})


def types_of(name: str, declared: Declared, parameter: str) -> list[FieldType]:
    """Those in which the field's values may be. Raises a 400 about `parameter` if there is no such field."""
    types = {field.type for _, field in declared if field.name == name}
    # Only an earlier or a retired version may have it.
    if not types and name.isidentifier() and FieldValue.objects.filter(name=name).exists():
        types = {None}
    if not types:
        hint = advice(name, [field.name for _, field in declared]) if declared else "no model declares any"
        raise _refusal(parameter, f"There is no field '{name}'; {hint}" + ("" if hint.endswith("?") else "."))
    return list(_UNTYPED) if None in types else sorted(filter(None, types))


def joined(rows: Rows, name: str, path: str = "", **known: object) -> tuple[Rows, str]:
    """The rows with one field's columns, and the prefix of those: `PREFIXkey`, `PREFIXnumber` and so on.

    `known` are lookups that hold for all the rows' values anyway, and let an index skip those of other cases.
    """
    relation = f"field_{digest(name)[:8]}"
    if f"{relation}_key" not in rows.query.annotations:
        own = Q(**{f"{path}values__name": name, f"{path}values__workspace": F("workspace")})
        own &= Q(**{f"{path}values__{lookup}": value for lookup, value in known.items()})
        columns = ("key", "type", "text", "number", "currency", "started_at", "case")
        rows = rows.alias(**{relation: FilteredRelation(f"{path}values", condition=own)})
        rows = rows.alias(**{f"{relation}_{each}": F(f"{relation}__{each}") for each in columns})
    return rows, f"{relation}_"


def matching(rows: Rows, conditions: Mapping[str, list[str]], declared: Declared, path: str = "") -> Rows:
    for parameter, values in conditions.items():
        name, dot, operator = parameter.partition(".")
        types = types_of(name, declared, f"field.{parameter}")
        if dot and operator not in OPERATORS:
            raise _refusal(f"field.{parameter}", f"After a field's name comes one of {', '.join(OPERATORS)}.")
        rows, prefix = joined(rows, name, path)
        try:
            rows = rows.filter(_any([_condition(prefix, operator, value, types) for value in values]))
        except ValueError as error:
            raise _refusal(f"field.{parameter}", str(error)) from None
    return rows


def leading(conditions: Mapping[str, list[str]]) -> str | None:
    """The field that every match has, and whose index is likeliest to find them soon."""
    needed = sorted((each for each in conditions if not each.endswith(".set")), key=lambda each: "." in each)
    return needed[0].partition(".")[0] if needed else None


def _any(conditions: list[Q]) -> Q:
    return Q(*conditions, _connector=Q.OR)


def _condition(prefix: str, operator: str, text: str, types: list[FieldType]) -> Q:
    def key(**lookups: object) -> Q:
        return Q(**{f"{prefix}key__{lookup}": value for lookup, value in lookups.items()})

    wanted: dict[str, list[FieldType]] = {"set": ["boolean"], "contains": ["text"], "currency": ["text"]}
    types = wanted.get(operator, types)
    if not (spans := list(_spans(text, types))):
        raise ValueError(f"Expected {_EXPECTED[types[0]] if text else 'a value'}; found '{text[:80]}'.")
    if operator == "set":
        # It is the column of the join, so that PostgreSQL knows how many cases lack the field.
        return Q(**{f"{prefix}case__isnull": not read_as(text, "boolean")})
    if operator == "currency":
        return Q(**{f"{prefix}currency": text.upper()})
    if operator == "contains":
        return Q(**{f"{prefix}type": "text"}) & key(contains=keys.loosely(text))
    if not operator:
        return _any([key(exact=low) if low == high else key(range=(low, high)) for low, high in spans])
    low, high = min(spans, key=lambda span: span[0][0] == keys.TEXT)
    sort = low[0]
    if operator in ("gte", "gt"):
        return key(**{operator: low if operator == "gte" else high}, lt=chr(ord(sort) + 1))
    return key(**{operator: high if operator == "lte" else low}, gte=sort)


def _spans(text: str, types: list[FieldType] | tuple[FieldType, ...]) -> Iterator[tuple[str, str]]:
    """The first and the last key that the text stands for, in each type that it can be read in."""
    for type in types:
        whole_day = type == "dateTime" and len(text) == 10
        if (value := read_as(text, "date" if whole_day else type)) is not None:
            key = keys.key_of(Typed(type, value))
            yield key, key + keys.LAST * whole_day


def holding(word: str, search: str, declared: Declared) -> list[QuerySet[FieldValue]]:
    """What a word of the search finds: text of which it is a part, and the number or day that it is.

    It may also be the currency of the amount before it.
    """
    names = sorted({field.name for _, field in declared if field.type not in ("text", "boolean")})

    def equal_to(text: str, **more: str) -> list[QuerySet[FieldValue]]:
        spans = {span for each in readings(text) for span in _spans(each, ("number", "dateTime"))}
        return [FieldValue.objects.filter(name__in=names, key__range=span, **more) for span in sorted(spans)]

    found = [
        FieldValue.objects.filter(type="text", key__contains=keys.loosely(word) or word),
        *equal_to(word),
    ]
    amount = next((before for before, each in pairwise(words_in(search)) if each == word), None)
    return found + (equal_to(amount, currency=word.upper()) if amount and len(word) == 3 else [])


def sorted_by(rows: Rows, sort: str, declared: Declared, path: str = "") -> tuple[Rows, tuple[str, ...], Q]:
    """For `field.NAME` or `-field.NAME`: the rows, their order, and which of them have the field."""
    name, sign = sort.partition(".")[2], "-" * sort.startswith("-")
    types_of(name, declared, "sort")
    rows, prefix = joined(rows, name, path)
    rows = rows.annotate(sort_key=F(f"{prefix}key"), sort_time=F(f"{prefix}started_at"))
    return rows, (f"{sign}sort_key", f"{sign}sort_time"), Q(sort_key__isnull=False)


def sort_pattern(*others: str) -> Any:
    """The validators of a `sort` that takes these words, or a field."""
    expected = f"Expected one of {', '.join(others)}, field.NAME or -field.NAME."
    return [RegexValidator(rf"\A({'|'.join(others)}|-?field\.\w+)\Z", expected)]
