"""A stored proposal's report, and the sign-offs of the versions that a case ran on."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from audit.evidence.sign_offs import Act, SignOff
from audit.proposals.report import Comment, Figures, RecordedAct, Report
from kirto import workspaces
from kirto.accounts import administration, sign_off
from kirto.engine import Pin
from kirto.gate.trail.export import now
from kirto.ledger.links import origin
from kirto.ledger.store import chains
from modeler.models import Version
from modeler.pinning import source
from modeler.proposals.evidence import read_summary
from modeler.proposals.history import findings_of
from modeler.proposals.models import Proposal


def report_of(proposal: Proposal) -> Report:
    """Raises Broken, so that a row which was changed in the database is never signed."""
    findings, summary = findings_of(proposal), read_summary(proposal.summary)
    sealed = bytes(proposal.findings) or msgspec.json.encode([each.sealed() for each in findings])
    report = Report(
        made_at=now(),
        keys=chains.keyring().jwks()["keys"],
        workspace=workspaces.current(),
        proposal=proposal.id,
        summary=bytes(proposal.summary).decode(),
        findings=sealed.decode(),
        figures={
            each.name: Figures(each.salt, each.figures) for each in findings if each.figures is not None
        },
        record=_acts(proposal),
        comments=[
            Comment(each.by, each.at.isoformat(), each.text)
            for each in proposal.events.filter(kind="comment").order_by("id")
        ],
        files={hash: source(hash) for file in summary.files for hash in (file.hash, file.before) if hash},
    )
    if head := chains.head_of(administration.chain()):
        chains.verify(head)
    report.sign(chains.keyring().signer())
    report.verify()
    return report


def sign_offs_of(pins: Iterable[tuple[Pin, datetime]]) -> list[SignOff]:
    """Each pin comes with the time at which the case got it.

    It is empty in a workspace that asks for no sign-off, unless one of these versions has one.
    """
    first: dict[Pin, datetime] = {}
    for pin, time in pins:
        first.setdefault(pin, time)
    found = []
    for pin in (pin for pin in first if not pin.workspace):
        versions = Version.objects.filter(kind=pin.kind, key=pin.key, number=pin.version, source=pin.hash)
        if version := versions.select_related("deployment").first():
            deployment = version.deployment_at(first[pin])
            proposal = Proposal.objects.filter(deployment=deployment).first()
            acts = _acts(proposal) if proposal else []
            facts: dict[str, Any] = acts[0].change["facts"] if acts else {"authors": [deployment.by]}
            told = [_told(each) for each in acts[1:]]
            id, evidence = facts.get("proposal"), facts.get("evidence")
            found.append(
                SignOff(pin.kind, pin.key, pin.version, pin.hash, facts["authors"], id, evidence, told)
            )
    return found if sign_off.current().required or any(each.proposal for each in found) else []


def _told(act: RecordedAct) -> Act:
    kind, at = act.change["kind"].removeprefix("proposal."), act.link.read_outline().time
    return Act(kind, act.change["by"], at, act.seq, act.hash)


def _acts(proposal: Proposal) -> list[RecordedAct]:
    acts, chain = [], administration.chain()
    for seq in proposal.events.exclude(link=None).order_by("link").values_list("link", flat=True):
        assert seq is not None
        *before, link = chains.page_of(chain, max(seq - 2, 0), min(seq, 2))
        previous = before[0] if before else origin(administration.PURPOSE, chain)
        outline, body = bytes(link.outline).decode(), bytes(link.body or b"").decode()
        salt = bytes(link.salt or b"").hex()
        acts.append(RecordedAct(link.seq, previous.hash, outline, body, salt, link.digest, link.hash))
    return acts
