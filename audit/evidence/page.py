"""The evidence as one HTML file that needs nothing else to be read or printed.

The page is built as a tree, so whatever a person, a tool or a model wrote can only be text in it.
"""

import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from lxml import html
from lxml.builder import ElementMaker

from audit.evidence import crosscheck, fields, passed_tasks, writes
from audit.evidence.bundle import Evidence
from audit.evidence.file_lines import named_in
from audit.evidence.timeline import Event, Timeline
from audit.replay import replay
from audit.verdicts import Verdict
from cases.plans.endings import status_of
from cases.states import state_of
from kirto.engine.entries import ScopeResumed, ScopeSuspended
from kirto.engine.values import plain
from kirto.gate.trail.calls import Call
from kirto.ledger.links import CASE, Broken
from kirto.ledger.signing import Verifier, key_id
from kirto.record import Record

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_maker: Any = ElementMaker(makeelement=html.html_parser.makeelement)


def tag(name: str, *children: Any, kind: str = "") -> Any:
    content = [UNPRINTABLE.sub("\ufffd", c) if isinstance(c, str) else c for c in children if c is not None]
    return _maker(name, {"class": kind} if kind else {}, *content)


def render(evidence: Evidence, verdict: Verdict) -> bytes:
    """`verdict` is the evidence's replay. Raises `UnknownKind` or `Broken` if it cannot be read."""
    calls = evidence.calls()
    if evidence.export.links[0].body is None:
        title, said = "An erased case", "Its data was erased, and a signed entry in its record says so."
        parts = [
            tag("div", *[tag("p", line) for line in _proof(verdict)], kind=_tone(verdict)),
            tag("p", said),
        ]
    else:
        record = evidence.record
        title, events = record.title, Timeline(record, calls).events
        warnings = [*writes.unsettled(record), *passed_tasks.sentences(record)]
        parts = [
            _checks(evidence, calls, verdict),
            *[tag("div", tag("p", line), kind="checks bad") for line in warnings],
            tag("h2", "In short"),
            _summary(_state(record), record.start.workspace, events, calls),
            *([tag("h2", "Fields"), _facts(told)] if (told := fields.by_label(record)) else []),
            tag("h2", "What happened"),
            tag("table", tag("tbody", *[_event(event) for event in events])),
            *_files(evidence),
            tag("h2", "What the case ran on"),
            _versions(evidence),
        ]
    head = tag(
        "head",
        _maker.meta(charset="utf-8"),
        _maker.meta({"http-equiv": "Content-Security-Policy", "content": POLICY}),
        _maker.meta(name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Evidence: {title}"),
        tag("style", files("audit.evidence").joinpath("page.css").read_text()),
    )
    main = tag(
        "main",
        tag("p", f"Evidence for case {evidence.case}. Times are in UTC.", kind="quiet"),
        tag("h1", title),
        *parts,
        tag("h2", "Calls on Gate's trail"),
        _trail([call for call in calls.values() if call.reason or not call.decided.routine]),
        tag("h2", "Signatures"),
        _signatures(evidence),
    )
    page: bytes = html.tostring(
        _maker.html(head, tag("body", main), lang="en"), doctype="<!DOCTYPE html>", encoding="utf-8"
    )
    return page


def checked(evidence: Evidence, trusted: Verifier | None) -> Verdict:
    """Raises Broken: a record that does not verify is not worth printing."""
    evidence.verify()
    if evidence.export.head.purpose != CASE or not evidence.export.links:
        raise Broken("it is not the record of a case")
    return replay(evidence.export, trusted, cosigners=evidence.signers())


def _versions(evidence: Evidence) -> Any:
    """Those that it started on, and any that it was migrated to."""
    listed = (evidence.listing and evidence.listing.sign_offs) or []
    signed = {(each.kind, each.key, each.version, each.hash): each.sentence() for each in listed}
    told: dict[str, list[str]] = {}
    for pin in dict.fromkeys(pin for version in evidence.record.versions for pin in version.models.pins):
        offered = f", offered by {pin.workspace}" if pin.workspace else ""
        lines = [f"version {pin.version}, SHA-256 {pin.hash[:16]}…{offered}"]
        lines += filter(None, [signed.get((pin.kind, pin.key, pin.version, pin.hash))])
        told.setdefault(f"{pin.kind} {pin.key}", []).append("\n".join(lines))
    return _facts(told)


def _proof(verdict: Verdict) -> list[str]:
    signer = (
        "a trusted key" if verdict.signer_trusted else "a key in the file that is not known to be trusted"
    )
    return [f"Every hash and signature holds, with {signer}.", f"Replay: {verdict.message}"]


def _tone(verdict: Verdict) -> str:
    return "checks bad" if verdict.finding else "checks"


def _checks(evidence: Evidence, calls: dict[str, Call], verdict: Verdict) -> Any:
    lines, findings = _proof(verdict), []
    if evidence.listing is None:
        lines.append("Gate's records are not in this file, so the calls were not cross-checked.")
    else:
        comparison = crosscheck.compare(evidence, calls)
        findings = [f"Cross-check: {remark.message}." for remark in comparison.remarks if remark.finding]
        lines += findings or [
            f"Cross-check: the case and Gate's trail agree. Calls compared: {comparison.agreed}."
        ]
    return tag(
        "div",
        *[tag("p", line) for line in lines],
        kind="checks bad" if findings else _tone(verdict),
    )


def _state(record: Record) -> str:
    """As far as the record knows: a stop switch on the case's definition is not on it."""
    status, incidents = status_of(record), sum(not each.closed for each in record.incidents.values())
    if status != "running":
        return f"{status}, write in doubt" if any(writes.unsettled(record)) else status
    entries = (entry for step in record.steps for entry in step.entries)
    changes = [each for each in entries if isinstance(each, ScopeSuspended | ScopeResumed) and each.node == 0]
    return state_of(status, incidents, bool(changes) and isinstance(changes[-1], ScopeSuspended))


def _summary(status: str, workspace: str | None, events: list[Event], calls: dict[str, Call]) -> Any:
    def titles(kind: str) -> list[str]:
        return [event.title for event in events if event.kind == kind]

    judged = [call for call in calls.values() if call.reason or not call.decided.routine]
    rewritten = sorted({kind for call in judged for kind in call.decided.rewritten})
    refused = [
        f"{call.decided.target or call.decided.method}: {_verdict(call)}" for call in judged if call.reason
    ]
    return _facts(
        {
            **({"Workspace": workspace} if workspace else {}),
            "Status": status,
            "Rules that applied": titles("rule") or "none",
            "Decided by people": titles("person") or "nothing",
            **({"Left to an agent": alone} if (alone := titles("alone")) else {}),
            "Calls through Gate": len(judged),
            "Identifiers rewritten": ", ".join(rewritten) or "none",
            "Stopped at Gate": refused or "nothing",
        }
    )


def _files(evidence: Evidence) -> list[Any]:
    def row(hash: str, name: str, size: int) -> Any:
        held = (
            "The evidence holds it, and it matches."
            if hash in evidence.files
            else "The evidence does not hold it."
        )
        said = tag("p", f"{size:,} bytes, SHA-256 {hash}. {held}", kind="text")
        return tag("div", tag("strong", name), said, kind="event")

    rows = [row(hash, *described) for hash, described in named_in(evidence.record).items()]
    return [tag("h2", "Files"), *rows] if rows else []


def _event(event: Event) -> Any:
    gate = None
    if event.call:
        gate = tag(
            "p",
            tag("strong", "Gate: "),
            _verdict(event.call),
            kind="gate refused" if event.call.reason else "gate",
        )
    permit = _permit(event.call) if event.call else None
    text = tag("p", event.text, kind="text") if event.text else None
    facts = _facts(event.facts) if event.facts else None
    told = tag("div", tag("strong", event.title), text, facts, gate, permit, kind=f"event {event.kind}")
    return tag("tr", tag("td", tag("time", f"{event.at:%F %T}"), kind="when"), tag("td", told))


def _permit(call: Call) -> Any:
    if (permit := call.decided.permit) is None:
        return None
    people = [f"{name}, with a passkey" if name in permit.signers else name for name in permit.approvers]
    facts: dict[str, Any] = {"Permit": permit.id, "Approved by": people or "nobody"}
    approvals = call.approvals or ()
    values = {name: value for each in approvals for name, value in each.values.items()}
    values |= {name: f"SHA-256 {digest[:16]}…" for each in approvals for name, digest in each.digests.items()}
    return _facts(facts | ({"Approved values": values} if values else {}))


def _verdict(call: Call) -> str:
    decided, settled = call.decided, call.settled
    deciding = settled if settled and settled.reason else decided
    words = "refused" if decided.reason else "allowed, then stopped" if call.reason else "allowed"
    words += f" under {deciding.rule}" if deciding.rule else ""
    versions = {each.name: f"{each.name} version {each.version}" for each in decided.rule_files}
    words += f" of {versions.pop(deciding.rule_file)}" if deciding.rule_file in versions else ""
    words += f" [{', '.join(deciding.controls)}]" if deciding.controls else ""
    words += f" with {deciding.reason}, “{deciding.message}”" if deciding.reason else ""
    for finding in (*decided.findings, *(settled.findings if settled else ())):
        if finding.action != "block" and not decided.reason:
            done = "rewritten" if finding.action == "rewrite" else "flagged"
            controls = f" [{', '.join(finding.controls)}]" if finding.controls else ""
            words += f"; {finding.kind} {done} in the {finding.direction} by {finding.guardrail}{controls}"
    for shadow in decided.shadows:
        words += f"; in shadow, {shadow.rule} would {shadow.action} it"
    return words + (f"; in force: {', '.join(versions.values())}" if versions else "")


def _trail(calls: list[Call]) -> Any:
    if not calls:
        return tag("p", "None of this case's calls is on the trail.", kind="quiet")
    rows = [
        tag(
            "tr",
            tag("td", tag("time", f"{call.at:%F %T}"), kind="when"),
            tag("td", ", for ".join(filter(None, [call.decided.key, call.decided.user])) or "unknown"),
            tag(
                "td",
                f"{call.decided.upstream}: {call.decided.target or call.decided.method}",
                tag("br"),
                tag("code", call.decided.id, kind="quiet"),
            ),
            tag("td", _verdict(call), _permit(call)),
        )
        for call in calls
    ]
    heading = tag("thead", tag("tr", *[tag("th", name) for name in ("Time", "Key", "Call", "Verdict")]))
    return tag("table", heading, tag("tbody", *rows), kind="calls")


def _signatures(evidence: Evidence) -> Any:
    head, listing = evidence.export.head, evidence.listing
    facts = {
        "Case record": f"{head.seq} links, ending at {head.hash}",
        "Signed by key": key_id(head.signature),
    }
    if listing:
        facts["Gate's list"] = (
            f"{len(listing.records)} records, signed {listing.made_at[:19].replace('T', ' ')}"
        )
    note = "This page is a reading of the evidence file and is not itself signed. To check that file, run "
    return tag(
        "div",
        _facts(facts),
        tag("p", note, tag("code", "kirto audit cross-check FILE --keys JWKS"), ".", kind="quiet"),
    )


def _facts(facts: Mapping[str, Any]) -> Any:
    return tag(
        "dl", *[part for name, value in facts.items() for part in (tag("dt", name), tag("dd", _value(value)))]
    )


def _value(value: Any) -> Any:
    if isinstance(value, dict):
        return _facts(value) if value else "(empty)"
    if isinstance(value, list):
        if len(value) == 1:
            return _value(value[0])
        return tag("ul", *[tag("li", _value(item)) for item in value]) if value else "(empty)"
    if value is None or isinstance(value, bool):
        return {None: "(none)", True: "yes", False: "no"}[value]
    return str(plain(value))
