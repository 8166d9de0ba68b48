"""Problems that point at a word, and the name that the word may have been meant for."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches
from typing import Literal, NamedTuple

from msgspec import Struct

from kirto.engine import Problem
from kirto.engine.values import Value, dumps

Severity = Literal["error", "warning"]

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_QUOTED = re.compile(rf"{_STRING.pattern}|'(?:[^'\\]|\\.)*+'")
_OUTSIDE_TEMPLATES = re.compile(r"(?:\A|\})[^{}]*+(?:\{|\Z)")
_SHOWN = 12


class Mark(Struct, frozen=True):
    """`text[start:end]` is at fault. `cell` is the id of the decision table's cell that holds the text."""

    text: str
    start: int
    end: int
    replacement: str | None = None
    cell: str | None = None


class Finding(Problem, frozen=True):
    mark: Mark | None = None


class Word(NamedTuple):
    """Trees hold no positions, so a word is found again by its spelling and by the part that it plays."""

    spelling: str
    role: Literal["name", "field", "function", "symbol", "text"] = "name"


class Source(NamedTuple):
    """Where an expression is written. `place` opens the messages about it."""

    element: str | None
    line: int | None = None
    text: str = ""
    place: str = ""
    cell: str | None = None

    def finding(
        self, severity: Severity, message: str, word: Word | None = None, replacement: str | None = None
    ) -> Finding:
        """With no word, all of the text is marked."""
        if replacement:
            shown = replacement if replacement[0] in "\"'" or replacement[0].isdigit() else f"'{replacement}'"
            message += f"; did you mean {shown}?"
        span = _span(self.text, word) if word else None
        start, end = span or (0, len(self.text))
        if span and replacement and word and word.role == "text" and self.text[start] == "'":
            replacement = replacement.replace('"', "'")
        mark = Mark(self.text, start, end, replacement if span else None, self.cell) if self.text else None
        message = f"{self.place}: {message}" if self.place else message
        return Finding(severity, self.element, self.line, message, mark)


def _span(text: str, word: Word) -> tuple[int, int] | None:
    is_template = not text.lstrip().startswith("=") and ("${" in text or "#{" in text)
    code = _blanked(_OUTSIDE_TEMPLATES, text) if is_template else text
    strings = _QUOTED if is_template else _STRING
    if word.role == "text":
        return next((each.span() for each in strings.finditer(code) if each[0][1:-1] == word.spelling), None)
    spelt = r"\s+".join(map(re.escape, word.spelling.split()))
    pattern = {
        "name": rf"(?<!\w)(?<![^.]\.)({spelt})(?!\w|\s*\()(?!\s*:{'(?!)' if is_template else ''})",
        "field": rf"\.\s*({spelt})(?!\w)",
        "function": rf"(?<!\w)({spelt})\s*\(",
        "symbol": rf"(?<![\w.])({spelt})(?!\w)" if word.spelling[:1].isalnum() else f"({spelt})",
    }[word.role]
    found = re.search(pattern, _blanked(strings, code))
    # `${execution.getVariable('amount')}` has the name in quotes.
    found = found or re.search(rf"(?<!\w)({spelt})(?!\w)", code)
    return found.span(1) if found else None


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


def slip_for(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` looks like a slip for. `line2` is no slip for `line1`.

    It decides whether a name is reported at all, so it asks for more likeness than `unknown_names.nearest`,
    which only adds advice to a name that is refused anyway.
    """
    typed = name.lower()
    lowered = {
        each.lower(): each for each in sorted(known) if each != name and abs(len(each) - len(name)) < 3
    }
    for near in get_close_matches(typed, lowered, 5, 0.65) if len(name) <= 100 else ():
        numbered = near.rstrip("0123456789") == typed.rstrip("0123456789")
        if sorted(near) == sorted(typed) or (
            not numbered and SequenceMatcher(None, near, typed).ratio() >= 0.8
        ):
            return lowered[near]
    return None


def written(value: Value) -> str:
    """A literal as an expression has it."""
    return dumps(value).decode()


def listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _SHOWN} more" if len(every) > _SHOWN else ""
    return ", ".join(every[:_SHOWN]) + more
