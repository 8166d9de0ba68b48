"""The `path` input of an HTTP task, in which a variable stays one value whatever it contains."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from urllib.parse import quote

from kirto.engine.expressions import EvaluationError, Expression
from kirto.engine.feel import tree
from kirto.engine.values import Value


class UrlPath(Expression):
    """In `/orders/${id}` and `="/orders/" + id`, what the author did not write out is percent-encoded.

    An expression that joins nothing, such as `${path}`, gives the path as a whole.
    """

    __slots__ = ("_branches", "_parts")

    def __init__(self, text: str, node: tree.Node) -> None:
        super().__init__(text, node)
        self._parts = [Expression(text, tree.Template((part,))) for part in _joined(node)]
        self._branches = None
        if isinstance(node, tree.If):
            self._branches = (
                Expression(text, node.condition),
                UrlPath(text, node.then),
                UrlPath(text, node.otherwise),
            )

    def evaluate(self, variables: Mapping[str, Value], now: datetime) -> Value:
        if self._branches:
            condition, then, otherwise = self._branches
            return (then if condition.evaluate(variables, now) is True else otherwise).evaluate(
                variables, now
            )
        if len(self._parts) == 1:
            return super().evaluate(variables, now)
        path = ""
        for node, part in zip(_joined(self.tree), self._parts, strict=True):
            text = part.evaluate(variables, now)
            if not text and not isinstance(node, tree.Literal) and "?" not in path:
                raise EvaluationError("a value that goes into the path is empty")
            path += text if isinstance(node, tree.Literal) else quote(text, safe="")
        return path


def _joined(node: tree.Node) -> Iterator[tree.Node]:
    if isinstance(node, tree.Template):
        yield from node.parts
    elif isinstance(node, tree.Operation) and node.operator == "+":
        yield from _joined(node.left)
        yield from _joined(node.right)
    else:
        yield node
