"""An id belongs to the file that published it last. Another file takes it only when the publisher says so.

An upload is the same file if it has the same name. A draft is the same file if the published version belongs
to that draft, whatever its name: a copy or a second import is another file.
"""

from collections.abc import Iterator, Mapping, Sequence
from unicodedata import normalize

from msgspec import Struct

from kirto.engine import Definition, Reference
from kirto.engine.models import content_hash
from modeler.files import ModelFile
from modeler.models import Version
from modeler.pinning import latest_definitions

USERS_NAMED = 3


class Takeover(Struct, frozen=True):
    """`file` defines the id of `version`, which came from another file."""

    file: ModelFile
    version: Version

    @property
    def reference(self) -> Reference:
        return self.version.pin.reference

    @property
    def harmless(self) -> bool:
        """An upload with the published bytes makes no new version, unless it is meant to replace the file."""
        return self.file.draft is None and content_hash(self.file.content) == self.version.source_id

    def is_among(self, replaces: Sequence[str]) -> bool:
        return any(same_name(name, self.version.filename) for name in replaces)

    def __str__(self) -> str:
        version, name = self.version, self.version.filename
        other = f"another model named {name}" if same_name(name, self.file.name) else name
        facts = f"version {version.number}, published by {version.deployment.by}"
        if users := [str(user) for user in users_of(self.reference, live_users())]:
            more = f" and {len(users) - USERS_NAMED} more" if len(users) > USERS_NAMED else ""
            facts += f", used by {', '.join(users[:USERS_NAMED])}{more}"
        id = "namespace" if version.kind == "namespace" else "id"
        return (
            f"{self.reference} is already defined by {other} ({facts}). "
            f"Choose another {id}, or say that this file replaces that one."
        )


def same_name(one: str, other: str) -> bool:
    """macOS spells a letter with an accent as two characters."""
    return normalize("NFC", one) == normalize("NFC", other)


def takeovers(files: Sequence[ModelFile]) -> Iterator[Takeover]:
    for file in files:
        for reference in (definition.reference for definition in file.document.definitions):
            version = _holder_of(reference)
            if version is None or _came_from(version, file):
                continue
            if reference.kind != "namespace" or is_imported(reference, files):
                yield Takeover(file, version)


def is_imported(namespace: Reference, files: Sequence[ModelFile]) -> bool:
    """People copy DMN files, namespace and all. That matters only once a file imports the namespace."""
    incoming = {each.reference: each for file in files for each in file.document.definitions}
    decisions = latest_definitions("decision", "namespace") | incoming
    return any(use.target == namespace for each in decisions.values() for use in each.uses)


def _holder_of(reference: Reference) -> Version | None:
    if "\0" in reference.key:
        return None
    latest = Version.objects.filter(key=reference.key, latest=True).select_related("deployment")
    holder = latest.filter(kind=reference.kind).first()
    if holder is None and reference.kind == "process":
        # A start names only the id, and finds a process before a case.
        return latest.filter(kind="case").first()
    return holder


def _came_from(version: Version, file: ModelFile) -> bool:
    return version.draft_id == file.draft.id if file.draft else same_name(version.filename, file.name)


def users_of(reference: Reference, live: Mapping[Reference, Definition]) -> list[Reference]:
    return [
        user
        for user, definition in live.items()
        if user != reference and any(use.target == reference for use in definition.uses)
    ]


def live_users() -> dict[Reference, Definition]:
    """The latest definitions of the kinds that can name another."""
    return latest_definitions("process", "case", "agent", "decision")
