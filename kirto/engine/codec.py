"""A step as the bytes that the record holds: JSON with exact decimals and tagged times.

Most steps hold no time and no key that starts with `$`, and are encoded in one call. Only the rest are
walked, to tag the one and escape the other.
"""

import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, reduce
from importlib import import_module
from operator import or_
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Struct

from kirto.engine.entries import Entry
from kirto.engine.inputs import Input
from kirto.engine.values import tag, untag

# The modules, beside the two above, that define entries and inputs.
VOCABULARY = (
    "kirto.engine.operations",
    "kirto.engine.task_actions",
    "kirto.engine.deadlines",
    "kirto.engine.task_links",
    "kirto.engine.abandoned_writes",
    "kirto.engine.approvals.entries",
    "kirto.engine.approvals.asking_again",
    "kirto.engine.bpmn.entries",
    "kirto.engine.cmmn.entries",
    "kirto.engine.cmmn.inputs",
    "kirto.engine.dmn.entries",
    "kirto.engine.agent.entries",
    "kirto.engine.citations",
    "kirto.engine.reviews.inputs",
)

T = TypeVar("T")

_encode = msgspec.json.Encoder(decimal_format="number").encode


class UnknownKind(ValueError):
    """The bytes hold a kind, a field or a semantics that this build does not know."""


def encode_step(input: Input, entries: list[Entry]) -> bytes:
    try:
        body = _encode({"input": input, "entries": entries})
        if b'"$' not in body:
            return body
    except TypeError:
        pass
    return _encode({"input": _convert(input, tag), "entries": [_convert(entry, tag) for entry in entries]})


def decode_step(body: bytes) -> tuple[Input, list[Entry]]:
    """Raises `UnknownKind` unless all of the body is understood."""
    try:
        step = _decoder().decode(body)
        if _encode(step) != body:
            _check_fields(step, json.loads(body, object_pairs_hook=_each_once, parse_int=Decimal), "$")
        return _convert(step.input, untag), [_convert(entry, untag) for entry in step.entries]
    except (ValueError, LookupError, ArithmeticError, RecursionError) as error:
        raise UnknownKind(str(error)) from error


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise UnknownKind(f"the key {key!r} is written twice")
        found[key] = value
    return found


def _check_fields(read: Any, written: Any, path: str) -> None:
    """Look for what decoding dropped. Structs cannot forbid it themselves: some also read tools' results."""
    if isinstance(read, Struct):
        for name, value in written.items():
            if name in read.__struct_fields__:
                _check_fields(getattr(read, name), value, f"{path}.{name}")
            elif name != read.__struct_config__.tag_field:
                raise UnknownKind(f"the field {name!r} at `{path}` is unknown")
    elif isinstance(read, list | tuple):
        for index, (item, value) in enumerate(zip(read, written, strict=True)):
            _check_fields(item, value, f"{path}[{index}]")
    elif isinstance(read, dict):
        for name, item in read.items():
            _check_fields(item, written.get(str(name)), f"{path}.{name}")


def outline_of(entries: list[Entry]) -> list[str]:
    """Each entry's kind, followed by its element if it has one: the part of a step that is never erased."""
    return [f"{type(entry).__name__} {getattr(entry, 'element', '')}".rstrip() for entry in entries]


def _convert(item: Any, change: Callable[[Any], Any]) -> Any:
    """Pass the user data in a struct, or in a collection of structs, through `change`."""
    if isinstance(item, list | tuple):
        return type(item)(_convert(each, change) for each in item)
    if not isinstance(item, Struct):
        return item
    values, nested = _data_fields(type(item))
    if not values and not nested:
        return item
    changes = {name: change(held) for name in values if (held := getattr(item, name)) is not None}
    changes |= {name: _convert(getattr(item, name), change) for name in nested}
    return msgspec.structs.replace(item, **changes)


@cache
def _data_fields(struct: type[Struct]) -> tuple[list[str], list[str]]:
    """The fields that hold user data, and those that hold structs which do."""
    hints = get_type_hints(struct)
    parts = {name: list(_parts(hints[name])) for name in struct.__struct_fields__}
    values = [name for name, types in parts.items() if Any in types]
    nested = [
        name
        for name, types in parts.items()
        if any(
            isinstance(part, type) and issubclass(part, Struct) and any(_data_fields(part)) for part in types
        )
    ]
    return values, nested


def _parts(annotation: Any) -> Iterator[Any]:
    if not get_args(annotation):
        yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)


def _descendants(base: type[T]) -> Iterator[type[T]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _descendants(subclass)


@cache
def _decoder() -> msgspec.json.Decoder[Any]:
    for module in VOCABULARY:
        import_module(module)
    inputs, entries = reduce(or_, _descendants(Input)), reduce(or_, _descendants(Entry))
    step = msgspec.defstruct("RecordedStep", [("input", inputs), ("entries", list[entries])])  # type: ignore[valid-type]
    return msgspec.json.Decoder(step, float_hook=Decimal)
