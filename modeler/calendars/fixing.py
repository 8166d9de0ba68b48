"""Writes the library's public holidays into a calendar's file as it is published.

A file that has them keeps them, so that what was signed off, pulled or returned to is published as it is.
"""

import json
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import takewhile

import msgspec
from django.utils import timezone

from kirto.engine.calendars.counting import Calendar
from kirto.engine.calendars.public_holidays import Fixed, Region
from kirto.engine.calendars.reading import FixedHolidays
from kirto.engine.values import dumps
from modeler.checking import FileProblem
from modeler.files import ModelFile

YEARS_BACK, YEARS_AHEAD = 10, 20
# For how many calendar years before its holidays end a calendar is warned of.
WARNING_YEARS = 2


def holidays_of(region: Region) -> FixedHolidays | None:
    """Those of the years around this one, as far as the library has them."""
    this = timezone.now().year

    def known(years: range) -> list[int]:
        return list(takewhile(lambda year: region.in_year(year) is not None, years))

    ahead = known(range(this, this + YEARS_AHEAD + 1))
    years = [*reversed(known(range(this - 1, this - YEARS_BACK - 1, -1))), *ahead]
    dates = {day: name for year in years for day, name in (region.in_year(year) or {}).items()}
    return FixedHolidays(str(region), years[0], years[-1], dates) if ahead else None


def calendar_in(file: ModelFile) -> Calendar | None:
    models = (each.model for each in file.document.definitions if each.reference.kind == "calendar")
    return None if file.document.errors else next(models, None)


def fix_holidays(file: ModelFile) -> ModelFile:
    calendar = calendar_in(file)
    if calendar and isinstance(calendar.holidays, Region) and (fixed := holidays_of(calendar.holidays)):
        written = json.loads(file.content, parse_float=Decimal) | {"holidays": msgspec.to_builtins(fixed)}
        return ModelFile.read(file.name, msgspec.json.format(dumps(written)) + b"\n", file.draft)
    return file


def renewed(file: ModelFile) -> FixedHolidays | None:
    """What publishing would write now, if the file holds other dates."""
    calendar = calendar_in(file)
    if not (calendar and isinstance(held := calendar.holidays, Fixed)):
        return None
    written = json.loads(file.content, parse_float=Decimal) | {"holidays": None}
    bare = calendar_in(ModelFile.read(file.name, dumps(written)))
    fresh = holidays_of(bare.holidays) if bare and isinstance(bare.holidays, Region) else None
    return (
        fresh if fresh and Fixed(range(fresh.first_year, fresh.last_year + 1), fresh.dates) != held else None
    )


def ending(calendar: Calendar, today: date) -> str | None:
    """What to tell people of a calendar whose holidays end soon."""
    if not isinstance(calendar.holidays, Fixed) or calendar.holidays.years.stop > today.year + WARNING_YEARS:
        return None
    return (
        f"The public holidays of the calendar '{calendar.name}' end with {calendar.holidays.years.stop - 1}."
        " A case that counts past that gets an incident. Open the calendar, renew its holidays and publish."
    )


def ending_holidays(file: ModelFile) -> Iterator[FileProblem]:
    calendar = calendar_in(file)
    if calendar and isinstance(calendar.holidays, Region):
        message = (
            f"this year's public holidays of {calendar.holidays} are not known; list them as closed days"
        )
        yield FileProblem(file.name, "error", "country", None, message)
    elif calendar and (warning := ending(calendar, timezone.now().date())):
        yield FileProblem(file.name, "warning", "holidays", None, warning)
