"""One step: an input is accepted, then the agenda drains, then the languages look for more to do.

Invariants
- The agenda is first in, first out. An item whose node has gone is dropped.
- An action is a named function, so that an incident can name the one to run again. It evaluates what
  may raise `IncidentError` before it emits, or is safe to repeat.
- The budget counts agenda items, entries, the work of expressions and the weight of values, never time.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache, partial
from itertools import count
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from kirto.engine.documents import Reference
from kirto.engine.entries import (
    ActionHeld,
    Answer,
    CaseEnded,
    CaseRequested,
    ConditionEvaluated,
    ElementActivated,
    ElementCompleted,
    Entry,
    Fault,
    IncidentRaised,
    IncidentResolved,
    MessageThrown,
    NodeRemoved,
    ScopeResumed,
    ScopeSuspended,
    SemanticsAdopted,
    SignalThrown,
    VariablesSet,
    Wait,
    WaitClosed,
    WaitWithdrawn,
)
from kirto.engine.errors import IncidentError, Overrun, Refused
from kirto.engine.expressions import EvaluationError, Expression, Faulty, UnsetVariable
from kirto.engine.feel import run as feel
from kirto.engine.feel.host import Host, hosted, with_calendars
from kirto.engine.models import Models
from kirto.engine.semantics import SEMANTICS, Change, current, switch, under
from kirto.engine.state import Node, State, Status, Variables
from kirto.engine.values import Value

if TYPE_CHECKING:
    from kirto.engine.approvals.copies import Repeated
    from kirto.engine.approvals.flows import Flow
    from kirto.engine.mappings import Mappings
    from kirto.engine.work import Work

MAX_OPERATIONS = 50_000
MAX_ENTRIES = 300_000
FEEL_PER_OPERATION = 400
MAX_VALUE_WEIGHT = 4_000_000
MAX_VALUE_DEPTH = 64
MAX_CALL_DEPTH = 128

_CLOSING = (WaitClosed, IncidentResolved)

Action = Callable[["Step", Node], None]
Receiver = Callable[["Step", Node, Answer], None]

ACTIONS: dict[str, Action] = {}
RECEIVERS: dict[str, Receiver] = {}

# An action's name begins with its family, whose module registers it when imported.
FAMILIES = {
    "process": "kirto.engine.bpmn.language",
    "case": "kirto.engine.cmmn.language",
    "agent": "kirto.engine.agent.loop",
    "work": "kirto.engine.work",
    "approvals": "kirto.engine.approvals.asking_again",
    "reviews": "kirto.engine.reviews.tasks",
}


def action(name: str) -> Callable[[Action], Action]:
    return lambda function: ACTIONS.setdefault(name, function)


def receiver(name: str) -> Callable[[Receiver], Receiver]:
    return lambda function: RECEIVERS.setdefault(name, function)


def repair(kind: str) -> Any:
    """A language's part in what operators do: `elements`, `why_not_skip`, `misfits` and `migrated`."""
    return resolve_name(FAMILIES[kind].replace(".language", ".repair"))


@cache
def family(name: str) -> Any:
    return resolve_name(FAMILIES[name])


@cache
def approvals(module: str) -> Any:
    """A module of `kirto.engine.approvals`, which builds on this one."""
    return resolve_name(f"kirto.engine.approvals.{module}")


@cache
def reviews(module: str) -> Any:
    """The same for `kirto.engine.reviews`."""
    return resolve_name(f"kirto.engine.reviews.{module}")


class Language(Protocol):
    """What BPMN and CMMN each provide, as the functions of their `language` module."""

    def begin(self, step: "Step", root: Node, start_event: str | None) -> None:
        """Run a process or case whose root node has just been activated."""

    def work_of(self, step: "Step", node: Node) -> "Work":
        """The work of a task's node."""

    def works(self, model: Any) -> "dict[str, Work]":
        """The work of each element of a model."""

    def flows(self, model: Any) -> "Iterator[Flow]":
        """Which variables a model makes from which."""

    def mappings_of(self, step: "Step", node: Node) -> "Mappings | None":
        """What takes values into and out of this node, or into and out of what it calls."""

    def repeated(self, step: "Step", node: Node) -> "Repeated | None":
        """The item that the node has, if it is one instance of a loop over a collection."""

    def finish(self, step: "Step", node: Node, result: Value) -> None:
        """The node's work is done and its outputs are set."""

    def returned(self, step: "Step", caller: Node, variables: dict[str, Value], status: Status) -> None:
        """What `caller` called has ended with these variables."""

    def fail(self, step: "Step", node: Node, fault: Fault) -> bool:
        """Catch a business error of this node, here or in a caller. False, with no change, if none does."""

    def terminate(self, step: "Step", node: Node) -> None:
        """End the node and everything under it at once, starting nothing."""

    def tasks_named(self, model: Any, name: str) -> tuple[str, ...]:
        """The elements that an entry of `notBy` stands for."""

    def leads_to(self, model: Any, first: str, task: str) -> bool:
        """Whether the task begins as a result of the first element's end."""

    def task_forms(self, model: Any) -> list[tuple[str, str]]:
        """Each person's task that has a form, with that form."""

    def reads_next(self, model: Any, task: str, variable: str) -> bool:
        """Whether what follows a person's task depends on the variable as the task leaves it."""

    def settle(self, step: "Step") -> None:
        """The agenda is empty: schedule whatever now holds, such as sentries and conditional events."""


class Step:
    def __init__(self, state: State, models: Models, now: datetime) -> None:
        self.state = state
        self.models = models
        self.now = now
        self.entries: list[Entry] = []
        self.closed: dict[int, Wait | IncidentRaised] = {}
        # Each node that sent something to other cases, with its ancestors. Any of them may have ended since.
        self.senders: dict[int, list[Node]] = {}
        self.agenda: deque[tuple[str, int, Answer | None]] = deque()
        self.operations = 0
        self._feel_spent = feel.spent()
        # For a language's notes that last only until this step ends.
        self.scratch: dict[Any, Any] = {}
        self._draws = count()

    # Deriving entries

    def emit(self, entry: Entry) -> None:
        if isinstance(entry, _CLOSING):
            self.closed[entry.id] = self.state.waits.get(entry.id) or self.state.incidents[entry.id]
        elif (homes := self.state.approvals.homes) and isinstance(entry, NodeRemoved) and entry.node in homes:
            node = self.state.nodes[entry.node]
            approvals("keeping").hand_up(self, node, isinstance(entry, ElementCompleted))
        entry.apply(self.state)
        self.entries.append(entry)

    def send(self, entry: CaseRequested | MessageThrown | SignalThrown) -> None:
        self.senders[entry.node] = list(self.state.ancestors(self.state.nodes[entry.node]))
        self.emit(entry)

    def next_id(self) -> int:
        return self.state.last_id + 1

    def has(self, change: Change) -> bool:
        return self.state.semantics >= change.since

    def repin(self, semantics: int) -> None:
        """Go on with the pins that the state now has, and on this semantics."""
        if not self.state.semantics <= semantics <= SEMANTICS:
            raise Refused(
                f"expected a semantics from {self.state.semantics} to {SEMANTICS}; found {semantics}"
            )
        if semantics != self.state.semantics:
            self.emit(SemanticsAdopted(semantics))
        switch(semantics)
        self.models = Models(self.state.pins, self.models.sources, semantics)

    def activate(self, parent: Node, element: str, role: str = "", called: Reference | None = None) -> Node:
        id = self.state.last_id + 1
        self.emit(ElementActivated(id, element, parent.id, role, called))
        return self.state.nodes[id]

    def withdraw(self, node: Node) -> None:
        """Close everything that the node itself waits for, and its incidents."""
        for id in list(node.pending):
            if id in self.state.waits:
                self.emit(WaitWithdrawn(id, self.state.waits[id].element))
            else:
                self.emit(IncidentResolved(id, self.state.incidents[id].element))

    def waits(self, node: Node) -> list[Wait]:
        return [self.state.waits[id] for id in node.pending if id in self.state.waits]

    def incident(
        self,
        node: Node,
        code: str,
        message: str,
        action: str = "",
        answer: Answer | None = None,
        job: int | None = None,
    ) -> None:
        self.emit(IncidentRaised(self.next_id(), node.id, node.element, code, message, action, answer, job))

    def suspend(self, node: Node) -> None:
        """Results still arrive at and below the node, but nothing follows from them until it resumes."""
        self.emit(ScopeSuspended(node.id, node.element))

    def resume(self, node: Node) -> None:
        self.agenda += [(held.action, held.node, held.answer) for held in self.state.suspended[node.id]]
        self.emit(ScopeResumed(node.id, node.element))

    # Calls

    def language(self, node: Node) -> Language:
        language: Language = family(node.language)
        return language

    def call(self, caller: Node, called: Reference, variables: dict[str, Value]) -> None:
        """Run a process or case as a scope under `caller`."""
        self.models.definition(called.kind, called.key)
        above, depth = caller, 0
        while above.id:
            above, depth = self.state.nodes[above.parent], depth + 1
        if depth > MAX_CALL_DEPTH:
            message = f"calling {called} would nest scopes deeper than the limit of {MAX_CALL_DEPTH}"
            raise IncidentError("CALL_TOO_DEEP", message)
        root = self.activate(caller, called.key, "root", called)
        self.declare(root, variables)
        self.language(root).begin(self, root, None)

    def root_ended(self, root: Node, status: Status) -> None:
        """A language calls this after removing a root node that ended by itself."""
        caller = self.state.nodes[root.parent]
        if caller.id == 0:
            self.withdraw(caller)
            self.emit(CaseEnded(status))
        else:
            self.language(caller).returned(self, caller, root.variables, status)

    # Variables

    def variables(self, node: Node) -> Variables:
        return Variables(self.state, node)

    @contextmanager
    def hosting(self) -> Iterator[None]:
        """Lets expressions read facts about the case, draw from it and count in its calendars."""
        state = self.state
        facts = {"id": state.id, "business key": state.business_key, "tenant": None}
        host = Host(facts, f"{state.id} {state.last_id} {len(self.entries)}", self._draws)
        with hosted(host), with_calendars(partial(self.models.model, "calendar")):
            yield

    def evaluate(
        self, node: Node, expression: Expression, variables: Mapping[str, Value] | None = None
    ) -> Value:
        if current() != self.state.semantics:
            # A step that only looks, as for a case's overview, runs outside `Case.take`.
            with under(self.state.semantics):
                return self.evaluate(node, expression, variables)
        try:
            known = self.variables(node) if variables is None else variables
            if not expression.needs_host:
                return expression.evaluate(known, self.now)
            with self.hosting():
                return expression.evaluate(known, self.now)
        except UnsetVariable as unset:
            message = f"'{expression.text}' reads the variable '{unset.name}', which is not set"
            raise IncidentError("VARIABLE_UNSET", message) from unset
        except EvaluationError as error:
            code = "VARIABLE_UNSET" if isinstance(error, Faulty) and error.missing else "EXPRESSION_FAILED"
            raise IncidentError(code, f"'{expression.text}' failed: {error}") from error

    def holds(
        self, node: Node, element: str, condition: Expression, variables: Mapping[str, Value] | None = None
    ) -> bool:
        """Evaluate a condition of `element` and record the result."""
        result = self.evaluate(node, condition, variables)
        if result is not None and not isinstance(result, bool):
            raise IncidentError("EXPRESSION_FAILED", f"'{condition.text}' must give true or false")
        self.emit(ConditionEvaluated(node.id, element, condition.text, result is True))
        return result is True

    def declare(self, node: Node, values: dict[str, Value]) -> None:
        """Set variables on this very node."""
        if values:
            self.weigh(values)
            self.emit(VariablesSet(node.id, values))
            if self.state.approvals.watchers:
                approvals("keeping").notice_changes(self, node, values)

    def assign(self, node: Node, values: dict[str, Value]) -> None:
        """Set each variable on the nearest scope that has it, or else on the process or case."""
        by_scope: dict[int, dict[str, Value]] = {}
        for name, value in values.items():
            scope = node
            while name not in scope.variables and not scope.isolated:
                scope = self.state.nodes[scope.parent]
            by_scope.setdefault(scope.id, {})[name] = value
        for id, own in by_scope.items():
            self.declare(self.state.nodes[id], own)

    def weigh(self, value: Value) -> None:
        """Charge for a value that is about to be recorded, at roughly its size in bytes."""
        weight, level = 0, [value]
        for _ in range(MAX_VALUE_DEPTH):
            below: list[Value] = []
            for item in level:
                if isinstance(item, dict):
                    below += item
                    below += item.values()
                elif isinstance(item, list):
                    below += item
                weight += len(item) + 3 if isinstance(item, str) else 4
                if weight + len(below) > MAX_VALUE_WEIGHT:
                    raise Overrun("VALUE_TOO_LARGE", "a value is larger than the limit of 4 MB")
            if not below:
                self.operations += weight // 1000
                return
            level = below
        raise Overrun("VALUE_TOO_LARGE", f"a value is nested deeper than the limit of {MAX_VALUE_DEPTH}")

    # The agenda

    def schedule(self, name: str, node: Node, answer: Answer | None = None) -> None:
        self.agenda.append((name, node.id, answer))

    def answer(self, wait: Wait, **fields: Any) -> None:
        """Schedule the receiver of a wait that has just closed."""
        self.agenda.append((wait.then, wait.node, Answer(wait.id, wait.element, wait.ref, **fields)))

    def run(self) -> None:
        while True:
            self._drain()
            if self.state.status != "running":
                return
            derived = len(self.entries)
            for kind in ("process", "case"):
                if any(pin.kind == kind for pin in self.state.pins):
                    family(kind).settle(self)
            if not self.agenda and len(self.entries) == derived:
                return
            self._charge()

    def _charge(self) -> None:
        if (total := feel.spent()) != self._feel_spent:
            self.operations += (total - self._feel_spent) // FEEL_PER_OPERATION
            self._feel_spent = total
        self.operations += 1
        if self.operations > MAX_OPERATIONS or len(self.entries) > MAX_ENTRIES:
            recent = Counter(e.element for e in self.entries[-1000:] if isinstance(e, ElementActivated))
            through = "".join(f" through '{element}'" for element, _ in recent.most_common(1))
            message = f"the step did not come to rest within its budget; look for a loop{through}"
            raise Overrun("ENDLESS_LOOP", message)

    def _drain(self) -> None:
        agenda, nodes = self.agenda, self.state.nodes
        while agenda:
            name, id, answer = agenda.popleft()
            node = nodes.get(id)
            if node is None:
                continue
            self._charge()
            if self.state.suspended and (scope := self.state.suspender(node)) is not None:
                self.emit(ActionHeld(scope, id, node.element, name, answer))
                continue
            if name not in ACTIONS and name not in RECEIVERS:
                family(name.partition(".")[0])
            try:
                if answer is None:
                    ACTIONS[name](self, node)
                else:
                    RECEIVERS[name](self, node, answer)
            except IncidentError as error:
                self.incident(node, error.code, error.message, name, answer)
