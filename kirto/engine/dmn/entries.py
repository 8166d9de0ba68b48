"""What the record says about decisions."""

from msgspec import Struct

from kirto.engine.entries import Entry
from kirto.engine.values import Value


class TableHit(Struct, frozen=True):
    """The rules that gave a table's result, counted from 1. `owner` is the id of what holds the table."""

    owner: str
    rules: tuple[int, ...]


class DecisionEvaluated(Entry, frozen=True):
    """One decision of the graph, after those it requires.

    `matched` are the rules of the decision's own table. `tables` are the others that it used: nested in
    its logic, or in a business knowledge model.
    """

    node: int
    element: str
    decision: str
    name: str
    inputs: dict[str, Value]
    output: Value
    matched: tuple[int, ...] | None = None
    tables: tuple[TableHit, ...] = ()
