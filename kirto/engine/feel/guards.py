"""Where an expression tests for null, so that an error there is no fault, and where it needs a value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kirto.engine.feel import tree
from kirto.engine.feel.errors import UnsetVariable
from kirto.engine.feel.run import Cause, Closure, Scope, current, null
from kirto.engine.semantics import Change, has
from kirto.engine.values import Value

# Their first argument may be a variable that is not set.
PROBES = ("is defined", "get or else")

_NULL = tree.Literal(None)


def is_null_guard(node: tree.Node) -> bool:
    """Whether it is `x = null` or `x != null`, where x need not be set."""
    return (
        isinstance(node, tree.Operation)
        and node.operator in ("=", "!=")
        and _NULL in (node.left, node.right)
        and has(Change.UNSET_IS_NULL)
    )


def asks_for_null(tests: tree.Tests) -> bool:
    """Whether they are such as `null`, `not(null)`, `!= null` or `is defined(?)`."""
    return any(
        test == _NULL or (isinstance(test, tree.Comparison) and test.endpoint == _NULL)
        for test in tests.tests
    ) or "?" in guarded_names(tests.tests)


def guarded_names(nodes: Iterable[tree.Node]) -> set[str]:
    """The names that are tested for null anywhere in these expressions."""
    tested = (each for node in nodes for part, _ in tree.walk(node) for each in _tested(part))
    return {each.name for each in tested if isinstance(each, tree.Name)}


def _tested(node: tree.Node) -> Iterator[tree.Node]:
    if isinstance(node, tree.Operation) and is_null_guard(node):
        yield from (node.left, node.right)
    elif isinstance(node, tree.Call) and isinstance(node.target, tree.Name) and node.target.name in PROBES:
        yield from node.arguments[:1]
    elif isinstance(node, tree.InstanceOf):
        yield node.value


def forgiving(evaluate: Closure) -> Closure:
    """A closure whose errors are no faults, since its value is tested for null."""

    def attempt(scope: Scope) -> Value:
        run = current()
        mark = len(run.faults)
        try:
            return evaluate(scope)
        finally:
            run.forgive(mark)

    return attempt


def lenient(evaluate: Closure) -> Closure:
    """As `forgiving`, and an unset variable is null."""
    forgiven = forgiving(evaluate)

    def attempt(scope: Scope) -> Value:
        try:
            return forgiven(scope)
        except UnsetVariable:
            return None

    return attempt


def needing(evaluate: Closure, *operands: tree.Node) -> Closure:
    """`order.coupon` may be null for want of that entry, but `order.amout > 500` may not."""
    if not any(isinstance(operand, tree.Path) for operand in operands):
        return evaluate

    def attempt(scope: Scope) -> Value:
        run = current()
        run.gap, mark = "", len(run.faults)
        if (value := evaluate(scope)) is None and run.gap:
            run.forgive(mark, Cause.NO_VALUE)  # for the reason that names the entry
            return null(run.gap, Cause.NO_VALUE)
        return value

    return attempt
