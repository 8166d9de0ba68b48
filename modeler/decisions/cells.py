"""What a spreadsheet cell means as an entry of a decision table.

A cell may hold FEEL, or what people type: text without quotes, 15%, 2030-01-31, TRUE. A cell with two
readings is refused, with both spelled out. After `feel:` the rest is FEEL exactly as written.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

from kirto.engine.feel import ExpressionSyntaxError, tree
from kirto.engine.feel.names import Names
from kirto.engine.feel.parser import BUILT_IN_NAMES, parse, parse_tests
from kirto.engine.feel.text import quote
from kirto.engine.values import Duration, durations, parse_duration
from modeler.decisions.typed_values import AMOUNT, Habits, Unclear, in_iso, number_in

MARKER = "feel:"
MAX_TYPED = 300
ANY = ("", "-", "–", "—")

_SYMBOLS = str.maketrans(
    {"\xa0": " ", "\u202f": " ", "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "…": ".."}
    | {chr(ord(each) + 0xFEE0): each for each in "0123456789.,%<>=-"}  # as East Asian keyboards type them
)
_DASH_AS_MINUS = re.compile(r"(^|[<>=\[(] *|\.\.)[‐‑–](?=[0-9])")
_CURLY = str.maketrans("“”„", '"""')
# As spreadsheets in several languages save them.
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero", "waar", "истина"), "true"),
    **dict.fromkeys(("false", "no", "falsch", "faux", "falso", "onwaar", "ложь"), "false"),
}
_FLAGS = {"1": "true", "y": "true", "0": "false", "n": "false"}
_ANYTHING = ("*", "any", "(any)", "all", "anything", "else", "otherwise")
_FIGURE = r"(-?[$€£¥]?[0-9].*?)"
_IN_WORDS = [
    (re.compile(form.replace("#", _FIGURE) + r"\Z", re.I), test)
    for form, test in {
        r"#(?: ?\+| (?:or|and) (?:more|over|above|later))": r">= \1",
        r"# (?:or|and) (?:less|fewer|under|below|earlier)": r"<= \1",
        r"(?:at least|no less than) #": r">= \1",
        r"(?:at most|up to|no more than) #": r"<= \1",
        r"(?:over|above|after|more than|greater than) #": r"> \1",
        r"(?:under|below|before|less than|fewer than) #": r"< \1",
        r"between # and #": r"[\1..\2]",
        r"#\.\.#": r"[\1..\2]",
    }.items()
]
_BOTH_ENDS = re.compile(r"([<>]=?) *([^<>]*?[^<>,; ]) *(?: and |&&?| ) *([<>]=?) *([^<>]+)", re.I)
_LISTED_ENDS = re.compile(r"([<>])=? *([^<>]+?)(?:, *|; *)([<>])=? *([^<>]+)")
_RANGE = re.compile(r"([\[(\]])([^\[\]()]+?)\.\.([^\[\]()]+)([\[)\]])")
_BETWEEN_VALUES = re.compile(r" *(?:[<>=!&;\[\]()]|\.\.|, |\b(?:and|or|not)\b) *", re.I)
_FEEL = re.compile(r'[<>\[\]({?@=]|!=|.*"|[a-z][a-z ]*(?<! )\(|if .* then |null$', re.DOTALL)
_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)")
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,9})?)?(?:Z|[+-][0-9]{2}:[0-9]{2})?"
_TEMPORAL = re.compile(rf"{_DATE}(?:[T ]{_TIME})?|{_TIME}|\b{durations.PATTERN}\b")
_HOURS = re.compile(r"(?<![0-9:])([0-9]{2}:[0-9]{2})-([0-9]{2}:[0-9]{2})")
_DASHED = re.compile(r"([$€£¥]?[0-9][0-9.,%]*) *(?:[-–]|to) *([$€£¥]?[0-9][0-9.,%]*)")


class Place(NamedTuple):
    """A cell's column. `type` is empty when it is not known; `names` are the decision's variables."""

    tests: bool
    type: str
    names: Collection[str] = ()
    decimal_comma: bool = False
    habits: Habits = Habits()


def _parsed(text: str, place: Place) -> tree.Node:
    return (parse_tests if place.tests else parse)(text, Names(place.names, BUILT_IN_NAMES))


def _checked(text: str, place: Place) -> str:
    try:
        _parsed(text, place)
    except ExpressionSyntaxError as error:
        raise Unclear(f"'{text[:60]}' cannot be read: {error}") from None
    return text


def _uses_variables(text: str, place: Place) -> bool:
    try:
        names = tree.free_names(_parsed(text, place))
    except ExpressionSyntaxError:
        return False
    return bool(names) and names <= set(place.names)


def _plain(cell: str) -> str:
    text = cell.translate(_SYMBOLS).replace("<>", "!=").replace("=>", ">=").replace("=<", "<=")
    text = _DASH_AS_MINUS.sub(r"\1-", text)
    return next((form.sub(test, text) for form, test in _IN_WORDS if form.fullmatch(text)), text)


def type_shown(cell: str, place: Place) -> str:
    """The type that a cell suggests for its column; empty if it suggests none."""
    if len(cell) > MAX_TYPED:
        return "" if cell.startswith(MARKER) or _FEEL.match(cell) else "string"
    text = _plain(cell).translate(_CURLY)
    if text in ANY or text.lower() in _ANYTHING or text.startswith(MARKER) or _uses_variables(text, place):
        return ""
    if text.lower() in _BOOLEANS:
        return "boolean"
    if re.fullmatch(r'(?:not\()?"[^"]*"(?:, *"[^"]*")*\)?|0[0-9]+|\+[0-9][0-9 ]{7,}', text):
        return "string"
    dated = in_iso(text, None)
    rest = re.sub(r"\b(?:and|or|to|not|date|time|duration)\b", "", _TEMPORAL.sub("", dated))
    if (found := _TEMPORAL.search(dated)) and not re.search(r"\w", rest):
        try:
            return _temporal_type(found[0])
        except Unclear:
            return "string"
    values = [part for part in _BETWEEN_VALUES.split(text) if part]
    if values and all(AMOUNT.fullmatch(part) or _DASHED.fullmatch(part) for part in values):
        return "number"
    return "" if _FEEL.match(text) else "string"


def column_type(shown: dict[str, str], cells: Collection[str]) -> str | None:
    """The one type of a column, from that which each cell suggests. None if they disagree."""
    types = {shown[cell] for cell in cells}
    if types == {"date", "dateTime"}:
        return "dateTime"
    if types == {"boolean"} and {cell.lower() for cell in cells} == {"no"}:
        return "string"
    if len(types) == 1:
        return types.pop()
    # Postcodes and account numbers, some of which begin with a zero.
    if types == {"string", "number"} and all(map(str.isdigit, cells)):
        return "string"
    # Among codes such as A1 and B2, one that happens to be 100, NO or P1D is a code too.
    others = [cell for cell in cells if shown[cell] != "string"]
    few = 2 * sum(shown[cell] in ("number", "date", "dateTime") for cell in others) < len(cells)
    return "string" if "string" in types and few and all(map(str.isalnum, others)) else None


def _temporal_type(text: str) -> str:
    if text[0] == "P":
        try:
            return "dayTimeDuration" if isinstance(parse_duration(text), Duration) else "yearMonthDuration"
        except ValueError as error:
            raise Unclear(str(error)) from None
    return "time" if text[2] == ":" else "date" if len(text) == 10 else "dateTime"


def read_cell(cell: str, place: Place) -> str:
    """The entry's FEEL. Raises Unclear."""
    if cell.startswith(MARKER):
        return _checked(cell.removeprefix(MARKER).strip(), place)
    if cell in ANY:
        return "-" if place.tests else ""
    if _ERROR.fullmatch(cell):
        raise Unclear(f"the spreadsheet shows the error {cell}")
    if len(cell) > MAX_TYPED and '"' not in cell and place.type != "string":
        raise Unclear(f"the cell is longer than {MAX_TYPED} characters; start it with {MARKER}")
    if '"' in cell:
        return _checked(cell, place)
    if place.type == "string":
        return _text(cell, cell.translate(_SYMBOLS).replace("<>", "!="), place)
    text = _plain(cell)
    if place.tests and text.lower() in _ANYTHING:
        return "-"
    if text.lower() in _BOOLEANS and (place.type == "boolean" or text.lower() in ("true", "false")):
        return _BOOLEANS[text.lower()]
    if place.type == "boolean" and text.lower() in _FLAGS:
        return _FLAGS[text.lower()]
    entry = _tests(text, place) if place.tests else _value(text, place)
    wanted = {"dateTime": "date and time"}.get(place.type, place.type)
    found = type_shown(entry, place).replace("dateTime", "date and time")
    if wanted and found not in ("", "string", wanted):
        raise Unclear(f"expected a {wanted}, found '{cell[:60]}', which is a {found}")
    return _checked(entry, place)


def _tests(text: str, place: Place) -> str:
    """Comparisons and ranges, whose values are read as those of a cell are."""
    if (listed := _LISTED_ENDS.fullmatch(text)) and _encloses(listed, place):
        raise Unclear(
            f"'{text}' may be a range, or either test, which any value passes; join the two with 'and'"
        )
    if len(parts := re.split(r" or |; *", text, flags=re.I)) > 1 and not re.search(r"[?({]", text):
        return ", ".join(_tests(part.strip(), place) for part in parts)
    if both := _BOTH_ENDS.fullmatch(text):
        (low, start), (high, end) = sorted((both.group(1, 2), both.group(3, 4)), reverse=True)
        if (low[0], high[0]) != (">", "<"):
            raise Unclear(f"expected a lower and an upper bound, found '{text}'")
        text = f"{'[' if '=' in low else '('}{start}..{end}{']' if '=' in high else ')'}"
    if span := _RANGE.fullmatch(text):
        start, end = _value(span[2], place), _value(span[3], place)
        if _is_below(end, start):
            raise Unclear(f"no value is from {span[2]} up to {span[3]}; put the lower bound first")
        return f"{span[1]}{start}..{end}{span[4]}"
    if ", " in in_iso(text, None) and not re.search(r"[?({\[]", text):
        return ", ".join(_tests(part, place) for part in in_iso(text, place.habits).split(", "))
    if test := re.fullmatch(r"([<>!]?=|[<>])( *)(.+)", text):
        if re.search(r"[<>&]| and ", test[3], re.I):
            raise Unclear(f"'{text[:60]}' has several comparisons; write a range such as [100..500)")
        return test[1] + test[2] + _value(test[3], place)
    if (found := _DASHED.fullmatch(text)) and not _TEMPORAL.search(in_iso(text, None)):
        raise Unclear(f"'{text}' may be a range or a subtraction; for a range write [{found[1]}..{found[2]}]")
    return _value(text, place, may_be_list=True)


def _is_below(one: str, other: str) -> bool:
    """Of two values in FEEL, where both are plain numbers or dates."""
    if all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", each) for each in (one, other)):
        return Decimal(one) < Decimal(other)
    return all(re.fullmatch(rf'date\("{_DATE}"\)', each) for each in (one, other)) and one < other


def _encloses(ends: re.Match[str], place: Place) -> bool:
    bounds = {ends[1]: ends[2], ends[3]: ends[4]}
    return len(bounds) == 2 and _is_below(_value(bounds[">"], place), _value(bounds["<"], place))


def _value(text: str, place: Place, may_be_list: bool = False) -> str:
    dated = in_iso(text := text.strip(), None if place.type == "number" else place.habits)
    if place.type == "number" and _TEMPORAL.search(dated):
        raise Unclear(f"expected a number, found {text}; did the spreadsheet turn it into a date or time?")
    if hours := _HOURS.fullmatch(dated):
        raise Unclear(f"'{text}' may be a range or a time with its offset; write [{hours[1]}..{hours[2]})")
    if len(moments := _TEMPORAL.findall(dated)) > 1 and may_be_list and not _FEEL.match(text):
        raise Unclear(f"'{text}' may be a range or a subtraction; write a range as [first..last]")
    if moments:
        midnight = place.type in ("dateTime", "date and time") and re.fullmatch(_DATE, dated)
        return _TEMPORAL.sub(_temporal, f"{dated}T00:00" if midnight else dated)
    if amount := AMOUNT.fullmatch(text):
        return number_in(amount, place.habits, place.decimal_comma, may_be_list)
    if text.startswith("(") and text.endswith(")") and AMOUNT.fullmatch(text[1:-1]):
        raise Unclear(f"'{text}' may be a negative amount; write -{text[1:-1]} or {text[1:-1]}")
    if _DASHED.fullmatch(text):
        raise Unclear(f"expected one number, found '{text}'")
    if re.search("[0-9],[0-9]", text) and not re.search("[a-z]", text):
        raise Unclear(
            f"the comma in '{text}' may be part of a number; write 1.5 or 1000, and 1, 5 for a list"
        )
    text = _checked(text.translate(_CURLY), place)
    if not _FEEL.match(text) and (unknown := tree.free_names(_parsed(text, place)) - set(place.names)):
        expected = f"expected a {place.type or 'value'}, found '{text[:60]}'"
        raise Unclear(f"{expected}; if '{min(unknown)}' is a variable, write {MARKER} {text[:60]}")
    return text


def _text(cell: str, text: str, place: Place) -> str:
    if text[0] in "“„" or (text.startswith("not(") and "“" in text):
        return _checked(text.translate(_CURLY), place)
    if _uses_variables(text, place) and not _FEEL.match(text):
        raise Unclear(f"'{cell}' may be text or use a variable; write {quote(cell)} or {MARKER} {cell}")
    if _FEEL.match(text) and type_shown(cell, place) not in ("", "string"):
        raise Unclear(f"'{cell}' is no test of text; change the column's type, or write {quote(cell)}")
    if _FEEL.match(text):
        if tree.free_names(_parsed(_checked(text, place), place)) - set(place.names):
            raise Unclear(
                f"'{cell}' may be text or FEEL; put text in double quotes, or write {MARKER} {cell}"
            )
        return text
    if place.tests and cell.lower() in _ANYTHING:
        raise Unclear(f"'{cell}' may be text or match anything; write {quote(cell)} or -")
    if place.tests and (rest := re.fullmatch(r"(?:not|except) (.+)", cell, re.I)):
        raise Unclear(f"'{cell}' may be text or its opposite; write {quote(cell)} or not({quote(rest[1])})")
    if place.tests and len(parts := re.split(r"[,;|\n]| or | / ", cell)) > 1:
        each = ", ".join(quote(part.strip()) for part in parts)
        raise Unclear(f"'{cell}' may be one text or several; write {quote(cell)} or {each}")
    return quote(cell.replace("\xa0", " "))


def _temporal(found: re.Match[str]) -> str:
    text = re.sub(r"^([^:]*:[0-9]{2})(?![:0-9])", r"\1:00", found[0].replace(" ", "T"))
    function = {"dateTime": "date and time", "date": "date", "time": "time"}.get(
        _temporal_type(text), "duration"
    )
    return f'{function}("{text}")'


def write_cell(entry: str, place: Place) -> str:
    """The cell that reads back as the entry, in any table and whatever the file's separator."""
    try:
        cell = entry or "-" * place.tests
        if all(
            read_cell(entry, Place(place.tests, place.type, (), comma)) == cell for comma in (True, False)
        ):
            return cell
    except Unclear:
        pass
    return f"{MARKER} {entry}"
