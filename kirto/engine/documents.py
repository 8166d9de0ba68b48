"""What reading a model file gives, whatever its kind."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, Literal

from msgspec import Struct

MAX_FILE_BYTES = 20 * 1024 * 1024

# A namespace is a DMN file as other DMN files import it. No case pins a file of Gate's rules.
Kind = Literal["process", "case", "decision", "form", "agent", "connection", "calendar", "namespace", "gate"]

# Named, not imported, so that a record pays only for the languages it uses.
READERS = {
    ".bpmn": "kirto.engine.bpmn:read",
    ".bpmn20.xml": "kirto.engine.bpmn:read",
    ".bpmn.xml": "kirto.engine.bpmn:read",
    **dict.fromkeys(
        (".cmmn", ".cmmn.xml", ".cmmn10.xml", ".cmmn11", ".cmmn11.xml"), "kirto.engine.cmmn:read"
    ),
    **dict.fromkeys((".dmn", ".dmn.xml", ".dmn11.xml", ".dmn12.xml", ".dmn13.xml"), "kirto.engine.dmn:read"),
    ".form": "kirto.engine.forms:read",
    ".agent.json": "kirto.engine.agent:read_agent",
    ".connection.json": "kirto.engine.agent:read_connection",
    ".calendar.json": "kirto.engine.calendars.reading:read",
}
# For files that the packages above the engine read. These readers take the file's name before its content.
ADDED_READERS: dict[str, str] = {}


class Problem(Struct, frozen=True):
    severity: Literal["error", "warning"]
    element: str | None
    line: int | None
    message: str


class Unreadable(Exception):
    """The file is not a document of its kind at all."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Reference(Struct, frozen=True, order=True):
    kind: Kind
    key: str

    def __str__(self) -> str:
        return f"{self.kind} '{self.key}'"


class Use(Struct, frozen=True):
    """A place where one definition names another. An optional one is pinned only if it exists."""

    target: Reference
    element: str | None = None
    line: int | None = None
    optional: bool = False


class Start(Struct, frozen=True):
    """A start event. `name` is a message's or signal's name; `timer` is what timers.py schedules."""

    element: str
    trigger: Literal["none", "message", "signal", "timer"]
    name: str = ""
    timer: Any = None
    form: str | None = None


FieldType = Literal["text", "number", "money", "date", "dateTime", "boolean"]


class Field(Struct, frozen=True):
    """A value that lists show of a case. `value` and `currency` are expressions, as they were written."""

    name: str
    label: str
    value: str
    # With none, each value has the type that it comes with.
    type: FieldType | None = None
    currency: str | None = None


class CaseSettings(Struct, frozen=True):
    # The groups whose participants may start it. With none, any may.
    startable_by: tuple[str, ...] = ()
    # Participants see their own tasks and a starter the status, but neither sees the record.
    tasks_only: bool = False
    # The expression that makes a business key of the start variables.
    key: str | None = None
    # For how long a case is the only one with its business key.
    unique: Literal["running", "always"] | None = None
    # As in Camunda 8: a start message with the key of a running case waits for that case to end.
    start_messages_wait: bool = False
    # The names of the fields that notices may hold.
    in_notices: tuple[str, ...] = ()
    # The variables that come from outside, as FEEL writes parameters.
    inputs: str = ""
    fields: tuple[Field, ...] = ()
    # When a case is due and at risk, each as it is written, and the calendar that they are counted in.
    due_in: str | None = None
    at_risk_after: str | None = None
    calendar: str | None = None
    # The variables that the titles of its tasks hold.
    in_titles: frozenset[str] = frozenset()
    # Anyone may start it by its start form, with no account.
    public: bool = False


class Definition(Struct, frozen=True):
    """One thing that can be published: `model` is its compiled form, of a type that its reader chooses."""

    reference: Reference
    name: str
    model: Any
    uses: tuple[Use, ...] = ()
    starts: tuple[Start, ...] = ()
    settings: CaseSettings = CaseSettings()


class Document(Struct, frozen=True):
    definitions: tuple[Definition, ...] = ()
    problems: tuple[Problem, ...] = ()
    read: bool = True
    flow_nodes: int = 0

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def suffix_of(filename: str) -> str | None:
    return next((suffix for suffix in (*READERS, *ADDED_READERS) if filename.lower().endswith(suffix)), None)


def read_document(filename: str, content: bytes) -> Document:
    """Read a file by its name's ending. What is wrong with it comes back as problems, never raised."""
    try:
        suffix = suffix_of(filename)
        if suffix is None:
            known = ", ".join((*READERS, *ADDED_READERS))
            raise Unreadable(f"expected a file ending in one of {known}; found '{filename}'")
        if len(content) > MAX_FILE_BYTES:
            raise Unreadable("the file is larger than the limit of 20 MB")
        read: Callable[..., Document] = resolve_name(READERS.get(suffix) or ADDED_READERS[suffix])
        return read(content) if suffix in READERS else read(filename, content)
    except Unreadable as error:
        return Document(problems=(Problem("error", None, error.line, str(error)),), read=False)
