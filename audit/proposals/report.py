"""A proposal's report: one signed JSON file that verifies with nothing else. Nothing here needs Django.

It holds the summary and the findings as the bytes that were digested, the files, and the links of the
administration record that name those digests and who signed.
"""

from typing import Any

import msgspec
from msgspec import Struct

from kirto.gate.trail.export import Statement
from kirto.ledger.links import Broken, Link, Tip, check_keys_once, check_link
from modeler.proposals.evidence import Finding, digest_of, in_words, read_findings, read_summary

ACTS = {
    "made": "Proposed",
    "approved": "Approved",
    "emergency": "Published in an emergency, with no sign-off,",
    "reviewed": "Reviewed",
    "rejected": "Rejected",
    "withdrawn": "Withdrawn",
    "void": "Made void",
}


class NotAReport(Exception):
    """The file is something else altogether."""


class RecordedAct(Struct, frozen=True, forbid_unknown_fields=True):
    """A link of the administration record, with the hash before it."""

    seq: int
    previous: str
    outline: str
    body: str
    salt: str
    digest: str
    hash: str

    @property
    def link(self) -> Link:
        salt = bytes.fromhex(self.salt)
        return Link(self.seq, self.outline.encode(), self.digest, self.hash, salt, self.body.encode())

    @property
    def change(self) -> dict[str, Any]:
        return msgspec.json.decode(self.body, type=dict[str, Any])


class Figures(Struct, frozen=True, forbid_unknown_fields=True):
    salt: str
    figures: dict[str, Any]


class Comment(Struct, frozen=True, forbid_unknown_fields=True):
    by: str
    at: str
    text: str


class Report(Statement, tag="proposal", kw_only=True):
    workspace: str
    proposal: int
    summary: str
    findings: str
    # By trial. They are missing once one of its cases has been erased.
    figures: dict[str, Figures]
    record: list[RecordedAct]
    comments: list[Comment]
    # By SHA-256: the proposed files, and the versions that they follow.
    files: dict[str, bytes]

    def verify(self) -> None:
        """Raises Broken. Whether its signer is trusted is for the caller to ask."""
        self.check(None, "the report")
        if not self.record:
            raise Broken("it holds nothing of the administration record")
        for act in self.record:
            check_link(Tip(act.seq - 1, act.previous), act.link)
            facts, findings = act.change["facts"], digest_of(self.findings.encode())
            if (facts["proposal"], facts["evidence"]) != (self.proposal, digest_of(self.summary.encode())):
                raise Broken(f"the summary is not the one that link {act.seq} of the record names")
            if facts.get("findings", findings) != findings:
                raise Broken(f"the findings are not those that link {act.seq} of the record names")
        for kept, whole in zip(read_findings(self.findings.encode()), self._findings(), strict=True):
            if whole.figures is not None and whole.sealed().digest != kept.digest:
                raise Broken(f"the figures under {kept.title} are not those that were signed")
        for file in read_summary(self.summary.encode()).files:
            for hash in filter(None, (file.hash, file.before)):
                if digest_of(self.files.get(hash, b"")) != hash:
                    raise Broken(f"{file.name} is not the file that the summary names")

    def lines(self) -> list[str]:
        summary = read_summary(self.summary.encode())
        told = [f"Proposal {self.proposal} in {self.workspace}: {summary.title}"]
        told += [f"Note: {summary.note}"] if summary.note else []
        told.append(f"Authors: {', '.join(self.record[0].change['facts']['authors'])}")
        for act in self.record:
            change, at = act.change, act.link.read_outline().time
            what, comment = ACTS[change["kind"].removeprefix("proposal.")], change["facts"].get("comment")
            told.append(f"{what} by {change['by']} at {at:%F %T} UTC" + (f": {comment}" if comment else ""))
            told += [f"  {each}" for each in change["facts"].get("caveats", ())]
        if len(self.record) == 1:
            told.append("Nobody had decided it when this report was made.")
        comments = [f"Comment by {each.by}: {each.text}" for each in self.comments]
        return [*told, *in_words(summary, self._findings()), *comments]

    def _findings(self) -> list[Finding]:
        return [
            msgspec.structs.replace(each, figures=kept.figures, salt=kept.salt)
            if (kept := self.figures.get(each.name))
            else each
            for each in read_findings(self.findings.encode())
        ]


def read_report(content: bytes) -> Report:
    """Raises NotAReport or Broken."""
    try:
        kind = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Any]).get("type")
    except (ValueError, RecursionError) as error:
        raise NotAReport(f"expected a proposal's report, which is one JSON object: {error}") from error
    if kind != "proposal":
        raise NotAReport("it is not a proposal's report")
    try:
        report = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=Report)
        check_keys_once(content, report)
    except ValueError as error:
        raise Broken(f"the report was altered: {error}") from error
    return report
