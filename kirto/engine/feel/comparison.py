"""Equality, order and membership, in three-valued logic: None is "unknown"."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from typing import Any

from kirto.engine.feel.errors import EvaluationError
from kirto.engine.feel.run import Cause, null, spend
from kirto.engine.feel.types import type_name
from kirto.engine.values import DateTime, Range, Temporal, Time, Value
from kirto.engine.values.temporal import SECOND

_NUMBER = re.compile(r"[-+]?[0-9]{1,100}(?:\.[0-9]{1,100})?")


def rank(value: Value) -> tuple[Any, Any] | None:
    """The family of values among which this one is ordered, and its place there. None if it has no order.

    Times are compared to the second. A local time and one with a zone are of different families.
    """
    kind = type(value)
    if kind is Decimal or kind is str:
        return kind, value
    if kind is Time or kind is DateTime:
        return (kind, (value if kind is Time else value.time).local), value.position() // SECOND
    return (kind, value.position()) if isinstance(value, Temporal) else None


def _incomparable(left: Value, right: Value) -> Any:
    if type(left) is type(right) and type(left) in (Time, DateTime):
        return null("only one of the two times has a time zone")
    # To compare with null is no error: the answer is unknown, which a condition takes for no.
    cause = None if left is None or right is None else Cause.BAD_VALUE
    return null(f"cannot compare {type_name(left)} with {type_name(right)}", cause)


def _ordering(holds: Callable[[Any, Any], Any]) -> Callable[[Value, Value], bool | None]:
    def compare(left: Value, right: Value) -> Any:
        if type(left) is Decimal and type(right) is Decimal:
            return holds(left, right)
        a, b = rank(left), rank(right)
        if type(left) is str:
            spend(len(left) >> 10)
        return holds(a[1], b[1]) if a and b and a[0] == b[0] else _incomparable(left, right)

    return compare


less, at_most, greater, at_least = map(_ordering, (operator.lt, operator.le, operator.gt, operator.ge))
_level = _ordering(operator.eq)


def conjunction(values: Iterable[Value]) -> bool | None:
    result: bool | None = True
    for value in values:
        if value is False:
            return False
        if value is not True:
            result = None
    return result


def disjunction(values: Iterable[Value]) -> bool | None:
    result: bool | None = False
    for value in values:
        if value is True:
            return True
        if value is not False:
            result = None
    return result


def negation(value: Value) -> bool | None:
    return not value if type(value) is bool else None


def equal(left: Value, right: Value) -> Any:
    kind = type(left)
    if kind is not type(right):
        return False if left is None or right is None else _incomparable(left, right)
    if kind is list:
        spend(len(left))
        return len(left) == len(right) and conjunction(map(equal, left, right))
    if kind is dict:
        spend(len(left))
        return left.keys() == right.keys() and conjunction(
            equal(item, right[key]) for key, item in left.items()
        )
    if kind is Range:
        return identity(left) == identity(right)
    if kind is Time or kind is DateTime:
        return _level(left, right)
    if kind is str and len(left) > 1024:
        spend(len(left) >> 10)
    return left == right


def identity(value: Value) -> Hashable:
    """A key that two values share exactly when they are equal."""
    kind = type(value)
    if kind is list or kind is dict:
        spend(len(value))
        if kind is list:
            return kind, tuple(map(identity, value))
        return kind, frozenset((key, identity(item)) for key, item in value.items())
    if kind is Range:
        return (
            identity(value.start),
            identity(value.end),
            value.start_included,
            value.end_included,
            value.operator,
        )
    return rank(value) or (type_name(value), value)


COMPARISONS: dict[str, Callable[[Value, Value], bool | None]] = {
    "=": equal,
    "!=": lambda left, right: negation(equal(left, right)),
    "<": less,
    "<=": at_most,
    ">": greater,
    ">=": at_least,
}


def _reading_numbers(compare: Callable[[Value, Value], bool | None]) -> Callable[[Value, Value], bool | None]:
    def beside(value: Value, other: Value) -> Value:
        if type(value) is not str or type(other) is not Decimal:
            return value
        if not _NUMBER.fullmatch(value):
            raise EvaluationError("a number is compared with text that is not a number")
        return Decimal(value)

    return lambda left, right: compare(beside(left, right), beside(right, left))


# In `${…}`, as in Camunda 7 and Flowable, text that is compared with a number is read as a number.
TEMPLATE_COMPARISONS = {f"${symbol}": _reading_numbers(compare) for symbol, compare in COMPARISONS.items()}


def interval(start: Value, end: Value, start_included: bool, end_included: bool) -> Value:
    if start is not None and end is not None and at_most(start, end) is None:
        return None
    return Range(start, end, start_included, end_included)


def within(value: Value, span: Range) -> bool | None:
    if span.operator:
        return COMPARISONS[span.operator](value, span.endpoint)
    above = (at_least if span.start_included else greater)(value, span.start)
    below = (at_most if span.end_included else less)(value, span.end)
    return None if above is None or below is None else above and below


def satisfies(value: Value, test: Value) -> Any:
    """Whether the value is in the range, is or is in an item of the list, or equals the test."""
    if type(test) is Range and type(value) is not Range:
        return within(value, test)
    if type(test) is not list:
        return equal(value, test)
    spend(len(test))
    kind = type(value)
    for item in test:
        if type(item) is kind:
            if equal(value, item):
                return True
        elif type(item) is Range and within(value, item):
            return True
    return kind is list and identity(value) == identity(test)
