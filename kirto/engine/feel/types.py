"""FEEL's types: which values conform to them, and the implicit conversions."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal

from kirto.engine.feel.run import null, spend
from kirto.engine.values import Date, DateTime, Duration, Range, Temporal, Time, Value, YearMonthDuration


class Function:
    """A function value. `parameters` and `result` are what `instance of` sees."""

    parameters: dict[str, Type]
    result: Type

    def call(self, arguments: list[Value]) -> Value:
        raise NotImplementedError

    def call_named(self, arguments: dict[str, Value]) -> Value:
        raise NotImplementedError


class Type:
    """The type Any, and the base of the others."""

    name = "Any"

    def holds(self, value: Value, constrained: bool) -> bool:
        """Whether a value other than null conforms; `constrained` also checks allowed values."""
        return True

    def accepts(self, value: Value, constrained: bool = True) -> bool:
        return value is None or self.holds(value, constrained)

    def structure(self) -> Type:
        """The type without its name and constraints."""
        return self

    def conforms_to(self, other: Type, depth: int = 0) -> bool:
        mine, other = self.structure(), other.structure()
        spend(1)
        # Recursive item definitions that agree this far down agree all the way.
        if other is ANY or mine is other or mine is NULL or depth > 16:
            return True
        match mine, other:
            case (ListType(item=a), ListType(item=b)) | (RangeType(item=a), RangeType(item=b)):
                return a.conforms_to(b, depth + 1)
            case ContextType(), ContextType():
                return all(
                    key in mine.fields and mine.fields[key].conforms_to(field, depth + 1)
                    for key, field in other.fields.items()
                )
            case FunctionType(), FunctionType():
                return other.admits(mine.parameters, mine.result, depth + 1)
        return False

    def coerce(self, value: Value) -> Value:
        """The value as this type: itself, into or out of a list of one, a date as its midnight, or null."""
        if value is None or self.holds(value, True):
            return value
        if type(value) is list and len(value) == 1 and self.accepts(value[0]):
            return value[0]
        structure = self.structure()
        if isinstance(structure, ListType) and self.holds([value], True):
            return [value]
        if type(value) is Date and self.holds(moment := midnight(value), True):
            return moment
        if self.holds(value, False):
            return null(f"the value is not one that {self.name} allows")
        return null(f"expected {self.name}, found {type_name(value)}")


class Simple(Type):
    def __init__(self, name: str, python: type) -> None:
        self.name, self.python = name, python

    def holds(self, value: Value, constrained: bool) -> bool:
        return type(value) is self.python


class ListType(Type):
    def __init__(self, item: Type) -> None:
        self.name, self.item = f"list<{item.name}>", item

    def holds(self, value: Value, constrained: bool) -> bool:
        if type(value) is not list:
            return False
        spend(len(value))
        return all(self.item.accepts(item, constrained) for item in value)


class RangeType(Type):
    def __init__(self, item: Type) -> None:
        self.name, self.item = f"range<{item.name}>", item

    def holds(self, value: Value, constrained: bool) -> bool:
        return type(value) is Range and all(
            self.item.accepts(e, constrained) for e in (value.start, value.end)
        )


class ContextType(Type):
    def __init__(self, fields: dict[str, Type]) -> None:
        self.fields = fields
        self.name = (
            f"context<{', '.join(f'{k}: {t.name}' for k, t in fields.items())}>" if fields else "context"
        )

    def holds(self, value: Value, constrained: bool) -> bool:
        spend(len(self.fields))
        return type(value) is dict and all(
            key in value and field.accepts(value[key], constrained) for key, field in self.fields.items()
        )


class FunctionType(Type):
    """With `parameters` None, any function."""

    name = "function"

    def __init__(self, parameters: list[Type] | None, result: Type) -> None:
        self.parameters, self.result = parameters, result

    def admits(self, parameters: list[Type] | None, result: Type, depth: int = 0) -> bool:
        if self.parameters is None or parameters is None:
            return self.parameters is None
        return (
            len(parameters) == len(self.parameters)
            and all(
                mine.conforms_to(theirs, depth)
                for mine, theirs in zip(self.parameters, parameters, strict=True)
            )
            and result.conforms_to(self.result, depth)
        )

    def holds(self, value: Value, constrained: bool) -> bool:
        if not isinstance(value, Function):
            return False
        # A result that was not declared is unknown until the function is called.
        return self.admits(list(value.parameters.values()), NULL if value.result is ANY else value.result)


class Defined(Type):
    """An item definition. `base` is set after all are named, since they may refer to one another."""

    def __init__(self, name: str, base: Type) -> None:
        self.name, self.base = name, base
        self.allows: Callable[[Value], bool] | None = None
        self.choices: list[Value] = []

    def holds(self, value: Value, constrained: bool) -> bool:
        if not self.base.holds(value, constrained):
            return False
        return not constrained or self.allows is None or self.allows(value)

    def structure(self) -> Type:
        return self.base.structure()


ANY = Type()
NULL = Simple("Null", type(None))
_SIMPLE = {
    simple.python: simple
    for simple in (
        Simple("number", Decimal),
        Simple("string", str),
        Simple("boolean", bool),
        *(Simple(kind.feel_type, kind) for kind in (Date, Time, DateTime, Duration, YearMonthDuration)),
    )
}
BUILT_IN: dict[str, Type] = {
    **{simple.name: simple for simple in _SIMPLE.values()},
    "Any": ANY,
    "Null": NULL,
    "dateTime": _SIMPLE[DateTime],
    "dayTimeDuration": _SIMPLE[Duration],
    "yearMonthDuration": _SIMPLE[YearMonthDuration],
    "list": ListType(ANY),
    "range": RangeType(ANY),
    "context": ContextType({}),
    "function": FunctionType(None, ANY),
}


def midnight(date: Date) -> DateTime:
    return DateTime(date, Time(0, 0))


def type_name(value: Value) -> str:
    if isinstance(value, Temporal):
        return value.feel_type
    if simple := _SIMPLE.get(type(value)):
        return simple.name
    return {type(None): "null", list: "list", dict: "context", Range: "range"}.get(type(value), "function")
