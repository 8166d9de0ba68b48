"""What FEEL's built-in functions take and give, as shapes."""

from decimal import Decimal

from kirto.engine.feel.functions import FUNCTIONS
from kirto.engine.feel.types import Function
from kirto.engine.values import Date, DateTime, Duration, Range, Time, YearMonthDuration
from modeler.checker.findings import slip_for
from modeler.checker.shapes import ANY, Shape

_GIVING = {
    "number": "number, decimal, floor, ceiling, round up, round down, round half up, round half down, modulo,"
    " sqrt, log, exp, count, sum, mean, median, stddev, product, string length, day of year, week of year,"
    " working days between",
    "string": "string, substring, upper case, lower case, substring before, substring after, replace,"
    " string join, trim, uuid, day of week, month of year",
    "boolean": "not, contains, starts with, ends with, matches, list contains, all, any, odd, even,"
    " is defined, is working day",
    "list": "split, append, concatenate, distinct values, flatten, sort, reverse, sublist, union, index of",
    "date": "date, today",
    "time": "time",
    "date and time": "date and time, now",
    "duration": "duration, years and months duration, working time between",
}
_RESULTS = {name: Shape(kind) for kind, names in _GIVING.items() for name in names.split(", ")}
_HELD_AS: dict[str, tuple[type, ...]] = {
    "number": (Decimal,),
    "string": (str,),
    "boolean": (bool,),
    "context": (dict,),
    "range": (Range,),
    "function": (Function,),
    "date": (Date,),
    "time": (Time,),
    "date and time": (DateTime,),
    "duration": (Duration, YearMonthDuration),
}
# What spreadsheets and programming languages call them.
_ELSEWHERE = {
    "round": "round half up",
    "roundup": "round up",
    "rounddown": "round down",
    "ceil": "ceiling",
    "mod": "modulo",
    "avg": "mean",
    "average": "mean",
    "len": "string length",
    "length": "string length",
    "size": "count",
    "upper": "upper case",
    "lower": "lower case",
    "str": "string",
    "text": "string",
    "join": "string join",
    "workday": "add working time",
    "networkdays": "working days between",
}


def result_of(name: str) -> Shape:
    return _RESULTS.get(name, ANY)


def meant_by(name: str, own: list[str]) -> str | None:
    return _ELSEWHERE.get(name.lower()) or slip_for(name, [*FUNCTIONS, *own])


def accepts(name: str, arguments: list[Shape]) -> bool:
    """Whether some signature may fit. A list of one stands for its item, and any value for a list of one."""
    return any(
        signature.required <= len(arguments)
        and (signature.variadic or len(arguments) <= len(signature.parameters))
        and all(
            list in parameter.kinds
            or argument.kind not in _HELD_AS
            or any(issubclass(each, parameter.kinds) for each in _HELD_AS[argument.kind])
            for parameter, argument in zip(signature.parameters, arguments, strict=False)
        )
        for signature in FUNCTIONS[name].signatures
    )
