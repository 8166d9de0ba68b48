"""The columns of Camunda 7's and Flowable's tables, which convert a value to the type that they declare."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Literal

from kirto.engine import semantics
from kirto.engine.dmn.items import adopt
from kirto.engine.extensions.lookup import is_camunda_8
from kirto.engine.feel.run import spend
from kirto.engine.feel.types import BUILT_IN
from kirto.engine.semantics import Change
from kirto.engine.values import Temporal, Value, normalize, number_text
from kirto.engine.xml import Element

CAMUNDA = "http://camunda.org/schema/1.0/dmn"

Conversion = Literal["text", "true or false", "a number", "a whole number", "a date"]

_BY_TYPE: dict[str, Conversion] = {
    "string": "text",
    "boolean": "true or false",
    "number": "a number",
    "double": "a number",
    "integer": "a whole number",
    "long": "a whole number",
    "date": "a date",
}
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?")


def _vendor(element: Element) -> Literal["camunda", "flowable"] | None:
    """Camunda 8 follows the standard in all of this."""
    root = element.getroottree().getroot()
    if not semantics.has(Change.VENDORS_DECISIONS) or is_camunda_8(root):
        return None
    namespaces = (root.get("namespace", ""), *root.nsmap.values())
    if CAMUNDA in namespaces:
        return "camunda"
    return (
        "flowable"
        if any(each.endswith(("flowable.org/dmn", "activiti.org/dmn")) for each in namespaces)
        else None
    )


def errors_are_null(root: Element) -> bool:
    """Whether a case goes on from an error inside FEEL, as it does in Camunda 7 and 8."""
    return not semantics.has(Change.NULLS_FROM_ERRORS) or is_camunda_8(root) or _vendor(root) == "camunda"


def input_variable(column: Element) -> str | None:
    """The name by which the column's entries may read its value, besides `?`."""
    if not semantics.has(Change.VENDORS_DECISIONS):
        return None
    given = column.get(f"{{{CAMUNDA}}}inputVariable", "").strip()
    return given or ("cellInput" if _vendor(column) == "camunda" else None)


def conversion_of(typed: Element | None) -> Conversion | None:
    if typed is None or not _vendor(typed):
        return None
    return _BY_TYPE.get(typed.get("typeRef", "").strip().lower())


def converted(value: Value, to: Conversion) -> Value:
    """Raises `ValueError`. Null stays null, and a list or a context is left for the entries to test."""
    if value is None or isinstance(value, list | dict):
        return value
    if to == "text":
        if isinstance(value, bool):
            return "true" if value else "false"
        return number_text(value) if isinstance(value, Decimal) else value
    if isinstance(value, str):
        spend(len(value) >> 4)
        value = _parsed(value.strip(), to)
    if not isinstance(value, bool if to == "true or false" else Temporal if to == "a date" else Decimal):
        raise ValueError(to)
    if to == "a whole number" and isinstance(value, Decimal) and value != value.to_integral_value():
        raise ValueError(to)
    return value


def _parsed(text: str, to: Conversion) -> Value:
    if to == "true or false":
        return {"true": True, "false": False}.get(text.lower())
    if to == "a date":
        # Their dates have a time of day.
        return adopt(text, BUILT_IN["date and time" if "T" in text else "date"])
    with suppress(ArithmeticError):
        return normalize(Decimal(text)) if _NUMBER.fullmatch(text) else None
    return None
