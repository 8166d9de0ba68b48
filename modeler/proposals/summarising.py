"""Works out a proposal's summary from its files and from what is live."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from kirto.engine import Definition, Pin, Reference
from kirto.engine.graphs import graph_of_definition
from kirto.engine.models import content_hash, definition_of
from kirto.engine.scenarios import coverable
from modeler.checking import FileProblem
from modeler.files import ModelFile, type_of
from modeler.models import Offer, Version
from modeler.ownership import takeovers
from modeler.pinning import STARTABLE, source, usable_pins
from modeler.proposals import lost_scenarios
from modeler.proposals.evidence import (
    Coverage,
    Loosening,
    Named,
    ProposedFile,
    Reached,
    Summary,
    digest_of,
)
from modeler.proposals.extensions import LOOSENERS, Change
from modeler.proposals.loosening.unjudged import other
from modeler.saved_scenarios import Outcome

NAMES_IN_TITLE = 3


def base() -> str:
    """What other workspaces offer is part of it."""
    return digest_of(msgspec.json.encode(sorted(usable_pins(), key=lambda pin: pin.reference)))


def changes_in(
    files: Sequence[ModelFile], replaces: Sequence[str], retires: Sequence[Reference]
) -> list[Change]:
    pins = {pin.reference: pin for pin in usable_pins()}
    replacing = [each.file for each in takeovers(files) if each.is_among(replaces)]

    def change(reference: Reference, after: Definition | None, file: ModelFile | None) -> Change:
        if pin := pins.get(reference):
            return Change(reference, definition_of(pin, source), after, source(pin.hash), file)
        return Change(reference, None, after, None, file)

    def is_live(reference: Reference, file: ModelFile) -> bool:
        pin = pins.get(reference)
        return bool(pin and not pin.workspace and pin.hash == content_hash(file.content))

    changed = [
        change(each.reference, each, file)
        for file in files
        for each in file.document.definitions
        if any(file is one for one in replacing) or not is_live(each.reference, file)
    ]
    return [*changed, *(change(reference, None, None) for reference in dict.fromkeys(retires))]


def summarise(
    files: Sequence[ModelFile],
    changes: Sequence[Change],
    outcomes: Sequence[Outcome],
    problems: Sequence[FileProblem],
    note: str,
    replaces: Sequence[str],
    replaced_scenarios: int,
) -> Summary:
    pins = {pin.reference: pin for pin in usable_pins()}
    retired = [each.before for each in changes if each.before and not each.after]
    live = {reference: definition_of(pin, source) for reference, pin in pins.items() if not pin.workspace}
    live |= {each.reference: each.after for each in changes if each.after}
    live = {key: each for key, each in live.items() if all(key != gone.reference for gone in retired)}
    proposed = [_proposed(file, any(each.file is file for each in changes)) for file in files]
    ways = _ways_to([each.reference for each in changes], live)
    known = live | {each.reference: each for each in retired}
    coverage = list(_coverage([known[each] for each in ways if each in live], files, outcomes))
    taken = [each for each in takeovers(files) if each.is_among(replaces)]
    loosenings = [
        *(found for change in changes for found in _loosenings(change, pins)),
        *lost_scenarios.loosenings(coverage, taken, replaced_scenarios),
    ]
    return Summary(
        title=_title([each.title for each in proposed if each.changed], retired),
        note=note,
        base=base(),
        files=proposed,
        replaces=list(replaces),
        retires=[_named(each) for each in retired],
        loosenings=sorted(dict.fromkeys(loosenings), key=lambda each: not each.certain),
        reached=[
            *(
                Reached(
                    _named(known[start]), [_named(known[step]) for step in way if step.kind != "namespace"]
                )
                for start, way in ways.items()
                if way and start.kind != "namespace"
            ),
            *(
                Reached(Named("workspace", offer.to, offer.to), [_named(known[each])])
                for offer in Offer.objects.order_by("to", "key")
                for each in ways
                if (each.kind, each.key) == (offer.kind, offer.key)
            ),
        ],
        coverage=coverage,
        warnings=list(dict.fromkeys(f"{each.file}: {each.message}" for each in problems)),
    )


def _named(definition: Definition) -> Named:
    reference = definition.reference
    return Named(reference.kind, reference.key, definition.name or reference.key)


def _title(changed: list[str], retired: list[Definition]) -> str:
    names = changed or [_named(each).name for each in retired]
    more = f" and {len(names) - NAMES_IN_TITLE} more" if len(names) > NAMES_IN_TITLE else ""
    return f"{'Publish' if changed else 'Retire'} {', '.join(names[:NAMES_IN_TITLE])}{more}"


def _live_version(reference: Reference) -> Version | None:
    return Version.objects.filter(kind=reference.kind, key=reference.key, latest=True).first()


def _proposed(file: ModelFile, changed: bool) -> ProposedFile:
    own = sorted(file.document.definitions, key=lambda each: each.reference.kind == "namespace")
    before = next(filter(None, (_live_version(each.reference) for each in own)), None)
    return ProposedFile(
        name=file.name,
        type=type_of(file.name),
        title=_named(own[0]).name,
        hash=content_hash(file.content),
        changed=changed,
        defines=[_named(each) for each in own if each.reference.kind != "namespace"],
        before=before.source_id if before else None,
        before_version=before.number if before else None,
        model=file.draft.id if file.draft else before.draft_id if before else None,
        revision=file.draft.revision if file.draft else None,
    )


def _loosenings(change: Change, pins: Mapping[Reference, Pin]) -> Iterator[Loosening]:
    definition = change.after or change.before
    assert definition is not None
    found = [each for find in LOOSENERS.get(change.reference.kind, ()) for each in find(change)]
    if not (found or change.before or change.reference.kind in ("namespace", "gate")):
        found.append(other("No version of it is live, so there is none to compare it with."))
    known = {use.target for use in change.before.uses} if change.before else set()
    for use in change.after.uses if change.after else ():
        if use.target not in known and (pin := pins.get(use.target)) and pin.workspace:
            message = f"Now uses {use.target}, which {pin.workspace} can change without a sign-off here."
            found.append(Loosening("access", message, element=use.element))
    return (replace(each, where=each.where or _named(definition).name) for each in found)


def _ways_to(
    changed: Sequence[Reference], live: Mapping[Reference, Definition]
) -> dict[Reference, list[Reference]]:
    """From the changed definitions and all that use them, the shortest way to a changed one."""
    users: dict[Reference, list[Reference]] = {}
    for user, definition in live.items():
        for use in definition.uses:
            users.setdefault(use.target, []).append(user)
    ways: dict[Reference, list[Reference]] = {reference: [] for reference in changed}
    queue = list(ways)
    for used in queue:
        # An agent may name every connection of a type.
        model = live[used].model if used.kind == "connection" and used in live else None
        by_type = users.get(Reference("connection", f"{model.type}:*"), []) if model and model.tools else []
        for user in (*users.get(used, ()), *by_type):
            if user not in ways:
                ways[user] = [used, *ways[used]]
                queue.append(user)
    return ways


def _coverage(
    affected: Sequence[Definition], files: Sequence[ModelFile], outcomes: Sequence[Outcome]
) -> Iterator[Coverage]:
    drafts = {
        each.reference: file.draft.id for file in files if file.draft for each in file.document.definitions
    }
    started = {each.start for each in outcomes if each.start}
    unaffected = {each.reference: each for file in files for each in file.document.definitions}
    definitions = {each.reference: each for each in affected if each.reference.kind in STARTABLE}
    for reference in started - definitions.keys():
        # One that only reaches an unchanged file of the proposal counts too, so that no failure is hidden.
        version = _live_version(reference)
        definitions[reference] = definition_of(version.pin, source) if version else unaffected[reference]
    for reference, definition in sorted(definitions.items(), key=lambda each: each[0]):
        version, own = _live_version(reference), [each for each in outcomes if each.start == reference]
        names, elements = _names(definition), coverable(definition)
        yield Coverage(
            _named(definition),
            drafts.get(reference) or (version.draft_id if version else None),
            passed=[each.saved.id for each in own if not each.failure],
            failed=[each.saved.id for each in own if each.failure],
            elements=len(elements),
            uncovered=[names.get(id, id) for id in elements if not any(id in each.covered for each in own)],
        )


def _names(definition: Definition) -> dict[str, str]:
    names = {id: part.name or id for id, part in graph_of_definition(definition).parts.items()}
    for element in definition.model.elements.values() if definition.reference.kind == "process" else ():
        for flow in element.outgoing:
            names[flow.id] = f"{names[flow.source.id]} → {names[flow.target.id]}"
    return names
