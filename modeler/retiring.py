"""A retired definition keeps its versions, which running cases go on using. No new case gets it."""

from collections.abc import Iterator, Sequence
from typing import get_args

from msgspec import Struct

from kirto.engine import Reference
from kirto.engine.documents import Kind
from modeler.files import ModelFile
from modeler.models import Offer, Version
from modeler.ownership import live_users, same_name, users_of
from modeler.pinning import latest_definitions


class LeftBehind(Struct, frozen=True):
    """`file` published `version` and no longer defines it, as after a change of id."""

    file: ModelFile
    version: Version

    @property
    def reference(self) -> Reference:
        return self.version.pin.reference

    def __str__(self) -> str:
        return f"this file no longer defines {self.reference}, which stays live until it is retired"


def reference_in(text: str) -> Reference:
    kind, _, key = text.partition(":")
    if kind not in get_args(Kind) or not key or "\0" in key:
        raise ValueError(f"Expected a kind and an id, such as connection:bank; found {text!r}.")
    return Reference(kind, key)  # type: ignore[arg-type]


def left_behind(files: Sequence[ModelFile]) -> Iterator[LeftBehind]:
    defined = {each.reference for file in files for each in file.document.definitions}
    live = Version.objects.filter(latest=True).exclude(kind="namespace").order_by("id")
    for file in (file for file in files if file.document.definitions):
        own = (
            live.filter(draft=file.draft)
            if file.draft
            else [version for version in live if same_name(version.filename, file.name)]
        )
        yield from (LeftBehind(file, version) for version in own if version.pin.reference not in defined)


def users(reference: Reference, files: Sequence[ModelFile], retires: Sequence[Reference]) -> list[str]:
    """What would still need it, once these files are published and those definitions retired."""
    incoming = {each.reference: each for file in files for each in file.document.definitions}
    # A DMN file with no decision of its own may still import another.
    live = latest_definitions("namespace") | live_users()
    staying = {key: each for key, each in (live | incoming).items() if key not in retires}
    offers = Offer.objects.filter(kind=reference.kind, key=reference.key).order_by("to")
    return [*map(str, users_of(reference, staying)), *(f"the offer to {offer.to}" for offer in offers)]


def obstacles(retires: Sequence[Reference], files: Sequence[ModelFile]) -> Iterator[tuple[str, str]]:
    """Why these cannot be retired, each with the file that it is about."""
    defined = {each.reference: file for file in files for each in file.document.definitions}
    for reference in retires:
        version = Version.objects.filter(kind=reference.kind, key=reference.key, latest=True).first()
        if reference in defined:
            yield defined[reference].name, f"{reference} cannot be both published and retired"
        elif version is None:
            yield reference.key, f"{reference} is not live, so it cannot be retired"
        elif needed := users(reference, files, retires):
            yield version.filename, f"{reference} cannot be retired while it is used by {', '.join(needed)}"
