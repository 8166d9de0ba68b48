from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from kirto.engine.forms import components_of
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening.unjudged import changed, differing, other

Field = dict[str, Any]

LOOKS = ("id", "layout", "appearance", "components")


def loosenings(change: Change) -> Iterator[Loosening]:
    if change.before is None or change.after is None:
        return
    old, new = dict(_fields(change.before.model)), dict(_fields(change.after.model))
    for key, field in new.items():
        if key in old:
            yield from _field(old[key], field)
        elif not _locked(field):
            yield Loosening("access", f"People can now set {key}.", certain=False)
    for key in sorted(old.keys() - new.keys()):
        yield Loosening("rule", f"No longer shows or asks for {_label(old[key])}.", certain=False)
    if list(_around(change.before.model, old.keys() & new)) != list(
        _around(change.after.model, old.keys() & new)
    ):
        yield other("The texts or the groups around its fields change.")


def _around(parent: Field, keys: set[str], path: str = "") -> Iterator[object]:
    """What is no field, and which of these fields each group holds. A group can hide or lock them."""
    for each in (each for each in components_of(parent) if not each.get("key")):
        yield {name: value for name, value in each.items() if name not in LOOKS}
        inner = f"{path}{each['path']}." if each.get("path") else path
        yield keys & dict(_fields(each, inner)).keys()
        yield from _around(each, keys, inner)


def _fields(parent: Field, path: str = "") -> Iterator[tuple[str, Field]]:
    for each in components_of(parent):
        if each.get("key"):
            yield f"{path}{each['key']}", each
        yield from _fields(each, f"{path}{each['path']}." if each.get("path") else path)


def _label(field: Field) -> str:
    return f"'{field.get('label') or field['key']}'"


def _locked(field: Field) -> bool:
    return field.get("readonly") is True or field.get("disabled") is True


def _rules(field: Field) -> dict[str, Any]:
    rules = field.get("validate")
    return rules if isinstance(rules, dict) else {}


def _field(old: Field, new: Field) -> Iterator[Loosening]:
    was, now = _rules(old), _rules(new)
    locks = ("readonly", "disabled") if _locked(old) or _locked(new) else ()
    settings = differing(old, new, (*LOOKS, "validate", *locks))
    yield from changed([*settings, *differing(was, now, ("required", "max", "min", "pattern"))], _label(new))
    if _locked(old) and not _locked(new):
        yield Loosening("access", f"People can now change {_label(new)}.")
    if was.get("required") and now.get("required") not in (True, was["required"]):
        yield Loosening("rule", f"{_label(new)} is no longer required.")
    for name, word, sign in (("max", "maximum", 1), ("min", "minimum", -1), ("pattern", "pattern", 0)):
        before, after = was.get(name), now.get(name)
        if before is None or before == after:
            continue
        if after is None:
            yield Loosening("limit", f"{_label(new)} loses its {word} of {before}.")
            continue
        try:
            widened = sign * Decimal(str(after)).compare(Decimal(str(before))) if sign else None
        except InvalidOperation:
            widened = None
        if widened is None or widened == 1:
            message = f"The {word} of {_label(new)} goes from {before} to {after}."
            yield Loosening("limit", message, certain=widened is not None)
