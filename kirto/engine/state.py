"""The state of one case: a tree of nodes, what they wait for, and their incidents.

Invariants
- Only an entry's `apply` writes here.
- Nodes, waits and incidents draw ids from one counter, so a lower id is older. Dictionaries keep that order.
- Node 0 is the case itself. It holds the case's variables and is never removed.
- A value is never changed in place, so entries and state may share it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from msgspec import Struct, field

from kirto.engine.approvals.book import Book
from kirto.engine.call_history import CallHistory
from kirto.engine.documents import Kind, Reference
from kirto.engine.models import Pin
from kirto.engine.semantics import FIRST
from kirto.engine.values import Value

if TYPE_CHECKING:
    from kirto.engine.entries import ActionHeld, IncidentRaised, Wait

Facet = TypeVar("Facet")
# A facet that holds element ids has a method `rename`, which a migration calls with one of these.
Rename = Callable[[str], str]
Status = Literal["running", "completed", "terminated", "cancelled"]


class Node(Struct):
    """One instance of an element: a process, a stage, a task, a waiting event."""

    id: int
    parent: int
    language: Kind
    model: str
    element: str
    # Tells apart nodes of one element, such as a multi-instance body and its instances.
    role: str = ""
    # A called process or case sees none of its caller's variables.
    isolated: bool = False
    variables: dict[str, Value] = {}
    children: dict[int, None] = {}
    # The ids of this node's waits and incidents.
    pending: dict[int, None] = {}
    facets: dict[type, Any] = {}

    def read(self, facet: type[Facet]) -> Facet:
        """A language's own typed part of this node, blank until an entry has written to it."""
        found: Facet | None = self.facets.get(facet)
        return facet() if found is None else found

    def write(self, facet: type[Facet]) -> Facet:
        """The same, for `apply` to change."""
        found: Facet | None = self.facets.get(facet)
        if found is None:
            found = self.facets[facet] = facet()
        return found


def _only_the_case() -> dict[int, Node]:
    return {0: Node(0, 0, "process", "", "", isolated=True)}


class State(Struct):
    id: str = ""
    definition: Reference | None = None
    pins: tuple[Pin, ...] = ()
    semantics: int = FIRST
    # Each semantics that the case has left, after the last id that it drew on it.
    earlier_semantics: tuple[tuple[int, int], ...] = ()
    starter: str = ""
    # If another case's message or signal started it: who started the first case of that chain.
    originator: str = ""
    business_key: str | None = None
    # In a simulated case an agent task is one job that a person settles; no loop runs.
    simulated: bool = False
    # The case's target time, and from when that is at risk.
    due: datetime | None = None
    at_risk: datetime | None = None
    status: Status = "running"
    last_id: int = 0
    nodes: dict[int, Node] = field(default_factory=_only_the_case)
    waits: dict[int, Wait] = {}
    # The ids of the waits that are looked up by what they listen for, such as a signal.
    topics: dict[str, dict[int, None]] = {}
    incidents: dict[int, IncidentRaised] = {}
    # Who has completed each user task, by element, for `notBy`.
    completers: dict[str, dict[str, None]] = {}
    # Suspended nodes, each with the actions at or below it that wait for its resumption.
    suspended: dict[int, list[ActionHeld]] = {}
    calls: CallHistory = field(default_factory=CallHistory)
    approvals: Book = field(default_factory=Book)

    @property
    def variables(self) -> dict[str, Value]:
        return self.nodes[0].variables

    @property
    def case_suspended(self) -> bool:
        return 0 in self.suspended

    def semantics_of(self, id: int) -> int:
        """The semantics on which the node, wait or incident with this id was derived."""
        return next((semantics for last, semantics in self.earlier_semantics if id <= last), self.semantics)

    def scopes(self, node: Node) -> Iterator[Node]:
        """The nodes whose variables `node` sees, nearest first."""
        yield node
        while not node.isolated:
            node = self.nodes[node.parent]
            yield node

    def ancestors(self, node: Node) -> Iterator[Node]:
        """`node` and all above it, through its callers too, short of the case itself."""
        while node.id:
            yield node
            node = self.nodes[node.parent]

    def suspender(self, node: Node) -> int | None:
        """The nearest suspended node at or above `node`."""
        while self.suspended:
            if node.id in self.suspended:
                return node.id
            if node.id == 0:
                break
            node = self.nodes[node.parent]
        return None

    def children(self, node: Node) -> list[Node]:
        return [self.nodes[child] for child in node.children]


class Variables(Mapping[str, Value]):
    """The variables that one node sees."""

    __slots__ = ("node", "state")

    def __init__(self, state: State, node: Node) -> None:
        self.state = state
        self.node = node

    def __getitem__(self, name: str) -> Value:
        node = self.node
        while name not in node.variables and not node.isolated:
            node = self.state.nodes[node.parent]
        return node.variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter({name: None for scope in self.state.scopes(self.node) for name in scope.variables})

    def __len__(self) -> int:
        return sum(1 for _ in self)
