"""When a timer is due: ISO 8601 dates, durations and cycles, and cron, in any time zone.

Days, weeks, months and years are counted on the zone's calendar; hours, minutes and seconds are elapsed
time. A wall-clock time that the clocks skip moves on by the gap, and one that they repeat counts the
first time, so a daily timer fires once a day. The zone is UTC unless one is named.

With a working calendar, a duration is counted in working time, and so is that of a cycle.
"""

import re
from bisect import bisect_right
from calendar import monthrange
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta, tzinfo

from msgspec import Struct

from kirto.engine import cron
from kirto.engine.calendars.counting import MAX_DAYS, Calendar, Length, Uncountable, refuse_ambiguous
from kirto.engine.errors import IncidentError
from kirto.engine.expressions import Expression
from kirto.engine.semantics import Change, has
from kirto.engine.values import Value, zones
from kirto.engine.values.durations import split_duration

MAX_LENGTH = 300

_ZONED = re.compile(r"(.*?)(?:\[(.+)\]|@(.+))")
_CYCLE = re.compile(r"R(\d*|-1)/(.+)")
# A slash separates the parts of a cycle, except inside a zone's name.
_PART_BREAK = re.compile(r"/(?=P(?:\d|T\d)|\d{4})")
_ZONED_CRON = re.compile(r"(?:CRON_)?TZ=(\S+)\s+(.+)|(.+)\s+(UTC|[A-Z][a-z]+/[A-Za-z]\S*)")
_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_EXAMPLES = "a duration (PT2H), a date and time (2030-01-31T09:00:00Z), a cycle (R3/P1D) or cron (30 2 * * *)"


class TimerError(IncidentError, ValueError):
    def __init__(self, message: str) -> None:
        super().__init__("TIMER_INVALID", message)


class Timer(Struct, frozen=True):
    """A timer as a model gives it. With `spring`, cron is read in the dialect of Camunda 8."""

    expression: Expression
    zone: str | None = None
    spring: bool = False
    calendar: str | None = None
    # Whether cron leaves out the calendar's days off. A case's default calendar does not make it.
    skips_days_off: bool = False


class Due(Struct, frozen=True):
    """`cycle` is all that `next_due` needs to find the later firings; None if there are none."""

    at: datetime
    cycle: str | None = None


def first_due(
    value: Value,
    now: datetime,
    zone: str | None = None,
    spring: bool = False,
    calendar: Calendar | None = None,
    skips_days_off: bool = False,
) -> Due | None:
    """The first firing, if any, of a text, a FEEL temporal or a `Timer` that reads no variable."""
    if isinstance(value, Timer):
        value, zone, spring = value.expression.evaluate({}, now), value.zone, value.spring
    text = _text(value)
    with _reading(text):
        if _CYCLE.fullmatch(text):
            cycle = _anchored(text, now, zone, calendar)
            due = _Interval(cycle, calendar).after(now - timedelta(microseconds=1))
        elif text in (cron.MACROS if has(Change.CRON_DIALECTS) else _MACROS) or len(text.split()) >= 5:
            cycle = text if _ZONED_CRON.fullmatch(text) else f"TZ={zone or 'UTC'} {text}"
            if spring:
                zone, fields = _zone_and_fields(cycle)
                cycle = f"TZ={zone} {cron.SPRING} {fields}"
            due = _working_cron_after(cycle, now, calendar if skips_days_off else None)
        else:
            return Due(moment(value, now, zone, calendar))
    return None if due is None else Due(due, cycle)


def next_due(
    cycle: str,
    previous: datetime,
    now: datetime,
    calendar: Calendar | None = None,
    skips_days_off: bool = False,
) -> datetime | None:
    """The firing after `previous`. A counted cycle makes up those it missed; an endless one skips them."""
    with _reading(cycle):
        if not _CYCLE.fullmatch(cycle):
            return _working_cron_after(cycle, max(previous, now), calendar if skips_days_off else None)
        interval = _Interval(cycle, calendar)
        return interval.after(max(previous, now) if interval.count is None else previous)


def moment(
    value: Value, now: datetime, zone: str | None = None, calendar: Calendar | None = None
) -> datetime:
    """A duration from now, or a date and time."""
    text = _text(value)
    with _reading(text):
        if text.startswith(("P", "-P")):
            if calendar:
                refuse_ambiguous(value)
            return _span(text, calendar).after(now.astimezone(_zone(zone)))
        return _instant(text, zone).astimezone(UTC)


def part_way(start: datetime, end: datetime, share: float, calendar: Calendar | None) -> datetime:
    """The moment by which this share of the time between them has passed."""
    if calendar is None:
        return start + (end - start) * share
    with _reading(end.isoformat()):
        return calendar.after(start, Length(hours=calendar.time_between(start, end) * share))


def check(text: str, zone: str | None = None, spring: bool = False) -> str | None:
    """What is wrong with a timer's text, if anything."""
    try:
        first_due(text, datetime(2000, 1, 1, tzinfo=UTC), zone, spring)
    except TimerError as error:
        return error.message
    return None


def repeats(text: str) -> bool:
    """Whether it is written as a cycle or as cron."""
    return text.startswith(("R", "@")) or len(text.split()) >= 5


def _text(value: Value) -> str:
    text = "null" if value is None else str(value).strip()
    if len(text) > MAX_LENGTH:
        raise TimerError(f"a timer is at most {MAX_LENGTH} characters long")
    return text


@contextmanager
def _reading(text: str) -> Iterator[None]:
    try:
        yield
    except TimerError:
        raise
    except Uncountable as error:
        raise TimerError(str(error)) from error
    except (ValueError, OverflowError) as error:
        raise TimerError(f"expected {_EXAMPLES}; found '{text[:80]}'") from error


def _zone(name: str | None) -> tzinfo:
    try:
        return zones.named(name) if name and name != "UTC" else UTC
    except ValueError as error:
        raise TimerError(str(error)) from error


def _instant(text: str, zone: str | None) -> datetime:
    """A date and time on the clock that it names, or else on the zone's."""
    if zoned := _ZONED.fullmatch(text):
        text, zone = zoned[1], zoned[2] or zoned[3]
    written = datetime.fromisoformat(text)
    if written.tzinfo is None:
        return written.replace(tzinfo=_zone(zone))
    return written.astimezone(_zone(zone)) if zone else written


class _Span(Struct, frozen=True):
    months: int
    days: int
    elapsed: timedelta

    @classmethod
    def parse(cls, text: str) -> "_Span":
        parts = split_duration(text)
        if parts is None or "." in parts.days or parts.seconds.endswith("."):
            raise ValueError(text)
        sign = -1 if parts.minus else 1
        years, months, weeks, days = (sign * int(part or 0) for part in parts[1:5])
        hours, minutes, seconds = (sign * float(part or 0) for part in parts[5:])
        elapsed = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return cls(years * 12 + months, weeks * 7 + days, elapsed)

    def after(self, start: datetime, times: int = 1) -> datetime:
        if self.months and times:
            year, month = divmod(start.year * 12 + start.month - 1 + self.months * times, 12)
            day = min(start.day, monthrange(year, month + 1)[1])
            start = start.replace(year=year, month=month + 1, day=day, fold=0)
        if self.days and times:
            start += timedelta(days=self.days * times)
        return start.astimezone(UTC) + self.elapsed * times


class _WorkingSpan(Struct, frozen=True):
    length: Length
    calendar: Calendar

    def after(self, start: datetime, times: int = 1) -> datetime:
        return self.calendar.after(start, self.length.times(times))


def _span(text: str, calendar: Calendar | None) -> _Span | _WorkingSpan:
    return _WorkingSpan(Length.parse(text), calendar) if calendar else _Span.parse(text)


def _anchored(text: str, now: datetime, zone: str | None, calendar: Calendar | None) -> str:
    """Any form of cycle as `Rn/start/duration[/end]`, so that firings are counted from one fixed start."""

    def spelled(instant: datetime) -> str:
        return instant.isoformat() + (f"[{instant.tzinfo}]" if hasattr(instant.tzinfo, "key") else "")

    count, _, rest = text.partition("/")
    parts = _PART_BREAK.split(rest)
    if parts[0].startswith("P"):
        here = now.astimezone(_zone(zone))
        parts.insert(0, spelled(_span(parts[0], calendar).after(here).astimezone(here.tzinfo)))
    elif len(parts) == 2 and not parts[1].startswith("P"):
        length = _instant(parts[1], zone).astimezone(UTC) - _instant(parts[0], zone)
        parts[1] = f"PT{length.total_seconds():f}S"
    start, span, *end = parts
    return "/".join([count, spelled(_instant(start, zone)), span, *(spelled(_instant(e, zone)) for e in end)])


class _Interval:
    def __init__(self, cycle: str, calendar: Calendar | None) -> None:
        count, _, rest = cycle[1:].partition("/")
        start, span, *end = _PART_BREAK.split(rest)
        self.count = None if count in ("", "-1") else int(count)
        self.start, self.span = _instant(start, None), _span(span, calendar)
        self.end = _instant(end[0], None) if end else None
        plain = _Span.parse(span)
        if not (plain.months or plain.days or plain.elapsed >= timedelta(milliseconds=1)):
            raise TimerError(f"a cycle's duration must be longer than zero; found '{span}'")

    def after(self, previous: datetime) -> datetime | None:
        def firing(number: int) -> datetime:
            return self.span.after(self.start, number)

        bound = 1
        while firing(bound) <= previous:
            bound *= 2
        number = bisect_right(range(bound), previous, key=firing)
        if (self.count is not None and number >= self.count) or (self.end and firing(number) > self.end):
            return None
        return firing(number)


def _zone_and_fields(cycle: str) -> tuple[str, str]:
    if not (found := _ZONED_CRON.fullmatch(cycle)):
        raise ValueError(cycle)
    return found[1] or found[4], found[2] or found[3]


def _working_cron_after(cycle: str, previous: datetime, calendar: Calendar | None) -> datetime | None:
    for _ in range(MAX_DAYS):
        due = _cron_after(cycle, previous)
        if due is None or calendar is None or calendar.works_on(day := calendar.day_of(due)):
            return due
        previous = max(due, datetime.combine(day, time(23, 59, 59), calendar.zone).astimezone(UTC))
    raise TimerError("the schedule falls on no working day")


def _cron_after(cycle: str, previous: datetime) -> datetime | None:
    zone, text = _zone_and_fields(cycle)
    if not has(Change.CRON_DIALECTS):
        return _plain_cron_after(text, previous, _zone(zone))
    try:
        return cron.Schedule(text).after(previous, _zone(zone))
    except cron.CronError as error:
        raise TimerError(
            f"'{text.removeprefix(cron.SPRING).strip()}' is not a cron schedule: {error}"
        ) from error


def _plain_cron_after(text: str, previous: datetime, zone: tzinfo) -> datetime | None:
    """Cron before `Change.CRON_DIALECTS`."""
    from cronsim import CronSim, CronSimError

    fields = _cron_fields(text)
    local = previous.astimezone(zone)
    # A fixed hour follows the wall clock; "every hour" and finer follow elapsed time.
    on_the_wall = not fields[-4].startswith("*")
    try:
        for reading in CronSim(" ".join(fields), local.replace(tzinfo=None) if on_the_wall else local):
            due = (reading.replace(tzinfo=zone, fold=0) if on_the_wall else reading).astimezone(UTC)
            if due > previous:
                return due
    except CronSimError as error:
        raise TimerError(f"'{text}' is not a cron schedule: {str(error).lower()}") from error
    return None


def _cron_fields(text: str) -> list[str]:
    fields = _MACROS.get(text, text).split()
    if len(fields) == 7 and fields[6] == "*":
        fields.pop()
    if len(fields) == 6 and "?" in fields:
        # Quartz, which Flowable and Camunda 7 use, numbers the days of the week from Sunday as 1.
        fields[5] = re.sub(r"(?<![#/])[1-7]", lambda day: str(int(day[0]) - 1), fields[5])
    if len(fields) not in (5, 6):
        raise TimerError(f"a cron schedule has five fields, or six with seconds; found '{text}'")
    return ["*" if field == "?" else field for field in fields]
