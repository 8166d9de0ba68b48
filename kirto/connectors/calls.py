"""One outside call, its outcome, and what a connector is."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from kirto.engine.agent.definitions import KEYS_KEPT, Agent, Connection, Schema, ToolSpec, length_of
from kirto.engine.values import Value, dumps
from kirto.files.sources import FileSource

if TYPE_CHECKING:
    import httpx2

    from kirto.connectors.wire import Wire

T = TypeVar("T")
Inputs = Mapping[str, Value]


@dataclass(frozen=True)
class Succeeded:
    result: Value
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Failed:
    """`business` failures are for the model to catch. `outcome_unknown`: a write may have happened."""

    code: str
    message: str
    retryable: bool = False
    retry_after: float | None = None
    outcome_unknown: bool = False
    business: bool = False
    notes: dict[str, Any] = field(default_factory=dict)
    # The failure as it was before an `errors` table made it a business error.
    unmapped: Failed | None = field(default=None, compare=False)
    # A model is rate limited or overloaded, which is worth waiting out for longer than the retries last.
    busy: bool = False


Outcome = Succeeded | Failed


class CallError(Exception):
    """Raised by a connector. A write that fails is in doubt without a word from it; see `doubt`.

    `refused`: the far end has said that it did nothing. `doubtful`: it may have acted, even if it
    answered with a 4xx or with an error that `errors` names.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        doubtful: bool = False,
        refused: bool = False,
    ) -> None:
        super().__init__(message)
        self.failure = Failed(code, message, retryable, retry_after, doubtful)
        self.refused = refused

    def but(self, *, doubtful: bool = False, refused: bool = False) -> CallError:
        """The same error, with more known about it."""
        self.failure = replace(self.failure, outcome_unknown=self.failure.outcome_unknown or doubtful)
        self.refused |= refused
        return self


@dataclass(frozen=True)
class Call:
    """Everything one attempt needs but the secret. It refers to no case state."""

    type: str
    inputs: Inputs
    case_id: str = ""
    element: str = ""
    job_id: str = ""
    connection: Connection | None = None
    agent: Agent | None = None
    tool: str | None = None
    writes: bool = False
    deadline: datetime | None = None
    refusal: Failed | None = None
    # The job whose idempotency key it carries, if that is not its own.
    key_of: str = ""
    # The agents whose stop switches apply to it.
    on_behalf_of: tuple[str, ...] = ()
    # Its last failure is a business error, where another call's would be an incident.
    fails_step: bool = False
    # It only asks whether the connection's server can be reached.
    probing: bool = False
    # The inputs that differ from the record's, because their values were escaped after it was written.
    escaped: tuple[str, ...] = ()
    # The workspace that offers its connection, if that is not the caller's own.
    owner: str | None = None
    # The address of a later page of the list that its inputs ask for.
    page: str | None = None
    # Puts a permit on a request that is ready to leave, given the SHA-256 of its body, and gives its id.
    permit: Callable[[httpx2.Request, str], str] | None = None
    # The address of the task's link that a mail carries. It is kept from the record, as a secret is.
    link: str | None = field(default=None, repr=False)
    # Where the files in its inputs are, and where those in its result go.
    files: FileSource = field(default_factory=FileSource, compare=False)

    @property
    def idempotent(self) -> bool:
        return self.connection is not None and self.connection.idempotent

    @property
    def idempotency_key(self) -> str:
        return f"{self.case_id}-{self.key_of or self.job_id}"

    @property
    def idempotent_for(self) -> timedelta:
        return length_of(self.connection.idempotent_for if self.connection else KEYS_KEPT)

    @property
    def secret_ref(self) -> str | None:
        target = self.connection or self.agent
        return target.secret_ref if target and not self.refusal else None

    @property
    def origin(self) -> str | None:
        target = self.connection or self.agent
        return target.origin if target else None

    @property
    def origins(self) -> list[str]:
        """Those that its secrets must be paired with."""
        target = self.connection or self.agent
        return target.origins if target else []

    @property
    def endpoint(self) -> str:
        if self.connection:
            return self.connection.endpoint or ""
        return self.agent.url if self.agent else ""


@dataclass(frozen=True)
class Connector:
    """One task type. The same `run` serves a service task and an agent's tool.

    `run` returns the result or raises `CallError`. `expand` turns a connection's tool and its
    arguments into the inputs that a service task would give. `probe` is "test connection".
    """

    task_type: str
    title: str
    description: str
    inputs: Schema
    run: Callable[[Call, Wire], Awaitable[Value]]
    result: tuple[str, ...] = ()
    # The codes of its failures that are business errors without being named in `errors`.
    errors: tuple[str, ...] = ()
    writes: Callable[[Inputs], bool] = lambda inputs: True
    expand: Callable[[Connection, ToolSpec, Inputs], Inputs] = lambda _, tool, given: {
        **given,
        **tool.settings,
    }
    probe: Callable[[Call, Wire], Awaitable[Value]] | None = None
    needs_connection: bool = True
    timeout: float = 30
    # Added to the time limit of a sandbox, which enforces the limit itself but must first be started.
    slack: float = 0
    # Imported on first use, before the call's clock starts.
    modules: tuple[str, ...] = ()

    @property
    def namespace(self) -> str:
        return self.task_type.partition(":")[0]


_KINDS: dict[type, str] = {str: "text", dict: "a context", list: "a list"}


def take(inputs: Inputs, name: str, kind: type[T], default: T | None = None) -> T:
    """The input `name`, which is required unless it has a default."""
    value = inputs.get(name)
    if value is None:
        if default is None:
            raise CallError("INVALID_INPUT", f"The input '{name}' is required and has no value.")
        return default
    if not isinstance(value, kind):
        found = dumps(value).decode()[:80]
        raise CallError("INVALID_INPUT", f"The input '{name}' must be {_KINDS[kind]}, but is {found}.")
    return value


def describe(kind: str | None, title: str, description: str = "", **more: Any) -> Schema:
    """The schema of one input, from which the modeler draws its field."""
    return {**({"type": kind} if kind else {}), "title": title, "description": description, **more}
