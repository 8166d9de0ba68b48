"""What is at hand while one file is read: its names and types, and the problems found so far."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from kirto.engine.dmn.source import text_of
from kirto.engine.documents import Problem
from kirto.engine.expressions.doubts import java_doubts
from kirto.engine.expressions.juel import OPENING, parse_template
from kirto.engine.feel import tree
from kirto.engine.feel.errors import ExpressionSyntaxError
from kirto.engine.feel.names import Names
from kirto.engine.feel.parser import BUILT_IN_NAMES, parse, parse_tests, parse_type
from kirto.engine.feel.types import ANY, BUILT_IN, Type
from kirto.engine.xml import Element

# What XML Schema, Camunda and Flowable call FEEL's types.
_ALIASES = {
    **dict.fromkeys(("integer", "int", "long", "double", "decimal"), "number"),
    **dict.fromkeys(("any", "collection", "<Undefined>"), "Any"),
}


class Reading:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.problems: list[Problem] = []
        self.fields = Names()
        self.names = Names(outer=BUILT_IN_NAMES, fields=self.fields)
        self.types: dict[str, Type] = {**BUILT_IN, **{old: BUILT_IN[new] for old, new in _ALIASES.items()}}
        self.prefixes: dict[str, str] = {}  # of imports, by namespace
        self.absent: list[str] = []  # the names of imports that are not at hand
        self.owner = ""  # the decision or knowledge model being read

    @contextmanager
    def scope(self, names: Iterable[str] = ()) -> Iterator[None]:
        outer, self.names = self.names, Names(names, self.names)
        yield
        self.names = outer

    def report(self, element: Element, message: str, severity: Literal["error", "warning"] = "error") -> None:
        self.problems.append(Problem(severity, self.owner or element.get("id"), element.sourceline, message))

    def refuse(self, element: Element, message: str) -> tree.Refused:
        self.report(element, message)
        return tree.Refused(message)

    def type(self, element: Element | None, name: str | None = None) -> Type:
        """The type that an element's typeRef names."""
        if element is None or not (name := (name or element.get("typeRef", "")).strip()):
            return ANY
        if name not in self.types and "<" not in name and ":" in name:  # DMN 1.1 writes qualified names
            prefix, _, name = name.partition(":")
            imported = self.prefixes.get(element.nsmap.get(prefix, ""))
            name = f"{imported}.{name}" if imported else name
        if name in self.types:
            return self.types[name]
        try:
            return parse_type(name, self.names, self.types)
        except ExpressionSyntaxError:
            if not self.absent:
                self.report(element, f"there is no type '{name}', so any value passes for it", "warning")
            return ANY

    def expression(self, element: Element | None, place: str = "") -> tree.Node:
        if element is None or not (text := text_of(element)):
            return tree.Literal(None)
        try:
            if self._is_juel(element, text):
                node = parse_template(text if OPENING.search(text) else f"${{{text}}}")
                doubts = list(java_doubts(node))
            else:
                node, doubts = parse(text, self.names, self.types), []
        except ExpressionSyntaxError as error:
            return self._unparsed(element, text, place, error)
        for doubt in dict.fromkeys(() if self.absent else doubts):
            self.report(element, f"{place}{place and ': '}in '{text[:80]}', {doubt}", "warning")
        return node

    def tests(self, element: Element | None, place: str = "") -> tree.Tests:
        if element is None or not (text := text_of(element)):
            return tree.Tests(())
        try:
            if self._is_juel(element, text):
                return tree.Tests((self.expression(element, place),))
            # Flowable writes equality as `== "gold"`.
            return parse_tests(text.removeprefix("=="), self.names, self.types)
        except ExpressionSyntaxError as error:
            return tree.Tests((self._unparsed(element, text, place, error),))

    def _is_juel(self, element: Element, text: str) -> bool:
        language = element.get("expressionLanguage") or self.root.get("expressionLanguage") or "feel"
        if language.lower() == "juel" or OPENING.match(text):
            return True
        if "feel" not in language.lower():
            raise ExpressionSyntaxError(f"Kirto runs FEEL, not {language}")
        return False

    def _unparsed(
        self, element: Element, text: str, place: str, error: ExpressionSyntaxError
    ) -> tree.Refused:
        shown = text if len(text) <= 80 else text[:79] + "…"
        message = f"{place}{place and ': '}'{shown}' cannot be read: {error}"
        # Without an import's names and types, a fault in text that uses them may not be one.
        unsure = any(name in text for name in self.absent)
        self.report(element, message, "warning" if unsure else "error")
        return tree.Refused(message)
