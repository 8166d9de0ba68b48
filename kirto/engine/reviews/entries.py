"""What reviews and autonomy record. An *answer* is known by the number of the agent step's node."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine.entries import Entry, Wait, WaitClosed
from kirto.engine.reviews.comparing import Field
from kirto.engine.state import Node, Rename, State
from kirto.engine.values import Value

# Beside the rule's own judgements: `when` did not hold, the segment is null, the values are no longer
# the agent's, a person has said no, the agent gave no answer, and the task has come to this answer before.
Reason = Literal[
    "earned", "stopped", "unproven", "sampled", "when", "segment", "changed", "rejected", "no_answer", "again"
]


def scopes_around(state: State, node: Node) -> Iterator[Node]:
    """Nearest first, as far as the node's own process or case."""
    while node.role != "root" and node.id:
        node = state.nodes[node.parent]
        yield node


class AnswerAwaited(Entry, frozen=True):
    """An agent step that a task reviews has begun. Its answer of an earlier round no longer stands."""

    node: int
    element: str
    since: datetime
    version: str

    def apply(self, state: State) -> None:
        node = state.nodes[self.node]
        node.facets[Awaited] = Awaited(self.since, self.version)
        for scope in scopes_around(state, node):
            scope.read(Answers).latest.pop(self.element, None)


class AnswerProposed(Entry, frozen=True):
    """`values` are the variables that the step takes from the agent's typed output.

    `version` is of the pinned files (versions.py). `model` really answered, and `tools` is a digest of the
    tools that were defined only by their servers.
    """

    node: int
    element: str
    definition: str
    agent: str
    version: str
    values: dict[str, Value]
    model: str = ""
    tools: str = ""
    tokens: int = 0
    milliseconds: int = 0
    # The ids of its model calls on Gate's trail.
    calls: tuple[str, ...] = ()

    def apply(self, state: State) -> None:
        scopes = list(scopes_around(state, state.nodes[self.node]))
        for depth, scope in enumerate(scopes):
            inside = tuple(each.element for each in scopes[:depth])
            scope.write(Answers).latest[self.element] = Held(self, inside)


class ReviewBegan(Entry, frozen=True):
    """A task has come to the answer of the step `reviews`.

    `agreement` is the threshold of its autonomy, if it has any, and `covered` says that `when` holds.
    `segment` is empty where the model names none.
    """

    node: int
    element: str
    reviews: str
    answer: int
    segment: str | None = ""
    agreement: Decimal | None = None
    covered: bool = True

    def apply(self, state: State) -> None:
        node = state.nodes[self.node]
        held = answer_for(state, node, self.reviews)
        node.facets[Reviewing] = Reviewing(held.answer if held else None)


class AnswerReviewed(Entry, frozen=True):
    """It comes just before the task's completion."""

    id: int
    element: str
    answer: int
    by: str
    fields: tuple[Field, ...]
    rejected: bool = False

    @property
    def agreed(self) -> bool:
        return not self.rejected and all(field.agreed for field in self.fields)

    def apply(self, state: State) -> None:
        if not self.agreed:
            _dispute(scopes_around(state, state.nodes[state.waits[self.id].node]), self.answer)


class TrackRecordAsked(Wait, frozen=True):
    """The command to read how people have judged this agent version, at the step `reviews`, in a segment."""

    answer: int
    definition: str
    reviews: str
    agent: str
    version: str
    model: str
    tools: str
    segment: str
    agreement: Decimal


class TrackRecordRead(WaitClosed, frozen=True):
    pass


class AutonomyDecided(Entry, frozen=True):
    """Why a task with autonomy was passed, or asks a person. The figures are those that decided it."""

    node: int
    element: str
    reason: Reason
    agreement: Decimal
    answer: int = 0
    segment: str = ""
    reviewed: int = 0
    agreed: int = 0
    low: Decimal | None = None

    def apply(self, state: State) -> None:
        for latest, step in _holding(scopes_around(state, state.nodes[self.node]), self.answer):
            latest[step] = replace(latest[step], judged=tuple(sorted({*latest[step].judged, self.element})))


class MistakeReported(Entry, frozen=True):
    """Someone has found an answer wrong after its task. `corrections` are the right values, if they know."""

    answer: int
    element: str
    by: str
    why: str
    corrections: dict[str, Value] = {}

    def apply(self, state: State) -> None:
        _dispute(state.nodes.values(), self.answer)


class Awaited(Struct):
    """A facet of the agent step's node."""

    since: datetime | None = None
    version: str = ""


class Held(Struct, frozen=True):
    """`inside` are the elements between the agent's step and the node that holds this."""

    answer: AnswerProposed
    inside: tuple[str, ...]
    disputed: bool = False
    # The tasks with autonomy that have come to it.
    judged: tuple[str, ...] = ()


class Answers(Struct):
    """A facet of each node around an agent step: the latest answer below it, by the step's element."""

    latest: dict[str, Held] = {}

    def rename(self, new: Rename) -> None:
        self.latest = {
            new(element): replace(
                held, inside=tuple(map(new, held.inside)), judged=tuple(map(new, held.judged))
            )
            for element, held in self.latest.items()
        }


class Reviewing(Struct):
    """A facet of the reviewing task's node."""

    answer: AnswerProposed | None = None


def _holding(scopes: Iterable[Node], answer: int) -> Iterator[tuple[dict[str, Held], str]]:
    for scope in scopes:
        latest = scope.read(Answers).latest
        yield from ((latest, step) for step, held in latest.items() if held.answer.node == answer)


def _dispute(scopes: Iterable[Node], answer: int) -> None:
    for latest, step in _holding(scopes, answer):
        latest[step] = replace(latest[step], disputed=True)


def answer_for(state: State, task: Node, element: str) -> Held | None:
    """The nearest answer of that step, unless it belongs to another instance of what the task is in."""
    left: set[str] = set()
    for scope in scopes_around(state, task):
        if held := scope.read(Answers).latest.get(element):
            return held if left.isdisjoint(held.inside) else None
        left.add(scope.element)
    return None
