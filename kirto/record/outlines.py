"""What a record's outlines tell by themselves. They are cheap to read, and erasure leaves them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count

import msgspec
from msgspec import Struct

ACTIVATED, COMPLETED, TERMINATED = "ElementActivated", "ElementCompleted", "ElementTerminated"
MOVED = "PlanItemTransitioned"
# The entries that ask for a person, and the inputs with which one steps in unasked.
_ASKING = ("TaskOpened", "IncidentRaised")
_BY_HAND = (
    *("SetVariables", "SkipWork", "MoveToken", "PassTasks"),
    *("TransitionPlanItem", "PlanItem", "ChangeCaseFile"),
)


class _Outline(Struct, gc=False):
    time: datetime
    entries: list[str]


class _Input(Struct, gc=False):
    kind: str = ""


class _Body(Struct, gc=False):
    input: _Input | None = None


class _Placed(Struct, gc=False):
    kind: str
    node: object = None
    parent: object = None
    called: object = None


class _Entries(Struct, gc=False):
    entries: list[_Placed] = []


_decode = msgspec.json.Decoder(_Outline).decode
_decode_body = msgspec.json.Decoder(_Body).decode
_decode_entries = msgspec.json.Decoder(_Entries).decode


def needed_a_person(outline: bytes, body: bytes | None) -> bool:
    """Of one link. The kind of its input is the one thing here that only a body tells."""
    if any(entry.partition(" ")[0] in _ASKING for entry in _decode(outline).entries):
        return True
    input = _decode_body(body).input if body else None
    return input is not None and input.kind in _BY_HAND


class Visit(Struct, gc=False):
    """Outlines name no nodes, so of an element's overlapping visits the oldest is taken to end first."""

    began: datetime
    # How many of the case's visits began before it.
    place: int
    ended: datetime | None = None


def _own_parts(links: Iterable[tuple[bytes, bytes | None]]) -> Iterator[_Outline]:
    """Without what ran in called models, whose ids may be the caller's too. Only a body tells which."""
    inside: set[object] = set()
    for text, body in links:
        outline = _decode(text)
        for place, entry in enumerate(_decode_entries(body).entries if body else ()):
            if entry.kind == ACTIVATED and (entry.parent in inside or (entry.called and entry.parent)):
                inside.add(entry.node)
            if entry.kind in (ACTIVATED, COMPLETED, TERMINATED, MOVED) and entry.node in inside:
                outline.entries[place] = ""
        yield outline


def visits_in(links: Iterable[tuple[bytes, bytes | None]]) -> dict[str, list[Visit]]:
    """By element, from each link's outline and body.

    A CMMN plan item is activated when it becomes available, and visited when it moves on.
    """
    visits: dict[str, list[Visit]] = defaultdict(list)
    ended: dict[str, int] = defaultdict(int)
    available: dict[str, int] = defaultdict(int)
    places = count()
    for outline in _own_parts(links):
        entries = ["", *outline.entries, ""]
        for before, entry, after in zip(entries, entries[1:], entries[2:], strict=False):
            kind, _, element = entry.partition(" ")
            begins = False
            if kind == ACTIVATED:
                begins = after != f"{MOVED} {element}"
                available[element] += not begins
            elif kind == MOVED and available[element] and before != f"{ACTIVATED} {element}":
                ending = after.partition(" ")[::2] in ((COMPLETED, element), (TERMINATED, element))
                if not (ending and ended[element] < len(visits.get(element, ()))):
                    available[element] -= 1
                    begins = after != f"{TERMINATED} {element}"
            elif kind in (COMPLETED, TERMINATED) and ended[element] < len(visits.get(element, ())):
                visits[element][ended[element]].ended = outline.time
                ended[element] += 1
            if begins:
                visits[element].append(Visit(outline.time, next(places)))
    return dict(visits)
