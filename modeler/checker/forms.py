"""The variables that a form sets."""

from collections.abc import Iterator
from typing import Any

from kirto.engine.forms import components_of
from modeler.checker.findings import Finding, Source
from modeler.checker.shapes import (
    ANY,
    BOOLEAN,
    FILE,
    MAX_DEPTH,
    NUMBER,
    STRING,
    Shape,
    context,
    either,
    list_of,
    placed,
)

Field = dict[str, Any]


def variables_of(form: Field, locked: bool = False, depth: int = 0) -> dict[str, Shape]:
    """`locked` includes the fields that only show a value."""
    found: dict[str, Shape] = {}
    for key, field in _fields(form):
        if locked or not _is_locked(field):
            name, *path = key.split(".")
            shape = placed(path, ANY if _is_locked(field) else _shape(field, locked, depth))
            known = found.get(name)
            is_part = known and path and known.kind == "context" and path[0] not in known.fields
            if known and is_part:
                found[name] = context(known.fields | shape.fields, "maybe")
            else:
                found[name] = either((known, shape)) if known else shape
    return found


def repeated_keys(form: Field) -> Iterator[Finding]:
    """Fields that a condition hides may take turns."""
    seen: set[str] = set()
    for key, field in _fields(form, hideable=False):
        if key in seen and not _is_locked(field):
            message = f"two fields have the key '{key}', so one answer overwrites the other"
            yield Source(str(field.get("id") or key)).finding("warning", message)
        if not _is_locked(field):
            seen.add(key)


def _fields(
    parent: Field, hideable: bool = True, prefix: str = "", depth: int = 0
) -> Iterator[tuple[str, Field]]:
    """Each field with its dotted key. Groups are opened, and a dynamic list counts as one field."""
    for field in components_of(parent) if depth < 64 else ():
        if field.get("type") == "button":
            continue
        if not hideable and isinstance(field.get("conditional"), dict) and field["conditional"].get("hide"):
            continue
        key = field.get("path" if field.get("type") in ("group", "dynamiclist") else "key")
        if field.get("type") == "group":
            yield from _fields(field, hideable, f"{prefix}{key}." if key else prefix, depth + 1)
        elif key:
            yield f"{prefix}{key}", field


def _is_locked(field: Field) -> bool:
    return field.get("disabled") is True or field.get("readonly") is True


def _shape(field: Field, locked: bool, depth: int) -> Shape:
    match field.get("type"):
        case "textfield" | "textarea":
            return STRING
        case "number" if not field.get("serializeToString"):
            return NUMBER
        case "checkbox":
            return BOOLEAN
        case "radio" | "select":
            return _choice(field)
        case "checklist" | "taglist":
            return list_of(_choice(field))
        case "filepicker" if not isinstance(field.get("multiple"), str):
            return list_of(FILE) if field.get("multiple") is True else FILE
        case "dynamiclist" if depth < MAX_DEPTH:
            return list_of(context(variables_of(field, locked, depth + 1), "maybe"))
    return ANY


def _choice(field: Field) -> Shape:
    options = field.get("values")
    if not isinstance(options, list) or field.get("valuesKey") or field.get("valuesExpression"):
        return ANY
    values = [each.get("value") if isinstance(each, dict) else each for each in options]
    texts = tuple(each for each in values if isinstance(each, str))
    return Shape("string", choices=texts) if texts and len(texts) == len(values) else ANY
