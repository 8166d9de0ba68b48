"""Renaming a variable inside one text. The engine's parser says which occurrences are the variable."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Literal

from kirto.engine.expressions.juel import OPENING, parse_template
from kirto.engine.feel import tree
from kirto.engine.feel.errors import ExpressionSyntaxError
from kirto.engine.feel.names import Names
from kirto.engine.feel.parser import BUILT_IN_NAMES, parse, parse_tests

# A process has values and conditions, a decision has logic and tests, and a form has templates.
Spelling = Literal["value", "condition", "logic", "tests", "template"]

_MARK = "KirtoRenamedVariable"
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_INSERT = re.compile(r"(\{\{\s*(?:#(?:if|loop)\b|=)?)(?!\s*/)(.*?)(?=\}\})", re.DOTALL)


class Renamer:
    """`old` and `new` may be paths, such as `customer.name`. `doubts` counts what a person must settle."""

    def __init__(self, old: str, new: str, known: Collection[str] = ()) -> None:
        self.old, self.new, self.doubts = old, new, 0
        self.names = Names(known, BUILT_IN_NAMES)
        words = r"\s+".join(map(re.escape, old.split()))
        self.pattern = re.compile(rf"`{words}`|(?<!\w){words}(?!\w)")

    def path(self, text: str) -> str:
        """A plain path, such as `invoice.lines[0]`."""
        return re.sub(rf"^(\s*){re.escape(self.old)}(?=\s*$|[.\[])", lambda found: found[1] + self.new, text)

    def expression(self, text: str, spelling: Spelling) -> str:
        marked = text.lstrip().startswith("=")
        if spelling == "template" and not marked:
            return _INSERT.sub(lambda found: found[1] + self.expression(found[2], "condition"), text)
        if not marked and (spelling == "value" or OPENING.match(text.lstrip())):
            return self._replaced(text, parse_template, self.new if _is_path(self.new, "${%s}") else None)
        spelt = ".".join(each if _is_path(each, "%s") else f"`{each}`" for each in self.new.split("."))
        if spelling == "tests":
            return self._replaced(text, lambda each: parse_tests(each.removeprefix("=="), self.names), spelt)
        start = text.index("=") + 1 if marked else 0
        return self._replaced(
            text, lambda each: parse(each, self.names, start=start), spelt, spelling == "logic"
        )

    def _replaced(
        self, text: str, read: Callable[[str], tree.Node], spelt: str | None, calls: bool = False
    ) -> str:
        if not self.pattern.search(text):
            return text
        try:
            read(text)
        except ExpressionSyntaxError:
            self.doubts += 1
            return text

        def replace(found: re.Match[str]) -> str:
            with suppress(ExpressionSyntaxError):
                marked = read(text[: found.start()] + _MARK + text[found.end() :])
                if _is_free_as(marked, self.old, calls):
                    if spelt and _is_free_as(marked, self.new, calls) and not _may_be_a_field(marked):
                        return spelt
                    self.doubts += 1
            return found[0]

        return self.pattern.sub(replace, text)


def _nodes(root: tree.Node) -> list[tree.Node]:
    return [node for node, _ in tree.walk(root)]


def _is_free_as(root: tree.Node, path: str, calls: bool) -> bool:
    """Whether the name, at the marked place, would come from outside, and not from a loop or a context."""
    name = path.partition(".")[0]
    before = [(node, node.name) for node in _nodes(root) if isinstance(node, tree.Name)]
    for node, own in before:
        node.name = name if own == _MARK else ""
    free = name in tree.free_names(root, calls=calls)
    for node, own in before:
        node.name = own
    return free


def _may_be_a_field(root: tree.Node) -> bool:
    """In `lines[price > limit]` either name may be a field of a line. The right one is taken not to be."""

    def holds(node: tree.Node, name: str) -> bool:
        return tree.Name(name) in _nodes(node)

    def is_compared_with(node: tree.Node) -> bool:
        return isinstance(node, tree.Operation) and node.operator in _COMPARISONS and holds(node.right, _MARK)

    return any(
        holds(each.condition, _MARK)
        and not holds(each.condition, "item")
        and not any(map(is_compared_with, _nodes(each.condition)))
        for each in _nodes(root)
        if isinstance(each, tree.Filter)
    )


def _is_path(text: str, frame: str) -> bool:
    """Whether the text can stand in an expression as it is."""
    try:
        node = parse(text) if frame == "%s" else parse_template(frame % text)
    except ExpressionSyntaxError:
        return False
    while isinstance(node, tree.Path):
        node = node.target
    return node == tree.Name(text.partition(".")[0])
