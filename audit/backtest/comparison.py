"""How a rerun differs from its record."""

from collections import Counter
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from audit.backtest.rerun import Rerun
from audit.recall.sums import currency_of
from kirto.engine import Models, Reference
from kirto.engine import entries as e
from kirto.engine.bpmn.entries import FlowTaken
from kirto.engine.bpmn.model import Element, Process
from kirto.engine.dmn.entries import DecisionEvaluated
from kirto.engine.errors import IncidentError
from kirto.engine.reviews.entries import AutonomyDecided
from kirto.engine.scenarios.names import Place
from kirto.engine.values import Value, dumps, number_text
from kirto.record import Record

Outcome = Literal["same", "changed", "undetermined"]


class Part(Struct, frozen=True, order=True):
    """An element or a flow. `model` is written `process:refund`."""

    model: str
    element: str
    name: str = ""
    task: bool = False
    for_people: bool = False


class Result(Struct, omit_defaults=True):
    """`before` and `after` hold the numeric variables; an undetermined case's `after` is as far as it got."""

    case: str
    outcome: Outcome
    difference: str | None = None
    element: str | None = None
    waits_for: list[str] = []
    gained: list[Part] = []
    lost: list[Part] = []
    before: dict[str, Decimal] = {}
    after: dict[str, Decimal] = {}
    # Of those numbers that have a currency beside them.
    currencies: dict[str, str] = {}


class Fact(Struct, frozen=True):
    """Something that happened. `what` tells apart the facts of one element, and `value` is its outcome."""

    place: Place
    what: str
    value: str = ""


class Trace:
    def __init__(self, record: Record) -> None:
        self.record = record
        places = {id: (run.model.kind, run.model.key, run.opening.element) for id, run in record.runs.items()}
        self.path: set[Place] = {place for id, place in places.items() if id}
        work = (e.TaskOpened, e.JobCreated)
        self.tasks = {places[w.opening.node] for w in record.waits.values() if isinstance(w.opening, work)}
        asked = (w.opening for w in record.waits.values() if isinstance(w.opening, e.TaskOpened))
        self.for_people = {places[task.node] for task in asked}
        # The tasks that an agent's record passed.
        self.passed: set[Place] = set()
        self.facts: list[Fact] = []
        for step in record.steps:
            for entry in step.entries:
                if isinstance(entry, e.ElementActivated):
                    self.facts.append(Fact(places[entry.node], "reached"))
                elif isinstance(entry, e.NodeRemoved):
                    ending = "completed" if isinstance(entry, e.ElementCompleted) else "cancelled"
                    self.facts.append(Fact(places[entry.node], ending))
                elif isinstance(entry, FlowTaken):
                    self.path.add((*places[entry.node][:2], entry.element))
                elif isinstance(entry, DecisionEvaluated):
                    self.facts.append(Fact(places[entry.node], f"decision {entry.name}", _text(entry.output)))
                elif isinstance(entry, AutonomyDecided) and entry.reason == "earned":
                    self.passed.add(places[entry.node])
                    self.facts.append(Fact(places[entry.node], "passed without a person"))
                elif isinstance(entry, e.IncidentRaised):
                    self.facts.append(Fact(places[entry.node], "incident", entry.code))
                elif isinstance(entry, (e.MessageThrown, e.SignalThrown, e.CaseRequested)):
                    what = entry.definition if isinstance(entry, e.CaseRequested) else entry.name
                    self.facts.append(Fact(places[entry.node], "sent", f"{what} {_text(entry.variables)}"))


def _text(value: Value) -> str:
    """The same for equal values, whatever the order of keys or the trailing zeros."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_text(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_text, value)) + "]"
    return number_text(value) if isinstance(value, Decimal) else dumps(value).decode()


def _brief(text: str) -> str:
    return text if len(text) <= 120 else f"{text[:120]}…"


def _numbers(variables: dict[str, Value]) -> dict[str, Decimal]:
    return {name: value for name, value in variables.items() if isinstance(value, Decimal)}


class Comparison:
    def __init__(self, rerun: Rerun) -> None:
        self.rerun = rerun
        self.old, self.new = rerun.original.state, rerun.case.state
        self.before = Trace(rerun.original.record)
        self.after = Trace(Record(rerun.steps, rerun.case.models.sources))

    def result(self) -> Result:
        rerun = self.rerun
        result = Result(
            self.old.id, "same", before=_numbers(self.old.variables), after=_numbers(self.new.variables)
        )
        for name in result.before | result.after:
            if currency := currency_of(self.new.variables | self.old.variables, name, None):
                result.currencies[name] = currency
        first = self._first_fact() or (
            self._first_question() if rerun.undetermined else self._first_variable()
        )
        if first is None:
            return result
        result.outcome = "undetermined" if rerun.undetermined else "changed"
        result.element, result.difference = first
        result.waits_for = list(dict.fromkeys(map(self._awaited, self._waits())))[:20]
        lost = self.before.path - self.after.path
        if rerun.undetermined:
            lost = {place for place in lost if not self._may_follow(place)}
        lost |= (self.before.for_people - self.after.for_people) & self.after.passed
        asked = (self.after.for_people - self.before.for_people) & self.before.passed
        result.gained = self._parts((self.after.path - self.before.path) | asked, self.after)
        result.lost = self._parts(lost, self.before)
        return result

    def _first_fact(self) -> tuple[str | None, str] | None:
        """Branches may interleave differently, so facts are counted, not lined up."""
        if self.before.facts == self.after.facts:
            return None
        added, missing = (
            _surplus(self.after.facts, self.before.facts),
            _surplus(self.before.facts, self.after.facts),
        )
        if self.rerun.undetermined and not added:
            return None
        if added and (not missing or self.rerun.undetermined or added[0][0] <= missing[0][0]):
            fact = added[0][1]
            former = next(
                (old for _, old in missing if (old.place, old.what) == (fact.place, fact.what)), None
            )
            return fact.place[2], self._sentence(fact, former, now=True)
        return (missing[0][1].place[2], self._sentence(missing[0][1], None, now=False)) if missing else None

    def _sentence(self, fact: Fact, former: Fact | None, now: bool) -> str:
        name, value = f"'{self._name(fact.place)}'", _brief(fact.value)
        instead = f" instead of {_brief(former.value)}" if former else ""
        when = "now" if now else "no longer"
        if fact.what.startswith("decision "):
            return f"The decision '{fact.what.removeprefix('decision ')}' {when} gives {value}{instead}"
        if fact.what == "incident":
            return f"{name} {when} has the incident {value}{instead}"
        if fact.what == "sent":
            return f"{name} {when} sends {value}{instead}"
        if fact in (self.before if now else self.after).facts:
            return f"{name} is {fact.what} {'more' if now else 'less'} often"
        return f"{name} is {when} {fact.what}"

    def _first_question(self) -> tuple[str | None, str]:
        wait = next(iter(self._waits()), None)
        if wait is None:
            return None, "The case would stay open until someone acted on it"
        name = self._name(self._place(wait))
        if refusal := self.rerun.refusals.get(wait.id):
            return wait.element, f"The recorded answer is now refused: {refusal}"
        if isinstance(wait, e.TaskOpened | e.JobCreated) and not self.rerun.was_asked(wait):
            return wait.element, f"'{name}' asks something that the record has no answer to"
        return wait.element, f"'{name}' waits for longer than the record can tell"

    def _first_variable(self) -> tuple[str | None, str] | None:
        before, after = self.old.variables, self.new.variables
        for name in before | after:
            old, new = (_text(side[name]) if name in side else "unset" for side in (before, after))
            if old != new:
                return None, f"The variable '{name}' ends as {_brief(new)} instead of {_brief(old)}"
        if self.old.status != self.new.status:
            return None, f"The case is now {self.new.status} instead of {self.old.status}"
        return None

    def _waits(self) -> list[e.Wait]:
        if self.rerun.unanswered:
            return self.rerun.unanswered
        waits = list(self.new.waits.values())
        return [wait for wait in waits if isinstance(wait, e.TaskOpened | e.JobCreated)] or waits

    def _place(self, wait: e.Wait) -> Place:
        node = self.new.nodes[wait.node]
        return node.language, node.model, wait.element

    def _awaited(self, wait: e.Wait) -> str:
        name = self._name(self._place(wait))
        if isinstance(wait, e.TaskOpened):
            return f"a person to do '{wait.name}'"
        if isinstance(wait, e.JobCreated):
            tool = wait.inputs.get("tool")
            what = "the model's reply" if wait.type == "agent:turn" else f"the result of {tool or wait.type}"
            return f"{what} at '{name}'"
        if isinstance(wait, e.SubscriptionOpened):
            return f"the {wait.event} '{wait.name}'"
        return f"the {'timer' if isinstance(wait, e.TimerSet) else 'condition of'} '{name}'"

    def _name(self, place: Place) -> str:
        """As the draft has it, or else as the latest version that the case ran on and that has it."""
        kind, key, id = place
        for names in reversed([*self.before.record.versions, *self.after.record.versions]):
            if found := names.active(Reference(kind, key)).get(id):
                return found[1] or id
        return id

    def _parts(self, places: set[Place], trace: Trace) -> list[Part]:
        return sorted(
            Part(f"{p[0]}:{p[1]}", p[2], self._name(p), p in trace.tasks, p in trace.for_people)
            for p in places
        )

    def _may_follow(self, place: Place) -> bool:
        """Whether the rerun, had it gone on, might still have come to what it has not."""
        kind, key, id = place
        model = _model(self.rerun.case.models, place)
        if model is None:
            return False
        if not isinstance(model, Process):
            return id in self.after.record.versions[-1].active(Reference(kind, key))
        active = {node.element for node in self.new.nodes.values() if node.id and node.model == key}
        element = model.flows[id].source if id in model.flows else model.elements.get(id)
        return element is not None and (not active or _can_be_active(model, element, active))


def _model(models: Models, place: Place) -> object:
    try:
        return models.model(place[0], place[1])
    except IncidentError:
        return None


def _can_be_active(process: Process, element: Element, active: set[str]) -> bool:
    if (
        element.id in active
        or element.for_compensation
        or not active.isdisjoint(process.predecessors(element))
    ):
        return True
    if element.host is not None:
        return _can_be_active(process, element.host, active)
    scope = element.parent
    if scope is None or scope.parent is None:
        return element.triggered_by_event
    once = scope.id in active and not (scope.loop or scope.ad_hoc or scope.id in process.predecessors(scope))
    return (element.triggered_by_event or not once) and _can_be_active(process, scope, active)


def _surplus(these: list[Fact], others: list[Fact]) -> list[tuple[int, Fact]]:
    left, found = Counter(others), []
    for position, fact in enumerate(these):
        left[fact] -= 1
        if left[fact] < 0:
            found.append((position, fact))
    return found
