"""How a built-in function is declared and how arguments are bound to it.

A signature reads `name(parameter: kind, …)`. Only the kind `any` admits null. `parameter?` may be left
out; `kind|null` also admits null. `parameter...` takes the remaining arguments. A name declared
several times is overloaded, and the first signature that fits is used. An implementation raises
ValueError for arguments outside its domain, which makes the call null.
"""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple, TypeVar

from kirto.engine.feel.arithmetic import reason
from kirto.engine.feel.run import MISSING, Cause, cause_among, null, spend
from kirto.engine.feel.types import ANY, Function, type_name
from kirto.engine.semantics import Change, has
from kirto.engine.values import Date, DateTime, Duration, Range, Time, Value, YearMonthDuration

F = TypeVar("F", bound=Callable[..., Value])

_KINDS: dict[str, tuple[type, ...]] = {
    "any": (object,),
    "null": (type(None),),
    "boolean": (bool,),
    "number": (Decimal,),
    "string": (str,),
    "list": (list,),
    "context": (dict,),
    "range": (Range,),
    "function": (Function,),
    "date": (Date,),
    "time": (Time,),
    "date and time": (DateTime,),
    "duration": (Duration, YearMonthDuration),
    "days and time duration": (Duration,),
    "point": (Decimal, str, Date, Time, DateTime, Duration, YearMonthDuration),
}


class _Parameter(NamedTuple):
    name: str
    kinds: tuple[type, ...]
    optional: bool

    def convert(self, value: Value) -> Value:
        """The value, into or out of a list of one if that makes it fit; else MISSING."""
        if isinstance(value, self.kinds):
            return value
        if type(value) is list and len(value) == 1 and isinstance(value[0], self.kinds):
            return value[0]
        return [value] if list in self.kinds and value is not None else MISSING


class _Signature:
    def __init__(self, text: str, implementation: Callable[..., Value], change: Change | None) -> None:
        self.text, self.implementation, self.change = text, implementation, change
        self.variadic = "..." in text
        self.parameters = []
        for declared in filter(None, text[text.index("(") + 1 : -1].split(", ")):
            name, _, kinds = declared.partition(": ")
            python = tuple(each for kind in kinds.split("|") for each in _KINDS[kind])
            self.parameters.append(_Parameter(name.rstrip("?."), python, name.endswith("?")))
        self.required = sum(not parameter.optional for parameter in self.parameters)

    def exists(self) -> bool:
        return self.change is None or has(self.change)

    def bind(self, arguments: list[Value]) -> list[Value] | None:
        parameters = self.parameters
        if self.variadic:
            parameters = parameters + parameters[-1:] * (len(arguments) - len(parameters))
        if not self.required <= len(arguments) <= len(parameters):
            return None
        bound = []
        for parameter, argument in zip(parameters, arguments, strict=False):
            if (value := parameter.convert(argument)) is MISSING:
                return None
            bound.append(value)
        return bound

    def order(self, arguments: dict[str, Value]) -> list[Value] | None:
        """Named arguments by position. One that is left out is null, unless it is optional."""
        names = [p.name for p in self.parameters if p.name in arguments or not p.optional]
        return [arguments.get(name) for name in names] if arguments.keys() <= set(names) else None


class Builtin(Function):
    result = ANY

    def __init__(self, name: str) -> None:
        self.name = name
        self.signatures: list[_Signature] = []

    def call(self, arguments: list[Value]) -> Value:
        for signature in self.signatures:
            if (bound := signature.bind(arguments)) is not None and signature.exists():
                return self._apply(signature, bound)
        return self._misfit(arguments, None)

    def call_named(self, arguments: dict[str, Value]) -> Value:
        for signature in self.signatures:
            if (
                signature.exists()
                and (given := signature.order(arguments))
                and (bound := signature.bind(given))
            ):
                return self._apply(signature, bound)
        return self._misfit(list(arguments.values()), tuple(arguments))

    def takes(self, count: int, names: tuple[str, ...] | None) -> bool:
        """Whether some signature has room for that many arguments, or for arguments of those names."""
        if names:
            return any(each.order(dict.fromkeys(names)) for each in self.signatures)
        return any(
            each.required <= count and (each.variadic or count <= len(each.parameters))
            for each in self.signatures
        )

    def usage(self) -> str:
        return " or ".join(signature.text for signature in self.signatures if signature.exists())

    def _apply(self, signature: _Signature, arguments: list[Value]) -> Value:
        cost = 6
        for argument in arguments:
            if type(argument) is str:
                cost += len(argument) >> 6
            elif type(argument) is list or type(argument) is dict:
                cost += len(argument) >> 3
        spend(cost)
        try:
            return signature.implementation(*arguments)
        except (ArithmeticError, ValueError) as error:
            return null(f"{self.name}(): {reason(error)}", _cause(arguments))

    def _misfit(self, arguments: list[Value], names: tuple[str, ...] | None) -> Value:
        found = [type_name(argument) for argument in arguments]
        if names:
            found = [f"{name}: {kind}" for name, kind in zip(names, found, strict=True)]
        cause: Cause | None = Cause.BAD_CALL
        if self.takes(len(arguments), names):
            # A function of null is null, as a variable that holds null is.
            cause = None if any(each is None for each in arguments) else Cause.BAD_VALUE
        return null(f"expected {self.usage()}, found ({', '.join(found)})", cause)


def _cause(arguments: list[Value]) -> Cause | None:
    """Why a function failed on arguments of the right types. `sum([])` is null without any error."""
    if arguments[:1] == [[]] or arguments == [None]:
        return None
    return cause_among(*(item for each in arguments for item in (each if type(each) is list else [each])))


FUNCTIONS: dict[str, Builtin] = {}


def built_in(name: str) -> Builtin | None:
    """The function, if the current semantics has it."""
    function = FUNCTIONS.get(name)
    return function if function and function.signatures[0].exists() else None


def builtin(text: str, change: Change | None = None) -> Callable[[F], F]:
    """`change` is the one that brought this signature."""

    def register(implementation: F) -> F:
        name = text[: text.index("(")]
        function = FUNCTIONS.setdefault(name, Builtin(name))
        function.signatures.append(_Signature(text, implementation, change))
        function.parameters = {p.name: ANY for p in function.signatures[0].parameters if not p.optional}
        return implementation

    return register


def aggregate(name: str) -> Callable[[F], F]:
    """A function of a list that also takes the items as separate arguments."""

    def register(implementation: F) -> F:
        def over(items: list[Value]) -> Value:
            spend(len(items))
            return implementation(items)

        builtin(f"{name}(list: list)")(over)
        builtin(f"{name}(first: any, others...: any)")(lambda *items: over(list(items)))
        return implementation

    return register
