"""A model file in JSON, as a struct. Each problem names its field and its line."""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

import msgspec

from kirto.engine.documents import Problem, Unreadable
from kirto.engine.values import normalize

T = TypeVar("T")

KINDS = {
    "int": "a whole number",
    "float": "a number",
    "decimal": "a fraction",
    "str": "text",
    "array": "a list",
}


class JsonFile:
    def __init__(self, content: bytes) -> None:
        try:
            self.data = json.loads(content, parse_float=Decimal, object_pairs_hook=_without_duplicates)
            normalize(self.data)
        except json.JSONDecodeError as error:
            raise Unreadable(f"the file is not JSON: {error.msg}", error.lineno) from None
        except (ArithmeticError, RecursionError, ValueError) as error:
            raise Unreadable(f"the file is not usable JSON: {error}") from None
        if not isinstance(self.data, dict):
            raise Unreadable("expected a JSON object", 1)
        self.content = content
        self.problems: list[Problem] = []

    def report(self, field: str | None, message: str, severity: Any = "error") -> None:
        at = self.content.find(f'"{field}"'.encode()) if field else -1
        line = self.content.count(b"\n", 0, at) + 1 if at >= 0 else None
        self.problems.append(Problem(severity, field, line, message))

    def convert(self, kind: type[T]) -> T | None:
        given = ((name, value) for name, value in self.data.items() if value is not None)
        try:
            return msgspec.convert({name: _tidy(value) for name, value in given}, kind)
        except msgspec.ValidationError as error:
            self.report(*_reword(str(error), self.explain))
            return None

    def explain(self, path: str, message: str) -> str:
        """A kind of file may have better words for what a field's value lacks."""
        return message


def _tidy(value: Any) -> Any:
    """JSON has one kind of number, so 8.0 is as whole as 8."""
    return int(value) if isinstance(value, Decimal) and value == value.to_integral_value() else value


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"'{name}' appears twice in one object")
        found[name] = value
    return found


def _reword(message: str, explain: Callable[[str, str], str]) -> tuple[str | None, str]:
    message, _, path = message.partition(" - at `$.")
    path = path.rstrip("`")
    if missing := re.search(r"missing required field `(\w+)`", message):
        return re.split(r"\W", path)[0] or missing[1], f"'{missing[1]}' is required" + (
            path and f" in {path}"
        )
    message = explain(path, message)
    message = re.sub(
        r"`([a-z |]+)`", lambda kind: KINDS.get(kind[1].removesuffix(" | null"), kind[1]), message
    )
    if path in ("name", "secretRef") and "regex" in message:
        message = "expected letters, digits, dots, dashes and underscores"
    return re.split(r"\W", path)[0] or None, f"{path}: {message[0].lower()}{message[1:]}".replace("`", "")
