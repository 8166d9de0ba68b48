"""Public holidays: those that a calendar's file holds, and those that the `holidays` library gives.

Publishing writes the library's dates into the file, so a case on a server never asks the library. Only a
file that has not been published does, in Play, a scenario or a back-test.
"""

import re
import warnings
from collections.abc import Mapping
from datetime import date
from functools import cache, lru_cache
from threading import Lock

from msgspec import Struct

_catching_warnings = Lock()


class Fixed(Struct, frozen=True):
    years: range
    dates: dict[date, str]

    def in_year(self, year: int) -> Mapping[date, str] | None:
        return self.dates if year in self.years else None


class Region(Struct, frozen=True):
    country: str
    subdivision: str = ""

    def __str__(self) -> str:
        return "-".join(filter(None, (self.country, self.subdivision)))

    def in_year(self, year: int) -> Mapping[date, str] | None:
        return _listed(self, year)


@cache
def countries() -> dict[str, str]:
    """Their names, by code."""
    from holidays.registry import COUNTRIES

    return {code: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) for name, code, *_ in COUNTRIES.values()}


@cache
def subdivisions(country: str) -> dict[str, str]:
    """Their names, by code. One that the library has no name for goes by its code."""
    from holidays import country_holidays

    listed = country_holidays(country)
    names = {code: name for name, code in reversed(listed.subdivisions_aliases.items())}
    return {code: names.get(code, code) for code in listed.subdivisions}


@lru_cache(maxsize=1024)
def _listed(region: Region, year: int) -> dict[date, str] | None:
    from holidays import country_holidays

    # Of a year for which it lacks some holidays, the library only warns.
    with _catching_warnings, warnings.catch_warnings(record=True, action="always") as caught:
        listed = country_holidays(region.country, region.subdivision or None, years=year, language="en_US")
    whole = not any("available only" in str(each.message) for each in caught)
    return dict(sorted(listed.items())) if whole and listed.start_year <= year <= listed.end_year else None
