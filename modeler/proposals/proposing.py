"""Making a proposal, or publishing at once where the workspace asks for no sign-off."""

from collections.abc import Sequence

import msgspec
from django.db import transaction
from msgspec import Struct

from kirto.accounts import administration, sign_off
from kirto.accounts.models import ApiToken, User
from kirto.api.problems import Problem
from kirto.engine import Reference
from kirto.engine.models import content_hash
from modeler.checking import FileProblem
from modeler.files import ModelFile
from modeler.models import Deployment, Draft, Source
from modeler.pinning import source
from modeler.proposals import brought_scenarios, history, lost_scenarios, summarising
from modeler.proposals.authors import authors_of
from modeler.proposals.brought_scenarios import Brought
from modeler.proposals.evidence import Act, Finding, Loosening, Summary, read_summary
from modeler.proposals.extensions import TRIALS, Change
from modeler.proposals.models import Proposal
from modeler.publishing import checked, publish
from modeler.saved_scenarios import Outcome


class Examined(Struct, frozen=True):
    files: list[ModelFile]
    problems: list[FileProblem]
    changes: list[Change]
    outcomes: list[Outcome]
    summary: Summary
    brought: list[Brought] = []

    def preview(self) -> list[Finding]:
        return [found for trial in TRIALS.values() if (found := trial.preview(self.changes))]


def examine(
    files: list[tuple[str, bytes]],
    by: User | None,
    note: str = "",
    drafts: Sequence[Draft] = (),
    replaces: Sequence[str] = (),
    retires: Sequence[Reference] = (),
    share: int | None = None,
) -> Examined:
    """What a proposal would say. Nothing is stored. Raises `NotPublished`."""
    base = summarising.base()
    files, brought, homeless = brought_scenarios.split(files)
    incoming, problems = checked(files, by, drafts, replaces, retires, share)
    problems += homeless
    changes = summarising.changes_in(incoming, replaces, retires)
    outcomes = (
        brought_scenarios.run_with(incoming, brought) if changes or any(each.id for each in brought) else []
    )
    replaced = sum(bool(each.replaces) for each in brought)
    summary = summarising.summarise(incoming, changes, outcomes, problems, note, replaces, replaced)
    if share:
        summary = msgspec.structs.replace(
            summary, share=share, title=f"{summary.title}, on {share}% of new cases"
        )
    return Examined(
        incoming, problems, changes, outcomes, msgspec.structs.replace(summary, base=base), brought
    )


def submit(
    files: list[tuple[str, bytes]],
    by: User | None,
    note: str = "",
    drafts: Sequence[Draft] = (),
    replaces: Sequence[str] = (),
    retires: Sequence[Reference] = (),
    share: int | None = None,
    token: ApiToken | None = None,
) -> Deployment | Proposal:
    """As `publish`, for whatever a person asks for. Files that change nothing need no sign-off."""
    if sign_off.current().required:
        examined = examine(files, by, note, drafts, replaces, retires, share)
        if examined.changes:
            return _open(examined, by, authors_of(examined.files, by, token))
    files, brought, homeless = brought_scenarios.split(files)
    deployment = publish(files, by, note, drafts, replaces, retires, share=share)
    with transaction.atomic():
        for each, draft in brought_scenarios.save(brought):
            deployment.scenarios += (each.filename,)
            if each.replaces:
                lost_scenarios.note(draft, deployment.by)
    deployment.problems += tuple(homeless)
    return deployment


def propose_act(
    act: Act, title: str, loosenings: Sequence[Loosening], by: User | None, token: ApiToken | None
) -> Proposal:
    """For a change that is no file. Once it is approved, the function under `@act(act.name)` makes it."""
    summary = Summary(title=title, base=summarising.base(), act=act, loosenings=list(loosenings))
    return _open(Examined([], [], [], [], summary), by, authors_of([], by, token))


def propose_again(earlier: Proposal, by: User, token: ApiToken | None) -> Proposal:
    """The same bytes on what is live now. Its authors stay authors."""
    summary = read_summary(earlier.summary)
    if earlier.status != "void":
        raise Problem(409, f"Only a void proposal can be made again, and this one is {earlier.status}.")
    if summary.act:
        raise Problem(409, "It was made against settings that may have changed. Make the change again.")
    if any(id < 0 for each in summary.coverage for id in (*each.passed, *each.failed)):
        raise Problem(409, "The scenarios that came with it were not kept. Deploy its folder again.")
    if why := edited(summary):
        raise Problem(409, f"{why} Publish it again from the modeler.")
    examined = examine(
        contents(summary),
        by,
        summary.note,
        drafts_of(summary),
        summary.replaces,
        retires(summary),
        summary.share,
    )
    if not examined.changes:
        raise Problem(409, "All of it is published already.")
    return _open(
        examined, by, list(dict.fromkeys([*authors_of(examined.files, by, token), *earlier.authors]))
    )


@transaction.atomic
def run_trials_again(proposal: Proposal) -> None:
    administration.lock()
    proposal.refresh_from_db()
    if proposal.status != "open":
        raise Problem(409, "Its evidence was sealed when it was closed.")
    summary = read_summary(proposal.summary)
    files = [ModelFile.read(*each) for each in contents(summary)]
    _begin_trials(proposal, summarising.changes_in(files, summary.replaces, retires(summary)))


def contents(summary: Summary) -> list[tuple[str, bytes]]:
    return [(each.name, source(each.hash)) for each in summary.files]


def retires(summary: Summary) -> list[Reference]:
    return [Reference(each.kind, each.key) for each in summary.retires]  # type: ignore[arg-type]


def drafts_of(summary: Summary) -> list[Draft]:
    return [Draft.objects.get(id=each.model or 0) for each in summary.files if each.revision]


def edited(summary: Summary) -> str | None:
    for file in summary.files:
        if file.revision and not Draft.objects.filter(id=file.model or 0, revision=file.revision).exists():
            return f"{file.title} was edited after it was proposed."
    return None


@transaction.atomic
def _open(examined: Examined, by: User | None, authors: list[str]) -> Proposal:
    administration.lock()
    summary, name = examined.summary, administration.name_of(by)
    if summary.base != summarising.base():
        raise Problem(409, "Something else was published just now. Try again.")
    if why := edited(summary):
        raise Problem(409, f"{why} Reload to see how.")
    content, subjects = msgspec.json.encode(summary), _subjects(summary)
    brought = msgspec.json.encode(examined.brought)
    for earlier in Proposal.objects.filter(status="open", by=name).order_by("id"):
        if (bytes(earlier.summary), bytes(earlier.brought), earlier.authors) == (content, brought, authors):
            return earlier
        if subjects & _subjects(read_summary(earlier.summary)):
            history.close(earlier, "void", by, "Its author proposed another version of it.")
    for file in examined.files:
        Source.objects.get_or_create(hash=content_hash(file.content), defaults={"content": file.content})
    proposal = Proposal.objects.create(by=name, authors=authors, summary=content, brought=brought)
    for draft in dict.fromkeys(file.draft for file in examined.files if file.draft):
        proposal.drafts.create(draft=draft)
    for outcome in (each for each in examined.outcomes if each.saved.id > 0):
        proposal.scenario_runs.create(scenario=outcome.saved, failure=outcome.failure)
    hashes = {each.name: each.hash for each in summary.files}
    history.record(
        proposal, "made", by, title=summary.title, note=summary.note, files=hashes, base=summary.base
    )
    _begin_trials(proposal, examined.changes)
    return proposal


def _subjects(summary: Summary) -> set[tuple[str, str]]:
    return {(each.kind, each.key) for file in summary.files if file.changed for each in file.defines}


def _begin_trials(proposal: Proposal, changes: Sequence[Change]) -> None:
    proposal.trials = [name for name, trial in TRIALS.items() if trial.begin(proposal, changes)]
    proposal.save(update_fields=["trials"])
