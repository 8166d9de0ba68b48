"""A proposal's trial on past calls. It is made once, so that the approver signs for what they have read."""

from collections.abc import Iterator, Sequence

import msgspec

from audit.gate_rules.models import ProposalTrial
from audit.gate_rules.trial import USUAL_DAYS, Trial, try_on_past_calls
from kirto.api.problems import Problem
from kirto.engine import read_document
from kirto.gate.config.schema import RuleFile
from modeler.pinning import source
from modeler.proposals.evidence import Finding, Loosening, plural, read_summary
from modeler.proposals.extensions import Change
from modeler.proposals.models import Proposal

SENTENCES = {
    "let_through": "{calls} that '{rule}' refused would now be let through.",
    "refused": "{calls} would now be refused by '{rule}'.",
    "shadow": "{calls} would end differently if '{rule}' were enforced.",
    "undetermined": "What '{rule}' would make of {calls} cannot be told.",
}


class PastCallsTrial:
    name, title = "past_calls", "Gate's past calls"

    def begin(self, proposal: Proposal, changes: Sequence[Change]) -> bool:
        """The first `read` makes it, since this transaction would keep Gate from writing its trail."""
        ProposalTrial.objects.filter(proposal=proposal).delete()
        return any(each.reference.kind == "gate" for each in changes)

    def read(self, proposal: Proposal) -> Finding:
        kept = ProposalTrial.objects.filter(proposal=proposal).first()
        if kept is None:
            summary = read_summary(bytes(proposal.summary))
            drafts = {each.key: RuleFile() for each in summary.retires if each.kind == "gate"}
            for file in (each for each in summary.files if each.type == "gate" and each.changed):
                definitions = read_document(file.name, source(file.hash)).definitions
                drafts |= {each.reference.key: each.model for each in definitions}
            made = {"finding": msgspec.json.encode(self._finding(drafts))}
            kept, _ = ProposalTrial.objects.get_or_create(proposal=proposal, defaults=made)
        return msgspec.json.decode(bytes(kept.finding), type=Finding)

    def hasten(self, proposal: Proposal) -> None:
        self.read(proposal)

    def stop(self, proposal: Proposal) -> None:
        """Nothing runs on."""

    def preview(self, changes: Sequence[Change]) -> Finding | None:
        own = (each for each in changes if each.reference.kind == "gate")
        drafts = {each.reference.key: each.after.model if each.after else RuleFile() for each in own}
        return self._finding(drafts) if drafts else None

    def _finding(self, drafts: dict[str, RuleFile]) -> Finding:
        try:
            trial = try_on_past_calls(drafts, USUAL_DAYS)
        except Problem as problem:
            return Finding(name=self.name, title=self.title, lines=[f"No call was tried. {problem.detail}"])
        counts = trial.counts
        tried = f"{'The newest ' if trial.cut_short else ''}{plural(sum(counts.values()), 'call')}"
        outcomes = (
            f"{counts['same']:,} as before, {counts['let_through']:,} let through, "
            f"{counts['refused']:,} refused, {counts['shadow']:,} noted in shadow, "
            f"{counts['undetermined']:,} undetermined"
        )
        return Finding(
            name=self.name,
            title=self.title,
            lines=[
                f"{tried} of the last {USUAL_DAYS} days: {outcomes}.",
                *(sentence for outcome in SENTENCES for sentence in _sentences(trial, outcome)),
                "Budgets and guardrails are not tried.",
            ],
            loosenings=[
                Loosening("rule", each, where=self.title) for each in _sentences(trial, "let_through")
            ],
            counts={str(outcome): count for outcome, count in counts.items()},
        )


def _sentences(trial: Trial, wanted: str) -> Iterator[str]:
    for (outcome, rule), count in trial.by_rule.most_common():
        if outcome == wanted:
            yield SENTENCES[outcome].format(calls=plural(count, "call"), rule=rule)
