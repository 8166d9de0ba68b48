"""Reads `.calendar.json` files, and says what is wrong with them."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from itertools import pairwise
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from kirto.engine.calendars import NO_CALENDAR
from kirto.engine.calendars.counting import DAY, Calendar, Holidays
from kirto.engine.calendars.public_holidays import Fixed, Region, countries, subdivisions
from kirto.engine.documents import Definition, Document, Reference
from kirto.engine.json_files import JsonFile
from kirto.engine.unknown_names import nearest, unknown_fields
from kirto.engine.values import zones

WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MAX_PERIODS = 8
MAX_LISTED_DAYS = 20_000

_HOURS = re.compile(r"(\d\d?)(?:[:.]([0-5]\d))?\s*[-–]\s*(\d\d?)(?:[:.]([0-5]\d))?", re.ASCII)

T = TypeVar("T")


class FixedHolidays(Struct, frozen=True, rename="camel"):
    """`of` is the country and the subdivision that they were taken for."""

    of: str
    first_year: Annotated[int, Meta(ge=1, le=9999)]
    last_year: Annotated[int, Meta(ge=1, le=9999)]
    dates: dict[date, str]


class Written(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=r"^[\w.-]+\Z", max_length=128)]
    zone: str
    description: str = ""
    country: str = ""
    subdivision: str = ""
    days: tuple[str, ...] = WEEK[:5]
    hours: str = "00:00-24:00"
    closed: tuple[str, ...] = ()
    open: tuple[str, ...] = ()
    holidays: FixedHolidays | None = None


def read(content: bytes) -> Document:
    file = JsonFile(content)
    for unknown in unknown_fields(file.data, Written):
        if not unknown.name.startswith(("$", "x-")):
            file.report(unknown.name, str(unknown))
    if (written := file.convert(Written)) is None:
        return Document(problems=tuple(file.problems))

    def taken(field: str, reader: Callable[[], T], otherwise: T) -> T:
        try:
            return reader()
        except ValueError as error:
            file.report(field, f"{field}: {error}")
            return otherwise

    if written.name == NO_CALENDAR:
        file.report("name", f"name: '{NO_CALENDAR}' stands for no calendar, so choose another name")
    calendar = Calendar(
        written.name,
        taken("zone", lambda: zones.named(written.zone.strip()), zones.named("UTC")),
        taken("days", lambda: _week(written.days), frozenset[int]()),
        taken("hours", lambda: _hours(written.hours), ()),
        taken("closed", lambda: _dates(written.closed), frozenset[date]()),
        taken("open", lambda: _dates(written.open), frozenset[date]()),
        _holidays(written, file),
    )
    if both := calendar.open & calendar.closed:
        file.report("open", f"open: {min(both)} is also listed as closed")
    definition = Definition(Reference("calendar", written.name), written.name, calendar)
    return Document((definition,), tuple(file.problems))


def _week(days: tuple[str, ...]) -> frozenset[int]:
    numbers = {spelling: number for number, name in enumerate(WEEK) for spelling in (name, name[:3])}
    given = [day.strip().lower() for day in days]
    if unknown := [day for day in given if day not in numbers]:
        raise ValueError(f"expected {', '.join(name[:3] for name in WEEK)}; found '{unknown[0][:80]}'")
    if not given:
        raise ValueError("at least one day of the week must be a working day")
    return frozenset(numbers[day] for day in given)


def _hours(text: str) -> tuple[tuple[timedelta, timedelta], ...]:
    periods = []
    if len(parts := text.split(",")) > MAX_PERIODS:
        raise ValueError(f"a day has at most {MAX_PERIODS} periods")
    for part in parts:
        if not (found := _HOURS.fullmatch(part.strip())):
            raise ValueError(f"expected 09:00-17:00, or 09:00-12:00, 13:00-17:00; found '{text[:80]}'")
        opens, closes = (timedelta(hours=int(found[n]), minutes=int(found[n + 1] or 0)) for n in (1, 3))
        if not opens < (closes or DAY) <= DAY:
            raise ValueError(
                f"'{part.strip()}' must end after it begins, on a 24-hour clock;"
                " write a night as 00:00-06:00, 22:00-24:00"
            )
        periods.append((opens, closes or DAY))
    if any(later[0] < earlier[1] for earlier, later in pairwise(sorted(periods))):
        raise ValueError(f"the periods of '{text}' overlap")
    return tuple(sorted(periods))


def _dates(texts: tuple[str, ...]) -> frozenset[date]:
    found: list[date] = []
    for text in texts:
        try:
            first, last = (date.fromisoformat(part.strip()) for part in (text.split("/", 1) * 2)[:2])
        except ValueError:
            expected = "a date such as 2030-12-24, or days such as 2030-12-24/2030-12-31"
            raise ValueError(f"expected {expected}; found '{text[:80]}'") from None
        if last < first:
            raise ValueError(f"'{text}' ends before it begins")
        if len(found) + (last - first).days >= MAX_LISTED_DAYS:
            raise ValueError(f"it may hold at most {MAX_LISTED_DAYS:,} days")
        found += (first + DAY * number for number in range((last - first).days + 1))
    return frozenset(found)


def _holidays(written: Written, file: JsonFile) -> Holidays | None:
    """The file's own dates, unless they are those of another place. Then the library is never asked."""
    country = written.country.strip().upper()
    region = Region(country, written.subdivision.strip())
    if (fixed := written.holidays) and country and fixed.of.upper() == str(region).upper():
        return Fixed(range(fixed.first_year, fixed.last_year + 1), fixed.dates)
    if not country:
        if region.subdivision:
            file.report("subdivision", "subdivision: it needs a country")
    elif country not in countries():
        file.report("country", f"country: {_advice(written.country, countries(), 'such as DE or GB')}")
    elif not region.subdivision:
        return region
    elif codes := [code for code in subdivisions(country) if code.upper() == region.subdivision.upper()]:
        return Region(country, codes[0])
    else:
        known = subdivisions(country)
        among = f"among {', '.join(known)}" if known else f"but {country} has none"
        file.report("subdivision", f"subdivision: {_advice(region.subdivision, known, among)}")
    return None


def _advice(given: str, names: dict[str, str], which: str) -> str:
    codes = {name: code for code, name in names.items()}
    if near := nearest(given, codes):
        return f"did you mean '{codes[near]}'? Found '{given[:80]}'"
    return f"expected a code, {which}; found '{given[:80]}'"
