"""Changing what is live: all of it, or none.

Every publication, return to an old version and retirement goes through `publish`.
"""

from collections.abc import Callable, Sequence

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from kirto import workspaces
from kirto.accounts import administration, notices, secrets, sign_off
from kirto.accounts.models import User
from kirto.engine import Definition, Reference
from kirto.engine.models import content_hash
from kirto.engine.timers import TimerError, first_due
from modeler import drafting
from modeler.calendars.fixing import ending_holidays, fix_holidays
from modeler.checking import FileProblem, approval_warnings, conflicts, data_problems, own_problems
from modeler.environment import address_warnings, sendings
from modeler.files import ModelFile
from modeler.models import Deployment, Draft, Offer, Source, StartSubscription, Version
from modeler.ownership import Takeover, takeovers
from modeler.pinning import restamp
from modeler.proposals import history
from modeler.shares import lifecycle
from modeler.shares.obstacles import Change, obstacles
from modeler.trials.tool_definitions import pin_tools

# Each is called in the transaction of a publication, once the latest versions have changed.
FOLLOWERS: list[Callable[[], None]] = []


class NotPublished(Exception):
    def __init__(self, problems: list[FileProblem]) -> None:
        errors = [problem for problem in problems if problem.severity == "error"]
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        super().__init__(f"Nothing was published. {errors[0].file}: {errors[0].message}{more}")
        self.problems = problems


def publish(
    files: list[tuple[str, bytes]],
    by: User | None,
    note: str = "",
    drafts: Sequence[Draft] = (),
    replaces: Sequence[str] = (),
    retires: Sequence[Reference] = (),
    signer: User | None = None,
    share: int | None = None,
) -> Deployment:
    """A definition whose file is unchanged keeps its version. `by` is None for the server's own doing.

    `drafts` are those that the files came from, in the same order. `replaces` names the published files whose
    ids these files may take. `retires` are the definitions that no new case may use afterwards.
    Where sign-off is required, a change needs the `signer` of its proposal; see `proposals.proposing.submit`.
    With `share`, only that percentage of new cases gets the new versions.
    """
    incoming, problems = checked(files, by, drafts, replaces, retires, share)
    with transaction.atomic():
        # The administration record's head is the lock that puts deployments in order.
        hashes = {file.name: content_hash(file.content) for file in incoming}
        if incoming:
            administration.record("deployment.published", by, note=note, files=hashes)
        for reference in dict.fromkeys(retires):
            administration.record("definition.retired", by, definition=str(reference), note=note)
        # Another deployment may have come between.
        problems += [*conflicts(incoming, replaces, retires), *obstacles(incoming, replaces, retires, share)]
        _refuse_errors(problems)
        taken = [takeover for takeover in takeovers(incoming) if takeover.is_among(replaces)]
        deployment = Deployment.objects.create(by=administration.name_of(by), note=note)
        for file in incoming:
            _publish_file(
                file, deployment, by, signer, [each for each in taken if each.file is file], bool(share)
            )
        for reference in retires:
            _supersede(reference)
        if share:
            lifecycle.begin(deployment, share, Change(incoming), by)
        deployment.promoted = tuple(lifecycle.note_promotions(deployment, by))
        if retires or deployment.definitions:
            if signer is None and sign_off.current().required:
                name, why = incoming[0].name if incoming else retires[0].key, "a change here needs a sign-off"
                raise NotPublished([FileProblem(name, "error", None, None, why)])
            history.void_all(signer or by)
        for follow in FOLLOWERS:
            follow()
        restamp([workspaces.current(), *Offer.objects.values_list("to", flat=True)])
        notices.announce("models")
    deployment.problems = tuple(problems)
    return deployment


def checked(
    files: list[tuple[str, bytes]],
    by: User | None,
    drafts: Sequence[Draft],
    replaces: Sequence[str],
    retires: Sequence[Reference],
    share: int | None,
) -> tuple[list[ModelFile], list[FileProblem]]:
    """The files as they would be published, and their warnings. Raises `NotPublished`."""
    incoming, problems = [], []
    for index, (name, content) in enumerate(files):
        file, unpinned = pin_tools(ModelFile.read(name, content, drafts[index] if drafts else None), by)
        incoming.append(file := fix_holidays(file))
        problems += [*unpinned, *ending_holidays(file)]
    problems = [*own_problems(incoming), *data_problems(incoming)[0], *problems]
    _refuse_errors([*problems, *conflicts(incoming, replaces, retires)])
    _refuse_errors([*problems, *obstacles(incoming, replaces, retires, share)])
    problems += [*approval_warnings(incoming), *address_warnings(incoming)]
    return incoming, problems


def _refuse_errors(problems: list[FileProblem]) -> None:
    if any(problem.severity == "error" for problem in problems):
        raise NotPublished(problems)


def _publish_file(
    file: ModelFile,
    deployment: Deployment,
    by: User | None,
    signer: User | None,
    taken: list[Takeover],
    shared: bool,
) -> None:
    for takeover in taken:
        what, other = str(takeover.reference), takeover.version.filename
        administration.record("definition.replaced", by, definition=what, file=file.name, replaced=other)
    name = deployment.by
    draft = drafting.holder_of(file, name) if shared else drafting.follow(file, name, replacing=bool(taken))
    hash = content_hash(file.content)
    source, _ = Source.objects.get_or_create(hash=hash, defaults={"content": file.content})
    for definition in file.document.definitions:
        reference = definition.reference
        previous = Version.objects.filter(kind=reference.kind, key=reference.key, latest=True).first()
        try:
            try:
                _pair(definition, by)
            except secrets.NotPaired:
                # Whoever signs a proposal off may be the one who can allow its secrets.
                _pair(definition, signer or by)
            if previous is None or previous.source_id != hash or taken:
                tried = Version.objects.filter(deployment__share__status="running", source=source)
                version = tried.filter(kind=reference.kind, key=reference.key).first()
                version = version or _add_version(definition, file.name, source, deployment, draft)
                if not shared:
                    _make_live(version, definition)
        except (secrets.SecretError, TimerError) as error:
            raise NotPublished([FileProblem(file.name, "error", None, None, str(error))]) from error


def _pair(definition: Definition, by: User | None) -> None:
    for sending in sendings(definition):
        secrets.pair(sending.secret, sending.origin, by, sending.oauth2)


def _supersede(reference: Reference) -> None:
    """Running cases keep the version. Nothing starts on it any more."""
    latest = Version.objects.filter(kind=reference.kind, key=reference.key, latest=True)
    StartSubscription.objects.filter(version__in=latest).delete()
    latest.update(latest=False)


def _add_version(
    definition: Definition,
    filename: str,
    source: Source,
    deployment: Deployment,
    draft: Draft,
) -> Version:
    reference = definition.reference
    last = Version.objects.filter(kind=reference.kind, key=reference.key).aggregate(last=Max("number"))[
        "last"
    ]
    return Version.objects.create(
        kind=reference.kind,
        key=reference.key,
        number=(last or 0) + 1,
        name=definition.name.replace("\0", ""),
        filename=filename,
        source=source,
        deployment=deployment,
        draft=draft,
        latest=False,
    )


def _make_live(version: Version, definition: Definition) -> None:
    _supersede(definition.reference)
    version.latest = True
    version.save(update_fields=["latest"])
    for start in definition.starts:
        subscription = StartSubscription(version=version, element=start.element, trigger=start.trigger)
        if start.trigger in ("message", "signal"):
            subscription.name = start.name
            subscription.save()
        elif start.trigger == "timer" and (due := first_due(start.timer, timezone.now())):
            subscription.due, subscription.cycle = due.at, due.cycle
            subscription.save()
