"""A workspace as a folder: its live files as they were published, and their models' scenarios.

The same workspace always gives the same paths and bytes. A scenario's file name begins with that of its
model, which is how a deployment of the folder gives it back to that model.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from unicodedata import normalize

from django.utils.text import slugify
from msgspec import Struct

from kirto.engine.models import compiled
from kirto.engine.scenarios import parse
from kirto.engine.scenarios.files import SUFFIX
from modeler.models import SavedScenario, Version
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
