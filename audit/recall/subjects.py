"""What can be recalled, and the moments at which it touched a case.

A case pins all that it could reach, so a pin alone is no touch. A step must have used it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Protocol

from audit.evidence.stored import trail_of
from cases.models import Case
from kirto.connectors.turns import TURN
from kirto.engine import Models, Pin, Reference
from kirto.engine import entries as e
from kirto.engine.agent.entries import AgentStarted, TurnCompleted
from kirto.engine.dmn.entries import DecisionEvaluated
from kirto.engine.inputs import CompleteJob
from kirto.engine.models import compiled, definition_of
from kirto.gate.rule_files.reading import lists_of
from kirto.gate.trail.calls import calls_in
from kirto.ledger.links import Link
from kirto.record.names import Names
from kirto.record.reading import Record
from kirto.record.spans import RecordedStep
from kirto.workspaces import current
from modeler.pinning import source


class Touch(NamedTuple):
    at: datetime
    # The number of the link, where the case's own record shows it.
    link: int | None = None
    version: int | None = None


class Subject(Protocol):
    def touches(self, case: Case, record: Record) -> Iterator[Touch]: ...

    def suspicions(self, case: Case, links: list[Link]) -> Iterator[datetime]:
        """When it may have touched a case of which only the outlines can be read."""


def _outlined(links: list[Link]) -> Iterator[tuple[datetime, str, str]]:
    """The time, kind and element of each entry."""
    for outline in (link.read_outline() for link in links):
        for entry in outline.entries:
            kind, _, element = entry.partition(" ")
            yield outline.time, kind, element


def _wait_of(record: Record, entry: e.Entry) -> e.Wait | None:
    """The wait that an entry opens or answers."""
    if isinstance(entry, e.WaitClosed) and not isinstance(entry, e.WaitWithdrawn):
        return record.waits[entry.id].opening
    return entry if isinstance(entry, e.Wait) else None


def _deciding(models: Models, decision: str) -> list[Pin]:
    """The file that holds a decision, and those that it imports. Only the one that was called is pinned."""
    files = {pin.reference: pin for pin in models.pins if pin.kind in ("decision", "namespace")}
    held = Reference("decision", decision)
    found = [
        pin
        for pin in files.values()
        if any(each.reference == held for each in compiled(pin.filename, pin.hash, source).definitions)
    ]
    for pin in found:
        imported = (files.get(use.target) for use in definition_of(pin, source).uses)
        found += [each for each in imported if each and each not in found]
    return found


def _used(record: Record, step: RecordedStep, entry: e.Entry) -> Iterator[Reference]:
    yield record.run_of(entry).model
    wait = _wait_of(record, entry)
    if isinstance(entry, DecisionEvaluated):
        yield from (pin.reference for pin in _deciding(step.names.models, entry.decision))
    elif isinstance(entry, AgentStarted):
        yield Reference("agent", entry.agent)
    elif isinstance(entry, e.CaseStarted):
        starts = step.names.models.definition(entry.definition.kind, entry.definition.key).starts
        begun = (each for each in starts if record.start.start_event in (None, each.element))
        yield from (Reference("form", each.form) for each in begun if each.form)
    elif isinstance(wait, e.TaskOpened) and wait.form:
        yield Reference("form", wait.form)
    elif isinstance(wait, e.JobCreated):
        if wait.type == TURN:
            yield Reference("agent", str(wait.inputs.get("agent")))
        elif isinstance(name := wait.inputs.get("connection"), str):
            yield Reference("connection", name)


# The entries that show a use of each kind of model. Any entry shows one of a process or a case.
SHOWN_BY = {
    "decision": ("DecisionEvaluated",),
    "namespace": ("DecisionEvaluated",),
    "agent": ("AgentStarted", "TurnRequested", "TurnCompleted"),
    "connection": ("JobCreated", "JobCompleted", "WorkFailed"),
    "form": ("CaseStarted", "TaskOpened", "TaskCompleted"),
}


@dataclass
class ModelVersion:
    """`pins` are all that its file defined as it was published, each with the version that was asked for."""

    reference: Reference
    pins: dict[Pin, int]

    def touches(self, case: Case, record: Record) -> Iterator[Touch]:
        for step in record.steps:
            held = {pin.reference: self.pins[pin] for pin in step.names.models.pins if pin in self.pins}
            used = (each for entry in step.entries for each in self._uses(record, step, entry))
            if held and (version := next((held[each] for each in used if each in held), None)):
                yield Touch(step.time, step.link, version)

    def _uses(self, record: Record, step: RecordedStep, entry: e.Entry) -> Iterator[Reference]:
        return _used(record, step, entry)

    def suspicions(self, case: Case, links: list[Link]) -> Iterator[datetime]:
        if kinds := SHOWN_BY.get(self.reference.kind):
            return (time for time, kind, _ in _outlined(links) if kind in kinds)
        own = case.definition == self.reference.key
        return (time for time, _, element in _outlined(links) if own or element in self._elements)

    @cached_property
    def _elements(self) -> set[str]:
        return {id for pin in self.pins for id in Names(Models((pin,), source)).active(pin.reference)}


@dataclass
class TableRule(ModelVersion):
    """A rule, counted from 1, of the table that `reference` holds. It must have given the result."""

    rule: int

    def _uses(self, record: Record, step: RecordedStep, entry: e.Entry) -> Iterator[Reference]:
        if isinstance(entry, DecisionEvaluated):
            hits = [(entry.decision, entry.matched or ()), *((hit.owner, hit.rules) for hit in entry.tables)]
            if any(owner == self.reference.key and self.rule in rules for owner, rules in hits):
                yield from _used(record, step, entry)


@dataclass
class LanguageModel:
    """By the name that it was asked under, or the one that it gave in its reply."""

    name: str

    def touches(self, case: Case, record: Record) -> Iterator[Touch]:
        for step in record.steps:
            for turn in (entry for entry in step.entries if isinstance(entry, TurnCompleted)):
                if self.name in (turn.model, _asked(record, step)):
                    yield Touch(step.time, step.link)

    def suspicions(self, case: Case, links: list[Link]) -> Iterator[datetime]:
        return (time for time, kind, _ in _outlined(links) if kind == "TurnCompleted")


def _asked(record: Record, step: RecordedStep) -> object:
    """The model of the turn that this step answers."""
    job = record.waits[step.input.job].opening if isinstance(step.input, CompleteJob) else None
    if not isinstance(job, e.JobCreated) or job.type != TURN:
        return None
    return job.inputs.get("model") or step.names.models.model("agent", str(job.inputs["agent"])).model


@dataclass
class GateRule:
    """An access rule that decided a call, or a guardrail that found something in one."""

    name: str

    def touches(self, case: Case, record: Record | None) -> Iterator[Touch]:
        for call in calls_in(trail_of(case.id, record)).values():
            for part in filter(None, (call.decided, call.settled)):
                if self.name in (part.rule, *(finding.guardrail for finding in part.findings)):
                    yield Touch(call.at)

    def suspicions(self, case: Case, links: list[Link]) -> Iterator[datetime]:
        return (touch.at for touch in self.touches(case, None))


@dataclass
class RuleFileVersions:
    """Versions of one of Gate's rule files, which no case pins. They touch as each of their rules does."""

    pins: list[Pin]

    @cached_property
    def _guardrails(self) -> dict[int, set[str]]:
        lists = {pin.version: lists_of(definition_of(pin, source).model) for pin in self.pins}
        return {
            number: {each.name for _, one, _ in lists[number] for each in one.guardrails} for number in lists
        }

    def touches(self, case: Case, record: Record | None) -> Iterator[Touch]:
        name = self.pins[0].key
        for call in calls_in(trail_of(case.id, record)).values():
            number = next((each.version for each in call.decided.rule_files if each.name == name), 0)
            if call.decided.workspace != current() or number not in self._guardrails:
                continue
            for part in filter(None, (call.decided, call.settled)):
                if (
                    part.rule_file == name
                    or {each.guardrail for each in part.findings} & self._guardrails[number]
                ):
                    yield Touch(call.at, version=number)

    def suspicions(self, case: Case, links: list[Link]) -> Iterator[datetime]:
        return (touch.at for touch in self.touches(case, None))
