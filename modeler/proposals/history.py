"""A proposal's changes of status, each of which goes on the administration record."""

from collections.abc import Sequence

import msgspec
from django.db.models import QuerySet

from kirto.accounts import administration, notices
from kirto.accounts.models import User
from modeler.models import Draft
from modeler.proposals.evidence import Finding, digest_of, read_findings
from modeler.proposals.extensions import TRIALS
from modeler.proposals.models import Proposal

ERASED = "It included a case that has since been erased, so its results were deleted."


def record(
    proposal: Proposal,
    kind: str,
    by: User | str | None,
    text: str = "",
    caveats: Sequence[str] = (),
    **facts: object,
) -> None:
    told = {"comment": text, "caveats": list(caveats)}
    link = administration.record(
        f"proposal.{kind}",
        by,
        proposal=proposal.id,
        evidence=digest_of(bytes(proposal.summary)),
        authors=proposal.authors,
        **facts,
        **{name: value for name, value in told.items() if value},
    )
    name = administration.name_of(by)
    proposal.events.create(kind=kind, by=name, text=text, caveats=list(caveats), link=link.seq)
    notices.announce("proposals")


def close(
    proposal: Proposal, status: str, by: User | str | None, text: str = "", caveats: Sequence[str] = ()
) -> None:
    """Its trials stop where they are, so the record holds what could be read when it was decided.

    Those of an emergency publication go on, for whoever reviews it.
    """
    facts = {}
    if status != "emergency":
        for name in proposal.trials:
            TRIALS[name].stop(proposal)
        proposal.findings = msgspec.json.encode([each.sealed() for each in findings_of(proposal)])
        facts["findings"] = digest_of(proposal.findings)
    proposal.status, proposal.brought = status, b""
    proposal.save(update_fields=["status", "findings", "brought"])
    record(proposal, status, by, text, caveats, **facts)


def findings_of(proposal: Proposal) -> list[Finding]:
    """Those of a decided proposal are the sealed ones, with their figures while erasure has left them."""
    now = {name: TRIALS[name].read(proposal) for name in proposal.trials}
    if not proposal.findings:
        return [
            each or Finding(name=name, title=TRIALS[name].title, lines=[ERASED]) for name, each in now.items()
        ]
    return [
        msgspec.structs.replace(kept, figures=live.figures, salt=live.salt)
        if (live := now[kept.name]) and live.sealed().digest == kept.digest
        else msgspec.structs.replace(kept, link=None)
        for kept in read_findings(proposal.findings)
    ]


def void(proposals: QuerySet[Proposal], by: User | str | None, why: str) -> None:
    """Call it in a transaction, before any draft is locked."""
    if proposals.filter(status="open").exists():
        administration.lock()
        for proposal in proposals.filter(status="open").order_by("id"):
            close(proposal, "void", by, why)


def void_with(draft: Draft, by: str, what: str) -> None:
    void(Proposal.objects.filter(drafts__draft=draft), by, f"{draft.name} was {what} after it was proposed.")


def void_all(by: User | None) -> None:
    void(Proposal.objects.all(), by, "Something else was published after it was proposed.")
