"""The guardrails at work on one call: what they found, and the placeholders they handed out."""

import base64
import hmac
import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any, NamedTuple

from kirto.files.media_types import is_binary
from kirto.gate.config.schema import Direction
from kirto.gate.guardrails import escapes, files, parts
from kirto.gate.guardrails.guards import Action, Check, Guards
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.trail.records import Finding

# Models sometimes drop the brackets.
PLACEHOLDER = re.compile(
    r"\[([A-Z]{4,10}_[a-z2-7]{12})\]|((?:EMAIL|PHONE|CARD|IBAN|CREDENTIAL|PATTERN|WORD)_[a-z2-7]{12})"
)
LONGEST_PLACEHOLDER = 25
# The kind of finding for a file that a guardrail could not look into.
UNREADABLE = "unreadable file"


class Match(NamedTuple):
    """A place in the raw text. `check` is None for a placeholder to restore."""

    start: int
    end: int
    value: str
    check: Check | None


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Screen:
    def __init__(self, guards: Guards, secret: bytes, holder: str) -> None:
        self.checks = guards.checks
        self._secret = secret
        self._holder = holder
        self.originals: dict[str, str] = {}
        self._sent: set[str] = set()
        self.findings: dict[Finding, None] = {}
        self.changes = 0

    @property
    def reads_replies(self) -> bool:
        return bool(self.checks["reply"] or self.originals)

    def findings_in(self, direction: Direction) -> tuple[Finding, ...]:
        # A copy, because a thread may still be reading the large reply of a client that has left.
        return tuple(finding for finding in list(self.findings) if finding.direction == direction)

    def document(self, document: Any, direction: Direction, all_data: bool = False) -> bool:
        """Screens a parsed body in place and says whether that changed it. Raises Refusal to block."""
        before = self.changes
        if self.checks[direction] or self.originals:
            parts.walk(document, self.reader(direction), all_data)
        return self.changes != before

    def reader(self, direction: Direction) -> files.Reader:
        return files.Reader(
            lambda text, editable: self.text(text, direction, editable),
            lambda noun: self._unread(noun, direction),
        )

    def body(self, content: bytes, direction: Direction) -> bytes:
        """Screens a body that is not JSON, or is JSON that parsers disagree about."""
        if is_binary(content):
            return files.read(content, self.reader(direction))
        text = content.decode(errors="replace")
        changed = self.text(text, direction, escaped=direction == "reply")
        if changed == text:
            return content
        if text.encode() != content:
            raise Refusal(Reason.GUARDRAIL_BLOCKED, "a guardrail would rewrite a body that is not UTF-8 text")
        return changed.encode()

    def _unread(self, noun: str, direction: Direction) -> None:
        specs = {check.spec.name: check.spec for check in self.checks[direction]}.values()
        for spec in specs:
            if spec.blocks_unreadable(direction):
                self.findings[Finding(spec.name, UNREADABLE, "block", direction, spec.controls)] = None
                message = (
                    f"the {direction} holds {noun}, which the guardrail {spec.name} cannot read;"
                    ' send its text instead, as a Kirto agent does with `"files": "text"`,'
                    " or let such files pass unread with `unreadable_files: flag` on the guardrail"
                )
                raise Refusal(Reason.GUARDRAIL_BLOCKED, message, rule=spec.name, controls=spec.controls)
        for spec in specs:
            self.findings[Finding(spec.name, UNREADABLE, "flag", direction, spec.controls)] = None

    def text(self, raw: str, direction: Direction, editable: bool = True, escaped: bool = False) -> str:
        if not raw:
            return raw
        is_json = escapes.is_json(raw)
        escaped = escaped or is_json
        matches = self.matches(escapes.View(raw, escaped), direction, self.checks[direction])
        if not matches:
            return raw
        edits = self.act(matches, direction, editable, escaped)
        return apply(raw, _quoting_numbers(raw, edits) if is_json else edits)

    def conceal(self, text: str) -> str:
        """Text fit for the trail: whatever any guardrail looks for is replaced by its kind."""
        matches = self.matches(escapes.View(text, False), "request", self.checks["request"])
        return apply(
            text, [Edit(m.start, m.end, f"[{m.check.detector.kind}]") for m in _apart(matches) if m.check]
        )

    def matches(self, view: escapes.View, direction: Direction, checks: Iterable[Check]) -> list[Match]:
        text, at = view.text, view.raw_offset
        found = [
            Match(at(start), at(end), text[start:end], check)
            for check in checks
            for start, end in check.detector.find(text)
        ]
        if direction == "reply" and self.originals:
            # What the caller sent is no news to the caller.
            found = [m for m in found if m.value not in self._sent or (m.check and m.check.action == "block")]
            for placeholder in PLACEHOLDER.finditer(text):
                if (original := self.originals.get(placeholder[1] or placeholder[2])) is not None:
                    found.append(Match(at(placeholder.start()), at(placeholder.end()), original, None))
        return found

    def act(self, matches: list[Match], direction: Direction, editable: bool, escaped: bool) -> list[Edit]:
        """Notes each match, raises Refusal for one that blocks, and gives the edits for the others."""
        changing = []
        for match in matches:
            check = match.check
            if check is None or check.action == "rewrite":
                if editable:
                    changing.append(match)
                elif check:
                    self._note(check, direction, "flag")
                continue
            self._note(check, direction, check.action)
            if check.action == "block":
                spec = check.spec
                message = (
                    spec.message
                    or f"the guardrail {spec.name} found {NOUNS[check.detector.kind]} in the {direction}"
                )
                raise Refusal(
                    Reason.GUARDRAIL_BLOCKED, message, rule=spec.name, file=check.file, controls=spec.controls
                )
        edits = []
        for start, end, value, check in _apart(changing):
            if check is None:
                edits.append(Edit(start, end, escapes.escape(value) if escaped else value))
                continue
            self._note(check, direction, "rewrite")
            name = self._placeholder(check.detector.kind, value)
            if direction == "request":
                self.originals[name] = value
                self._sent.add(value)
            edits.append(Edit(start, end, f"[{name}]"))
        self.changes += len(edits)
        return edits

    def unfinished_placeholder(self, text: str) -> int:
        """Where the end of a stream's text begins to spell one of this call's placeholders."""
        for start in range(max(len(text) - LONGEST_PLACEHOLDER, 0), len(text)) if self.originals else ():
            if text[start] in "[EPCIW":
                beginning = text[start:].removeprefix("[")
                if any(name.startswith(beginning) for name in self.originals):
                    return start
        return len(text)

    def _placeholder(self, kind: str, value: str) -> str:
        digest = hmac.digest(self._secret, f"{self._holder}\0{value}".encode(), "sha256")
        return f"{kind.upper()}_{base64.b32encode(digest)[:12].decode().lower()}"

    def _note(self, check: Check, direction: Direction, action: Action) -> None:
        self.findings[
            Finding(check.spec.name, check.detector.kind, action, direction, check.spec.controls)
        ] = None


NOUNS = {
    "email": "an email address",
    "phone": "a phone number",
    "card": "a card number",
    "iban": "an IBAN",
    "credential": "a credential",
    "pattern": "a listed pattern",
    "word": "a listed word",
}


def _apart(matches: list[Match]) -> list[Match]:
    """Of overlapping matches the earliest and then the longest wins; another keeps what sticks out."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.start, -match.end)):
        reached = kept[-1].end if kept else 0
        if match.start >= reached:
            kept.append(match)
        elif match.end > reached and match.check:
            kept.append(Match(reached, match.end, match.value[reached - match.end :], match.check))
    return kept


def apply(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]


def _quoting_numbers(raw: str, edits: list[Edit]) -> list[Edit]:
    """JSON text stays JSON when a card that was a bare number becomes a placeholder."""
    if not any(raw[edit.start : edit.end].isdigit() for edit in edits):
        return edits
    borders = [border for string in escapes.STRING.finditer(raw) for border in string.span()]
    return [
        edit if bisect_right(borders, edit.start) % 2 else edit._replace(text=f'"{edit.text}"')
        for edit in edits
    ]
