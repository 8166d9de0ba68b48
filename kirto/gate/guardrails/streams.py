"""Guardrails on a stream, whose text arrives in pieces that may split an identifier anywhere.

A *lane* is one running text: a choice's content, a tool call's arguments, an artifact. An event is
held while the end of its lane could still become a placeholder or something to block or rewrite,
and events leave in the order they came. No event is added or dropped: a replacement goes into the
piece where the match began, and an event that needed no change leaves as the bytes that arrived.
"""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kirto.gate import bodies, sse
from kirto.gate.guardrails import escapes
from kirto.gate.guardrails.screen import Edit, Screen, apply

# Text already let through that a detector still sees, to know what a match is preceded by.
CONTEXT = 80
# Text that is only flagged is not held; it is read in stretches that overlap.
STRETCH, OVERLAP = 16_000, 2_000


class Delta(NamedTuple):
    """`owner[key]` is the next piece of a lane. A lane's name starts with its group."""

    lane: tuple[Hashable, ...]
    owner: dict[str, Any]
    key: str
    escaped: bool = False
    editable: bool = True


# Gives an event's deltas, and the groups of lanes that end with it. ALL ends every lane.
Lanes = Callable[[Any], tuple[list[Delta], list[Hashable]]]
ALL = object()


@dataclass(slots=True)
class Event:
    raw: bytes
    document: Any = None
    waiting: int = 0
    changed: bool = False


@dataclass(slots=True)
class Piece:
    event: Event
    delta: Delta
    start: int
    end: int
    edits: list[Edit] = field(default_factory=list)


class Lane:
    """Offsets count from the lane's beginning; `text` holds it from `base` on."""

    def __init__(self, screen: Screen, first: Delta, opening: str) -> None:
        self.screen = screen
        self.escaped = first.escaped or opening.lstrip().startswith("{")
        self.editable = first.editable
        checks = screen.checks["reply"]
        self.holding = [check for check in checks if check.action != "flag"]
        self.flagging = [check for check in checks if check.action == "flag"]
        self.text = self.unflagged = ""
        self.base = self.decided = 0
        self.pieces: deque[Piece] = deque()

    def add(self, event: Event, delta: Delta, text: str) -> None:
        end = self.base + len(self.text)
        self.pieces.append(Piece(event, delta, end, end + len(text)))
        event.waiting += 1
        self.text += text
        if self.flagging:
            self.unflagged += text

    def advance(self, ended: bool) -> None:
        if ended or len(self.unflagged) > STRETCH:
            flagged = self.screen.matches(escapes.View(self.unflagged, self.escaped), "reply", self.flagging)
            self.screen.act([match for match in flagged if match.check], "reply", False, self.escaped)
            self.unflagged = self.unflagged[-OVERLAP:]
        for edit in self._decide(ended):
            for piece in self.pieces:
                if piece.start < edit.end and edit.start < piece.end:
                    text = edit.text if piece.start <= edit.start else ""
                    piece.edits.append(
                        Edit(
                            max(edit.start, piece.start) - piece.start,
                            min(edit.end, piece.end) - piece.start,
                            text,
                        )
                    )
        while self.pieces and self.pieces[0].end <= self.decided:
            piece = self.pieces.popleft()
            piece.event.waiting -= 1
            if piece.edits:
                piece.delta.owner[piece.delta.key] = apply(piece.delta.owner[piece.delta.key], piece.edits)
                piece.event.changed = True
        dropped = max(self.decided - CONTEXT - self.base, 0)
        while dropped and self.text[dropped - 1] == "\\":
            dropped -= 1
        self.text, self.base = self.text[dropped:], self.base + dropped

    def _decide(self, ended: bool) -> list[Edit]:
        """Moves `decided` as far as no further text could matter, and gives the edits up to there."""
        raw, done = self.text, self.decided - self.base
        if (
            self.escaped
            and not ended
            and (cut_escape := escapes.CUT_ESCAPE.search(raw, max(len(raw) - 5, 0)))
        ):
            raw = raw[: cut_escape.start()]
        view = escapes.View(raw, self.escaped)
        limit = len(raw)
        if not ended:
            tails = [check.detector.unfinished(view.text) for check in self.holding]
            limit = view.raw_offset(min([self.screen.unfinished_placeholder(view.text), *tails]))
        if limit <= done:
            return []
        matches = [match for match in self.screen.matches(view, "reply", self.holding) if match.end > done]
        for match in sorted(matches, key=lambda match: -match.start):
            if match.start < limit < match.end:
                limit = match.start
        settled = [match._replace(start=max(match.start, done)) for match in matches if match.end <= limit]
        self.decided = self.base + max(limit, done)
        edits = self.screen.act(settled, "reply", self.editable, self.escaped)
        return [Edit(self.base + start, self.base + end, text) for start, end, text in edits]


class StreamScreen:
    def __init__(self, screen: Screen, lanes: Lanes) -> None:
        self.screen = screen
        self._lanes_of = lanes
        self._lanes: dict[tuple[Hashable, ...], Lane] = {}
        self._queue: deque[Event] = deque()
        self.held_bytes = 0

    def feed(self, raw: bytes, document: Any) -> bytes:
        """Takes an event and its parsed data (None if it has none that parses); gives what may leave now."""
        event = Event(raw, document)
        if isinstance(document, dict | list):
            self._read(event)
        elif data := sse.data_of(raw).decode(errors="replace"):
            if data == "[DONE]":
                self._end([ALL])
            elif (screened := self.screen.text(data, "reply", escaped=True)) != data:
                event.raw = sse.with_data(raw, screened.encode())
        elif raw.startswith(b":") and raw.rstrip().count(b"\n") == 0:
            return raw  # A keep-alive is of no use late.
        self._queue.append(event)
        self.held_bytes += len(event.raw)
        return self._release()

    def finish(self) -> bytes:
        self._end([ALL])
        return self._release()

    def _read(self, event: Event) -> None:
        deltas, ending = self._lanes_of(event.document)
        texts = [delta.owner[delta.key] for delta in deltas]
        for delta in deltas:
            delta.owner[delta.key] = ""
        event.changed = self.screen.document(event.document, "reply")
        for delta, text in zip(deltas, texts, strict=True):
            delta.owner[delta.key] = text
            lane = self._lanes.get(delta.lane)
            if lane is None:
                lane = self._lanes[delta.lane] = Lane(self.screen, delta, text)
            lane.add(event, delta, text)
            lane.advance(ended=False)
        if ending:
            self._end(ending)

    def _end(self, groups: list[Hashable]) -> None:
        for name in [name for name in self._lanes if ALL in groups or name[0] in groups]:
            self._lanes.pop(name).advance(ended=True)

    def _release(self) -> bytes:
        leaving = []
        while self._queue and not self._queue[0].waiting:
            event = self._queue.popleft()
            self.held_bytes -= len(event.raw)
            leaving.append(
                sse.with_data(event.raw, bodies.dump(event.document)) if event.changed else event.raw
            )
        return b"".join(leaving)
