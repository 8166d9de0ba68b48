"""FEEL's range."""

from __future__ import annotations

from typing import Any


class Range:
    """An interval such as [1..10), or a comparison such as `< 10`.

    A comparison keeps its `operator`, which tells its missing end from an end that is null.
    """

    __slots__ = ("end", "end_included", "operator", "start", "start_included")

    def __init__(
        self, start: Any, end: Any, start_included: bool, end_included: bool, operator: str | None = None
    ) -> None:
        self.start, self.end = start, end
        self.start_included, self.end_included = start_included, end_included
        self.operator = operator

    @classmethod
    def comparison(cls, operator: str, endpoint: Any) -> Range:
        if operator in ("<", "<="):
            return cls(None, endpoint, False, operator == "<=", operator)
        if operator in (">", ">="):
            return cls(endpoint, None, operator == ">=", False, operator)
        return cls(endpoint, endpoint, operator == "=", operator == "=", operator)

    @property
    def endpoint(self) -> Any:
        """What a comparison compares with."""
        return self.end if self.start is None else self.start

    def spell(self, start: str, end: str) -> str:
        """The range in FEEL, given the spelling of its ends."""
        if self.operator:
            return f"{self.operator} {end if self.start is None else start}"
        return f"{'[' if self.start_included else '('}{start}..{end}{']' if self.end_included else ')'}"

    def __eq__(self, other: object) -> bool:
        return type(other) is Range and all(getattr(self, s) == getattr(other, s) for s in self.__slots__)

    def __hash__(self) -> int:
        return hash((self.start_included, self.end_included, self.operator))

    def __repr__(self) -> str:
        return self.spell(repr(self.start), repr(self.end))
