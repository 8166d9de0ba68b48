"""A workspace as a folder: its live files as they were published, and their models' scenarios.

The same workspace always gives the same paths and bytes. A scenario's file name begins with that of its
model, which is how a deployment of the folder gives it back to that model.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from django.db import transaction
from django.utils.text import slugify
from msgspec import Struct

from kirto.accounts import notices
from kirto.api.problems import Unacceptable
from kirto.engine.models import compiled
from kirto.engine.scenarios import parse
from kirto.engine.scenarios.errors import ScenarioError
from kirto.engine.scenarios.files import SUFFIX, model_file_of
from modeler.models import Draft, SavedScenario, Version
from modeler.ownership import same_name
from modeler.pinning import source

# What some file system refuses in a name, and the dot that would hide the file.
UNPORTABLE = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.')


class Folder(Struct):
    """`findings` say where deploying the files would not give what is live."""

    files: dict[str, bytes] = {}
    findings: list[str] = []


def folder() -> Folder:
    live = Version.objects.filter(latest=True).exclude(kind="namespace")
    # A file that only gathers imports has nothing but its namespace.
    bare = Version.objects.filter(latest=True).exclude(draft__in=live.values("draft"))
    by_draft: dict[int, list[Version]] = defaultdict(list)
    for version in (*live.order_by("kind", "key"), *bare.order_by("key")):
        by_draft[version.draft_id].append(version)
    found, files = Folder(), list[tuple[Version, str]]()
    for versions in by_draft.values():
        newest = max(versions, key=lambda version: version.deployment_id)
        if newest.kind != "namespace" or len(_defined_by(newest)) == 0:
            found.findings += _differences(newest, versions)
            files.append((newest, UNPORTABLE.sub("_", normalize("NFC", newest.filename))))
    names = Counter(name.casefold() for _, name in files)
    taken: Counter[str] = Counter()
    for version, name in files:
        if not same_name(name, version.filename):
            found.findings.append(f"{version.filename} is written as {name}, which any system can hold.")
        # Models that share a file name each get a folder.
        above = f"{_unique(version.key, taken)}/" if names[name.casefold()] > 1 else ""
        found.files[above + name] = source(version.source_id)
        found.files |= {f"{above}{name}.{own}": text for own, text in _scenarios(version.draft_id)}
    return Folder(dict(sorted(found.files.items())), found.findings)


def _defined_by(version: Version) -> list[str]:
    document = compiled(version.filename, version.source_id, source)
    return [str(each.reference) for each in document.definitions if each.reference.kind != "namespace"]


def _differences(newest: Version, live: list[Version]) -> Iterator[str]:
    name, defined = newest.filename, _defined_by(newest)
    references = [str(version.pin.reference) for version in live if version.kind != "namespace"]
    for gone in (each for each in references if each not in defined):
        yield f"The {gone} is left out: it is live, but {name} no longer defines it. Retire it."
    for extra in (each for each in defined if each not in references):
        yield f"{name} still defines the {extra}, which was retired or replaced. Remove it from the file."


def _unique(name: str, taken: Counter[str]) -> str:
    slug = slugify(name)[:60] or "unnamed"
    taken[slug] += 1
    return slug if taken[slug] == 1 else f"{slug}.{taken[slug]}"


def _name_in(text: str) -> str:
    return parse(text)[0].name


def _scenarios(draft: int) -> Iterator[tuple[str, bytes]]:
    """They go by the name in their text, since only that is the same in every workspace."""
    taken: Counter[str] = Counter()
    for text in sorted(set(SavedScenario.objects.filter(draft=draft).values_list("text", flat=True))):
        yield _unique(_name_in(text), taken) + SUFFIX, text.encode()


@transaction.atomic
def keep_scenarios(files: Iterable[tuple[str, str]]) -> tuple[list[str], list[str]]:
    """Each replaces its model's scenario of that name. Gives those saved, and those with no model."""
    saved, homeless, of_draft = [], [], defaultdict[int, dict[str, str]](dict)
    live = list(Version.objects.filter(latest=True).order_by("id"))
    for filename, text in files:
        try:
            start = parse(text)[0].start
        except ScenarioError as error:
            raise Unacceptable(f"{filename}: {error}") from None
        named = [each for each in live if same_name(each.filename, model_file_of(filename) or "")]
        if version := next((each for each in named if each.key == start), named[0] if named else None):
            of_draft[version.draft_id][text] = filename
        else:
            homeless.append(filename)
    for draft in Draft.objects.filter(id__in=of_draft).order_by("id").select_for_update().only("id"):
        incoming, present = of_draft[draft.id], dict(draft.scenarios.values_list("id", "text"))
        for text in (each for each in incoming if each not in present.values()):
            name = _name_in(text)
            replaced = (id for id, old in present.items() if old not in incoming and _name_in(old) == name)
            if id := next(replaced, None):
                draft.scenarios.filter(id=id).delete()
                del present[id]
            draft.scenarios.create(name=name or incoming[text], text=text)
            saved.append(incoming[text])
    if saved:
        notices.announce("scenarios")
    return saved, homeless
