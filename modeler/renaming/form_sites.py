"""Where names stand in a form."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from operator import setitem
from typing import Any

import msgspec

from kirto.engine.documents import Unreadable
from kirto.engine.forms import components_of
from modeler.renaming.sites import Element, File, Holds, Site

_DECODER = msgspec.json.Decoder(dict[str, Any], float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(decimal_format="number")


def _texts(holder: Any) -> Iterator[tuple[Any, Any]]:
    """Each text of a field's own settings, as what holds it and its key there."""
    keys = holder if isinstance(holder, dict) else range(len(holder)) if isinstance(holder, list) else ()
    for key in keys:
        if isinstance(holder[key], str):
            yield holder, key
        elif key != "components":
            yield from _texts(holder[key])


def _write_part(field: dict[str, Any], key: str, prefix: str, path: str) -> None:
    field[key] = path.removeprefix(prefix)


def _sites(parent: dict[str, Any], prefix: str | None, local: frozenset[str]) -> Iterator[Site]:
    """`prefix` is the path of the groups around, and None in a list, whose fields name no variable."""
    for field in components_of(parent):
        owner = str(field.get("id") or field.get("key") or "")
        label = str(field.get("label") or field.get("key") or field.get("type") or "")
        for holder, key in _texts(field):
            if holder is not field or key not in ("key", "path"):
                holds: Holds = "path" if key == "valuesKey" else "template"
                yield Site(holds, holder[key], partial(setitem, holder, key), owner, label, shadowed=local)
            elif prefix is not None:
                groups = [prefix[:at] for at, sign in enumerate(prefix) if sign == "."]
                write = partial(_write_part, field, key, prefix)
                yield Site("sets", prefix + field[key], write, owner, label, fixed=groups)
        if not isinstance(path := field.get("path"), str) or not path:
            yield from _sites(field, prefix, local)
            continue
        within = None if prefix is None or field.get("type") == "dynamiclist" else f"{prefix}{path}."
        yield from _sites(field, within, local | {str(each.get("key")) for each in components_of(field)})


def form_file(content: bytes) -> File:
    try:
        form = _DECODER.decode(content)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise Unreadable(f"the form is not JSON: {error}") from error
    return File(
        list(_sites(form, "", frozenset())),
        [Element("form", str(form.get("id", "")), "", "form")],
        lambda: msgspec.json.format(_ENCODER.encode(form), indent=2) + b"\n",
    )
