"""Running one agent step of a recorded case again, on other models, in the engine's own loop.

Only that step runs. A confirmation or an approval is given at once, since nothing that it guards can happen.
The clock starts at the recorded time, and moves by what the model takes.
"""

from collections.abc import Callable
from datetime import timedelta
from decimal import localcontext
from time import monotonic
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from audit.evaluations.recording import Recording, receiver_of
from kirto.engine import SEMANTICS, Case, Models
from kirto.engine.agent.entries import AgentEnded, Run, TurnCompleted
from kirto.engine.case import DECIMAL128
from kirto.engine.entries import (
    Answer,
    Entry,
    IncidentRaised,
    JobCreated,
    TaskOpened,
    VariablesSet,
    WaitWithdrawn,
)
from kirto.engine.errors import IncidentError, Overrun
from kirto.engine.inputs import Input
from kirto.engine.mappings import Mappings
from kirto.engine.operations import CaseMigrated
from kirto.engine.reviews.answers import expect, propose
from kirto.engine.reviews.entries import AnswerAwaited, AnswerProposed, Awaited
from kirto.engine.semantics import under
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import dumps
from kirto.engine.work import Output

# Answers a model's turn, or the check of its citations.
Asker = Callable[[JobCreated, Case], Input]


class Result(Struct, frozen=True):
    """One that is `undetermined` has an `answer` without values, which names the model that got so far."""

    outcome: Literal["answered", "failed", "undetermined"]
    answer: AnswerProposed | None
    reason: str
    turns: list[TurnCompleted]


class _Undetermined(Exception):
    pass


class _AgentStep(Step):
    """It runs the agent's loop, and keeps back the tool calls and whatever would follow the loop."""

    def __init__(self, recording: Recording, element: str, models: Models) -> None:
        self.case = Case(models.sources)
        self.case.absorb(recording.before)
        super().__init__(self.case.state, self.case.models, recording.began)
        self.recording, self.element, self.recorded, self.drafted = recording, element, self.models, models
        self.to_dispatch: list[int] = []

    @property
    def node(self) -> Node:
        return self.state.nodes[self.recording.node]

    def adopt_draft(self) -> None:
        own = {pin.reference for pin in self.drafted.pins}
        callers = (pin for pin in self.state.pins if pin.reference not in own and pin.kind != "connection")
        self.emit(CaseMigrated((*self.drafted.pins, *callers)))
        self.repin(SEMANTICS)
        # A migration may have renamed the step while the agent worked.
        self.node.element = self.element

    def move_to(self, entries: list[Entry]) -> None:
        """Goes on with the same run in a later state of the case."""
        node, self.case = self.node, Case(self.drafted.sources)
        self.case.absorb(entries)
        self.state = self.case.state
        self.adopt_draft()
        self.node.variables = node.variables
        self.node.facets |= {facet: node.facets[facet] for facet in (Run, Awaited)}

    def schedule(self, name: str, node: Node, answer: Answer | None = None) -> None:
        if name == "agent.dispatch" and answer:
            self.to_dispatch.append(int(answer.ref.rpartition(".")[2]))
        elif name.startswith("agent."):
            super().schedule(name, node, answer)

    def run(self) -> None:
        self.operations = 0
        self._drain()


def rerun(recording: Recording, element: str, models: Models, ask: Asker) -> Result:
    """`models` are those that a case of the step's definition would pin."""
    step = _AgentStep(recording, element, models)
    with localcontext(DECIMAL128), under(SEMANTICS):
        try:
            _begin(step)
            while _go_on(step, ask):
                step.run()
        except _Undetermined as reason:
            propose(step, step.node, None, {})
            so_far = next(each for each in reversed(step.entries) if isinstance(each, AnswerProposed))
            return Result("undetermined", replace(so_far, values={}), str(reason), _turns(step))
        except (IncidentError, Overrun) as error:
            return Result("failed", None, f"{error.code}: {error.message}", _turns(step))
    if answer := next((each for each in step.entries if isinstance(each, AnswerProposed)), None):
        return Result("answered", answer, "", _turns(step))
    end = next(each for each in reversed(step.entries) if isinstance(each, AgentEnded | IncidentRaised))
    return Result("failed", None, f"{end.code}: {end.message}", _turns(step))


def _turns(step: Step) -> list[TurnCompleted]:
    return [each for each in step.entries if isinstance(each, TurnCompleted)]


def _begin(step: _AgentStep) -> None:
    node, language = step.node, step.language(step.node)
    mapped = _inputs(language.mappings_of(step, node))
    step.adopt_draft()
    mappings = language.mappings_of(step, node)
    if _inputs(mappings) != mapped:
        _unmap(node, step.recording, bool(mapped))
        step.declare(node, mappings.passed_in(step, node) if mappings else {})
    expect(step, node)
    step.schedule("agent.start", node)
    step.run()


def _inputs(mappings: Mappings | None) -> list[object]:
    pairs = ((each.target, each.source) for each in (mappings.inputs if mappings else ()))
    return [(target, source if isinstance(source, Output) else source.text) for target, source in pairs]


def _unmap(node: Node, recording: Recording, had_mappings: bool) -> None:
    """The step's input mappings are the last to set its variables before its work begins."""
    sets: list[VariablesSet] = []
    for entry in recording.before:
        if isinstance(entry, VariablesSet) and entry.node == node.id:
            sets.append(entry)
        elif isinstance(entry, AnswerAwaited) and entry.node == node.id and had_mappings:
            sets, had_mappings = sets[:-1], False
    node.variables = {name: value for entry in sets for name, value in entry.values.items()}


def _go_on(step: _AgentStep, ask: Asker) -> bool:
    """Answers the next thing that the loop waits for. False if it waits for nothing."""
    node, recording = step.node, step.recording
    if step.to_dispatch and node.read(Run).start:
        _answer_tool(step)
        return True
    waits = (wait for wait in step.waits(node) if wait.then.startswith("agent."))
    wait = next((wait for wait in waits if isinstance(wait, JobCreated | TaskOpened)), None)
    if isinstance(wait, TaskOpened):
        step.emit(WaitWithdrawn(wait.id, wait.element))
        step.answer(wait, variables={"approved": True})
    elif wait and wait.type == "agent:tools":
        if (listing := recording.listing(wait)) is None:
            raise _Undetermined(f"The record does not describe all its tools of '{wait.ref}'.")
        step.emit(WaitWithdrawn(wait.id, wait.element))
        step.emit(listing)
        step.schedule("agent.open", node)
    elif wait:
        asked = monotonic()
        reply = ask(wait, step.case)
        step.now += timedelta(seconds=monotonic() - asked)
        reply.accept(step)
    return wait is not None


def _answer_tool(step: _AgentStep) -> None:
    run, recording = step.node.read(Run), step.recording
    request = run.requests[step.to_dispatch.pop(0)]
    call = f"{request.name} with {dumps(request.arguments).decode()[:300]}"
    if receiver_of(request.address, step.models) != receiver_of(request.address, step.recorded):
        raise _Undetermined(f"It called {call}, whose connection is not the one in the record.")
    if (result := recording.result_of(request)) is None:
        raise _Undetermined(f"It called {call}, and the record has no result of that call.")
    step.emit(result)
    if run.reply is None or len(run.answers) < len(run.reply.calls):
        return
    if recording.tools_changed:
        # In case mode, what is offered next depends on what the calls did to the case.
        if (entries := recording.after_same_calls()) is None:
            raise _Undetermined(f"It called {call}, and the record does not show what the case offers then.")
        step.move_to(entries)
    step.schedule("agent.calls_answered", step.node)
