"""What an expression may know of the case that it runs in, beside the variables.

The engine has no randomness. A draw is a hash of the case's id, which is random and recorded, and of how
far the case has come, so a replay draws the same.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from typing import NamedTuple

from kirto.engine.calendars.counting import Calendar
from kirto.engine.feel.errors import EvaluationError
from kirto.engine.feel.run import current, spend
from kirto.engine.values import Value

DRAWING = ("uuid", "random number")


class Host(NamedTuple):
    facts: Mapping[str, Value]
    seed: str
    draws: Iterator[int]


_host: ContextVar[Host | None] = ContextVar("host", default=None)
_calendars: ContextVar[Callable[[str], Calendar] | None] = ContextVar("calendars", default=None)


@contextmanager
def with_calendars(find: Callable[[str], Calendar]) -> Iterator[None]:
    token = _calendars.set(find)
    try:
        yield
    finally:
        _calendars.reset(token)


def calendar(name: str) -> Calendar:
    if (find := _calendars.get()) is None:
        raise ValueError(f"there is no case here, so the calendar '{name}' is not at hand")
    return find(name)


@contextmanager
def hosted(host: Host) -> Iterator[None]:
    token = _host.set(host)
    try:
        yield
    finally:
        _host.reset(token)


def fact(name: str) -> Value:
    if (host := _host.get()) is None:
        raise EvaluationError(f"there is no case here, so its {name} is not known")
    return host.facts[name]


def draw() -> bytes:
    """Outside a case, as when a decision is tried, the time stands in for the case's id."""
    spend(20)
    run, host = current(), _host.get()
    return sha256(f"{run.now} {run.left} {host and (host.seed, next(host.draws))}".encode()).digest()
