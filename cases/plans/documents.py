"""Checks an MPLP context and plan against the protocol's schemas and invariants."""

import json
import re
from collections.abc import Collection, Iterator
from datetime import datetime
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256
from typing import Annotated, Any, Literal, TypeVar
from uuid import UUID

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from kirto.engine.unknown_names import path_text, unknown_fields
from kirto.engine.values import Value, dumps, normalize

VERSION = "1.0.0"
DEFAULT_ROLE = "agent"
MAX_STEPS = 5_000
MAX_DEPENDENCIES_OF_A_STEP = 2_000
MAX_DEPENDENCIES = 20_000
MAX_PLAN_BYTES = 2 * 2**20
MAX_CONTEXT_BYTES = 64 * 2**10
MAX_TEXT = 10_000
MAX_FINDINGS = 20

UUID4 = r"^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}\Z"
NOT_BLANK = r"\S"
_PATTERNS = {UUID4: "expected a UUID v4 in lower case", NOT_BLANK: "must not be empty"}

Document = dict[str, Any]
Id = Annotated[str, Meta(pattern=UUID4)]
Text = Annotated[str, Meta(pattern=NOT_BLANK, max_length=MAX_TEXT)]
Time = Annotated[datetime, Meta(tz=True)]
Release = Annotated[str, Meta(pattern=r"^[0-9]+\.[0-9]+\.[0-9]+\Z")]
Concern = Literal[
    "coordination", "error-handling", "event-bus", "learning-feedback", "observability", "orchestration",
    "performance", "protocol-versioning", "security", "state-sync", "transaction",
]  # fmt: skip
Module = Literal[
    "context", "plan", "confirm", "trace", "role", "extension", "dialog", "collab", "core", "network"
]
T = TypeVar("T")


class Finding(Struct, frozen=True):
    document: str
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.document} {self.path}: {self.message}"


class Invalid(ValueError):
    def __init__(self, *findings: Finding) -> None:
        self.findings = findings[:MAX_FINDINGS]
        super().__init__("; ".join(map(str, self.findings)))


class Closed(Struct, kw_only=True, forbid_unknown_fields=True):
    """An optional field may be left out, but may not be null."""


class _Meta(Closed):
    protocol_version: Release
    schema_version: Release
    created_at: Time | UnsetType = UNSET
    created_by: str = ""
    updated_at: Time | UnsetType = UNSET
    updated_by: str = ""
    tags: list[str] = []
    cross_cutting: list[Concern] = []


class _Span(Closed):
    trace_id: Id
    span_id: Id
    parent_span_id: Id = ""
    context_id: Id = ""
    attributes: Document = {}


class _Event(Closed):
    event_id: Id
    event_type: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9]*(\.[a-z][a-z0-9]*)*\Z")]
    source: str
    timestamp: Time
    trace_id: Id = ""
    data: Document | None = None


class _Ref(Closed):
    id: Id
    module: Module
    description: str = ""


class _Governance(Closed, rename="camel"):
    lifecycle_phase: str = ""
    truth_domain: str = ""
    locked: bool = False
    last_confirm_ref: _Ref | UnsetType = UNSET


class _Root(Struct):
    domain: Text
    environment: str
    entry_point: str = ""


class _Context(Closed):
    meta: _Meta
    context_id: Id
    root: _Root
    title: Text
    status: Literal["draft", "active", "suspended", "archived", "closed"]
    governance: _Governance | UnsetType = UNSET
    summary: str = ""
    tags: list[Text] = []
    language: str = ""
    owner_role: str = ""
    constraints: Document = {}
    created_at: Time | UnsetType = UNSET
    updated_at: Time | UnsetType = UNSET
    trace: _Span | UnsetType = UNSET
    events: list[_Event] = []


class PlanStep(Closed):
    step_id: Id
    description: Text
    status: Literal["pending", "in_progress", "completed", "blocked", "skipped", "failed"]
    dependencies: Annotated[list[Id], Meta(max_length=MAX_DEPENDENCIES_OF_A_STEP)] = []
    agent_role: Text = DEFAULT_ROLE
    order_index: Annotated[int, Meta(ge=0)] = 0


class Plan(Closed):
    meta: _Meta
    plan_id: Id
    context_id: Id
    title: Text
    objective: Text
    status: Literal["draft", "proposed", "approved", "in_progress", "completed", "cancelled", "failed"]
    steps: Annotated[list[PlanStep], Meta(min_length=1, max_length=MAX_STEPS)]
    trace: _Span | UnsetType = UNSET
    events: list[_Event] = []


def parse(content: bytes) -> Value:
    """Raises ValueError for what is not JSON."""
    try:
        return normalize(json.loads(content, parse_float=Decimal))
    except (ArithmeticError, RecursionError):
        raise ValueError("it is nested too deeply, or holds too large a number") from None


def shaped(document: str, value: Value, shape: type[T], max_bytes: int = MAX_PLAN_BYTES) -> T:
    """The value as `shape`. Raises `Invalid` at the first place where it departs from it."""
    content = dumps(value)
    if len(content) > max_bytes:
        raise Invalid(Finding(document, "$", f"is larger than the limit of {max_bytes >> 10:,} KB"))
    try:
        return msgspec.json.Decoder(shape, float_hook=Decimal).decode(content)
    except msgspec.ValidationError as error:
        for unknown in unknown_fields(value, shape) if "unknown field" in str(error) else ():
            path = f"$.{path_text((*unknown.within, unknown.name))}"
            raise Invalid(Finding(document, path, f"there is no such field; {unknown.advice}")) from None
        raise Invalid(Finding(document, *_reworded(str(error)))) from None


def _reworded(error: str) -> tuple[str, str]:
    message, _, path = error.partition(" - at `")
    path = path.rstrip("`") or "$"
    if field := re.fullmatch(r"Object missing required field `(.*)`", message, re.DOTALL):
        return f"{path}.{field[1]}", "is required"
    known = (words for pattern, words in _PATTERNS.items() if message.endswith(repr(pattern)))
    return path, next(known, f"{message[0].lower()}{message[1:]}".replace("`", ""))


def checked_context(value: Value) -> Document:
    """The context as it is pinned: a draft becomes active, and nothing else changes."""
    context = shaped("context", value, _Context, MAX_CONTEXT_BYTES)
    findings = list(_meta_faults(context.meta))
    if context.status not in ("draft", "active"):
        findings.append(("$.status", f"a plan needs an active context; this one is {context.status}"))
    if findings:
        raise Invalid(*(Finding("context", *finding) for finding in findings))
    return {**value, "status": "active"}


def checked_plan(value: Value, context_id: str, roles: Collection[str], unbound: dict[str, str]) -> Plan:
    """`unbound` says, for a role that was to be bound, why it is not."""
    plan = shaped("plan", value, Plan)
    findings = [*_meta_faults(plan.meta), *graph_faults([(s.step_id, s.dependencies) for s in plan.steps])]
    if plan.context_id != context_id:
        findings.append(("$.context_id", f"the plan is for {plan.context_id}, not for context {context_id}"))
    for index, step in enumerate(plan.steps):
        if step.agent_role not in roles:
            why = unbound.get(step.agent_role) or f"the bound roles are {', '.join(roles) or 'none'}"
            findings.append((f"$.steps[{index}].agent_role", f"'{step.agent_role}' is not bound: {why}"))
    if findings:
        raise Invalid(*(Finding("plan", *finding) for finding in findings))
    return plan


def _meta_faults(meta: _Meta) -> Iterator[tuple[str, str]]:
    if meta.protocol_version != VERSION:
        yield "$.meta.protocol_version", f"expected {VERSION}; found {meta.protocol_version}"
    for name, items in (("tags", meta.tags), ("cross_cutting", meta.cross_cutting)):
        if len(set(items)) < len(items):
            yield f"$.meta.{name}", "an item is repeated"


def graph_faults(steps: list[tuple[str, list[str]]]) -> Iterator[tuple[str, str]]:
    """Repeated ids, missing dependencies and a cycle, given each step's id and dependencies."""
    if sum(len(dependencies) for _, dependencies in steps) > MAX_DEPENDENCIES:
        yield "$.steps", f"there are more dependencies than the limit of {MAX_DEPENDENCIES:,}"
        return
    places: dict[str, int] = {}
    for index, (id, _) in enumerate(steps):
        if places.setdefault(id, index) != index:
            yield f"$.steps[{index}].step_id", f"{id} is repeated: it is the id of $.steps[{places[id]}]"
    for index, (_, dependencies) in enumerate(steps):
        for number, id in enumerate(dependencies):
            if id not in places:
                yield f"$.steps[{index}].dependencies[{number}]", f"no step has the id {id}"
    try:
        TopologicalSorter({id: steps[index][1] for id, index in places.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        index = places[cycle[0]]
        chain = " needs ".join(f"$.steps[{places[id]}]" for id in cycle[:8]) + " …" * (len(cycle) > 8)
        number = steps[index][1].index(cycle[1])
        yield f"$.steps[{index}].dependencies[{number}]", f"the dependencies form a cycle: {chain}"


def derived_id(*parts: object) -> str:
    """A UUID v4 that is the same for the same parts, so that a record always exports alike."""
    return str(UUID(bytes=sha256(repr(parts).encode()).digest()[:16], version=4))


def timestamp(at: datetime) -> str:
    return at.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def meta(at: datetime) -> Document:
    return {"protocol_version": VERSION, "schema_version": VERSION, "created_at": timestamp(at)}


def own_context(id: str, title: str, at: datetime, **more: Value) -> Document:
    """A context for what was given without one: a goal, or an ordinary case."""
    root = {"domain": "kirto", "environment": "default"}
    return {"meta": meta(at), "context_id": id, "root": root, "title": title, "status": "active", **more}
