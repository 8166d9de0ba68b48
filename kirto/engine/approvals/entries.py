"""The entries that say who approved which values, and what became of that."""

from msgspec import Struct

from kirto.engine.approvals.book import Approval, Approves, Overwrite, Place
from kirto.engine.documents import Reference
from kirto.engine.entries import Entry, TaskOpened
from kirto.engine.state import State
from kirto.engine.values import Value


class Signature(Struct, frozen=True, forbid_unknown_fields=True):
    """A passkey's assertion, with its key and the enrolment of that key. Bytes are in base64url."""

    credential_id: str
    public_key: str
    rp_id: str
    enrolment: str
    origin: str
    client_data: str
    authenticator_data: str
    signature: str


class ApprovalGiven(Entry, frozen=True):
    """It comes just before the task's completion. One that has a `call` is of that tool call alone."""

    task: int
    element: str
    by: str
    values: dict[str, Value]
    places: tuple[Place, ...] = ()
    on_behalf_of: str = ""
    signature: Signature | None = None
    call: str = ""

    def apply(self, state: State) -> None:
        task = state.waits[self.task]
        assert isinstance(task, TaskOpened)
        _enter(state, self, task)


class ApprovalNotAsked(Entry, frozen=True):
    """A task with `approves` was passed without a person. It is kept only so that one can be asked later."""

    node: int
    element: str
    name: str
    approves: Approves
    places: tuple[Place, ...]
    not_by: tuple[str, ...] = ()

    def apply(self, state: State) -> None:
        at, values = (self.node, self.node, self.element), {each.name: each.value for each in self.places}
        task = TaskOpened(*at, "", "", self.name, not_by=self.not_by, approves=self.approves)
        approval = _enter(state, ApprovalGiven(self.node, self.element, "", values, self.places), task)
        approval.passed, approval.lapsed = True, tuple(values)


def _enter(state: State, given: ApprovalGiven, task: TaskOpened) -> Approval:
    node = state.nodes[task.node]
    seen = {scope.id: dict(scope.variables) for scope in reversed(list(state.scopes(node)))}
    approval = Approval(given, task, Reference(node.language, node.model), seen)
    state.approvals.put(approval, max((place.node for place in given.places), default=node.id), given.places)
    return approval


class ApprovalLapsed(Entry, frozen=True):
    """The values with these `names` have changed, or have since been rejected."""

    task: int
    element: str
    by: str
    names: tuple[str, ...]
    rejected: bool = False

    def apply(self, state: State) -> None:
        approval = state.approvals.given[self.task]
        approval.lapsed = tuple(dict.fromkeys((*approval.lapsed, *self.names)))


class ApprovalMoved(Entry, frozen=True):
    """Its home is ending, and its values live on in these places. With none, it ends too."""

    task: int
    element: str
    places: tuple[Place, ...] = ()

    def apply(self, state: State) -> None:
        approval = state.approvals.take(self.task)
        if self.places:
            state.approvals.put(approval, max(place.node for place in self.places), self.places)


class SetByHand(Entry, frozen=True):
    """Someone gave these variables their values, other than on a task's form."""

    by: str
    names: tuple[str, ...]
    overwrites: tuple[Overwrite, ...] = ()

    def apply(self, state: State) -> None:
        state.approvals.overwritten |= {(each.node, each.name): each for each in self.overwrites}
        for name in self.names:
            state.approvals.setters.setdefault(name, {})[self.by] = None


class Position(Struct):
    index: int = 0
    rank: int = 0


class ItemTaken(Entry, frozen=True):
    """Which item of its collection a repeated plan item has. A process's loop knows that already."""

    node: int
    element: str
    index: int
    rank: int = 0

    def apply(self, state: State) -> None:
        state.nodes[self.node].facets[Position] = Position(self.index, self.rank)
