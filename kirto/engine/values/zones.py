"""Time zones, always from the tzdata package, so that every machine derives the same values."""

from __future__ import annotations

import datetime as dt
from functools import cache


@cache
def _names() -> frozenset[str]:
    from importlib.resources import files

    return frozenset(files("tzdata").joinpath("zones").read_text("ascii").split())


@cache
def named(name: str) -> dt.tzinfo:
    from importlib.resources import files
    from zoneinfo import ZoneInfo

    if name not in _names():
        raise ValueError(f"expected a time zone such as Europe/Paris, found {name!r}")
    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as rules:
        return ZoneInfo.from_file(rules, key=name)


def _seconds(span: dt.timedelta | None) -> int:
    return int(span.total_seconds()) if span else 0


def offset_at(zone: str, wall: dt.datetime) -> int:
    return _seconds(wall.replace(tzinfo=named(zone)).utcoffset())


def reading_of(zone: str, utc: dt.datetime) -> tuple[int, int]:
    """The zone's offset and fold at an instant."""
    there = utc.replace(tzinfo=dt.UTC).astimezone(named(zone))
    return _seconds(there.utcoffset()), there.fold


@cache
def standard_offset(zone: str) -> int:
    return min(reading_of(zone, dt.datetime(2025, month, 1, tzinfo=dt.UTC))[0] for month in (1, 7))
