"""What stands in for the runtime: a clock, the cases that have been started, and what passes between them."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from hashlib import sha256
from typing import NamedTuple
from uuid import UUID

from kirto.engine.bpmn.entries import FlowTaken
from kirto.engine.business_keys import BadKey, key_of
from kirto.engine.case import Case
from kirto.engine.codec import decode_step, encode_step
from kirto.engine.declared_inputs import as_declared
from kirto.engine.documents import Reference
from kirto.engine.entries import (
    CaseRequested,
    ElementActivated,
    ElementCompleted,
    Entry,
    JobCreated,
    MessageThrown,
    SignalThrown,
    SubscriptionOpened,
    TaskOpened,
    TimerSet,
    Wait,
)
from kirto.engine.inputs import CompleteTask, DeliverMessage, DeliverSignal, FireTimer, Input, StartCase
from kirto.engine.models import Library, definition_of
from kirto.engine.operations import CaseMigrated
from kirto.engine.rejections import Rejection, settings_in
from kirto.engine.reviews.entries import TrackRecordAsked
from kirto.engine.reviews.inputs import track_record
from kirto.engine.scenarios.errors import StepFailed
from kirto.engine.scenarios.names import Place, best_named, label_of, names_of, places
from kirto.engine.state import State
from kirto.engine.values import Value
from kirto.engine.verdicts import APPROVED

# No user can have this name, so no `by` of a step is taken for the starter by chance.
ANY_STARTER = "(starter)"
MAX_INPUTS_PER_STEP = 10_000


class TrackRecord(NamedTuple):
    """What a scenario says of an agent's past, in place of a scorecard."""

    agreed: int = 0
    reviewed: int = 0
    draw: Decimal = Decimal(0)
    stopped: bool = False


class Run:
    """One case, with its steps and what they add up to."""

    def __init__(self, library: Library) -> None:
        self.case = Case(library.source)
        self.steps: list[tuple[Input, list[Entry]]] = []
        # Of every node there has been.
        self.places: dict[int, Place] = {}
        self.completed: Counter[Place] = Counter()
        # What has completed, in order, apart from the processes and cases themselves.
        self.passed: list[Place] = []
        self.reached: set[Place] = set()
        self._rebuilt = State()
        self._checked = 0

    def take(self, input: Input) -> list[Entry]:
        entries = self.case.take(input)
        self.steps.append((input, entries))
        case = self.case.state.nodes[0]
        self.places[0] = case.language, case.model, case.element
        for entry in entries:
            if isinstance(entry, ElementActivated):
                model = (
                    (entry.called.kind, entry.called.key) if entry.called else self.places[entry.parent][:2]
                )
                self.places[entry.node] = (*model, entry.element)
                self.reached.add(self.places[entry.node])
            elif isinstance(entry, ElementCompleted) and entry.role not in ("body", "compensation", "cancel"):
                self.completed[self.places[entry.node]] += 1
                if entry.node and entry.role != "root":
                    self.passed.append(self.places[entry.node])
            elif isinstance(entry, CaseMigrated):
                for id, node in self.case.state.nodes.items():
                    self.places[id] = node.language, node.model, node.element
            elif isinstance(entry, FlowTaken):
                self.reached.add((*self.places[entry.node][:2], entry.element))
        return entries

    def names(self, node: int, element: str | None = None) -> tuple[str, ...]:
        language, model, own = self.places[node]
        return names_of(self.case.models, (language, model, element or own))

    def label(self, node: int) -> str:
        return label_of(self.case.models, self.places[node]) if node else self.places[node][1]

    def last_rejection(self) -> Rejection | None:
        """The task that last set `approved`, if a task did."""
        for input, entries in reversed(self.steps):
            for name, _, element, _ in settings_in(input, entries):
                if name == APPROVED:
                    if not (element and isinstance(input, CompleteTask)):
                        return None
                    opened = (each for _, earlier in self.steps for each in earlier)
                    task = next(e for e in opened if isinstance(e, TaskOpened) and e.id == input.task)
                    return Rejection(task.id, element, task.name, input.by or "Someone")
        return None

    def check(self) -> None:
        """Hold the live state to the one rebuilt from the record's bytes, and go on from a saved copy."""
        for input, entries in self.steps[self._checked :]:
            for entry in decode_step(encode_step(input, entries))[1]:
                entry.apply(self._rebuilt)
        self._checked = len(self.steps)
        self.case = Case(self.case.models.sources, self.case.snapshot())
        if self.case.state != self._rebuilt:
            raise StepFailed(
                "the state rebuilt from the record differs from the live state: a fault in Kirto"
            )


class World:
    def __init__(self, library: Library, now: datetime, starter: str) -> None:
        self.library = library
        self.now = now
        self.starter = starter
        self.runs: list[Run] = []
        # What elements were called when the scenario was written, by id.
        self.former_names: dict[str, str] = {}
        # By the task that reviews the agent.
        self.track_records: dict[Place, TrackRecord] = {}
        self._commands: deque[tuple[Run, Entry]] = deque()

    def start(
        self, definition: Reference, variables: dict[str, Value], event: str | None = None, seed: str = ""
    ) -> None:
        """Every model at hand is pinned, so that a call may name its target by an expression."""
        first = self.library.latest[definition]
        pins = (first, *(pin for pin in self.library.latest.values() if pin is not first))
        seed += f"{self.runs[0].case.state.id if self.runs else first.hash}{len(self.runs)}"
        id = str(UUID(bytes=sha256(seed.encode()).digest()[:16], version=4))
        if not self.runs:
            variables = as_declared(definition_of(first, self.library.source), variables)
        self.runs.append(Run(self.library))
        key = None
        if written := definition_of(first, self.library.source).settings.key:
            # A scenario need not give the variables that only the key reads.
            with suppress(BadKey):
                key = key_of(written, variables, self.now)
        start = StartCase(id, definition, pins, variables, key, event, True, at=self.now, by=self.starter)
        self.take(self.runs[-1], start)

    def take(self, run: Run, input: Input) -> None:
        for entry in run.take(input):
            if isinstance(entry, CaseRequested | MessageThrown | SignalThrown | TrackRecordAsked):
                self._commands.append((run, entry))

    def label(self, written: str) -> str:
        """What to call the element that a scenario names by its id."""
        models = self.runs[0].case.models
        place = next((place for place in places(models) if place[2] == written), None)
        return label_of(models, place) if place else self.former_names.get(written, written)

    def waits(self) -> Iterator[tuple[Run, Wait]]:
        return ((run, wait) for run in self.runs for wait in run.case.state.waits.values())

    def tasks(self) -> list[tuple[Run, Wait]]:
        """The waiting tasks, receive tasks included."""
        return [(run, wait) for run, wait in self.waits() if _is_task(run, wait)]

    def offers(self) -> list[tuple[Run, Wait]]:
        """The activities of ad-hoc sub-processes that may be started."""
        return [(run, wait) for run, wait in self.waits() if wait.then == "process.chosen"]

    def oldest(self, name: str, waits: list[tuple[Run, Wait]]) -> tuple[Run, Wait] | None:
        named = best_named(name, waits, lambda found: found[0].names(found[1].node, found[1].element))
        return min(named, key=self._age, default=None)

    def _age(self, found: tuple[Run, Wait]) -> tuple[int, list[int], int]:
        run, wait = found
        nodes = run.case.state.nodes
        node, instances = nodes[wait.node], []
        while node.id:
            if node.role == "instance":
                instances.append(node.id)
            node = nodes[node.parent]
        return self.runs.index(run), instances[::-1], wait.id

    def send(self, name: str, key: str | None, variables: dict[str, Value]) -> bool:
        """Give a message to the oldest subscription for it. False if there is none."""
        listening = [
            (run, wait)
            for run, wait in self.waits()
            if isinstance(wait, SubscriptionOpened) and (wait.event, wait.name) == ("message", name)
            if key is None or wait.key in (None, key)
        ]
        if listening:
            run, wait = min(listening, key=self._age)
            self.take(run, DeliverMessage(wait.id, variables, at=self.now))
        return bool(listening)

    def broadcast(self, name: str, variables: dict[str, Value], sender: Run | None = None) -> bool:
        hearers = [
            run for run in self.runs if run is not sender and f"signal {name}" in run.case.state.topics
        ]
        for run in hearers:
            self.take(run, DeliverSignal(name, variables, at=self.now))
        return bool(hearers)

    def rest(self, until: datetime) -> None:
        """Carry out commands and fire timers in order, up to and including `until`."""
        for _ in range(MAX_INPUTS_PER_STEP):
            if self._commands:
                self._obey(*self._commands.popleft())
                continue
            timers = [
                (run, wait) for run, wait in self.waits() if isinstance(wait, TimerSet) and wait.due <= until
            ]
            if not timers:
                self.now = until
                return
            run, timer = min(timers, key=lambda found: found[1].due)
            self.now = max(self.now, timer.due)
            self.take(run, FireTimer(timer.id, at=self.now))
        raise StepFailed(f"the case did not come to rest within {MAX_INPUTS_PER_STEP:,} timers and messages")

    def _obey(self, run: Run, command: Entry) -> None:
        if isinstance(command, CaseRequested):
            if command.definition not in self.library.latest:
                caller = self.label(command.element)
                raise StepFailed(f"'{caller}' starts {command.definition}, which is not among the models")
            self.start(command.definition, command.variables)
        elif isinstance(command, MessageThrown):
            self.send(command.name, command.key, command.variables)
        elif isinstance(command, SignalThrown):
            self.broadcast(command.name, command.variables, run)
        elif isinstance(command, TrackRecordAsked) and command.id in run.case.state.waits:
            said = self.track_records.get(run.places[command.node], TrackRecord())
            self.take(run, track_record(command.id, self.now, *said))


def _is_task(run: Run, wait: Wait) -> bool:
    if isinstance(wait, TaskOpened):
        return wait.purpose in ("task", "reapproval")
    node = run.case.state.nodes[wait.node]
    if isinstance(wait, SubscriptionOpened) and node.language == "process" and wait.element == node.element:
        return bool(run.case.models.model("process", node.model).elements[node.element].type == "receiveTask")
    return isinstance(wait, JobCreated)
