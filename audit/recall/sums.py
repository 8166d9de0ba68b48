"""What a case is worth, and what many are worth together. Nothing is rounded, and no currencies are mixed."""

import re
from collections.abc import Iterator
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal

from msgspec import Struct

from kirto.engine.values import Value, dumps

EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
MAX_DEPTH = 3
CURRENCY = re.compile("currency|ccy", re.IGNORECASE)
MAX_CURRENCY = 60


class Total(Struct):
    """`currency` is None for the cases that name none."""

    currency: str | None
    cases: int = 0
    sum: Decimal = Decimal(0)

    def add(self, amount: Decimal) -> None:
        self.cases, self.sum = self.cases + 1, EXACT.add(self.sum, amount)


def numbers_in(variables: dict[str, Value], depth: int = MAX_DEPTH) -> Iterator[str]:
    """The paths that could be summed."""
    for name, value in variables.items():
        if isinstance(value, Decimal):
            yield name
        elif isinstance(value, dict) and depth > 1:
            yield from (f"{name}.{path}" for path in numbers_in(value, depth - 1))


def value_at(variables: Value, path: str) -> Value:
    if not isinstance(variables, dict):
        return None
    first, dot, rest = path.partition(".")
    return variables[path] if path in variables else value_at(variables.get(first), rest) if dot else None


def currency_of(variables: dict[str, Value], amount: str, named: str | None) -> str | None:
    """Unless its variable is `named`, it is what is called a currency beside the amount, or else above it.

    If there are several, it is all of them, so that two cases are added only if they agree in each.
    """
    found = [value_at(variables, named)] if named else _currencies_near(variables, amount)
    texts = (each if isinstance(each, str) else dumps(each).decode() for each in found if each is not None)
    return "/".join(dict.fromkeys(text.strip().upper() for text in texts))[:MAX_CURRENCY] or None


def _currencies_near(variables: dict[str, Value], path: str) -> list[Value]:
    above, _, own = path.rpartition(".")
    around = value_at(variables, above) if above else variables
    beside = around if isinstance(around, dict) else {}
    names = sorted(name for name, value in beside.items() if CURRENCY.search(name) and value is not None)
    names = [name for name in names if name.lower().startswith(own.lower())] or names
    if not names and above:
        return _currencies_near(variables, above)
    return [beside[name] for name in names]
