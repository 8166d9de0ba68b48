"""Refuses a value that is given for something which the model sets itself."""

from collections.abc import Iterable, Mapping

from kirto.engine.errors import Forbidden
from kirto.engine.guards.paths import found_at
from kirto.engine.guards.setters import Setter
from kirto.engine.values import Value


def changed(
    setters: Iterable[Setter], given: Mapping[str, Value], before: Mapping[str, Value]
) -> dict[str, Setter]:
    """By dotted path, the setters whose values would change if `given` were laid over `before`."""
    found: dict[str, Setter] = {}
    for setter in setters:
        if setter.path[0] in given and found_at(given, setter.path) != found_at(before, setter.path):
            found.setdefault(".".join(setter.path), setter)
    return dict(sorted(found.items()))


def refuse(found: Mapping[str, Setter], reason: str) -> None:
    """`reason` ends the sentence about each value."""
    fields = {path: f"'{path}' is set by '{setter.name}', {reason}" for path, setter in found.items()}
    if fields:
        raise Forbidden(next(iter(fields.values())), fields)
