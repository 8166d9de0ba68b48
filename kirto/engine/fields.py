"""The values of a case's fields. They follow from its variables, so no step and no replay depends on them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal, localcontext
from typing import Literal, NamedTuple

from kirto.engine.case import DECIMAL128
from kirto.engine.documents import Field, FieldType
from kirto.engine.expressions import Expression, ExpressionError, value_expression
from kirto.engine.feel import tree
from kirto.engine.models import Models
from kirto.engine.state import State
from kirto.engine.values import Date, DateTime, Temporal, Value, normalize, number_text
from kirto.engine.values.temporal import read_date_time

MAX_FIELDS = 30
MAX_TEXT = 250

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
# A field's expression may not read the clock.
_NO_TIME = datetime(2000, 1, 1, tzinfo=UTC)

Scalar = str | Decimal | bool


class Typed(NamedTuple):
    """A date is ISO 8601 text, and a date and time is that in UTC."""

    type: FieldType
    value: Scalar
    currency: str = ""


def variables_read(field: Field) -> frozenset[str]:
    return value_expression(field.value).names | value_expression(field.currency or "").names


def values_of(fields: Iterable[Field], variables: Mapping[str, Value]) -> dict[str, Typed]:
    """A field whose expression gives nothing, or fails, is left out."""
    found = {}
    for field in fields:
        if (value := typed(evaluated(value_expression(field.value), variables), field.type)) is None:
            continue
        if value.type == "money":
            currency = as_text(evaluated(value_expression(field.currency or ""), variables))
            value = value._replace(currency=currency.upper())
        found[field.name] = value
    return found


def own_fields(state: State, models: Models) -> tuple[Field, ...]:
    """Those of the version that the case runs on."""
    case = state.nodes[0]
    return models.definition(case.language, case.model).settings.fields


def evaluated(expression: Expression, variables: Mapping[str, Value]) -> Value:
    """A variable that is not set yet counts as null."""
    if type(expression.tree) is tree.Name:
        return variables.get(expression.tree.name)
    try:
        with localcontext(DECIMAL128):
            return expression.over_reply({name: variables.get(name) for name in expression.names}, _NO_TIME)
    except ExpressionError:
        return None


def typed(value: Value, type: FieldType | None) -> Typed | None:
    """With no type, the value says which it has. One that does not fit its type stays visible, as text."""
    type = type or _type_of(value)
    if (fitted := read_as(value, type)) is not None:
        return Typed(type, fitted)
    return Typed("text", text) if (text := as_text(value)) else None


def _type_of(value: Value) -> FieldType:
    if isinstance(value, Decimal):
        return "number"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, Date | DateTime | str) and _DAY.match(text := str(value)):
        return "date" if len(text) == 10 else "dateTime"
    return "text"


def read_as(value: Value, type: FieldType) -> Scalar | None:
    """None if it is no value of that type. Text may spell one, as forms and JSON do."""
    if isinstance(value, Decimal) and type in ("number", "money"):
        return value
    text = as_text(value)
    with suppress(ValueError, ArithmeticError):
        if type in ("number", "money"):
            return normalize(Decimal(text)) if _NUMBER.fullmatch(text) else None
        if type in ("date", "dateTime"):
            return _moment(text, type)
    return {"true": True, "false": False}.get(text.lower()) if type == "boolean" else _if_text(text, type)


def _if_text(text: str, type: FieldType) -> str | None:
    return text if text and type == "text" else None


def _moment(text: str, type: Literal["date", "dateTime"]) -> str:
    moment = read_date_time(text.replace(" ", "T", 1) if len(text) > 10 else f"{text}T00:00")
    if type == "date":
        return moment.date.to_python().isoformat()
    return moment.to_python().astimezone(UTC).isoformat().replace("+00:00", "Z")


def as_text(value: Value) -> str:
    """On one line. A list gives its items with commas between them, and a context gives nothing."""
    if isinstance(value, list):
        text = ", ".join(filter(None, map(as_text, value[:MAX_TEXT])))
    elif isinstance(value, Decimal):
        text = number_text(value)
    elif isinstance(value, bool):
        text = str(value).lower()
    else:
        text = str(value) if isinstance(value, str | Temporal) else ""
    return " ".join(text.split(maxsplit=MAX_TEXT))[:MAX_TEXT].rstrip()
