"""What a proposal says of itself, and what its trials found. Nothing here needs Django.

These shapes are stored, and their bytes are signed. A field may be added only with a default.
"""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any, Literal

import msgspec
from msgspec import Struct


class Loosening(Struct, frozen=True):
    """One way in which a change loosens control. If it is not `certain`, only a reader can tell."""

    kind: Literal["approval", "limit", "tool", "address", "access", "rule", "scenario", "other"]
    message: str
    certain: bool = True
    element: str | None = None
    # The name of the definition that it is in.
    where: str = ""


class Named(Struct, frozen=True):
    kind: str
    key: str
    name: str


class ProposedFile(Struct, frozen=True):
    name: str
    type: str
    title: str
    hash: str
    changed: bool
    defines: list[Named] = []
    # The hash and the number of the version that it follows.
    before: str | None = None
    before_version: int | None = None
    # The model's id. With a `revision`, the file came from that draft.
    model: int | None = None
    revision: int | None = None


class Reached(Struct, frozen=True):
    """A published definition that uses a changed one. `through` leads from it to that one."""

    definition: Named
    through: list[Named]


class Coverage(Struct, frozen=True):
    """How the scenarios of one process or case fare. `passed` and `failed` hold their ids."""

    definition: Named
    model: int | None
    passed: list[int]
    failed: list[int]
    elements: int
    uncovered: list[str]


class Act(Struct, frozen=True):
    """A change that is no file, such as an offer. `before` and `after` are JSON, to be shown side by side."""

    name: str
    arguments: dict[str, Any]
    before: str | None = None
    after: str | None = None


class Summary(Struct, frozen=True, kw_only=True):
    """It holds nothing of any case."""

    title: str
    note: str = ""
    # A digest of the versions that were live.
    base: str
    files: list[ProposedFile] = []
    replaces: list[str] = []
    retires: list[Named] = []
    # The percentage of new cases that it is for, if not all.
    share: int | None = None
    act: Act | None = None
    loosenings: list[Loosening] = []
    reached: list[Reached] = []
    coverage: list[Coverage] = []
    warnings: list[str] = []

    @property
    def failing(self) -> int:
        return sum(len(each.failed) for each in self.coverage)


class Finding(Struct, frozen=True, kw_only=True):
    """What a trial found. Only `figures` may hold anything of a case's data.

    They are never stored with the proposal: it keeps their `digest`, and the trial keeps them and their
    `salt` where erasure reaches both.
    """

    name: str
    title: str
    running: bool = False
    lines: list[str] = []
    # Those of the findings that a reader must see first.
    loosenings: list[Loosening] = []
    counts: dict[str, Any] = {}
    # The page with the details.
    link: str | None = None
    figures: dict[str, Any] | None = None
    salt: str = ""
    digest: str = ""

    def sealed(self) -> "Finding":
        """As the proposal keeps it."""
        figures = msgspec.json.encode(self.figures, order="sorted")
        digest = digest_of(self.salt.encode() + figures) if self.figures is not None else ""
        return msgspec.structs.replace(self, figures=None, salt="", digest=digest)


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()


def read_summary(content: bytes | memoryview) -> Summary:
    return msgspec.json.decode(bytes(content), type=Summary)


def read_findings(content: bytes | memoryview) -> list[Finding]:
    return msgspec.json.decode(bytes(content) or b"[]", type=list[Finding])


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_words(summary: Summary, findings: Sequence[Finding] = ()) -> list[str]:
    """For a terminal. A finding's figures are told if it has them under `lines`."""
    found = [*summary.loosenings, *(each for finding in findings for each in finding.loosenings)]

    def told(certain: bool) -> list[str]:
        return [
            f"{each.where}: {each.message}" if each.where else each.message
            for each in found
            if each.certain == certain
        ]

    sections = {
        "Loosens control": told(True),
        "May loosen control": told(False),
        "Changes": list(_changes(summary)),
        "Reaches": [
            f"{each.definition.kind} {each.definition.key}, through "
            + ", then ".join(f"{step.kind} {step.key}" for step in each.through)
            for each in summary.reached
        ],
        "Scenarios": [_covered(each) for each in summary.coverage],
        **{each.title: [*each.lines, *(each.figures or {}).get("lines", ())] for each in findings},
    }
    lines = [] if found else ["No change was found that loosens control."]
    for title, items in sections.items():
        lines += [f"{title}:", *(f"  {item}" for item in items)] if items else []
    return lines


def _changes(summary: Summary) -> Iterator[str]:
    if summary.act:
        yield summary.title
    if summary.share:
        yield f"Only {summary.share}% of new cases get these versions."
    for file in summary.files:
        if file.changed:
            yield f"{file.name}: " + (f"follows version {file.before_version}" if file.before else "new")
    yield from (f"{each.kind} {each.key}: retired" for each in summary.retires)


def _covered(each: Coverage) -> str:
    if not (each.passed or each.failed):
        return f"{each.definition.name}: none"
    reached = f"{each.elements - len(each.uncovered)} of {each.elements} elements reached"
    return f"{each.definition.name}: {len(each.passed)} passed, {len(each.failed)} failed; {reached}"
