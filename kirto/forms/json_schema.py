"""A form's fields as a JSON Schema, for a program that fills it in. `submissions` still judges the result."""

from typing import Any

from kirto.engine.values import plain
from kirto.forms.fields import Field
from kirto.forms.state import Slot, slots_of

Schema = dict[str, Any]

_FILE: Schema = {
    "type": "object",
    "description": "A file, as POST /api/v1/files gave it.",
    "properties": {
        "name": {"type": "string"},
        "type": {"type": "string"},
        "size": {"type": "integer"},
        "sha256": {"type": "string"},
    },
    "required": ["name", "type", "size", "sha256"],
}
_MOMENTS = {"date": "2030-01-31", "datetime": "2030-01-31T14:30", "time": "14:30"}


def schema_of(form: Field) -> Schema:
    """A field that a condition may hide or lock is never required."""
    root = _object()
    for slot in slots_of(form):
        if slot.field["type"] == "expression" or any(lock is True for lock in slot.locks):
            continue
        holder, needed = root, _is_required(slot)
        for depth, name in enumerate(slot.path, 1):
            if needed and name not in holder.setdefault("required", []):
                holder["required"].append(name)
            inner = _field(slot.field) if depth == len(slot.path) else _object()
            holder = holder.setdefault("properties", {}).setdefault(name, inner)
    return root


def _object() -> Schema:
    return {"type": "object", "properties": {}, "additionalProperties": False}


def _rules(field: Field) -> dict[str, Any]:
    rules = field.get("validate")
    return rules if isinstance(rules, dict) else {}


def _is_required(slot: Slot) -> bool:
    always = not any((*slot.hides, *slot.locks))
    return always and _rules(slot.field).get("required") is True and "defaultValue" not in slot.field


def _is_literal(setting: object) -> bool:
    return setting not in (None, "") and not (isinstance(setting, str) and setting.startswith("="))


def _field(field: Field) -> Schema:
    schema = _typed(field)
    told = (*filter(_is_literal, (field.get("label"), field.get("description"))), schema.get("description"))
    if words := " ".join(f"{str(each).rstrip('.')}." for each in told if each):
        schema["description"] = words
    return schema | ({"default": plain(field["defaultValue"])} if "defaultValue" in field else {})


def _typed(field: Field) -> Schema:
    rules = _rules(field)

    def limits(**keywords: str) -> Schema:
        given = ((keyword, rules.get(rule)) for keyword, rule in keywords.items())
        return {keyword: limit for keyword, limit in given if not isinstance(limit, str | None)}

    match field["type"]:
        case "number" if field.get("serializeToString"):
            return {"type": "string", "description": "A number"}
        case "number":
            whole = field.get("decimalDigits") == 0
            return {"type": "integer" if whole else "number"} | limits(minimum="min", maximum="max")
        case "checkbox":
            return {"type": "boolean"}
        case "radio" | "select":
            return _options(field)
        case "checklist" | "taglist":
            return {"type": "array", "items": _options(field)}
        case "datetime":
            example = _MOMENTS.get(field.get("subtype", "date"), _MOMENTS["time"])
            return {"type": "string", "description": f"Such as {example}"}
        case "filepicker":
            return {"type": "array", "items": _FILE} if field.get("multiple") is True else dict(_FILE)
        case "dynamiclist":
            return {"type": "array", "items": schema_of(field)}
    schema = {"type": "string"} | limits(minLength="minLength", maxLength="maxLength")
    schema |= {"pattern": str(rules["pattern"])} if rules.get("pattern") else {}
    return schema | ({"format": "email"} if rules.get("validationType") == "email" else {})


def _options(field: Field) -> Schema:
    listed = field.get("values")
    if field.get("valuesKey") or not (isinstance(listed, list) and listed):
        return {}
    options = [each if isinstance(each, dict) else {"value": each} for each in listed]
    values = [each.get("value") for each in options]
    labelled = [
        f"{each.get('value')}: {each['label']}"
        for each in options
        if each.get("label") and str(each["label"]).lower() != str(each.get("value")).lower()
    ]
    schema: Schema = {"type": "string"} if all(isinstance(value, str) for value in values) else {}
    return schema | {"enum": values} | ({"description": "; ".join(labelled)} if labelled else {})
