"""One person can delete or weaken a scenario that their change would fail, so the next signer is told."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kirto.accounts import sign_off
from modeler.models import Version
from modeler.ownership import Takeover
from modeler.proposals.evidence import Coverage, Loosening, plural, read_summary
from modeler.proposals.models import LostScenario, Proposal


def note(draft: int, by: str) -> None:
    if sign_off.current().required:
        LostScenario.objects.create(draft_id=draft, by=by)


def _drafts(coverage: Coverage) -> list[int]:
    kind, key = coverage.definition.kind, coverage.definition.key
    return [coverage.model or 0, *Version.objects.filter(kind=kind, key=key).values_list("draft", flat=True)]


def loosenings(coverage: Sequence[Coverage], taken: Sequence[Takeover], replaced: int) -> Iterator[Loosening]:
    """`replaced` is how many saved scenarios give way to those that come with the files."""
    for each in coverage:
        people = LostScenario.objects.filter(draft__in=_drafts(each)).order_by("id")
        for by, count in Counter(people.values_list("by", flat=True)).items():
            message = f"{by} has deleted or changed {plural(count, 'scenario')} since the last sign-off."
            yield Loosening("scenario", message, where=each.definition.name)
    for draft in dict.fromkeys(each.version.draft for each in taken):
        if count := draft.scenarios.count():
            message = (
                f"The replaced file keeps its {plural(count, 'scenario')}, which no later proposal runs."
            )
            yield Loosening("scenario", message, where=draft.name)
    if replaced:
        yield Loosening("scenario", f"It replaces {plural(replaced, 'saved scenario')}.")


def acknowledge(proposal: Proposal) -> None:
    """Its signer has been told of these."""
    drafts = [id for each in read_summary(proposal.summary).coverage for id in _drafts(each)]
    LostScenario.objects.filter(draft__in=drafts, at__lte=proposal.created_at).delete()
