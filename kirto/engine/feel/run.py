"""One evaluation: its clock, its work budget, and the reasons for the nulls that it produced.

The budget counts operations, never time, so an evaluation that runs out does so again on replay.

The standard makes every error null, and so does this evaluator. It also keeps each error as a *fault*, until
the expression turns out to test for that null or not to depend on it. A case does not go on from a result
that has a fault left.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from datetime import datetime
from enum import IntEnum
from types import TracebackType
from typing import Any, NamedTuple, Self, TypeAlias

from kirto.engine.feel.errors import EvaluationError
from kirto.engine.values import Value

BUDGET = 2_000_000
MAX_FRAMES = 6_000
_SAFE_FRAMES = 300
_MAX_NOTES = 20
_MAX_FAULTS = 50

MISSING: Any = object()


class Cause(IntEnum):
    """Why an operation had no result, from the mildest."""

    NO_VALUE = 1  # it needed a value, and was given null or an entry that is not there
    NO_NAME = 2
    BAD_VALUE = 3  # of the wrong type, or out of range
    BAD_CALL = 4  # which fails whatever the data, so no test for null is meant for it

    @property
    def is_missing(self) -> bool:
        """Whether data that comes later may put it right."""
        return self <= Cause.NO_NAME


class Fault(NamedTuple):
    cause: Cause
    reason: str
    # The id and name of the decision in which it arose, and the incident's code if it has one of its own.
    decision: tuple[str, str] | None = None
    code: str = ""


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

    __slots__ = ("_token", "faults", "frames", "gap", "left", "notes", "now", "patterns", "strict")

    def __init__(self, now: datetime | None = None, strict: bool = False) -> None:
        self.now, self.strict = now, strict
        self.left = BUDGET
        self.frames = 0
        self.notes: list[str] = []
        self.faults: list[Fault] = []
        # About the entry that a path last failed to find.
        self.gap = ""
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

    def forgive(self, mark: int, up_to: Cause = Cause.BAD_VALUE) -> None:
        """Drop the faults that arose since there were `mark` of them."""
        if len(self.faults) > mark:
            self.faults[mark:] = [fault for fault in self.faults[mark:] if fault.cause > up_to]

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


def null(reason: str, cause: Cause | None = Cause.BAD_VALUE) -> Value:
    """The result of an error. With no cause it is an ordinary null, whose reason is only noted."""
    run, reason = current(), reason[:300]
    if len(run.notes) < _MAX_NOTES and reason not in run.notes:
        run.notes.append(reason)
    if cause and len(run.faults) < _MAX_FAULTS and (fault := Fault(cause, reason)) not in run.faults:
        run.faults.append(fault)
    return None


def cause_among(*operands: Value) -> Cause:
    return Cause.NO_VALUE if any(each is None for each in operands) else Cause.BAD_VALUE
