"""The variables that a decision needs, for a form that tries it."""

from __future__ import annotations

from msgspec import Struct

from kirto.engine.dmn.graph import Decision, Element, InputData, Service
from kirto.engine.dmn.items import choices_of
from kirto.engine.feel import tree
from kirto.engine.feel.types import ANY, ContextType, Defined, Type
from kirto.engine.values import Value


class Need(Struct, frozen=True):
    """`path` is a variable's name, followed by the names of components."""

    path: tuple[str, ...]
    type: str
    choices: list[Value]


def needs_of(element: Element) -> list[Need]:
    found: dict[tuple[str, ...], Need] = {}

    def add(path: tuple[str, ...], kind: Type, choices: list[Value]) -> None:
        while isinstance(kind, Defined):
            choices, kind = choices or kind.choices, kind.base
        if isinstance(kind, ContextType) and kind.fields and len(path) < 3:
            for name, field in kind.fields.items():
                add((*path, name), field, [])
        elif (known := found.get(path)) is None or known.type == "Any":
            found[path] = Need(path, kind.name, choices)
        elif choices and not known.choices:
            found[path] = Need(path, known.type, choices)

    if isinstance(element, Service):
        for each in element.inputs:
            add((each.variable,), each.type, [])
    elif isinstance(element.logic, tree.FunctionOf) and not isinstance(element, Decision):
        for name, kind in element.logic.parameters.items():
            add((name,), kind, [])
    graph = [element] if isinstance(element, Decision) else []
    for decision in graph:
        data = {path[-1]: each.type for path, each in decision.requires if isinstance(each, InputData)}
        graph += [each for _, each in decision.requires if isinstance(each, Decision) and each not in graph]
        for name, kind in data.items():
            add((name,), kind, [])
        for column in decision.table.inputs if decision.table else ():
            path = _path(column.expression)
            if path and (path[0] in data or path[0] in decision.undeclared):
                add(path, column.type, choices_of(column.allowed))
        for name in decision.undeclared:
            add((name,), ANY, [])
    holders = {path[:length] for path in found for length in range(1, len(path))}
    return [need for path, need in found.items() if path not in holders]


def _path(node: tree.Node) -> tuple[str, ...]:
    if isinstance(node, tree.Path) and (start := _path(node.target)):
        return (*start, node.name)
    return (node.name,) if isinstance(node, tree.Name) else ()
