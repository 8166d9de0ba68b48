"""Filters, `for`, `some` and `every`. Each pass is paid for, by the size of its body, before it runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal

from kirto.engine.feel import tree
from kirto.engine.feel.access import item_at
from kirto.engine.feel.comparison import conjunction, disjunction, greater
from kirto.engine.feel.compiler import closure, compiles
from kirto.engine.feel.guards import lenient, needing
from kirto.engine.feel.run import MISSING, Cause, Closure, Scope, cause_among, current, null, spend
from kirto.engine.feel.types import type_name
from kirto.engine.semantics import Change, has
from kirto.engine.values import Date, Range, Value


class _NotIterable(Exception):
    def __init__(self, reason: str, cause: Cause | None = Cause.BAD_VALUE) -> None:
        self.reason, self.cause = reason, cause


def _scope_of(item: Value, scope: Scope) -> Scope:
    inner = Scope({"item": item}, scope)
    return Scope(item, inner) if type(item) is dict else inner


@compiles(tree.Filter)
def _filter(node: tree.Filter) -> Closure:
    target, condition = closure(node.target), closure(node.condition)
    probe = lenient(condition)  # with no item to try it on, it only has to show whether it is a position
    names, cost, boxed = sorted(tree.free_names(node.condition)), node.condition.cost() + 2, node.boxed

    def select(scope: Scope) -> Value:
        if (items := target(scope)) is None:
            return None
        if type(items) is not list:
            items = [items]
        if not items:
            return None if type(probe(_scope_of(None, scope))) is Decimal else []
        run = current()
        mark, checked = len(run.faults), run.strict or has(Change.NULLS_FROM_ERRORS)
        if checked and (unset := [name for name in names if scope.find(name) is MISSING]):
            # A field that only some items have is null in the others, not an unset variable.
            spend(len(items) * len(unset) >> 2)
            fields = (name for name in unset if any(type(item) is dict and name in item for item in items))
            scope = Scope(dict.fromkeys(fields), scope)
        first = condition(_scope_of(items[0], scope))
        if type(first) is Decimal and not boxed:
            return item_at(items, first)
        spend(cost * len(items))
        verdicts = [first, *[condition(_scope_of(item, scope)) for item in items[1:]]]
        if boxed and not _all_boolean(verdicts):
            return null("expected the filter to give a boolean")
        if len(run.faults) > mark and any(verdict is not None for verdict in verdicts):
            run.forgive(mark, Cause.NO_VALUE)  # only some items lack what the filter reads
        return [item for item, verdict in zip(items, verdicts, strict=True) if verdict is True]

    return select


def _all_boolean(values: list[Value]) -> bool:
    return all(value is None or type(value) is bool for value in values)


def _sequence(start: Value, end: Value, cost: int) -> list[Value]:
    """Whole numbers or days from start to end, counting down if need be."""
    if type(start) is Date and type(end) is Date:
        first, last = start.position(), end.position()
    elif all(type(n) is Decimal and n == n.to_integral_value() for n in (start, end)):
        first, last = int(start), int(end)
    else:
        raise _NotIterable(
            f"cannot count from {type_name(start)} to {type_name(end)}: use whole numbers or dates",
            cause_among(start, end),
        )
    spend((abs(last - first) + 1) * cost)
    steps = range(first, last + 1) if first <= last else range(first, last - 1, -1)
    return list(map(Date.from_position if type(start) is Date else Decimal, steps))


def _domain(source: Value, cost: int) -> list[Value]:
    if type(source) is list:
        spend(len(source) * cost)
        return source
    if type(source) is Range:
        items = _sequence(source.start, source.end, cost)
        if greater(source.start, source.end):
            raise _NotIterable("a range cannot end before it starts")
        return items[not source.start_included : len(items) - (not source.end_included)]
    if source is None:
        raise _NotIterable("cannot loop over null", None)
    spend(cost)
    return [source]


@compiles(tree.Loop)
def _loop(node: tree.Loop) -> Closure:
    iterations = [
        (each.name, closure(each.source), each.end and closure(each.end)) for each in node.iterations
    ]
    costs = [inner.cost() + 2 for inner in (*node.iterations[1:], node.body)]
    body, keyword, boxed = closure(node.body), node.keyword, node.boxed
    partial = keyword == "for" and "partial" in tree.free_names(node.body)

    def passes(scope: Scope, level: int = 0) -> Iterator[Scope]:
        name, source, end = iterations[level]
        items = (
            _sequence(source(scope), end(scope), costs[level])
            if end
            else _domain(source(scope), costs[level])
        )
        for item in items:
            if level + 1 < len(iterations):
                yield from passes(Scope({name: item}, scope), level + 1)
            else:
                yield Scope({name: item}, scope)

    def loop(scope: Scope) -> Value:
        try:
            if partial:
                return _accumulate(body, passes(scope))
            if keyword == "for":
                return [body(inner) for inner in passes(scope)]
            verdicts: Iterable[Value] = (body(inner) for inner in passes(scope))
            if boxed and not _all_boolean(verdicts := list(verdicts)):
                return null("expected 'satisfies' to give a boolean")
            mark = len(current().faults)
            verdict = disjunction(verdicts) if keyword == "some" else conjunction(verdicts)
            if verdict is (keyword == "some"):
                current().forgive(mark)  # one item settled it
            return verdict
        except _NotIterable as error:
            return null(error.reason, error.cause)

    return needing(loop, *(each.source for each in node.iterations))


def _accumulate(body: Closure, scopes: Iterator[Scope]) -> list[Value]:
    results: list[Value] = []
    for scope in scopes:
        spend(len(results) >> 5)
        results.append(body(Scope({"partial": results.copy()}, scope)))
    return results
