"""What a case asks of the world, in terms that hold across versions of its models.

Nodes, waits and incidents are *subjects*: an input names one by an id that means nothing in another run. Two
subjects are the same if they stand at the same address and, in the order they arose, ask the same question.
"""

import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, TypeVar, cast

from msgspec import Struct

from kirto.engine.agent.entries import Run, TurnCompleted
from kirto.engine.approvals.giving import values_asked
from kirto.engine.bpmn.entries import Instance
from kirto.engine.documents import Kind
from kirto.engine.entries import (
    ElementActivated,
    Entry,
    IncidentRaised,
    JobCreated,
    SubscriptionOpened,
    TaskOpened,
    TimerSet,
    Wait,
)
from kirto.engine.models import Models
from kirto.engine.reviews.entries import TrackRecordAsked
from kirto.engine.state import Node, State, Variables
from kirto.engine.step import Step
from kirto.engine.values import Value

# The settings that the far end never sees. The instruction and the tools are compared as they were sent.
UNSEEN = {
    "allowedToolNamespaces",
    "approvalNamespaces",
    "approvers",
    "asks",
    "authHeader",
    "caseMode",
    "confirmNamespaces",
    "deadlineSeconds",
    "description",
    "fallbackModels",
    "idempotent",
    "instruction",
    "maxIterations",
    "outputRetries",
    "permits",
    "rateLimit",
    "readOnlyTools",
    "secretRef",
    "shortenOldResults",
    "timeoutSeconds",
    "tls",
    "tokenBudget",
}

Address = tuple[object, ...]
T = TypeVar("T")

_known: dict[str, Any] = {}


class Subject(Struct):
    id: int
    address: Address
    entry: Entry
    question: object = None
    # What a person or an outside worker could see. Only the names that both runs have are compared.
    facts: dict[str, Value] = {}

    def asks_as(self, other: "Subject") -> bool:
        return self.question == other.question and all(
            other.facts.get(name, value) == value for name, value in self.facts.items()
        )


def place_of(state: State, node: Node) -> Address:
    """The calls and loop instances around a node. Plain sub-processes are left out: they can be redrawn."""
    place: list[object] = [node.model]
    while node.id:
        if node.role == "instance":
            place.append(node.read(Instance).index)
        elif node.role == "root" and node.parent:
            place.append(state.nodes[node.parent].element)
        node = state.nodes[node.parent]
    return tuple(place)


def subjects_in(
    entries: list[Entry], state: State, models: Models, given: frozenset[str], now: datetime
) -> Iterator[Subject]:
    """Those that a step has left open. `given` names the variables that come into the case from outside."""
    for entry in entries:
        if type(entry) is ElementActivated:
            if node := state.nodes.get(entry.node):
                yield Subject(entry.node, (place_of(state, node), entry.element, "node", entry.role), entry)
        elif isinstance(entry, (Wait, IncidentRaised)) and (
            entry.id in state.waits or entry.id in state.incidents
        ):
            node = state.nodes[entry.node]
            subject = Subject(entry.id, (place_of(state, node), entry.element, type(entry)), entry)
            _ask(subject, node, state, models, given, now)
            yield subject


def _ask(
    subject: Subject, node: Node, state: State, models: Models, given: frozenset[str], now: datetime
) -> None:
    entry = subject.entry
    seen: frozenset[str] | None = None
    if isinstance(entry, TaskOpened):
        fields, shown = _read(models, "form", entry.form, _form) or (frozenset[str](), frozenset[str]())
        subject.question, seen = (entry.purpose, entry.details, fields), given | shown
    elif isinstance(entry, JobCreated) and entry.type == "agent:turn":
        agent = _read(models, "agent", entry.inputs.get("agent"), _settings)
        subject.question = (agent, entry.inputs.get("model"), *_conversation(node.read(Run)))
    elif isinstance(entry, JobCreated):
        connection = _read(models, "connection", entry.inputs.get("connection"), _settings)
        subject.question = (entry.type, entry.inputs, connection)
        seen = given if entry.type.startswith("worker:") else None
    elif isinstance(entry, SubscriptionOpened):
        subject.question = (entry.event, entry.name, entry.key)
    elif isinstance(entry, TrackRecordAsked):
        subject.question = (entry.reviews, entry.version, entry.model, entry.tools, entry.segment)
    elif isinstance(entry, TimerSet):
        subject.question = entry.then
    elif isinstance(entry, IncidentRaised):
        subject.question = entry.code
    if seen is not None:
        visible = Variables(state, node)
        subject.facts = {name: visible[name] for name in seen if name in visible} | node.variables
    if isinstance(entry, TaskOpened) and ("approved" in fields or entry.approves):
        # The task starts without an earlier answer, whatever the variable holds.
        subject.facts.pop("approved", None)
    if isinstance(entry, TaskOpened) and entry.approves:
        subject.facts |= values_asked(Step(state, models, now), entry, {})


def _conversation(run: Run) -> tuple[object, ...]:
    said = [(each.text, each.calls) if isinstance(each, TurnCompleted) else each for each in run.conversation]
    return run.start and run.start.instruction, said, [run.tools[name] for name in run.offered]


def _read(models: Models, kind: Kind, key: Value, reader: Callable[[Any], T]) -> T | None:
    """What `reader` makes of a pinned JSON file, worked out once for each content."""
    pin = next((pin for pin in models.pins if pin.kind == kind and pin.key == key), None) if key else None
    if pin is None:
        return None
    found = _known.get(pin.hash)
    if found is None:
        if len(_known) > 256:
            _known.clear()
        found = _known[pin.hash] = reader(json.loads(models.sources(pin.hash)))
    return cast(T, found)


def _settings(file: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in file.items() if key not in UNSEEN}


def _form(schema: Any) -> tuple[frozenset[str], frozenset[str]]:
    """The keys of a form's fields, and the names that its fields, templates and expressions may read."""
    fields: set[str] = set()
    shown: set[str] = set()
    parts = [schema]
    for part in parts:
        if isinstance(part, dict):
            parts += part.values()
            if isinstance(part.get("key"), str):
                fields.add(part["key"])
        elif isinstance(part, list):
            parts += part
        elif isinstance(part, str):
            code = (
                part
                if part.startswith("=")
                else " ".join(each.partition("}}")[0] for each in part.split("{{")[1:])
            )
            shown.update(re.findall(r"\w+", code))
    return frozenset(fields), frozenset(shown | {key.partition(".")[0] for key in fields})
