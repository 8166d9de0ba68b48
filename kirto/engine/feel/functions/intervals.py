"""The relations between points and ranges.

Each end becomes an edge on one line: an excluded start lies just after its value, an excluded end just
before it, and a point is a range of itself. Every relation is then a comparison of edges.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from kirto.engine.feel.comparison import rank
from kirto.engine.feel.functions.registry import builtin
from kirto.engine.values import Range, Value


class _Edges(NamedTuple):
    start: tuple[Any, ...]
    end: tuple[Any, ...]


def _edges(value: Value, families: set[object]) -> _Edges:
    span = value if type(value) is Range else Range(value, value, True, True)

    def edge(end: Value, included: bool, inward: int) -> tuple[Any, ...]:
        if end is None and span.operator:
            return (-inward,)
        if span.operator == "!=" or not (ranked := rank(end)):
            raise ValueError("the range has an end that cannot be compared")
        families.add(ranked[0])
        return 0, ranked[1], 0 if included else inward

    return _Edges(edge(span.start, span.start_included, 1), edge(span.end, span.end_included, -1))


Relation = Callable[[_Edges, _Edges], bool]
_FORMS = {
    "pp": "point1: point, point2: point",
    "pr": "point: point, range: range",
    "rp": "range: range, point: point",
    "rr": "range1: range, range2: range",
}


def _declare(name: str, forms: list[str], holds: Relation) -> None:
    def relate(first: Value, second: Value) -> bool:
        families: set[object] = set()
        a, b = _edges(first, families), _edges(second, families)
        if len(families) > 1:
            raise ValueError("the values are not of one type")
        return holds(a, b)

    for form in forms:
        builtin(f"{name}({_FORMS[form]})")(relate)


def _relation(name: str, converse: str | None, forms: str, holds: Relation) -> None:
    _declare(name, forms.split(), holds)
    if converse:
        _declare(converse, [form[::-1] for form in forms.split()], lambda a, b: holds(b, a))


_relation("before", "after", "pp pr rp rr", lambda a, b: a.end < b.start)
_relation("meets", "met by", "rr", lambda a, b: a.end == b.start)
_relation("overlaps", None, "rr", lambda a, b: a.start <= b.end and b.start <= a.end)
_relation("overlaps before", "overlaps after", "rr", lambda a, b: a.start < b.start <= a.end <= b.end)
_relation("finishes", "finished by", "pr rr", lambda a, b: a.end == b.end and a.start >= b.start)
_relation("during", "includes", "pr rr", lambda a, b: b.start <= a.start and a.end <= b.end)
_relation("starts", "started by", "pr rr", lambda a, b: a.start == b.start and a.end <= b.end)
_relation("coincides", None, "pp rr", lambda a, b: a == b)
