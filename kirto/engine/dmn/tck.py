"""Runs test files in the format of the DMN Technology Compatibility Kit.

Values are compared strictly, by type and by content, except that numbers may differ by less than
0.00000001, as in the kit's own runners. A case that cannot be run has failed, even if it expects an error.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path

from msgspec import Struct

from kirto.engine.dmn.files import File
from kirto.engine.dmn.graph import Decision, Element, Service
from kirto.engine.dmn.model import Model
from kirto.engine.dmn.source import child, children
from kirto.engine.documents import Unreadable
from kirto.engine.feel.arithmetic import NUMBERS
from kirto.engine.feel.errors import EvaluationError
from kirto.engine.values import Date, DateTime, Time, Value, dumps, parse_duration
from kirto.engine.xml import Element as Xml
from kirto.engine.xml import local_name, parse

TOLERANCE = Decimal("0.00000001")
NOW = datetime(2030, 1, 1, tzinfo=UTC)  # where a scenario's clock starts, too

_XSI = "{http://www.w3.org/2001/XMLSchema-instance}"
_READERS: dict[str, Callable[[str], Value]] = {
    **dict.fromkeys(("decimal", "double", "float", "integer", "int", "long"), Decimal),
    **dict.fromkeys(("duration", "dayTimeDuration", "yearMonthDuration"), parse_duration),
    "boolean": {"true": True, "1": True, "false": False, "0": False}.__getitem__,
    "date": Date.parse,
    "time": Time.parse,
    "dateTime": DateTime.parse,
}


class Outcome(Struct, frozen=True):
    name: str
    failure: str | None = None


def is_test_file(path: Path) -> bool:
    return re.search(r"-test-\d+\.xml$", path.name) is not None


def run_file(path: Path) -> list[Outcome]:
    """One outcome for each `testCase`. Raises OSError or ValueError if the test file itself is unreadable."""
    try:
        root = parse(path.read_bytes())
    except Unreadable as error:
        raise ValueError(str(error)) from error
    if local_name(root) != "testCases":
        raise ValueError(f"expected <testCases>, found <{local_name(root)}>")
    cases = {case: case.get("id") or str(number) for number, case in enumerate(children(root, "testCase"), 1)}
    named = child(root, "modelName")
    model_name = path.name.rpartition("-test-")[0] + ".dmn" if named is None else (named.text or "").strip()
    try:
        model = _load(path.parent / model_name)
    except (OSError, Unreadable, EvaluationError) as error:
        return [Outcome(name, f"{model_name} cannot be read: {error}") for name in cases.values()]
    return [Outcome(name, _run(case, model)) for case, name in cases.items()]


def _load(path: Path) -> Model:
    @cache
    def neighbours() -> dict[str, File]:
        files = (File(other.read_bytes()) for other in sorted(path.parent.glob("*.dmn")) if other != path)
        return {file.namespace: file for file in files}

    return File(path.read_bytes()).link(lambda namespace: neighbours().get(namespace))


def _run(case: Xml, model: Model) -> str | None:
    try:
        return next(_differences(case, model), None)
    except EvaluationError as error:
        return f"cannot be run: {error}"
    except (ValueError, LookupError, ArithmeticError) as error:
        return f"the case cannot be read: {error}"


def _differences(case: Xml, model: Model) -> Iterator[str]:
    variables = {node.get("name", ""): _value(node) for node in children(case, "inputNode")}
    given: dict[Element, Value] = {}
    for node in children(case, "inputNode"):
        # A value for a decision overrides it; input data of two imported files may share a name.
        owner = _model_in(model, node.get("namespace", model.namespace))
        element = owner.find(node.get("name", "")) if owner else None
        if element and (owner is not model or isinstance(element, Decision)):
            given[element] = _value(node)
    if not (results := children(case, "resultNode")):
        yield "the case has no resultNode"
    for node in results:
        name = node.get("name", "")
        owner = _model_in(model, node.get("namespace", model.namespace))
        element = owner.find(case.get("invocableName") or name) if owner else None
        if element is None:
            yield f"the model has no '{case.get('invocableName') or name}'"
            continue
        result = element.evaluate(variables, NOW, given)
        actual, expected = result.output, _value(child(node, "expected"))
        if isinstance(element, Service) and len(element.outputs) > 1 and element.name != name and actual:
            actual = actual[name]
        if not _same(actual, expected):
            reasons = [failure.message for failure in result.failures] + result.notes
            why = f" ({reasons[0]})" if reasons else ""
            yield f"{name}: expected {dumps(expected).decode()}, found {dumps(actual).decode()}{why}"


def _model_in(model: Model, namespace: str) -> Model | None:
    if namespace == model.namespace:
        return model
    return next(filter(None, (_model_in(other, namespace) for other in model.imported.values())), None)


def _value(holder: Xml | None) -> Value:
    if holder is None or holder.get(_XSI + "nil") in ("true", "1"):
        return None
    if components := children(holder, "component"):
        return {component.get("name", ""): _value(component) for component in components}
    if (items := child(holder, "list")) is not None:
        return (
            None if items.get(_XSI + "nil") in ("true", "1") else list(map(_value, children(items, "item")))
        )
    if (value := child(holder, "value")) is None or value.get(_XSI + "nil") in ("true", "1"):
        return None
    read = _READERS.get(value.get(_XSI + "type", "").rpartition(":")[2])
    return read((value.text or "").strip()) if read else value.text or ""


def _same(actual: Value, expected: Value) -> bool:
    if type(actual) is not type(expected):
        return False
    if type(actual) is Decimal:
        return NUMBERS.subtract(actual, expected).copy_abs() < TOLERANCE
    if type(actual) is list:
        return len(actual) == len(expected) and all(map(_same, actual, expected))
    if type(actual) is dict:
        return actual.keys() == expected.keys() and all(_same(actual[key], expected[key]) for key in actual)
    return bool(actual == expected)
