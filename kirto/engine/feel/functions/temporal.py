"""Calendar functions, the clock, and `is`."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from decimal import Decimal

from kirto.engine.feel.comparison import identity
from kirto.engine.feel.errors import EvaluationError
from kirto.engine.feel.functions.registry import builtin
from kirto.engine.feel.run import current
from kirto.engine.values import Date, DateTime, Temporal, Value

# Not from `calendar` or strftime, which follow the machine's locale.
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def date_of(value: Date | DateTime) -> Date:
    return value if isinstance(value, Date) else value.date


def _calendar(name: str, read: Callable[[dt.date], Value]) -> None:
    builtin(f"{name}(date: date|date and time)")(lambda value: read(date_of(value).twin()))


_calendar("day of year", lambda day: Decimal(day.timetuple().tm_yday))
_calendar("day of week", lambda day: _DAYS[day.weekday()])
_calendar("month of year", lambda day: _MONTHS[day.month - 1])
_calendar("week of year", lambda day: Decimal(day.isocalendar().week))


@builtin("now()")
def _now() -> DateTime:
    if (now := current().now) is None:
        raise EvaluationError("now() and today() need the time, and this evaluation was given none")
    return DateTime.from_python(now)


builtin("today()")(lambda: _now().date)


@builtin("is(value1: any, value2: any)")
def _is(first: Value, second: Value) -> bool:
    return first == second if isinstance(first, Temporal) else identity(first) == identity(second)
