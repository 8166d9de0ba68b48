"""What a new case pins: the latest version of everything it can reach."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from secrets import randbelow
from typing import NamedTuple
from uuid import uuid4

from django.db import connection
from django.db.models import QuerySet
from msgspec.structs import replace

from kirto import workspaces
from kirto.engine import Definition, Pin, Reference, Refused
from kirto.engine.documents import Use
from kirto.engine.models import MissingDefinition, compiled, pin_closure
from modeler.models import ONLY_TRIED, Catalogue, Offer, Share, Source, Version

STARTABLE = ("process", "case")


class UnknownDefinition(MissingDefinition):
    def __init__(self, key: str, kind: str | None, version: int | None) -> None:
        self.use = Use(Reference("process", key))
        at = f" at version {version}" if version else ""
        LookupError.__init__(self, f"no {kind or 'process or case'} '{key}' is published{at}")


@lru_cache(maxsize=256)
def source(hash: str) -> bytes:
    content = Source.objects.filter(hash=hash).values_list("content", flat=True).first()
    if content is None:
        raise LookupError(f"no published file has the hash {hash}")
    return bytes(content)


def latest_pins(kind: str, offered: bool = False) -> list[Pin]:
    """The workspace's own. With `offered`, also those of other workspaces that it may use."""
    return [pin for pin in _usable(_stamp()).values() if pin.kind == kind and (offered or not pin.workspace)]


def usable_pins() -> list[Pin]:
    return list(_usable(_stamp()).values())


def latest_definitions(*kinds: str) -> dict[Reference, Definition]:
    pins = (pin for pin in _usable(_stamp()).values() if pin.kind in kinds and not pin.workspace)
    return {
        pin.reference: definition
        for pin in pins
        for definition in compiled(pin.filename, pin.hash, source).definitions
        if definition.reference == pin.reference
    }


def called_by_others() -> frozenset[Reference]:
    """The processes and cases that another of the latest ones calls."""
    return _called(_stamp())


@lru_cache(maxsize=128)
def _called(stamp: object) -> frozenset[Reference]:
    callers = latest_definitions(*STARTABLE).items()
    return frozenset(use.target for own, each in callers for use in each.uses if use.target != own)


def pins_for(
    key: str, kind: str | None = None, version: int | None = None, retired: bool = False
) -> tuple[Reference, tuple[Pin, ...]]:
    """With no kind, a process or else a case. Raises `MissingDefinition`.

    With `retired`, it also finds what has been retired, for the sake of the cases that were started on it.
    """
    try:
        return _pins_for(_stamp(), key, kind, version, False)
    except MissingDefinition:
        if not retired:
            raise
        return _pins_for(_stamp(), key, kind, version, True)


class Side(NamedTuple):
    """What a new case would pin. It has a `share` if it was drawn for one, whichever side it got."""

    definition: Reference
    pins: tuple[Pin, ...]
    share: int | None = None
    on_share: bool = False


def sides_for(key: str, kind: str | None, version: int | None) -> list[Side]:
    """The side that is drawn for a new case, and then the other if a share is running.

    To name the live version, as a start form does, is to name none. Raises `MissingDefinition` or `Refused`.
    """
    stamp = _stamp()
    tried = _tried(stamp, key, kind) if _running_shares(stamp) else None
    if tried:
        percent, live, other = tried
        if version in (None, live.pins[0].version):
            return [other, live] if randbelow(100) < percent else [live, other]
        if version == other.pins[0].version:
            raise Refused(f"version {version} is tried on a share of new cases, so it cannot be asked for")
    return [Side(*_pins_for(stamp, key, kind, version, False))]


def is_current(pin: Pin) -> bool:
    """Whether it is live, or tried on a running share."""
    stamp = _stamp()
    return pin == _usable(stamp).get(pin.reference) or any(pin in pins for *_, pins in _running_shares(stamp))


@lru_cache(maxsize=128)
def _running_shares(stamp: object) -> list[tuple[int, int, list[Pin]]]:
    return [(share.id, share.percent, share.pins) for share in Share.objects.filter(status="running")]


@lru_cache(maxsize=512)
def _tried(stamp: object, key: str, kind: str | None) -> tuple[int, Side, Side] | None:
    """The percentage, the live side and the other one, if a running share reaches this definition."""
    try:
        root, live = _pins_for(stamp, key, kind, None, False)
    except MissingDefinition:
        return None
    for id, percent, pins in _running_shares(stamp):
        if (other := _closure(root, _usable(stamp) | {pin.reference: pin for pin in pins})) != live:
            return percent, Side(root, live, id), Side(root, other, id, on_share=True)
    return None


def _closure(root: Reference, chosen: dict[Reference, Pin]) -> tuple[Pin, ...]:
    # An agent's allowlist takes in an offered connection only by naming it.
    connections = [pin for pin in chosen.values() if pin.kind == "connection" and not pin.workspace]
    return pin_closure(root, chosen.get, source, connections=lambda: connections)


def received() -> QuerySet[Offer]:
    """What other workspaces offer to this one."""
    return Offer.everywhere.filter(to=workspaces.current())


def offered_versions(reference: Reference) -> QuerySet[Version]:
    """Every version of what another workspace offers under this name."""
    owners = received().filter(kind=reference.kind, key=reference.key).values("workspace")
    return Version.everywhere.filter(workspace__in=owners, kind=reference.kind, key=reference.key)


def restamp(names: Iterable[str]) -> None:
    """Call it in the transaction that changes what these workspaces can pin."""
    rows = [Catalogue(workspace=name, stamp=uuid4().hex) for name in sorted(set(names))]
    Catalogue.everywhere.bulk_create(
        rows, update_conflicts=True, unique_fields=["workspace"], update_fields=["stamp"]
    )


def _stamp() -> object:
    with connection.cursor() as cursor:
        cursor.execute("SELECT stamp FROM modeler_catalogue WHERE workspace = %s", [workspaces.current()])
        return workspaces.current(), cursor.fetchone()


def _own() -> dict[Reference, Pin]:
    pins = (version.pin for version in Version.objects.filter(latest=True).order_by("key"))
    return {pin.reference: pin for pin in pins}


def _pins_of(offer: Offer) -> Iterator[Pin]:
    """A decision comes with the files that it imports. A process comes as its stand-in."""
    with workspaces.within(offer.workspace):
        theirs = _own()
    root = next(pin for pin in theirs.values() if (pin.kind, pin.key) == (offer.kind, offer.key))
    if offer.stand_in_id:
        pins: Iterable[Pin] = [replace(root, hash=offer.stand_in_id, filename=f"{offer.key}.bpmn")]
    else:
        pins = pin_closure(root.reference, theirs.get, source, strict=False)
    return (replace(pin, workspace=offer.workspace) for pin in pins)


@lru_cache(maxsize=128)
def _usable(stamp: object) -> dict[Reference, Pin]:
    """A workspace's own model comes before an offered one of the same name."""
    offered = {pin.reference: pin for offer in received().order_by("-pk") for pin in _pins_of(offer)}
    own = _own()
    return own | {reference: pin for reference, pin in offered.items() if reference not in own}


@lru_cache(maxsize=512)
def _pins_for(
    stamp: object, key: str, kind: str | None, version: int | None, retired: bool
) -> tuple[Reference, tuple[Pin, ...]]:
    latest = _usable(stamp)
    if retired:
        earlier = Version.objects.filter(latest=False).exclude(ONLY_TRIED).order_by("number")
        latest = {row.pin.reference: row.pin for row in earlier} | latest
    own = [pin for pin in latest.values() if not pin.workspace]
    kinds = (kind,) if kind else STARTABLE
    root = next((pin for each in kinds for pin in own if (pin.kind, pin.key) == (each, key)), None)
    if root is not None and version is not None:
        row = Version.objects.filter(kind=root.kind, key=key, number=version).first()
        root = row.pin if row else None
    if root is None:
        raise UnknownDefinition(key, kind, version)
    return root.reference, _closure(root.reference, latest | {root.reference: root})
