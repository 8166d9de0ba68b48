"""Counting in working time.

An instant is working time if the clocks of the calendar's zone then show a working day and a working hour.
So an hour that the clocks skip is never worked, and one that they repeat is worked twice.
"""

from bisect import bisect_left
from calendar import monthrange
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import islice
from typing import NamedTuple, Protocol

from msgspec import Struct

from kirto.engine.errors import IncidentError
from kirto.engine.values import Duration, Value
from kirto.engine.values.durations import split_duration

CALENDAR_ENDED = "CALENDAR_ENDED"
# How many days one count may cover.
MAX_DAYS = 20_000
DAY, SECOND, NOTHING = timedelta(days=1), timedelta(seconds=1), timedelta()

Period = tuple[datetime, datetime]


class Uncountable(ValueError):
    """A length that has no one meaning in working time, or that is too long to count."""


class Length(NamedTuple):
    """`months` and `weeks` pass on the ordinary calendar. All parts have the same sign."""

    months: int = 0
    weeks: int = 0
    days: int = 0
    hours: timedelta = NOTHING

    @classmethod
    def parse(cls, text: str) -> "Length":
        parts = split_duration(text)
        if parts is None or "." in parts.days:
            raise ValueError(f"expected a duration such as P3D or PT4H, found {text[:80]!r}")
        years, months, weeks, days = (int(part or 0) for part in parts[1:5])
        hours, minutes, seconds = (float(part or 0) for part in parts[5:])
        length = cls(
            years * 12 + months, weeks, days, timedelta(hours=hours, minutes=minutes, seconds=seconds)
        )
        return length.times(-1) if parts.minus else length

    def times(self, factor: int) -> "Length":
        return Length(self.months * factor, self.weeks * factor, self.days * factor, self.hours * factor)


def refuse_ambiguous(value: Value) -> None:
    """FEEL holds PT40H as P1DT16H, which is another length once a day is a working day."""
    if isinstance(value, Duration) and abs(length := value.to_python()) > DAY and length % DAY:
        hours = f"PT{length / timedelta(hours=1):g}H"
        raise Uncountable(
            f"the duration {value} could be working days or working hours;"
            f' give it as text, such as "{value}" or "{hours}"'
        )


class Holidays(Protocol):
    def in_year(self, year: int) -> Mapping[date, str] | None:
        """None for a year whose holidays are not known."""


class Calendar(Struct, frozen=True):
    name: str
    zone: tzinfo
    # Monday is 0.
    days: frozenset[int]
    # From midnight, in order and apart.
    hours: tuple[tuple[timedelta, timedelta], ...]
    closed: frozenset[date] = frozenset()
    # Worked, whatever else the day is.
    open: frozenset[date] = frozenset()
    holidays: Holidays | None = None

    def works_on(self, day: date) -> bool:
        """Raises the incident CALENDAR_ENDED for a day whose holidays are not known."""
        holidays = self.holidays.in_year(day.year) if self.holidays else {}
        if holidays is None:
            raise IncidentError(
                CALENDAR_ENDED,
                f"the calendar '{self.name}' has no public holidays for {day.year}; if that date is meant,"
                " renew the calendar's holidays, publish it and migrate the case",
            )
        if day in self.open:
            return True
        return day.weekday() in self.days and day not in self.closed and day not in holidays

    def day_of(self, instant: datetime) -> date:
        return instant.astimezone(self.zone).date()

    def after(self, start: datetime, length: Length) -> datetime:
        """Days keep the time of day. Hours then count from there, and may end as the working day does."""
        if length.months or length.weeks or length.days:
            here = start.astimezone(self.zone)
            start = datetime.combine(self.day_after(here.date(), length), here.time(), self.zone)
            start = start.replace(fold=0)
        start, left = start.astimezone(UTC), abs(length.hours)
        forward = length.hours > NOTHING
        for day in _days(self.day_of(start), forward) if left else ():
            for begin, end in self.periods(day)[:: 1 if forward else -1]:
                begin, end = (max(begin, start), end) if forward else (begin, min(end, start))
                if end - begin >= left:
                    return begin + left if forward else end - left
                left -= max(end - begin, NOTHING)
        return start

    def day_after(self, day: date, length: Length) -> date:
        """Weeks and months that end on a day off end on the next working day instead."""
        year, month = divmod(day.year * 12 + day.month - 1 + length.months, 12)
        day = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
        day += timedelta(weeks=length.weeks)
        days = _days(day, forward=min(length.months, length.weeks, length.days) >= 0)
        if not length.days:
            return next(filter(self.works_on, days))
        working = filter(self.works_on, islice(days, 1, None))
        return next(islice(working, min(abs(length.days), MAX_DAYS) - 1, None))

    def time_between(self, start: datetime, end: datetime) -> timedelta:
        start, end = start.astimezone(UTC), end.astimezone(UTC)
        if end < start:
            return -self.time_between(end, start)
        days = _through(self.day_of(start), self.day_of(end))
        periods = (period for day in days for period in self.periods(day))
        return sum((max(min(stop, end) - max(begin, start), NOTHING) for begin, stop in periods), NOTHING)

    def days_between(self, start: date, end: date) -> int:
        """The working days after `start`, up to and including `end`."""
        if end < start:
            return -self.days_between(end, start)
        return sum(map(self.works_on, _through(start + DAY, end)))

    def periods(self, day: date) -> list[Period]:
        """When the day is worked, in UTC and in order."""
        if not self.works_on(day):
            return []
        midnight = datetime.combine(day, time(), UTC)
        found = (
            (max(midnight + opens - offset, since), min(midnight + closes - offset, until))
            for since, until, offset in self._offsets(midnight - DAY, midnight + 2 * DAY)
            for opens, closes in self.hours
        )
        return [(begin, end) for begin, end in found if begin < end]

    def _offsets(self, since: datetime, until: datetime) -> list[tuple[datetime, datetime, timedelta]]:
        """A few days, cut where the clocks change, with each part's offset from UTC."""

        def offset(instant: datetime) -> timedelta:
            return instant.astimezone(self.zone).utcoffset() or NOTHING

        before, after = offset(since), offset(until)
        if before == after:
            return [(since, until, before)]
        seconds = range((until - since) // SECOND)
        change = since + SECOND * bisect_left(
            seconds, True, key=lambda n: offset(since + SECOND * n) == after
        )
        return [(since, change, before), (change, until, after)]


def _days(first: date, forward: bool) -> Iterator[date]:
    for number in range(MAX_DAYS):
        yield first + DAY * (number if forward else -number)
    raise Uncountable(f"working time is counted over at most {MAX_DAYS:,} days")


def _through(first: date, last: date) -> Iterator[date]:
    for day in _days(first, True):
        if day > last:
            return
        yield day
