"""The parts of a case's variables that a form shows or reads, for someone who may see no others."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile

from kirto.engine.expressions import ExpressionSyntaxError, value_expression
from kirto.engine.forms import components_of
from kirto.engine.guards.paths import Path, reads
from kirto.engine.values import Value
from kirto.forms.expressions import expressions_in
from kirto.forms.fields import Field

_LEVELS_UP = {"this": 0, "_this_": 0, "parent": 1, "_parent_": 1}


def seen_through(form: Field, variables: Mapping[str, Value]) -> dict[str, Value]:
    found: dict[str, Value] = _only(dict(variables), set(_paths(form, (), ((),))))
    return found


def _paths(parent: Field, prefix: Path, scopes: tuple[Path, ...]) -> Iterator[Path]:
    """`scopes` are the form and the lists around the fields: what `this` and `parent` name."""
    for field in components_of(parent):
        if field.get("type") in ("group", "dynamiclist"):
            inner = prefix + _dotted(field.get("path"))
            yield from _paths(field, inner, (*scopes, inner) if field["type"] == "dynamiclist" else scopes)
        elif field.get("key"):
            yield prefix + _dotted(field["key"])
        if field.get("valuesKey"):
            yield _dotted(field["valuesKey"])
        for path in _read_by({name: value for name, value in field.items() if name != "components"}):
            steps = list(takewhile(_LEVELS_UP.__contains__, path))
            level = len(scopes) - 1 - sum(_LEVELS_UP[step] for step in steps)
            if not steps:
                yield from _columns_of(field, path)
            elif path[len(steps) :] and level >= 0:
                yield scopes[level] + path[len(steps) :]


def _columns_of(field: Field, path: Path) -> list[Path]:
    """A table with fixed columns shows only those."""
    columns = field.get("columns") if field.get("type") == "table" else None
    if isinstance(columns, list) and str(field.get("dataSource", "")).lstrip("= ") == ".".join(path):
        return [path + _dotted(each.get("key")) for each in columns if isinstance(each, dict)]
    return [path]


def _dotted(name: object) -> Path:
    return tuple(str(name).split(".")) if name else ()


def _read_by(setting: Value) -> Iterator[Path]:
    for _, code in expressions_in(setting):
        with suppress(ExpressionSyntaxError):
            yield from reads(value_expression(f"={code}"))


def _only(value: Value, paths: set[Path]) -> Value:
    if () in paths:
        return value
    if isinstance(value, list):
        return [_only(each, paths) for each in value]
    if not isinstance(value, dict):
        return value
    inner = {name: {path[1:] for path in paths if path[0] == name} for name in value}
    return {name: _only(value[name], below) for name, below in inner.items() if below}
