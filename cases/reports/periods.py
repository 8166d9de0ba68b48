"""The days that a report covers. A word such as `last_month` moves with time."""

from contextlib import suppress
from datetime import date, timedelta

from cases.grouping import UNITS, Unit

DAY = timedelta(days=1)
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_WORDS: dict[str, tuple[Unit, bool]] = {"today": ("day", False), "yesterday": ("day", True)} | {
    f"{which}_{unit}": (unit, which == "last") for unit in UNITS[1:] for which in ("this", "last")
}  # type: ignore[assignment]
HELP = f"{', '.join(_WORDS)}, or the first and the last day, as in 2030-01-01..2030-01-31"


def _around(day: date, unit: Unit) -> tuple[date, date]:
    if unit not in _MONTHS:
        first = day - DAY * day.weekday() if unit == "week" else day
        return first, first + DAY * 6 if unit == "week" else day
    month = (day.month - 1) // _MONTHS[unit] * _MONTHS[unit]
    years, following = divmod(month + _MONTHS[unit], 12)
    return date(day.year, month + 1, 1), date(day.year + years, following + 1, 1) - DAY


def next_start(day: date, unit: Unit) -> date:
    return _around(day, unit)[1] + DAY


def this_start(day: date, unit: Unit) -> date:
    return _around(day, unit)[0]


def days_of(period: str, today: date) -> tuple[date | None, date | None]:
    """The first and the last, either of which may be open. Raises ValueError."""
    if period in _WORDS:
        unit, before = _WORDS[period]
        return _around(this_start(today, unit) - DAY if before else today, unit)
    with suppress(ValueError):
        first, last = (date.fromisoformat(day) if day else None for day in period.split(".."))
        if all(2 < day.year < 9998 for day in (first, last) if day):
            return first, last
    raise ValueError(f"Expected {HELP}.")
