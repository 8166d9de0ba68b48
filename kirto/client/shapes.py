"""What the API answers. A whole number is an `int` and any other a `Decimal`."""

from datetime import datetime
from threading import Event
from typing import Any

from msgspec import Struct, field

Variables = dict[str, Any]


class Incident(Struct, frozen=True):
    id: str
    code: str
    element: str
    message: str


class Case(Struct, frozen=True):
    id: str
    definition: str
    version: int
    business_key: str | None
    status: str
    state: str
    variables: Variables
    waiting: list[str]
    incidents: list[Incident]


class Task(Struct, frozen=True):
    id: str
    case: str
    element: str
    name: str
    status: str
    assignee: str | None
    due: datetime | None


class Message(Struct, frozen=True):
    id: str
    status: str
    case: str | None


class File(Struct, frozen=True):
    """The value to put in a variable."""

    name: str
    type: str
    size: int
    sha256: str


class Job(Struct, frozen=True):
    id: str
    lease: str
    topic: str
    case: str
    business_key: str | None
    element: str
    attempt: int
    idempotency_key: str
    inputs: Variables
    variables: Variables
    # Set once the lease has ended, as when the case is cancelled. Long work can stop early.
    ended: Event = field(default_factory=Event)


class Done(Struct, frozen=True):
    """For a worker that also sets variables directly. `result` goes through the task's outputs."""

    result: Any = None
    variables: Variables = {}
