"""Numeric functions and statistics."""

from __future__ import annotations

import decimal
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import reduce

from kirto.engine.feel.arithmetic import NUMBERS
from kirto.engine.feel.functions.registry import aggregate, builtin
from kirto.engine.feel.run import spend
from kirto.engine.feel.types import type_name
from kirto.engine.values import Value


def _rounding(mode: str) -> Callable[..., Decimal]:
    def to_scale(n: Decimal, scale: Decimal = Decimal(0)) -> Decimal:
        if not -6111 <= scale <= 6176:
            raise ValueError("the scale lies between -6111 and 6176")
        if n.adjusted() + int(scale) >= NUMBERS.prec or scale > 6000:
            return n  # it has no digit that far right
        return n.quantize(Decimal((0, (1,), -int(scale))), mode, NUMBERS)

    return to_scale


builtin("decimal(n: number, scale: number)")(_rounding(decimal.ROUND_HALF_EVEN))
for _name, _mode in {
    "floor": decimal.ROUND_FLOOR,
    "ceiling": decimal.ROUND_CEILING,
    "round up": decimal.ROUND_UP,
    "round down": decimal.ROUND_DOWN,
    "round half up": decimal.ROUND_HALF_UP,
    "round half down": decimal.ROUND_HALF_DOWN,
}.items():
    builtin(f"{_name}(n: number, scale?: number)")(_rounding(_mode))

builtin("abs(n: number)")(Decimal.copy_abs)
builtin("abs(n: duration)")(lambda span: type(span)(abs(span.position())))


@builtin("modulo(dividend: number, divisor: number)")
def _modulo(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not divisor:
        raise ZeroDivisionError
    rest = NUMBERS.remainder(dividend, divisor)
    return NUMBERS.add(rest, divisor) if rest and (rest < 0) != (divisor < 0) else rest


builtin("even(number: number)")(lambda number: _modulo(number, Decimal(2)) == 0)
builtin("odd(number: number)")(lambda number: _modulo(number, Decimal(2)) == 1)


@builtin("sqrt(number: number)")
def _sqrt(number: Decimal) -> Decimal:
    spend(20)
    return NUMBERS.sqrt(number)


@builtin("exp(number: number)")
def _exp(number: Decimal) -> Decimal:
    spend(100)
    return NUMBERS.exp(NUMBERS.plus(number))


@builtin("log(number: number)")
def _log(number: Decimal) -> Decimal:
    if number <= 0:
        raise ValueError("only a positive number has a logarithm")
    spend(200)
    return NUMBERS.ln(NUMBERS.plus(number))


def _numbers(items: list[Value], at_least: int = 1) -> list[Decimal]:
    for item in items:
        if type(item) is not Decimal:
            raise ValueError(f"expected numbers, found {type_name(item)}")
    if len(items) < at_least:
        raise ValueError("the list is too short")
    return items


@aggregate("sum")
def _sum(items: list[Value]) -> Decimal:
    return reduce(NUMBERS.add, _numbers(items))


@aggregate("product")
def _product(items: list[Value]) -> Decimal:
    return reduce(NUMBERS.multiply, _numbers(items))


@aggregate("mean")
def _mean(items: list[Value]) -> Decimal:
    return NUMBERS.divide(_sum(items), len(items))


@aggregate("median")
def _median(items: list[Value]) -> Decimal:
    ordered = sorted(_numbers(items))
    return _mean(ordered[(len(items) - 1) // 2 : len(items) // 2 + 1])


@aggregate("stddev")
def _stddev(items: list[Value]) -> Decimal:
    mean = _mean(_numbers(items, 2))
    squares = [NUMBERS.multiply(distance := NUMBERS.subtract(item, mean), distance) for item in items]
    return _sqrt(NUMBERS.divide(_sum(squares), len(items) - 1))


@aggregate("mode")
def _most_common(items: list[Value]) -> list[Decimal]:
    counts = Counter(_numbers(items, 0))
    most = max(counts.values(), default=0)
    return sorted(number for number, count in counts.items() if count == most)
