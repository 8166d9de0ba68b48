"""Creating and saving drafts. No save overwrites work that its author has not seen."""

from typing import Any

from django.db import transaction

from kirto.accounts import notices
from kirto.engine import Document, Reference, read_document
from kirto.engine.models import content_hash
from modeler.files import ModelFile, as_utf8, defined_in, type_of
from modeler.models import Draft, Version
from modeler.ownership import same_name
from modeler.proposals import history


class Conflict(Exception):
    """Someone else saved first. What was to be saved is kept as `copy`."""

    def __init__(self, draft: Draft, copy: Draft) -> None:
        super().__init__(f"{draft.updated_by} saved this draft while you were editing it.")
        self.copy = copy


def _write(draft: Draft, content: bytes, document: Document, by: str) -> Draft:
    """A draft that does not read at the moment keeps the name and the definitions that it had."""
    draft.editors = list(dict.fromkeys([*draft.authors, by]))
    draft.content, draft.digest, draft.updated_by = content, content_hash(content), by
    if defines := defined_in(document):
        # The file goes by the same definition for as long as it has it, whatever is added.
        known = draft.defines[:1]
        draft.defines = sorted(defines, key=lambda each: each not in known)
        main = [each for each in document.definitions if each.reference.kind != "namespace"][
            defines.index(draft.defines[0])
        ]
        draft.name = (main.name or main.reference.key).replace("\0", "")
    draft.save()
    notices.announce("models")
    return draft


def create(filename: str, content: bytes, by: str, name: str = "") -> Draft:
    """`content` is UTF-8."""
    draft = Draft(type=type_of(filename), filename=filename, name=name or filename.partition(".")[0])
    return _write(draft, content, read_document(filename, content), by)


def save(id: int, content: bytes, revision: int, by: str) -> Draft:
    with transaction.atomic():
        if (
            seen := Draft.objects.filter(id=id, revision=revision)
            .exclude(digest=content_hash(content))
            .first()
        ):
            history.void_with(seen, by, "edited")
        draft = Draft.objects.select_for_update().get(id=id)
        if content_hash(content) == draft.digest:
            return draft
        if draft.revision == revision:
            draft.revision += 1
            return _write(draft, content, read_document(draft.filename, content), by)
        copy = create(draft.filename, content, by)
        copy.name = f"{draft.name} ({by}'s copy)"
        copy.editors = list(dict.fromkeys([*draft.authors, by]))
        copy.save()
    raise Conflict(draft, copy)


def _draft_of_upload(file: ModelFile, replacing: bool) -> Draft | None:
    """A file that replaces another leaves that one's draft alone."""
    hash = content_hash(file.content)
    versions = [
        version
        for kind, key in defined_in(file.document)
        for version in Version.objects.filter(kind=kind, key=key)
        if same_name(version.filename, file.name)
        or (version.latest and version.source_id == hash and not replacing)
    ]
    return max(versions, key=lambda version: (version.latest, version.id)).draft if versions else None


def follow(file: ModelFile, by: str, replacing: bool) -> Draft:
    """The draft of a file that is being published. It takes the file's content unless it has changes."""
    content, origin = as_utf8(file.name, file.content), file.draft
    known = origin or _draft_of_upload(file, replacing)
    draft = Draft.objects.select_for_update().get(id=known.id) if known else create(file.name, content, by)
    replaceable = draft.digest == (origin.digest if origin else draft.published_digest)
    draft.published_digest = content_hash(content)
    if replaceable and draft.digest != draft.published_digest:
        draft.revision += 1
        return _write(draft, content, file.document, by)
    draft.save(update_fields=["published_digest"])
    return draft


def holder_of(file: ModelFile, by: str) -> Draft:
    """The draft of a file that goes on a share. It is left as it is until the file is live."""
    known = file.draft or _draft_of_upload(file, replacing=False)
    return known or create(file.name, as_utf8(file.name, file.content), by)


def reachable(draft: Draft, unpublished_only: bool) -> list[Draft]:
    """The draft, then the drafts of all that it refers to, directly or not."""
    published = {Reference(*each[:2]): each[2] for each in _latest_versions()}
    defines = dict(Draft.objects.order_by("-id").values_list("id", "defines"))
    drafted = {Reference(*each): id for id, references in defines.items() for each in references}
    found, defined = [draft], set[Reference]()
    for each in found:
        definitions = read_document(*each.file).definitions
        defined |= {definition.reference for definition in definitions}
        for target in (use.target for definition in definitions for use in definition.uses):
            id = published.get(target) or drafted.get(target)
            # A draft whose id has changed no longer stands for what it published.
            renamed = id and target.kind != "namespace" and [target.kind, target.key] not in defines[id]
            skip = target in defined or renamed or (unpublished_only and target in published)
            if id and not skip and all(other.id != id for other in found):
                found.append(Draft.objects.get(id=id))
    return found


def published_together(*drafts: Draft) -> list[Draft]:
    """These drafts, with those that they need and that have never been published."""
    needed = (each for draft in drafts for each in reachable(draft, unpublished_only=True))
    return list(dict.fromkeys((*drafts, *needed)))


def changed_with(*drafts: Draft) -> list[Draft]:
    """The other published drafts that Play would use with these, and that have unpublished changes.

    One that is being tried on a share is left out, since to publish it would be to promote it.
    """
    together = published_together(*drafts)
    tried = set(Version.objects.filter(deployment__share__status="running").values_list("draft", flat=True))
    played = dict.fromkeys(each for draft in drafts for each in reachable(draft, unpublished_only=False))
    changed = (each for each in played if each.digest != each.published_digest)
    return [each for each in changed if each not in together and each.id not in tried]


def _latest_versions() -> list[tuple[Any, ...]]:
    return list(Version.objects.filter(latest=True).values_list("kind", "key", "draft"))
