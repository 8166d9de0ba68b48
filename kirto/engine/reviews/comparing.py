"""Whether a person left a value as the agent proposed it. A form may change its spelling, not its worth."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal

from msgspec import Struct

from kirto.engine.approvals.paths import value_at
from kirto.engine.feel.comparison import identity
from kirto.engine.values import Temporal, Value, parse_temporal
from kirto.engine.values.temporal import with_seconds
from kirto.engine.verdicts import APPROVED

_NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")
_TIME = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{2}:[0-9]{2}).{0,80}")
_BLANK: tuple[Value, ...] = (None, "", [])


class Field(Struct, frozen=True):
    """`name` is a variable, or a part of one such as `invoice.total`."""

    name: str
    proposed: Value
    left: Value
    agreed: bool


def agree(proposed: Value, left: Value) -> bool:
    return next(differences(proposed, left), None) is None


def differences(proposed: Value, left: Value, path: str = "") -> Iterator[Field]:
    """The innermost parts that differ. Two texts of digits are names, so "007" is not "7"."""
    if isinstance(proposed, dict) and isinstance(left, dict):
        for key in proposed | left:
            yield from differences(proposed.get(key), left.get(key), f"{path}.{key}")
    elif isinstance(proposed, list) and isinstance(left, list) and len(proposed) == len(left):
        for index, pair in enumerate(zip(proposed, left, strict=True)):
            yield from differences(*pair, f"{path}.{index}")
    elif not (proposed in _BLANK and left in _BLANK):
        one, other = _worth(proposed, left), _worth(left, proposed)
        if type(one) is not type(other) or not _equal(one, other):
            yield Field(path, proposed, left, False)


def _worth(value: Value, beside: Value) -> Value:
    if not isinstance(value, str):
        return value
    if isinstance(beside, Decimal) and _NUMBER.fullmatch(value):
        return Decimal(value)
    if _TIME.fullmatch(value):
        with suppress(ValueError):
            return parse_temporal(with_seconds(value))
    return value.replace("\r\n", "\n")


def _equal(one: Value, other: Value) -> bool:
    return bool(identity(one) == identity(other) if isinstance(one, Temporal) else one == other)


def compared(proposed: Mapping[str, Value], variables: Mapping[str, Value]) -> tuple[Field, ...]:
    pairs = ((name, value, value_at(variables, name)) for name, value in proposed.items())
    return tuple(Field(name, value, left, agree(value, left)) for name, value, left in pairs)


def rejects(proposed: Mapping[str, Value], given: Mapping[str, Value]) -> bool:
    """Where `approved` is the agent's own answer, a person who also says no agrees with it."""
    return given.get(APPROVED) is False and APPROVED not in proposed
