"""Kirto's functions of working time. The last argument of each names a calendar, which the case pins.

A date and time with no offset is read on the calendar's clock, and a date stands for its start.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal

from kirto.engine.calendars.counting import Calendar, Length, refuse_ambiguous
from kirto.engine.feel import host, tree
from kirto.engine.feel.functions.registry import builtin
from kirto.engine.feel.run import spend
from kirto.engine.semantics import Change, has
from kirto.engine.values import Date, DateTime, Duration, Value

NAMES = ("add working time", "working time between", "working days between", "is working day")
UNNAMED = "a function of working time needs the calendar's name in quotes, as its last argument"
_MOMENT = "date and time|date"
_COST_OF_A_DAY = 20


def calendars_in(node: tree.Node) -> Iterator[str | None]:
    """The name that each call of these functions gives, or None where it is not written as text."""
    for call, _ in tree.walk(node) if has(Change.WORKING_TIME) else ():
        if isinstance(call, tree.Call) and isinstance(call.target, tree.Name) and call.target.name in NAMES:
            named = dict(zip(call.names, call.arguments, strict=True)) if call.names else None
            given = named.get("calendar") if named else next(reversed(call.arguments), None)
            yield given.value if isinstance(given, tree.Literal) and isinstance(given.value, str) else None


def is_used_in(node: tree.Node) -> bool:
    return bool(list(calendars_in(node)))


def _instant(value: Date | DateTime, calendar: Calendar) -> dt.datetime:
    if isinstance(value, Date):
        return dt.datetime.combine(value.to_python(), dt.time(), calendar.zone)
    return value.to_python().replace(tzinfo=calendar.zone) if value.time.local else value.to_python()


def _day(value: Date | DateTime, calendar: Calendar) -> dt.date:
    return value.to_python() if isinstance(value, Date) else calendar.day_of(_instant(value, calendar))


def _pay(distance: dt.timedelta) -> None:
    spend(_COST_OF_A_DAY * (abs(distance.days) + 1))


@builtin(f"add working time(from: {_MOMENT}, time: string|duration, calendar: string)", Change.WORKING_TIME)
def _add(start: Date | DateTime, time: Value, name: str) -> Date | DateTime:
    refuse_ambiguous(time)
    calendar, length = host.calendar(name), Length.parse(str(time).strip())
    begin = _instant(start, calendar)
    end = calendar.after(begin, length).astimezone(calendar.zone)
    _pay(end - begin)
    if isinstance(start, Date) and not length.hours:
        return Date(end.year, end.month, end.day)
    is_local = isinstance(start, DateTime) and start.time.local
    return DateTime.from_python(end.replace(tzinfo=None) if is_local else end)


@builtin(f"working time between(from: {_MOMENT}, to: {_MOMENT}, calendar: string)", Change.WORKING_TIME)
def _time_between(start: Date | DateTime, end: Date | DateTime, name: str) -> Duration:
    calendar = host.calendar(name)
    first, last = _instant(start, calendar), _instant(end, calendar)
    _pay(last - first)
    return Duration(calendar.time_between(first, last) // dt.timedelta(microseconds=1) * 1000)


@builtin(f"working days between(from: {_MOMENT}, to: {_MOMENT}, calendar: string)", Change.WORKING_TIME)
def _days_between(start: Date | DateTime, end: Date | DateTime, name: str) -> Decimal:
    calendar = host.calendar(name)
    first, last = _day(start, calendar), _day(end, calendar)
    _pay(last - first)
    return Decimal(calendar.days_between(first, last))


@builtin(f"is working day(date: {_MOMENT}, calendar: string)", Change.WORKING_TIME)
def _is_working_day(day: Date | DateTime, name: str) -> bool:
    calendar = host.calendar(name)
    return calendar.works_on(_day(day, calendar))
