"""Approving, rejecting and withdrawing a proposal; publishing it in an emergency, and reviewing that."""

from collections.abc import Sequence

from django.db import transaction

from kirto.accounts import administration, notices, sign_off
from kirto.accounts.models import ApiToken, User
from kirto.api.problems import Problem
from modeler.files import ModelFile
from modeler.proposals import authors, brought_scenarios, history, lost_scenarios, proposing, summarising
from modeler.proposals.evidence import Finding, Summary, plural, read_summary
from modeler.proposals.extensions import ACTS, TRIALS
from modeler.proposals.models import Proposal
from modeler.publishing import publish

CLOSED = {
    "approved": "It has been approved already.",
    "emergency": "It was published in an emergency, and waits for a review.",
    "reviewed": "It was published in an emergency, and has been reviewed.",
    "rejected": "It was rejected.",
    "withdrawn": "It was withdrawn.",
    "void": "It is void.",
}


def approve(proposal: Proposal, by: User, token: ApiToken | None, comment: str) -> None:
    _refuse(authors.why_not(proposal, by, token))
    summary = read_summary(proposal.summary)
    if proposal.status == "open" and sign_off.current().scenarios and not outdated(summary):
        # A reader may have added one since.
        drafts = proposing.drafts_of(summary) or [None] * len(summary.files)  # type: ignore[list-item]
        files = [
            ModelFile.read(*file, draft)
            for file, draft in zip(proposing.contents(summary), drafts, strict=True)
        ]
        outcomes = brought_scenarios.run_with(files, brought_scenarios.read_brought(proposal.brought))
        if why := held_back(summary.failing or sum(bool(each.failure) for each in outcomes)):
            raise Problem(409, why)
    _hasten(proposal)
    _carry_out(proposal, "approved", by, comment, list(authors.caveats(proposal, by)))


def publish_in_emergency(proposal: Proposal, by: User, token: ApiToken | None, reason: str) -> None:
    _refuse(authors.why_not_in_person(by, token))
    _carry_out(proposal, "emergency", by, reason, [])


@transaction.atomic
def reject(proposal: Proposal, by: User, token: ApiToken | None, comment: str) -> None:
    _refuse(authors.why_not(proposal, by, token))
    _lock(proposal, "open")
    history.close(proposal, "rejected", by, comment)


@transaction.atomic
def withdraw(proposal: Proposal, by: User, comment: str) -> None:
    _refuse(None if by.username in proposal.authors else "Only its authors can withdraw it.")
    _lock(proposal, "open")
    history.close(proposal, "withdrawn", by, comment)


def review(proposal: Proposal, by: User, token: ApiToken | None, comment: str) -> None:
    _hasten(proposal)
    with transaction.atomic():
        _lock(proposal, "emergency")
        _refuse(authors.why_not(proposal, by, token))
        _require_evidence(proposal)
        history.close(proposal, "reviewed", by, comment, list(authors.caveats(proposal, by)))


def comment(proposal: Proposal, by: User, text: str) -> None:
    proposal.events.create(kind="comment", by=by.username, text=text)
    notices.announce("proposals")


def held_back(failing: int) -> str | None:
    if failing and sign_off.current().scenarios:
        return f"This workspace requires passing scenarios, and {plural(failing, 'scenario')} would fail."
    return None


def erased(findings: Sequence[Finding]) -> str | None:
    gone = any(each.lines == [history.ERASED] for each in findings)
    return "The back-test was deleted with a case that was erased. Run it again first." if gone else None


def _hasten(proposal: Proposal) -> None:
    for name in () if proposal.findings else proposal.trials:
        TRIALS[name].hasten(proposal)


def _require_evidence(proposal: Proposal) -> None:
    findings = history.findings_of(proposal)
    if running := next((each.title.lower() for each in findings if each.running), None):
        raise Problem(409, f"Its {running} is still running. Sign when that has finished.")
    if proposal.status == "open" and (why := erased(findings)):
        raise Problem(409, why)


def outdated(summary: Summary) -> str | None:
    """Edits and publications here void a proposal as they happen. This also finds another workspace's."""
    changed = summary.base != summarising.base()
    return proposing.edited(summary) or ("What is live changed after it was proposed." if changed else None)


def _refuse(why: str | None) -> None:
    if why:
        raise Problem(403, why)


def _lock(proposal: Proposal, status: str) -> None:
    administration.lock()
    proposal.refresh_from_db()
    if proposal.status != status:
        why = proposal.events.filter(kind="void").values_list("text", flat=True).first() or ""
        raise Problem(409, f"{CLOSED.get(proposal.status, 'It has not been published.')} {why}".strip())


def _carry_out(proposal: Proposal, status: str, by: User, text: str, caveats: list[str]) -> None:
    summary = read_summary(proposal.summary)
    with transaction.atomic():
        _lock(proposal, "open")
        if why := outdated(summary):
            history.close(proposal, "void", by, why)
        else:
            if status == "approved":
                _require_evidence(proposal)
            brought = brought_scenarios.read_brought(proposal.brought)
            history.close(proposal, status, by, text, caveats)
            _make(proposal, summary, by)
            brought_scenarios.save(brought)
            lost_scenarios.acknowledge(proposal)
    if why:
        raise Problem(409, f"{CLOSED['void']} {why}")


def _make(proposal: Proposal, summary: Summary, signer: User) -> None:
    proposer = User.objects.filter(username=proposal.by).first()
    if summary.act:
        ACTS[summary.act.name](summary.act.arguments, proposer)
        history.void_all(signer)
        return
    files, drafts = proposing.contents(summary), proposing.drafts_of(summary)
    proposal.deployment = publish(
        files,
        proposer,
        summary.note,
        drafts,
        summary.replaces,
        proposing.retires(summary),
        signer,
        summary.share,
    )
    proposal.save(update_fields=["deployment"])
