"""FEEL's arithmetic, as one table of operand types per operator."""

from __future__ import annotations

import decimal
from collections.abc import Callable
from decimal import Decimal
from typing import TypeAlias

from kirto.engine.feel.run import cause_among, null, spend
from kirto.engine.feel.types import midnight, type_name
from kirto.engine.values import Date, DateTime, Duration, Time, Value, YearMonthDuration
from kirto.engine.values.temporal import DAY

# IEEE 754 decimal128. Every operation names this context, so the thread's own never matters.
NUMBERS = decimal.Context(
    prec=34,
    rounding=decimal.ROUND_HALF_EVEN,
    Emin=-6111,
    Emax=6144,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow],
)

Binary: TypeAlias = Callable[[Value, Value], Value]
Table: TypeAlias = dict[tuple[type, type], Binary]


def reason(error: Exception) -> str:
    if isinstance(error, ZeroDivisionError):
        return "division by zero"
    return (
        "the result is not a number that FEEL can hold" if isinstance(error, ArithmeticError) else str(error)
    )


def _either_way(table: Table) -> Table:
    def swapped(operation: Binary) -> Binary:
        return lambda left, right: operation(right, left)

    return {(right, left): swapped(operation) for (left, right), operation in table.items()} | table


def _join(left: str, right: str) -> str:
    spend((len(left) + len(right)) >> 4)
    return left + right


def _elapsed(later: Date | Time | DateTime, earlier: Date | Time | DateTime) -> Duration:
    ends = [midnight(end) if isinstance(end, Date) else end for end in (later, earlier)]
    if len({(end.time if isinstance(end, DateTime) else end).local for end in ends}) > 1:
        raise ValueError("only one of the two times has a time zone")
    return Duration(ends[0].position() - ends[1].position())


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    spend(5 if exponent == exponent.to_integral_value() else 300)
    return NUMBERS.power(NUMBERS.plus(base), NUMBERS.plus(exponent)) if exponent else Decimal(1)


def _scale(operation: Binary) -> Binary:
    return lambda span, number: type(span)(int(operation(span.position(), number)))


def _ratio(left: Duration | YearMonthDuration, right: Duration | YearMonthDuration) -> Decimal:
    return NUMBERS.divide(left.position(), right.position())


def negate(value: Value) -> Value:
    if type(value) is Decimal:
        return value.copy_negate() if value else value
    if type(value) in (Duration, YearMonthDuration):
        return type(value)(-value.position())
    return null(f"cannot negate {type_name(value)}", cause_among(value))


def _minus(plus: Binary) -> Binary:
    return lambda left, span: plus(left, negate(span))


_SPANS = (Duration, YearMonthDuration)
_SHIFTS: Table = {
    (Date, Duration): lambda date, span: Date.from_position(date.position() + span.nanoseconds // DAY),
    (Time, Duration): lambda time, span: Time(time.nanoseconds + span.nanoseconds, time.offset, time.zone),
    (DateTime, Duration): lambda moment, span: moment.plus(span.nanoseconds),
    (Date, YearMonthDuration): lambda date, span: date.plus_months(span.months),
    (DateTime, YearMonthDuration): lambda moment, span: moment.plus_months(span.months),
    **{(kind, kind): lambda a, b: type(a)(a.position() + b.position()) for kind in _SPANS},
}
_TABLES: dict[str, Table] = {
    "+": {(Decimal, Decimal): NUMBERS.add, (str, str): _join, **_either_way(_SHIFTS)},
    "-": {
        (Decimal, Decimal): NUMBERS.subtract,
        (Time, Time): _elapsed,
        **{(left, right): _elapsed for left in (Date, DateTime) for right in (Date, DateTime)},
        **{kinds: _minus(plus) for kinds, plus in _SHIFTS.items()},
    },
    "*": {
        (Decimal, Decimal): NUMBERS.multiply,
        **_either_way({(kind, Decimal): _scale(NUMBERS.multiply) for kind in _SPANS}),
    },
    "/": {
        (Decimal, Decimal): NUMBERS.divide,
        **{(kind, Decimal): _scale(NUMBERS.divide) for kind in _SPANS},
        **{(kind, kind): _ratio for kind in _SPANS},
    },
    "**": {(Decimal, Decimal): _power},
    "%": {(Decimal, Decimal): NUMBERS.remainder},  # only in `${…}`
}


def _operator(symbol: str, table: Table) -> Binary:
    def apply(left: Value, right: Value) -> Value:
        operation = table.get((type(left), type(right)))
        if operation is None:
            found = f"{type_name(left)} {symbol} {type_name(right)}"
            return null(f"cannot compute {found}", cause_among(left, right))
        try:
            return operation(left, right)
        except (ArithmeticError, ValueError) as error:
            return null(reason(error))

    return apply


ARITHMETIC = {symbol: _operator(symbol, table) for symbol, table in _TABLES.items()}
