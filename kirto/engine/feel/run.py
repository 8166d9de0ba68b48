"""One evaluation: its clock, its work budget, and the reasons for the nulls that it produced.

The budget counts operations, never time, so an evaluation that runs out does so again on replay.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from datetime import datetime
from types import TracebackType
from typing import Any, Self, TypeAlias

from kirto.engine.feel.errors import EvaluationError
from kirto.engine.values import Value

BUDGET = 2_000_000
MAX_FRAMES = 6_000
_SAFE_FRAMES = 300
_MAX_NOTES = 20

MISSING: Any = object()


class Scope:
    __slots__ = ("names", "parent")

    def __init__(self, names: Mapping[str, Value], parent: Scope | None = None) -> None:
        self.names, self.parent = names, parent

    def find(self, name: str) -> Value:
        """The innermost value of that name, or MISSING."""
        scope: Scope | None = self
        while scope is not None:
            if (value := scope.names.get(name, MISSING)) is not MISSING:
                return value
            scope = scope.parent
        return MISSING


Closure: TypeAlias = Callable[[Scope], Value]


class Run:
    """Closures are called inside `with Run(now):`. When `strict`, an unknown name raises."""

    __slots__ = ("_token", "frames", "left", "notes", "now", "patterns", "strict")

    def __init__(self, now: datetime | None = None, strict: bool = False) -> None:
        self.now, self.strict = now, strict
        self.left = BUDGET
        self.frames = 0
        self.notes: list[str] = []
        self.patterns: set[tuple[str, str]] = set()

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        _current.reset(self._token)
        _total.operations += BUDGET - max(self.left, 0)
        if kind is RecursionError:
            raise EvaluationError("a value is nested too deeply") from None

    def descend(self, frames: int) -> None:
        """Counts the Python frames that a call can take, so recursion ends at the same depth anywhere."""
        self.frames += frames
        if self.frames > _SAFE_FRAMES:
            if self.frames > MAX_FRAMES:
                raise EvaluationError("functions call one another too deeply; is a recursion endless?")
            sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_FRAMES + 2_000))


class _Total(threading.local):
    operations = 0


_total = _Total()
_current: ContextVar[Run] = ContextVar("feel")
current = _current.get


def spend(operations: int) -> None:
    run = current()
    run.left -= operations
    if run.left < 0:
        raise EvaluationError(f"the evaluation needs more than its budget of {BUDGET:,} operations")


def spent() -> int:
    """The operations of every evaluation that has ended in this thread, for a caller that bounds many."""
    return _total.operations


def null(reason: str) -> Value:
    """The result of an error. The reason is kept for whoever tries the expression."""
    notes = current().notes
    if len(notes) < _MAX_NOTES and reason not in notes:
        notes.append(reason[:300])
    return None
