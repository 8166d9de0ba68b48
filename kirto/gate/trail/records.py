"""What the trail says about a call: one record before it leaves or when it is refused, one when it ends.

No record holds a body, a credential, an approved value or one that a guardrail found.
"""

from decimal import Decimal
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import replace

from kirto.gate.trail.permit_facts import PermitFacts
from kirto.workspaces import DEFAULT

PURPOSE = "gate"


class Finding(Struct, frozen=True):
    guardrail: str
    kind: str
    action: Literal["block", "rewrite", "flag"]
    direction: Literal["request", "reply"]
    controls: tuple[str, ...] = ()


class Claim(Struct, frozen=True):
    """Where the caller says the call belongs. Gate does not check it; a cross-check does."""

    case: str = ""
    step: str = ""
    call: str = ""


class Usage(Struct, frozen=True):
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    estimated: bool = False
    # Parts of the counts above: of the output, of the input, of those writes, and of both counts.
    reasoning_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    compaction_tokens: int = 0


class Bound(Struct, frozen=True):
    """The limit that Gate put on each choice's output, the caller's own, and the budget that was short."""

    tokens: int
    asked: int | None
    budget: str


class FileVersion(Struct, frozen=True):
    """A workspace's rule file as it was published. `hash` is the SHA-256 of its bytes."""

    name: str
    version: int
    hash: str


class Shadow(Struct, frozen=True):
    """What a rule in shadow would have done. One that `failed` could not be evaluated, and so would deny."""

    rule: str
    file: str
    profile: str
    action: Literal["allow", "deny"]
    failed: bool


class Record(Struct, tag_field="kind", kw_only=True):
    id: str
    # The decision, where there was one to explain.
    reason: str = ""
    message: str = ""
    rule: str = ""
    # The name of the workspace's rule file that has `rule`. It is empty for the deployment's own.
    rule_file: str = ""
    controls: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    # The kinds of identifier that were swapped for placeholders.
    rewritten: tuple[str, ...] = ()
    # False when the body passed byte for byte.
    changed: bool = False
    # The provider, server or peer: the one called, and at the end the one that answered.
    upstream: str = ""
    # SHA-256(salt ‖ body), of what went out and at the end of what came back.
    digest: str = ""


class CallDecided(Record, tag="CallDecided", kw_only=True):
    verdict: Literal["allowed", "refused"] = "allowed"
    key: str = ""
    key_id: str = ""
    workspace: str = DEFAULT
    profile: str = ""
    agent: str = ""
    user: str = ""
    user_issuer: str = ""
    hop: str = ""
    method: str = ""
    # The model, the name of the tool, prompt or resource, or the path.
    target: str = ""
    # A handshake, a listing and the like.
    routine: bool = False
    fallback: str = ""
    claim: Claim = Claim()
    salt: str = ""
    policy: str = ""
    # Whether it may act at the upstream, and whether writes to that upstream need a permit.
    writes: bool = False
    permit_required: bool = False
    # Of a permit that Flow signed, also when it did not fit the call.
    permit: PermitFacts | None = None
    bound: Bound | None = None
    # The workspace's files that were in force beside the deployment's, whose digest is `policy`.
    rule_files: tuple[FileVersion, ...] = ()
    shadows: tuple[Shadow, ...] = ()


Outcome = Literal["completed", "upstream_error", "blocked", "failed", "disconnected"]


class CallSettled(Record, tag="CallSettled", kw_only=True):
    outcome: Outcome = "completed"
    status: int | None = None
    streamed: bool = False
    # The upstream echoed Gate's credential, and it was taken out.
    scrubbed: bool = False
    usage: Usage | None = None
    cost: Decimal | None = None
    first_byte_ms: float | None = None
    duration_ms: float = 0
    # The provider never said what it wrote, so `usage` is all that the call was allowed.
    reservation_kept: bool = False
    # What is charged beside `usage` for a provider that timed out before its fallback was tried.
    abandoned: Usage | None = None
    # Where the price came from, when not from the configuration.
    price_list: str = ""


OMITTED_WHEN_EMPTY: dict[type, tuple[str, ...]] = {
    CallDecided: ("writes", "permit_required", "permit", "bound", "rule_file", "rule_files", "shadows"),
    CallSettled: ("reservation_kept", "abandoned", "price_list", "rule_file"),
    Usage: ("reasoning_tokens", "cache_write_tokens", "cache_write_1h_tokens", "compaction_tokens"),
}
_encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(CallDecided | CallSettled).decode


def encode(record: CallDecided | CallSettled) -> bytes:
    if isinstance(record, CallSettled) and record.usage:
        record = replace(record, usage=_trimmed(record.usage))
    return _encode(_trimmed(record))


def _trimmed(struct: Any) -> Any:
    empty = [name for name in OMITTED_WHEN_EMPTY[type(struct)] if not getattr(struct, name)]
    return replace(struct, **dict.fromkeys(empty, UNSET))


def rewritten_kinds(findings: tuple[Finding, ...]) -> tuple[str, ...]:
    return tuple(sorted({finding.kind for finding in findings if finding.action == "rewrite"}))
