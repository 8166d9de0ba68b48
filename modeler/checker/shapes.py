"""What is known of a value before a case runs. Any value may also be null."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine.agent.openapi_schemas import follow, named
from kirto.engine.feel import types
from kirto.engine.values import Value

# Bounds on a shape, since types and schemas may refer to themselves.
MAX_DEPTH = 6
MAX_PARTS = 2000

PLAIN = ("number", "string", "boolean")

# Whether a context has fields besides the known ones.
Others = Literal["never", "rarely", "maybe"]
_OPENNESS: tuple[Others, ...] = ("never", "rarely", "maybe")
_JSON_KINDS = {"string": "string", "number": "number", "integer": "number", "boolean": "boolean"}
_WORDS = {"string": "text", "boolean": "true or false", "Any": "any value", "Null": "null"}


class Shape(Struct, frozen=True):
    """`kind` is the name of a FEEL type. `choices` are the texts that it may be, where those are known."""

    kind: str = "Any"
    fields: dict[str, Shape] = {}
    others: Others = "maybe"
    item: Shape | None = None
    choices: tuple[str, ...] = ()

    @property
    def is_known(self) -> bool:
        return self.kind not in ("Any", "Null")

    @property
    def words(self) -> str:
        return _WORDS.get(self.kind, f"a {self.kind}")

    @property
    def each(self) -> Shape:
        """What a loop over it is given."""
        return self.item or ANY

    @property
    def name(self) -> str:
        return f"list<{self.each.name}>" if self.each.is_known else self.kind


ANY, NULL = Shape(), Shape("Null")
NUMBER, STRING, BOOLEAN = Shape("number"), Shape("string"), Shape("boolean")


def context(fields: dict[str, Shape], others: Others = "never") -> Shape:
    return Shape("context", fields, others)


FILE = context({"name": STRING, "type": STRING, "size": NUMBER, "sha256": STRING})


def list_of(item: Shape) -> Shape:
    return Shape("list", item=item)


def either(shapes: Iterable[Shape]) -> Shape:
    """What holds of a value that may be any of these."""
    found = NULL
    for shape in shapes:
        found = _merged(found, shape, 0)
    return found


def _merged(a: Shape, b: Shape, depth: int) -> Shape:
    if a is b or "Null" in (a.kind, b.kind):
        return b if a.kind == "Null" else a
    if a.kind != b.kind or depth > MAX_DEPTH:
        return ANY
    # Where only one side knows a field, the other may hold anything there, unless it has no other fields.
    gaps = [NULL if each.others == "never" else ANY for each in (a, b)]
    fields = {
        name: _merged(a.fields.get(name, gaps[0]), b.fields.get(name, gaps[1]), depth + 1)
        for name in a.fields | b.fields
    }
    return Shape(
        a.kind,
        fields,
        max(a.others, b.others, key=_OPENNESS.index),
        _merged(a.each, b.each, depth + 1) if a.kind == "list" else None,
        tuple(dict.fromkeys(a.choices + b.choices)) if a.choices and b.choices else (),
    )


def opened(shape: Shape) -> Shape:
    """A value that something unknown may have replaced with a fuller one."""
    return replace(
        shape,
        fields={name: opened(each) for name, each in shape.fields.items()},
        others="rarely" if shape.others == "never" else shape.others,
        item=shape.item and opened(shape.item),
    )


def placed(path: list[str], shape: Shape) -> Shape:
    """A value of which only the part at `path` is known."""
    for name in reversed(path):
        shape = context({name: shape}, "maybe")
    return shape


def paths_in(fields: dict[str, Shape]) -> Iterator[tuple[str, Shape]]:
    """Each field, and then the fields of those, as dotted paths."""
    found = list(fields.items())
    for path, shape in found:
        yield path, shape
        if len(found) < MAX_PARTS:
            found += ((f"{path}.{name}", each) for name, each in (shape.item or shape).fields.items())


def of_value(value: Value) -> Shape:
    if isinstance(value, str):
        return Shape("string", choices=(value,))
    return (
        NULL if value is None else NUMBER if isinstance(value, Decimal) else _of_kind(types.type_name(value))
    )


def _of_kind(name: str) -> Shape:
    return Shape("duration" if name.endswith("duration") else name)


def of_type(declared: types.Type) -> Shape:
    """A value conforms to a context type even if it has more fields."""
    budget = iter(range(MAX_PARTS))

    def of(kind: types.Type, depth: int) -> Shape:
        if depth > MAX_DEPTH or next(budget, None) is None:
            return ANY
        if isinstance(kind, types.Defined):
            base, texts = of(kind.base, depth + 1), _texts(kind.choices)
            return replace(base, choices=texts) if texts and base.kind == "string" else base
        if isinstance(kind, types.ListType):
            return list_of(of(kind.item, depth + 1))
        if isinstance(kind, types.ContextType):
            fields = {name: of(each, depth + 1) for name, each in kind.fields.items()}
            return context(fields, "rarely" if fields else "maybe")
        return Shape("range") if isinstance(kind, types.RangeType) else _of_kind(kind.name)

    return of(declared, 0)


def of_schema(schema: Any, document: Any = None, others: Others = "rarely") -> Shape:
    """`others` applies to an object that lists its properties and says nothing of further ones."""
    budget = iter(range(MAX_PARTS))

    def of(node: Any, depth: int) -> Shape:
        try:
            node = follow(document or schema, node)
        except (AttributeError, TypeError, ValueError, RecursionError):
            return ANY
        if not isinstance(node, dict) or depth > MAX_DEPTH or next(budget, None) is None:
            return ANY
        if texts := _texts(node.get("enum")):
            return Shape("string", choices=texts)
        fields = {name: of(each, depth + 1) for name, each in named(node, "properties").items()}
        if parts := _members(node, "allOf"):
            shapes = [of(each, depth + 1) for each in parts]
            if any(each.kind != "context" for each in shapes):
                return shapes[0] if len(shapes) == 1 and not fields else ANY
            fields = {name: field for each in shapes for name, field in each.fields.items()} | fields
        if options := _members(node, "anyOf") + _members(node, "oneOf"):
            return context(fields, "maybe") if fields else either(of(each, depth + 1) for each in options)
        kinds = [each for each in _members(node, "type") or [node.get("type")] if each != "null"]
        if kinds == ["object"] or (fields and kinds == [None]):
            more = node.get("patternProperties") or node.get("additionalProperties")
            return context(
                fields, "never" if more is False else others if more is None and fields else "maybe"
            )
        if kinds == ["array"]:
            return list_of(ANY if "prefixItems" in node else of(node.get("items"), depth + 1))
        return NULL if not kinds else Shape(_JSON_KINDS.get(str(kinds[0]), "Any")) if len(kinds) == 1 else ANY

    return of(schema, 0)


def _members(node: dict[str, Any], keyword: str) -> list[Any]:
    found = node.get(keyword)
    return found if isinstance(found, list) else []


def _texts(values: object) -> tuple[str, ...]:
    if isinstance(values, list) and all(isinstance(each, str | None) for each in values):
        return tuple(each for each in values if each is not None)
    return ()
