"""What a step still has to tell the sentries, in the order it happened. It is empty between steps."""

from collections import deque

from msgspec import Struct, field

from kirto.engine.step import Step


class Event(Struct, frozen=True):
    """A transition of a plan item or case file item. `lineage` is its stage instances, by definition."""

    root: int
    source: str
    name: str
    criterion: str | None = None
    lineage: dict[str, int] = {}
    # On a second round, the event is only for the entry criteria of nodes newer than this.
    after: int = 0


class Arrival(Struct, frozen=True):
    """A new instance with no entry criteria takes its turn after the events that came before it."""

    node: int


class Backlog(Struct):
    turns: deque[Event | Arrival] = field(default_factory=deque)
    # How many of the step's entries have been searched for changed variables.
    scanned: int = 0
    # After a resumption or a retry, criteria with no if-part may be satisfied without any new event.
    review_all: bool = False
    # On-parts of the sentries that remember nothing beyond this step, by node and criterion.
    fleeting: dict[tuple[int, str], set[int]] = {}


def backlog_of(step: Step) -> Backlog:
    backlog: Backlog | None = step.scratch.get(Backlog)
    if backlog is None:
        backlog = step.scratch[Backlog] = Backlog()
    return backlog
