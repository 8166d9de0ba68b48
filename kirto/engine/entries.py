"""The entries that BPMN and CMMN share. Each says what happened, and `apply` makes it so.

`apply` reads neither models nor expressions. A new kind of entry is a subclass, here or in a language's own
`entries` module; the codec finds it. A field that holds user data must be annotated with `Value`.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine.approvals.book import Approves
from kirto.engine.documents import Kind, Reference
from kirto.engine.models import Pin
from kirto.engine.state import Node, State, Status
from kirto.engine.values import Value


class Entry(Struct, frozen=True, tag=True, tag_field="kind", omit_defaults=True):
    def apply(self, state: State) -> None:
        """An entry that only explains a step leaves the state alone."""


class Fault(Struct, frozen=True, omit_defaults=True):
    """Why work gave no result. A business error can be caught in the model; any other is an incident."""

    code: str
    message: str = ""
    business: bool = False


class Answer(Struct, frozen=True, omit_defaults=True):
    """How a wait ended, as its receiver is told."""

    wait: int
    element: str
    ref: str = ""
    result: Value = None
    variables: dict[str, Value] = {}
    fault: Fault | None = None
    notes: dict[str, Value] = {}
    by: str = ""


# The case


class CaseStarted(Entry, frozen=True):
    case: str
    definition: Reference
    pins: tuple[Pin, ...]
    by: str
    business_key: str | None = None
    simulated: bool = False
    originator: str = ""

    def apply(self, state: State) -> None:
        state.originator = self.originator
        state.id, state.definition, state.pins = self.case, self.definition, self.pins
        state.starter, state.business_key, state.simulated = self.by, self.business_key, self.simulated
        case = state.nodes[0]
        case.language, case.model = self.definition.kind, self.definition.key
        case.element = self.definition.key


class SemanticsAdopted(Entry, frozen=True):
    """From here on the case runs on this semantics. A record without this entry is of the first.

    It is an entry of its own so that version 0.1.0, which ignores unknown fields, leaves such a case alone.
    """

    semantics: int

    def apply(self, state: State) -> None:
        state.earlier_semantics += ((state.last_id, state.semantics),)
        state.semantics = self.semantics


class CaseEnded(Entry, frozen=True):
    status: Status

    def apply(self, state: State) -> None:
        state.status = self.status
        state.suspended.clear()


class CaseRequested(Entry, frozen=True):
    """The command to start another case, on this one's pins, that this one does not wait for."""

    node: int
    element: str
    definition: Reference
    variables: dict[str, Value] = {}


class SignalThrown(Entry, frozen=True):
    """The command to tell other cases. This case's own subscriptions are served in the same step."""

    node: int
    element: str
    name: str
    variables: dict[str, Value] = {}


class MessageThrown(Entry, frozen=True):
    """The command to publish a message as the API would."""

    node: int
    element: str
    name: str
    key: str | None = None
    variables: dict[str, Value] = {}


# The tree


class ElementActivated(Entry, frozen=True):
    """A node is added. It runs in its parent's model unless `called` names another."""

    node: int
    element: str
    parent: int
    role: str = ""
    called: Reference | None = None

    def apply(self, state: State) -> None:
        parent = state.nodes[self.parent]
        language: Kind = self.called.kind if self.called else parent.language
        model = self.called.key if self.called else parent.model
        state.nodes[self.node] = Node(
            self.node, self.parent, language, model, self.element, self.role, self.called is not None
        )
        parent.children[self.node] = None
        state.last_id = self.node


class NodeRemoved(Entry, frozen=True):
    """A node with no children, waits or incidents leaves the tree."""

    node: int
    element: str
    role: str = ""

    def apply(self, state: State) -> None:
        del state.nodes[state.nodes.pop(self.node).parent].children[self.node]
        state.suspended.pop(self.node, None)


class ElementCompleted(NodeRemoved, frozen=True):
    pass


class ElementTerminated(NodeRemoved, frozen=True):
    pass


class ScopeSuspended(Entry, frozen=True):
    node: int
    element: str

    def apply(self, state: State) -> None:
        state.suspended[self.node] = []


class ActionHeld(Entry, frozen=True):
    """An action of `node` waits until the suspended `scope` resumes."""

    scope: int
    node: int
    element: str
    action: str
    answer: Answer | None = None

    def apply(self, state: State) -> None:
        state.suspended[self.scope].append(self)


class ScopeResumed(Entry, frozen=True):
    node: int
    element: str

    def apply(self, state: State) -> None:
        del state.suspended[self.node]


class VariablesSet(Entry, frozen=True):
    node: int
    values: dict[str, Value]

    def apply(self, state: State) -> None:
        state.nodes[self.node].variables.update(self.values)


class ConditionEvaluated(Entry, frozen=True):
    node: int
    element: str
    expression: str
    result: bool


# Waits: commands whose result is a later input


class Wait(Entry, frozen=True):
    """`then` names the receiver of the answer, and `ref` is handed back to it."""

    id: int
    node: int
    element: str
    then: str
    ref: str

    def topic(self) -> str:
        return ""

    def apply(self, state: State) -> None:
        state.waits[self.id] = self
        if topic := self.topic():
            state.topics.setdefault(topic, {})[self.id] = None
        state.nodes[self.node].pending[self.id] = None
        state.last_id = self.id


Audience = Literal["anyone", "operators", "nobody", "outsider"]


class TaskOpened(Wait, frozen=True):
    """Work for a person. Any purpose but "task" shows `details`.

    A "question" takes `answer`, and the others take `approved` and `reason`.
    """

    name: str
    purpose: Literal["task", "approval", "confirmation", "activation", "reapproval", "question"] = "task"
    assignee: str | None = None
    candidate_users: tuple[str, ...] = ()
    candidate_groups: tuple[str, ...] = ()
    # "starter", or elements whose completers may not take this task; see `work.barred`.
    not_by: tuple[str, ...] = ()
    form: str | None = None
    due: datetime | None = None
    priority: int = 50
    details: Value = None
    # Whom the expressions of `notBy` gave.
    not_by_people: tuple[str, ...] = ()
    # Who may do it while it has no assignee and no candidates.
    audience: Audience = "anyone"
    approves: Approves | None = None
    # From when `due` is at risk.
    at_risk: datetime | None = None


class TaskReaddressed(Entry, frozen=True):
    """Who an open task is for has been worked out again."""

    id: int
    element: str
    assignee: str | None = None
    candidate_users: tuple[str, ...] = ()
    candidate_groups: tuple[str, ...] = ()
    not_by: tuple[str, ...] = ()
    not_by_people: tuple[str, ...] = ()
    audience: Audience = "anyone"
    approves: Approves | None = None

    def apply(self, state: State) -> None:
        fields = {name: getattr(self, name) for name in self.__struct_fields__}
        state.waits[self.id] = replace(state.waits[self.id], **fields)


class JobCreated(Wait, frozen=True):
    type: str
    inputs: dict[str, Value] = {}
    retries: int = 3
    # The approvals that stand for it, by task, and how many people's must still stand when it is sent.
    approvals: tuple[int, ...] = ()
    needs: int = 0

    def apply(self, state: State) -> None:
        Wait.apply(self, state)
        state.calls.job_created(self, state)


def open_jobs(state: State) -> list[JobCreated]:
    return [wait for wait in state.waits.values() if isinstance(wait, JobCreated)]


class TimerSet(Wait, frozen=True):
    due: datetime


class SubscriptionOpened(Wait, frozen=True):
    event: Literal["message", "signal"]
    name: str
    key: str | None = None

    def topic(self) -> str:
        return f"signal {self.name}" if self.event == "signal" else ""


class WaitClosed(Entry, frozen=True):
    id: int
    element: str

    def apply(self, state: State) -> None:
        wait = state.waits.pop(self.id)
        del state.nodes[wait.node].pending[self.id]
        if type(wait) is JobCreated and type(self) is JobCompleted:
            state.calls.job_completed(wait, state)
        elif type(wait) is JobCreated:
            state.calls.job_dropped(wait)
        if topic := wait.topic():
            del state.topics[topic][self.id]
            if not state.topics[topic]:
                del state.topics[topic]


class TaskCompleted(WaitClosed, frozen=True):
    by: str
    on_behalf_of: str = ""

    def apply(self, state: State) -> None:
        WaitClosed.apply(self, state)
        state.completers.setdefault(self.element, {}).update(dict.fromkeys(self.people))

    @property
    def people(self) -> tuple[str, ...]:
        """For `notBy`, a deputy and the person whom they stand in for have both done it."""
        return (self.by, self.on_behalf_of) if self.on_behalf_of else (self.by,)


class JobCompleted(WaitClosed, frozen=True):
    pass


class WorkFailed(WaitClosed, frozen=True):
    code: str
    message: str


class TimerFired(WaitClosed, frozen=True):
    pass


class EventReceived(WaitClosed, frozen=True):
    name: str


class WaitWithdrawn(WaitClosed, frozen=True):
    pass


# Incidents


class IncidentRaised(Entry, frozen=True):
    """A retry runs `action` again, with `answer` if it had one, or else sends the held `job` again."""

    id: int
    node: int
    element: str
    code: str
    message: str
    action: str = ""
    answer: Answer | None = None
    job: int | None = None

    def apply(self, state: State) -> None:
        state.incidents[self.id] = self
        if self.job is not None:
            state.calls.question_asked(self.job)
        state.nodes[self.node].pending[self.id] = None
        state.last_id = self.id


class IncidentResolved(Entry, frozen=True):
    id: int
    element: str

    def apply(self, state: State) -> None:
        del state.nodes[state.incidents.pop(self.id).node].pending[self.id]


class JobRetried(Entry, frozen=True):
    """The command to send a held job again, under the same idempotency key."""

    id: int
    element: str

    def apply(self, state: State) -> None:
        if isinstance(job := state.waits.get(self.id), JobCreated):
            state.calls.question_answered(job)
