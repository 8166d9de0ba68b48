"""Reaching into a value: paths, properties and positions."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from kirto.engine.feel.arithmetic import NUMBERS
from kirto.engine.feel.run import MISSING, Cause, current, null, spend
from kirto.engine.feel.slips import meant_entry
from kirto.engine.feel.types import type_name
from kirto.engine.semantics import Change, has
from kirto.engine.values import Date, DateTime, Duration, Range, Time, Value, YearMonthDuration, zones
from kirto.engine.values.temporal import DAY, HOUR, MINUTE, SECOND

Properties = dict[str, Callable[[Any], Value]]


def _part(amount: int, unit: int, of: int = 0) -> Decimal:
    """Whole units in what is left after the larger unit, with the amount's sign."""
    count = (abs(amount) % of if of else abs(amount)) // unit
    return Decimal(-count if amount < 0 else count)


def _seconds(nanoseconds: int) -> Decimal:
    return NUMBERS.divide(_part(nanoseconds, 1, MINUTE), SECOND)


def _offset(seconds: int | None) -> Duration | None:
    return None if seconds is None else Duration(seconds * SECOND)


def _through(part: str, properties: Properties) -> Properties:
    def reader(read: Callable[[Any], Value]) -> Callable[[Any], Value]:
        return lambda moment: read(getattr(moment, part))

    return {name: reader(read) for name, read in properties.items()}


_DATE: Properties = {
    "year": lambda date: Decimal(date.year),
    "month": lambda date: Decimal(date.month),
    "day": lambda date: Decimal(date.day),
    "weekday": lambda date: Decimal(date.twin().isoweekday()),
}
_TIME: Properties = {
    "hour": lambda time: _part(time.nanoseconds, HOUR),
    "minute": lambda time: _part(time.nanoseconds, MINUTE, HOUR),
    "second": lambda time: _seconds(time.nanoseconds),
    "time offset": lambda time: _offset(zones.standard_offset(time.zone) if time.zone else time.offset),
    "timezone": lambda time: time.zone,
}
_PROPERTIES: dict[type, Properties] = {
    Date: _DATE,
    Time: _TIME,
    DateTime: _through("date", _DATE)
    | _through("time", _TIME)
    | {"time offset": lambda at: _offset(at.offset)},
    Duration: {
        "days": lambda span: _part(span.nanoseconds, DAY),
        "hours": lambda span: _part(span.nanoseconds, HOUR, DAY),
        "minutes": lambda span: _part(span.nanoseconds, MINUTE, HOUR),
        "seconds": lambda span: _seconds(span.nanoseconds),
    },
    YearMonthDuration: {
        "years": lambda span: _part(span.months, 12),
        "months": lambda span: _part(span.months, 1, 12),
    },
    Range: {
        "start": lambda span: span.start,
        "end": lambda span: span.end,
        "start included": lambda span: span.start_included,
        "end included": lambda span: span.end_included,
    },
}


def member(value: Value, name: str) -> Value:
    kind = type(value)
    if kind is dict:
        if (found := value.get(name, MISSING)) is not MISSING:
            return found
        gap, cause = f"the context has no entry '{name}'", None
        if has(Change.NULLS_FROM_ERRORS):
            spend(len(value) >> 1)
            if meant := meant_entry(name, value):
                gap, cause = f"{gap}; did you mean '{meant}'?", Cause.NO_VALUE
        current().gap = gap
        return null(gap, cause)
    if kind is list:
        spend(len(value))
        return [member(item, name) for item in value]
    if read := _PROPERTIES.get(kind, {}).get(name):
        return read(value)
    return null(f"{type_name(value)} has no property '{name}'", None if value is None else Cause.BAD_VALUE)


def whole(number: Decimal) -> int:
    """A position or a count, without its fraction."""
    if number and number.adjusted() > 18:
        raise ValueError("the number is too large for a position or a count")
    return int(number)


def index_of(position: Decimal, length: int) -> int | None:
    """The Python index for a position that counts from 1, or from -1 at the end."""
    if not 1 <= position.copy_abs() < length + 1:
        return None
    return int(position) - 1 if position > 0 else length + int(position)


def item_at(items: list[Value], position: Decimal) -> Value:
    index = index_of(position, len(items))
    if index is None:
        return null(f"a list of {len(items)} has no position {position}", None)
    return items[index]


def subscript(value: Value, key: Value) -> Value:
    """`value[key]` in the `${…}` spelling: a name, or a position that counts from 0."""
    if type(key) is str:
        return member(value, key)
    if type(value) is list and type(key) is Decimal and 0 <= key < len(value):
        return value[int(key)]
    return null(f"{type_name(value)} has no such item", None)
