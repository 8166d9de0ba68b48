"""Numbers, dates and times as people type them and spreadsheets save them."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from kirto.engine.feel.arithmetic import NUMBERS

AMOUNT = re.compile(
    r"(?P<sign>[-+]?)(?:[$€£¥₹]|(?:EUR|USD|GBP|CHF) )? *(?P<minus>-?)(?P<digits>[.,]?[0-9][0-9.,'’ ]*?)"
    r"(?P<exponent>[eE][-+][0-9]{1,3})? *(?P<unit>[%$€£¥₹]| (?:EUR|USD|GBP|CHF))?"
)
_GROUPED = r"[1-9][0-9]{{0,2}}(?:{0}[0-9]{{3}})+(?:{1}[0-9]+)?"
_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}(?:\.[0-9]+)?"
_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_MONTH = rf"(?:{'|'.join(name[:3] for name in _MONTHS)})[a-z]*"
_OTHER_MONTH = r"(?!and |or )[^\W\d]{3,9}(?=\.? 20[0-9]{2}\b)"  # refused, where it would pass for text
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_YEAR_FIRST = re.compile(r"\b([0-9]{4})([./-])([0-9]{1,2})\2([0-9]{1,2})(?![0-9])")
_NUMERIC = re.compile(rf"\b(?P<first>[0-9]{{1,2}})(?P<mark>[./-])(?P<second>[0-9]{{1,2}})(?P=mark){_YEAR}\b")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?"
_NAMED = [
    re.compile(
        rf"\b{_WEEKDAY}{_DAY}[ /-](?P<month>{_MONTH}|{_OTHER_MONTH})[.,]?[ /-]{_YEAR}\b",
        re.I,
    ),
    re.compile(rf"\b{_WEEKDAY}(?P<month>{_MONTH})\.? {_DAY},? {_YEAR}\b", re.I),
]
_CLOCK = re.compile(r"(?<![0-9:+-])([0-9]{1,2})(:[0-9]{2}(?::[0-9]{2})?)(?: ?([ap])m\b)?", re.I)


class Unclear(ValueError):
    pass


class Habits(NamedTuple):
    """How a column writes its values, as far as any of its cells shows."""

    decimal_mark: str = ""
    day_first: bool | None = None


def habits_of(cells: Iterable[str]) -> Habits:
    marks: set[str] = set()
    orders: set[bool] = set()
    for cell in cells:
        for found in _NUMERIC.finditer(cell):
            orders |= {first for first, part in ((True, "first"), (False, "second")) if int(found[part]) > 12}
        if amount := AMOUNT.fullmatch(cell[:100].lstrip("<>=! ")):
            readings = _readings(amount["digits"], decimal_comma=True)
            marks |= readings.keys() if len(readings) == 1 else set()
    return Habits(marks.pop() if len(marks) == 1 else "", orders.pop() if len(orders) == 1 else None)


def _readings(written: str, decimal_comma: bool) -> dict[str, str]:
    """The number with a point and no grouping, by what is taken for its decimal mark."""
    digits = re.sub(r"(?<=[0-9])['’ ](?=[0-9]{3}\b)", "", written)
    readings = {}
    if re.fullmatch(rf"[0-9]*\.?[0-9]+|{_LAKHS}|" + _GROUPED.format(",", r"\."), digits):
        readings["."] = digits.replace(",", "")
    if re.fullmatch(r"[0-9]*,?[0-9]+|" + _GROUPED.format(r"\.", ","), digits) and (
        decimal_comma or "," in digits
    ):
        readings[","] = digits.replace(".", "").replace(",", ".")
    return readings


def number_in(amount: re.Match[str], habits: Habits, decimal_comma: bool, may_be_list: bool) -> str:
    """An amount as FEEL. With `decimal_comma`, the file may write 1.5 as 1,5."""
    written = amount["digits"]
    readings = _readings(written, decimal_comma)
    if habits.decimal_mark in readings:
        readings = {habits.decimal_mark: readings[habits.decimal_mark]}
    numbers = list(dict.fromkeys(readings.values()))
    is_bare = may_be_list and re.fullmatch(r"[0-9]+(?:,[0-9]+)+", amount[0])
    if is_bare and not numbers:
        return written.replace(",", ", ")
    if is_bare and not decimal_comma and not re.search(",0[0-9]", written):
        numbers.append(written.replace(",", ", "))
    if not numbers:
        raise Unclear(f"expected a number, found '{written}'")
    if len(numbers) > 1:
        raise Unclear(f"'{written}' is not clear; write {' or '.join(map(_unmistakable, numbers))}")
    number = Decimal((amount["minus"] or amount["sign"]) + numbers[0] + (amount["exponent"] or ""))
    return f"{number.scaleb(-2, NUMBERS) if amount['unit'] == '%' else number:f}"


def _unmistakable(number: str) -> str:
    """Without exactly three decimals, which look like thousands."""
    if not re.fullmatch(r"[0-9]+\.[0-9]{3}", number):
        return number
    return number.rstrip("0").rstrip(".") if number.endswith("0") else f"{number}0"


def in_iso(text: str, habits: Habits | None) -> str:
    """The text with its dates and times in ISO 8601. With no habits, any day stands for each date."""

    def iso(written: str, year: str, month: str | int, day: str) -> str:
        if habits is None:
            return "2000-01-01"
        if len(year) < 4:
            raise Unclear(f"'{written}' has no century; write it as year-month-day")
        try:
            return dt.date(int(year), int(month), int(day)).isoformat()
        except ValueError:
            raise Unclear(
                f"'{written}' is not a date that Kirto can read; write it as year-month-day"
            ) from None

    def numeric(found: re.Match[str]) -> str:
        day, month = found["first"], found["second"]
        day_first = habits is None or found["mark"] == "." or day == month or habits.day_first
        if max(int(day), int(month)) > 12 and found["mark"] != ".":
            day_first = int(day) > 12
        if day_first is None:
            raise Unclear(f"'{found[0]}' may have its day or its month first; write it as year-month-day")
        return iso(found[0], found["year"], *((month, day) if day_first else (day, month)))

    def named(found: re.Match[str]) -> str:
        months = (n for n, name in enumerate(_MONTHS, 1) if name.startswith(found["month"].lower()))
        return iso(found[0], found["year"], next(months, 0), found["day"])

    def clock(found: re.Match[str]) -> str:
        hour = int(found[1]) % 12 + 12 * (found[3].lower() == "p") if found[3] else int(found[1])
        return f"{hour:02}{found[2]}"

    text = _YEAR_FIRST.sub(lambda found: iso(found[0], found[1], found[3], found[4]), text)
    for pattern in _NAMED:
        text = pattern.sub(named, text)
    return _CLOCK.sub(clock, _NUMERIC.sub(numeric, text))
