"""Why files cannot go on a share, and what cannot be published while one is running."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from kirto.engine import Definition, Reference
from kirto.engine.models import content_hash, definition_of
from modeler.checking import FileProblem
from modeler.files import ModelFile
from modeler.models import Share
from modeler.pinning import STARTABLE, source, usable_pins

World = Mapping[Reference, Definition]


def _reach(world: World, starts: Iterable[Reference]) -> set[Reference]:
    """These, and all that they use."""
    found = list(starts)
    for reference in found:
        for target in (use.target for use in (world[reference].uses if reference in world else ())):
            found += [each for each in _meant_by(target, world) if each not in found]
    return set(found)


def _meant_by(target: Reference, world: World) -> list[Reference]:
    if not (target.kind == "connection" and target.key.endswith(":*")):
        return [target]
    connections = ((key, each.model) for key, each in world.items() if key.kind == "connection")
    return [key for key, model in connections if f"{model.type}:*" == target.key and model.tools]


class Change:
    """What some files would change, beside what is live."""

    def __init__(self, files: Sequence[ModelFile]) -> None:
        pins = {pin.reference: pin for pin in usable_pins()}
        self.live = {reference: definition_of(pin, source) for reference, pin in pins.items()}
        self.own = {reference: pin.hash for reference, pin in pins.items() if not pin.workspace}
        changed = [
            (each, file)
            for file in files
            for each in file.document.definitions
            if self.own.get(each.reference) != content_hash(file.content)
        ]
        self.files = {each.reference: file for each, file in changed}
        self.after = self.live | {each.reference: each for each, _ in changed}

    def started(self) -> list[Reference]:
        """The live processes and case models whose cases would get something of it."""
        startable = (each for each in self.own if each.kind in STARTABLE)
        return sorted(each for each in startable if not _reach(self.after, [each]).isdisjoint(self.files))

    def promotes(self, share: Share) -> bool:
        hashes = {reference: content_hash(file.content) for reference, file in self.files.items()}
        return all(hashes.get(pin.reference) == pin.hash for pin in share.pins if pin.kind != "namespace")


def obstacles(
    files: Sequence[ModelFile], replaces: Sequence[str], retires: Sequence[Reference], percent: int | None
) -> Iterator[FileProblem]:
    running = list(Share.objects.filter(status="running"))
    if not (running or percent):
        return
    change = Change(files)
    found = list(_unfit(change, files[0], bool(replaces or retires))) if percent else []
    for share in running:
        if percent or not change.promotes(share):
            found += _disturbed(share, change, retires, bool(percent))
    yield from (FileProblem(name, "error", None, None, message) for name, message in dict.fromkeys(found))


def _unfit(change: Change, first: ModelFile, removes: bool) -> Iterator[tuple[str, str]]:
    if removes:
        yield first.name, "nothing can be replaced or retired for only a share of the cases"
    if not change.files:
        yield first.name, "all of this is live already, so there is nothing to try on a share"
    started = change.started()
    reached = _reach(change.after, started)
    for name in {file.name for file in change.files.values()} - {
        file.name for reference, file in change.files.items() if reference in reached
    }:
        yield (
            name,
            "no live process or case model uses this file, so no case could try it; publish it for all",
        )
    for reference in started:
        before, after = change.live[reference], change.after[reference]
        forms = [Reference("form", start.form) for start in before.starts if start.form]
        altered = [each for each in forms if each in change.files]
        if altered or _way_in(before) != _way_in(after):
            how = "its start events, start form and case settings must be the same on both sides"
            file = change.files[altered[0] if altered else reference]
            yield file.name, f"this changes how the {reference} is started; on a share, {how}"


def _way_in(definition: Definition) -> object:
    """A timer is compared as it is written."""
    starts = {
        replace(
            start, timer=start.timer and (start.timer.expression.text, start.timer.zone, start.timer.calendar)
        )
        for start in definition.starts
    }
    return starts, definition.settings


def _disturbed(
    share: Share, change: Change, retires: Sequence[Reference], shared: bool
) -> Iterator[tuple[str, str]]:
    """Publishing checks a file against what is live, and not against the share's versions."""
    tried = {pin.reference: definition_of(pin, source) for pin in share.pins}
    world = change.after | tried
    imported = {use.target for each in world.values() for use in each.uses}
    # Files often have a namespace in common that nothing imports.
    meant = {each for each in tried if each.kind != "namespace" or each in imported}
    used = _reach(world, meant)
    advice = f"is tried on {share.percent}% of new cases. Promote or withdraw that share first."
    for reference in (*change.files, *retires):
        file = change.files.get(reference)
        if reference in used or (file and not _reach(world, [reference]).isdisjoint(meant)):
            yield file.name if file else reference.key, f"This belongs with {share.title}, which {advice}"
    for reference in change.started() if shared else ():
        if not _reach(world, [reference]).isdisjoint(meant):
            name = next(iter(change.files.values())).name
            yield name, f"A case of the {reference} is in one share at most, and {share.title} {advice}"
