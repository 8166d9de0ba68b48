"""What evaluating a decision leaves behind: the decisions that it took, and what went wrong."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from kirto.engine.dmn.entries import TableHit
from kirto.engine.feel.run import Run
from kirto.engine.values import Value

if TYPE_CHECKING:
    from kirto.engine.dmn.table import Table


class Failure(Struct, frozen=True):
    """Something that is null by the standard, but that a case must not carry on from."""

    code: str
    decision: str
    message: str


class Evaluated(Struct, frozen=True):
    """One decision of the graph. See `DecisionEvaluated`."""

    decision: str
    name: str
    inputs: dict[str, Value]
    output: Value
    matched: tuple[int, ...] | None
    tables: tuple[TableHit, ...]


class Result(Struct, frozen=True):
    """`notes` say why values inside FEEL were null."""

    output: Value
    decisions: list[Evaluated]
    failures: list[Failure]
    notes: list[str]


class Trace(Run):
    __slots__ = ("decision", "decisions", "failures", "hits")

    def __init__(self, now: datetime | None) -> None:
        super().__init__(now)
        self.decisions: list[Evaluated] = []
        self.failures: list[Failure] = []
        # Of the decision being evaluated: its id and name, and the tables that it has used.
        self.decision = ("", "")
        self.hits: list[tuple[Table, list[int]]] = []

    def claim(self, mark: int, errors_are_null: bool) -> None:
        """The faults since `mark` that no other decision has claimed are those of the current one."""
        if len(self.faults) > mark:
            self.faults[mark:] = [
                fault._replace(decision=fault.decision or self.decision)
                for fault in self.faults[mark:]
                if fault.decision or not errors_are_null
            ]

    def result(self, output: Value) -> Result:
        """A fault that comes after a failure or another fault is left out, as its likely consequence."""
        if self.faults and not self.failures:
            first = self.faults[0]
            self.decision = first.decision or self.decision
            code = "VARIABLE_UNSET" if first.cause.is_missing else "EXPRESSION_FAILED"
            self.fail(first.code or code, first.reason)
        return Result(output, self.decisions, self.failures, self.notes)

    def fail(self, code: str, message: str) -> Value:
        failure = Failure(code, self.decision[0], f"decision '{self.decision[1]}': {message}")
        if len(self.failures) < 20 and failure not in self.failures:
            self.failures.append(failure)
        return None
