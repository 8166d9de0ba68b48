"""What the parsers of the two spellings share: a position in a text, literals, and limits."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from kirto.engine.feel.arithmetic import NUMBERS
from kirto.engine.feel.errors import ExpressionSyntaxError
from kirto.engine.feel.names import PART
from kirto.engine.feel.tree import Literal, Node, height

MAX_LENGTH = 100_000
MAX_NESTING = 100
MAX_HEIGHT = 150

CONSTANTS = {"true": True, "false": False, "null": None}
NUMBER = re.compile(r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_BLANK = re.compile(r"(?:[\s\u200b\ufeff]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_PART = re.compile(PART)
_STRINGS = {quote: re.compile(rf"{quote}((?:[^{quote}\\]|\\.)*+){quote}", re.DOTALL) for quote in "\"'"}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[\"'\\nrt])")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_NEXT = re.compile(rf"{PART}{{1,30}}|.", re.DOTALL)

T = TypeVar("T")


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)


class Scanner:
    """The position is always at the start of a token, or at the end."""

    def __init__(self, text: str, position: int = 0) -> None:
        if len(text) > MAX_LENGTH:
            raise ExpressionSyntaxError(f"an expression has at most {MAX_LENGTH:,} characters", MAX_LENGTH)
        self.text = text
        self.nesting = 0
        self.move(position)

    def move(self, position: int) -> None:
        blank = _BLANK.match(self.text, position)
        self.position: int = blank.end() if blank else position

    def at(self, token: str) -> bool:
        if not self.text.startswith(token, self.position):
            return False
        return not (token[-1].isalpha() and _PART.match(self.text, self.position + len(token)))

    def take(self, token: str) -> bool:
        if found := self.at(token):
            self.move(self.position + len(token))
        return found

    def read(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.move(found.end())
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            self.expected(f"'{token}'")

    def expected(self, what: str) -> NoReturn:
        found = _NEXT.match(self.text, self.position)
        self.fail(f"expected {what}, found {repr(found[0]) if found else 'the end'}")

    def fail(self, reason: str) -> NoReturn:
        raise ExpressionSyntaxError(reason, self.position)

    def descend(self) -> None:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            self.fail(f"an expression is nested at most {MAX_NESTING} deep")

    def bounded(self, tree: Node) -> Node:
        if len(self.text) > MAX_HEIGHT and height(tree) > MAX_HEIGHT:
            raise ExpressionSyntaxError(f"an expression chains at most {MAX_HEIGHT} operations")
        return tree

    def several(self, item: Callable[[], T], closing: str) -> tuple[T, ...]:
        """Items between commas, up to and including the closing bracket."""
        items: list[T] = []
        while not self.take(closing):
            if items and not self.take(","):
                self.expected(f"',' or '{closing}'")
            items.append(item())
        return tuple(items)

    def number(self) -> Literal | None:
        if not (digits := NUMBER.match(self.text, self.position)):
            return None
        try:
            value = NUMBERS.create_decimal(digits[0])
        except ArithmeticError:
            self.fail("the number is too large")
        self.move(digits.end())
        return Literal(value)

    def string(self) -> str:
        """An escape that FEEL does not define keeps its backslash, as regular expressions need."""
        if not (found := self.read(_STRINGS[self.text[self.position]])):
            self.fail("the text has no closing quote")
        if "\\" not in found[1]:
            return found[1]
        return _ESCAPE.sub(_unescape, found[1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
