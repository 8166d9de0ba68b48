"""A tree to a closure. Each kind of node has one function here, in loops.py or in calls.py."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from kirto.engine.feel import coercion, tree
from kirto.engine.feel.access import member, subscript
from kirto.engine.feel.arithmetic import ARITHMETIC, negate
from kirto.engine.feel.comparison import (
    COMPARISONS,
    TEMPLATE_COMPARISONS,
    at_least,
    at_most,
    interval,
    negation,
    satisfies,
)
from kirto.engine.feel.errors import EvaluationError, UnsetVariable
from kirto.engine.feel.functions import built_in
from kirto.engine.feel.guards import forgiving, guarded_names, is_null_guard, lenient, needing
from kirto.engine.feel.run import MISSING, Cause, Closure, Scope, current, null, spend
from kirto.engine.feel.text import as_text
from kirto.engine.feel.types import NULL, type_name
from kirto.engine.values import Range, Value

N = TypeVar("N", bound=tree.Node)
Test = Callable[[Value, Scope], bool | None]

_COMPILERS: dict[type, Callable[[Any], Closure]] = {}
_OPERATORS = {**ARITHMETIC, **COMPARISONS, **TEMPLATE_COMPARISONS, "[]": subscript}


def compiles(kind: type[N]) -> Callable[[Callable[[N], Closure]], Callable[[N], Closure]]:
    def register(compiler: Callable[[N], Closure]) -> Callable[[N], Closure]:
        _COMPILERS[kind] = compiler
        return compiler

    return register


def closure(node: tree.Node) -> Closure:
    return _COMPILERS[type(node)](node)


@compiles(tree.Literal)
def _literal(node: tree.Literal) -> Closure:
    value = node.value
    return lambda scope: value


@compiles(tree.Name)
def _name(node: tree.Name) -> Closure:
    name = node.name

    def read(scope: Scope) -> Value:
        value = scope.names.get(name, MISSING)
        if value is not MISSING or (value := scope.find(name)) is not MISSING:
            return value
        if current().strict:
            raise UnsetVariable(name)
        return built_in(name) or null(f"nothing is named '{name}'", Cause.NO_NAME)

    return read


@compiles(tree.Path)
def _path(node: tree.Path) -> Closure:
    target, name = closure(node.target), node.name
    return lambda scope: member(target(scope), name)


@compiles(tree.Operation)
def _operation(node: tree.Operation) -> Closure:
    left, right = closure(node.left), closure(node.right)
    if is_null_guard(node):
        left, right = lenient(left), lenient(right)
    if node.operator in ("and", "or"):
        decisive = node.operator == "or"
        if node.coerced:
            truth = coercion.to_boolean
            return lambda scope: decisive if truth(left(scope)) is decisive else truth(right(scope))

        def connect(scope: Scope) -> Value:
            run = current()
            mark = len(run.faults)
            if (first := left(scope)) is decisive:
                return decisive
            if (second := right(scope)) is decisive:
                if first is None:
                    run.forgive(mark)
                return decisive
            if type(first) is bool and type(second) is bool:
                return first
            odd = [type_name(each) for each in (first, second) if each is not None and type(each) is not bool]
            return null(f"expected booleans around '{node.operator}', found {odd[0]}") if odd else None

        return connect
    apply = (coercion.OPERATORS if node.coerced else _OPERATORS)[node.operator]
    if node.coerced or node.operator == "[]":
        return lambda scope: apply(left(scope), right(scope))
    if isinstance(node.right, tree.Literal):
        constant = node.right.value
        return needing(lambda scope: apply(left(scope), constant), node.left)
    return needing(lambda scope: apply(left(scope), right(scope)), node.left, node.right)


@compiles(tree.Prefix)
def _prefix(node: tree.Prefix) -> Closure:
    if node.operator == "empty":
        value = lenient(closure(node.operand))
        return lambda scope: value(scope) in (None, "", [], {})
    if node.operator == "set" and isinstance(variable := node.operand, tree.Name):
        return lambda scope: scope.find(variable.name) is not MISSING
    operand = closure(node.operand)
    if node.coerced and node.operator == "!":
        return lambda scope: not coercion.to_boolean(operand(scope))
    if node.coerced:
        return lambda scope: coercion.minus(operand(scope))
    if node.operator == "!":
        # Camunda 7 and Flowable read null as false here.
        return lambda scope: True if (found := operand(scope)) is None else negation(found)
    return needing(lambda scope: negate(operand(scope)), node.operand)


@compiles(tree.If)
def _if(node: tree.If) -> Closure:
    condition, then, otherwise = closure(node.condition), closure(node.then), closure(node.otherwise)
    boxed = node.boxed

    def choose(scope: Scope) -> Value:
        if (found := condition(scope)) is True:
            return then(scope)
        if found is not False and found is not None:
            null(f"expected a boolean condition, found {type_name(found)}")
            if boxed:
                return None
        return otherwise(scope)

    return choose


@compiles(tree.Between)
def _between(node: tree.Between) -> Closure:
    value, low, high = closure(node.value), closure(node.low), closure(node.high)

    def between(scope: Scope) -> Value:
        above, below = at_least(found := value(scope), low(scope)), at_most(found, high(scope))
        return None if above is None or below is None else above and below

    return needing(between, node.value, node.low, node.high)


def _positive_test(node: tree.Node) -> Test:
    evaluate = closure(node)
    if "?" in tree.free_names(node):
        return lambda value, scope: (
            found if type(found := evaluate(Scope({"?": value}, scope))) is bool else None
        )
    if isinstance(node, tree.Operation | tree.Call | tree.Method | tree.Between | tree.In | tree.Loop) or (
        isinstance(node, tree.Prefix) and node.coerced
    ):
        # A condition such as `a > b` stands for itself, unless it is a boolean that is being tested.
        return lambda value, scope: (
            found
            if type(found := evaluate(scope)) is bool and type(value) is not bool
            else satisfies(value, found)
        )
    return lambda value, scope: satisfies(value, evaluate(scope))


def unary_tests(node: tree.Tests) -> Test:
    if not node.tests:
        return lambda value, scope: True
    tests, negated = [_positive_test(test) for test in node.tests], node.negated

    def any_passes(value: Value, scope: Scope) -> bool | None:
        result: bool | None = negated
        run = current()
        mark = len(run.faults)
        for test in tests:
            if found := test(value, scope):
                if result is None:
                    run.forgive(mark)
                return not negated
            if found is None:
                result = None
        return result

    return any_passes


@compiles(tree.In)
def _in(node: tree.In) -> Closure:
    value, test = closure(node.value), unary_tests(node.tests)
    return needing(lambda scope: test(value(scope), scope), node.value)


@compiles(tree.InstanceOf)
def _instance_of(node: tree.InstanceOf) -> Closure:
    value, kind = forgiving(closure(node.value)), node.type
    return lambda scope: kind is NULL if (found := value(scope)) is None else kind.holds(found, False)


@compiles(tree.Typed)
def _typed(node: tree.Typed) -> Closure:
    value, coerce = closure(node.value), node.type.coerce
    return lambda scope: coerce(value(scope))


@compiles(tree.ListOf)
def _list(node: tree.ListOf) -> Closure:
    items = [closure(item) for item in node.items]
    return lambda scope: [item(scope) for item in items]


@compiles(tree.ContextOf)
def _context(node: tree.ContextOf) -> Closure:
    entries = dict(zip(node.keys, map(closure, node.values), strict=True))
    if len(entries) < len(node.keys):
        return lambda scope: null("a context has two entries of the same name", Cause.BAD_CALL)
    for key in guarded_names(node.children()) & entries.keys():
        entries[key] = forgiving(entries[key])
    result = closure(node.result) if node.result else None

    def build(scope: Scope) -> Value:
        context: dict[str, Value] = {}
        inner = Scope(context, scope)
        for key, value in entries.items():
            context[key] = value(inner)
        return result(inner) if result else context

    return build


@compiles(tree.Relation)
def _relation(node: tree.Relation) -> Closure:
    columns, rows = node.columns, [closure(row) for row in node.rows]
    return lambda scope: [dict(zip(columns, row(scope), strict=True)) for row in rows]


@compiles(tree.Interval)
def _interval(node: tree.Interval) -> Closure:
    start, end = closure(node.start), closure(node.end)
    start_included, end_included = node.start_included, node.end_included
    return lambda scope: interval(start(scope), end(scope), start_included, end_included)


@compiles(tree.Comparison)
def _comparison(node: tree.Comparison) -> Closure:
    operator, endpoint = node.operator, closure(node.endpoint)
    return lambda scope: Range.comparison(operator, endpoint(scope))


@compiles(tree.Template)
def _template(node: tree.Template) -> Closure:
    parts = [closure(part) for part in node.parts]

    def fill(scope: Scope) -> Value:
        texts = ["" if (value := part(scope)) is None else as_text(value) for part in parts]
        spend(sum(map(len, texts)) >> 4)
        return "".join(texts)

    return fill


@compiles(tree.Refused)
def _refused(node: tree.Refused) -> Closure:
    def refuse(scope: Scope) -> NoReturn:
        raise EvaluationError(node.reason)

    return refuse
