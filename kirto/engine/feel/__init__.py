"""FEEL, the expression language of DMN 1.5.

Text is parsed to a tree (parser.py) and compiled to closures (compiler.py, loops.py, calls.py), which
run under a work budget (run.py). An error inside FEEL is null; only errors.py's exceptions escape.

>>> evaluate("sum(prices[item > 10]) * 1.2", {"prices": [5, 20, 30]})
Decimal('60.0')
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal

from kirto.engine.feel import calls, loops  # noqa: F401 (they register their kinds of node)
from kirto.engine.feel.compiler import closure
from kirto.engine.feel.errors import EvaluationError, ExpressionError, ExpressionSyntaxError, UnsetVariable
from kirto.engine.feel.names import Names
from kirto.engine.feel.parser import BUILT_IN_NAMES, parse
from kirto.engine.feel.run import Run, Scope, spend
from kirto.engine.feel.types import Function
from kirto.engine.values import Range, Value, normalize, tidy

__all__ = [
    "EvaluationError",
    "ExpressionError",
    "ExpressionSyntaxError",
    "UnsetVariable",
    "evaluate",
    "storable",
]


def evaluate(text: str, variables: Mapping[str, object] | None = None, now: datetime | None = None) -> Value:
    """The value of one expression. `now` is what `now()` and `today()` read."""
    values = normalize(variables or {})
    compiled = closure(parse(text, Names(values, BUILT_IN_NAMES, Names(_keys(values)))))
    with Run(now):
        return storable(compiled(Scope(values)))


def _keys(value: Value) -> Iterator[str]:
    if type(value) is dict:
        yield from value
    if type(value) in (dict, list):
        for item in value.values() if type(value) is dict else value:
            yield from _keys(item)


def storable(value: Value) -> Value:
    """A result as a variable holds it. Its size is paid for, since its parts may be shared many times."""
    if type(value) is Decimal:
        return tidy(value)
    _weigh(value)
    try:
        return normalize(value)
    except ValueError as error:
        raise EvaluationError(str(error)) from None


def _weigh(value: Value) -> None:
    kind = type(value)
    if kind is list or kind is dict:
        spend(len(value))
        for item in value if kind is list else value.values():
            _weigh(item)
    elif kind is str and len(value) > 64:
        spend(len(value) >> 6)
    elif kind is Range:
        _weigh([value.start, value.end])
    elif isinstance(value, Function):
        raise EvaluationError("the result is a function, which a variable cannot hold")
