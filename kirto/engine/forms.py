"""Reading form-js forms. The engine only pins them; the inbox shows them and checks submissions."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from kirto.engine.documents import Definition, Document, Reference, Unreadable


def read(content: bytes) -> Document:
    try:
        schema = json.loads(content, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"the form is not JSON: {error}", getattr(error, "lineno", None)) from error
    if not isinstance(schema, dict) or not isinstance(schema.get("components"), list):
        raise Unreadable("expected a form: a JSON object with a 'components' list")
    key = schema.get("id")
    if not isinstance(key, str) or not key:
        raise Unreadable("the form has no 'id', which is the name that tasks refer to it by")
    return Document((Definition(Reference("form", key), str(schema.get("name") or key), schema),))


def components_of(parent: Mapping[str, object]) -> list[dict[str, Any]]:
    """What lies directly in a form, a group or a list."""
    components = parent.get("components")
    return [each for each in components if isinstance(each, dict)] if isinstance(components, list) else []


def always_takes(parent: dict[str, Any], variable: str) -> bool:
    """Whether a form or a group has a field for the variable that nothing can lock or hide."""
    for field in components_of(parent):
        if field.get("disabled") or field.get("readonly"):
            continue
        if isinstance(field.get("conditional"), dict) and field["conditional"].get("hide"):
            continue
        if field.get("type") == "group" and not field.get("path") and always_takes(field, variable):
            return True
        if field.get("key") == variable and field.get("type") in ("checkbox", "radio", "select"):
            return True
    return False


def field_paths(parent: dict[str, Any], prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Where the fields keep their values, without the rows of lists."""
    for field in components_of(parent):
        name = field.get("path") or field.get("key")
        path = (*prefix, *str(name).split(".")) if name else prefix
        yield from [path] if field.get("key") else field_paths(field, path)
