"""Expressions in process and case models: one evaluator, two spellings.

`=…` is FEEL. `${…}` (or `#{…}`) is the spelling of Camunda 7 and Flowable, which parses to the same
tree. Unlike inside a decision, reading a variable that is not set raises `UnsetVariable`. A result that an
error had a part in raises `Faulty`.
"""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

from kirto.engine.expressions.juel import OPENING, parse_template
from kirto.engine.feel import host, storable, tree
from kirto.engine.feel.compiler import closure
from kirto.engine.feel.errors import EvaluationError, ExpressionError, ExpressionSyntaxError, UnsetVariable
from kirto.engine.feel.functions import working_time
from kirto.engine.feel.parser import parse
from kirto.engine.feel.run import MISSING, Fault, Run, Scope
from kirto.engine.semantics import Change, cached, has
from kirto.engine.values import Value

__all__ = [
    "EvaluationError",
    "Expression",
    "ExpressionError",
    "ExpressionSyntaxError",
    "Faulty",
    "UnsetVariable",
    "condition_expression",
    "feel_expression",
    "value_expression",
]

_HOSTED = (*host.DRAWING, *working_time.NAMES)


class Faulty(EvaluationError):
    """`value` is what the standard gives in spite of the error. `missing` says that only data was lacking."""

    def __init__(self, faults: list[Fault], value: Value) -> None:
        worst = max(faults, key=lambda fault: fault.cause)
        super().__init__(worst.reason)
        self.missing, self.value = worst.cause.is_missing, value


class Expression:
    """`literal` is the text when that is all there is. `names` are the variables that it may read."""

    __slots__ = ("_closure", "literal", "names", "needs_host", "text", "tree")

    def __init__(self, text: str, node: tree.Node) -> None:
        self.text, self.tree = text, node
        self.literal: str | None = (
            node.value if type(node) is tree.Literal and type(node.value) is str else None
        )
        self.names = frozenset(tree.free_names(node))
        self.needs_host = any(_asks_the_host(part) for part, _ in tree.walk(node))
        self._closure = closure(node)

    def evaluate(self, variables: Mapping[str, Value], now: datetime) -> Value:
        node = self.tree
        if type(node) is tree.Name:
            if (value := variables.get(node.name, MISSING)) is MISSING:
                raise UnsetVariable(node.name)
            return value
        if type(node) is tree.Literal and type(node.value) is not Decimal:
            return node.value
        with Run(now, strict=True) as run:
            value = self._closure(Scope(variables))
            value = value if type(value) is bool else storable(value)
        if run.faults and has(Change.NULLS_FROM_ERRORS):
            raise Faulty(run.faults, value)
        return value

    def over_reply(self, variables: Mapping[str, Value], now: datetime) -> Value:
        """As `evaluate`, but what an answer leaves out is null, as the next page is in the last one."""
        try:
            return self.evaluate(variables, now)
        except Faulty as faulty:
            if not faulty.missing:
                raise
            return faulty.value

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"


def _asks_the_host(node: tree.Node) -> bool:
    return type(node) is tree.Fact or (type(node) is tree.Name and node.name in _HOSTED)


class LenientExpression(Expression):
    """As in Camunda 8, an error or an unset variable is null. A condition must still be true or false."""

    __slots__ = ("is_condition",)

    def __init__(self, strict: Expression, is_condition: bool) -> None:
        super().__init__(strict.text, strict.tree)
        self.is_condition = is_condition

    def evaluate(self, variables: Mapping[str, Value], now: datetime) -> Value:
        try:
            return super().evaluate(variables, now)
        except Faulty as faulty:
            if faulty.value is None and self.is_condition:
                raise
            return faulty.value
        except UnsetVariable:
            try:
                value = super().evaluate({name: variables.get(name) for name in self.names}, now)
            except Faulty as faulty:
                value = faulty.value
            if value is None and self.is_condition:
                raise
            return value


@cached(4096)
def value_expression(text: str) -> Expression:
    """FEEL after `=`, a template if it holds `${…}`, and otherwise the text itself."""
    if text.lstrip().startswith("="):
        return feel_expression(text)
    return Expression(text, parse_template(text))


@cached(4096)
def condition_expression(text: str) -> Expression:
    """As `value_expression`, but text with no marker is FEEL."""
    return Expression(text, parse_template(text)) if OPENING.match(text.lstrip()) else feel_expression(text)


def feel_expression(text: str) -> Expression:
    """FEEL, with or without its `=`."""
    start = text.index("=") + 1 if text.lstrip().startswith("=") else 0
    return Expression(text, parse(text, start=start))
