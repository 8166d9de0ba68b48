"""What an edit has renamed, told from a file before and after it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from modeler.renaming.sites import File

# An "element" is a step's id or name. A "logic name" is a decision's name, and a "decision" its id.
# An "output" is a table's column, after the name of its decision and a dot.
Kind = Literal["variable", "logic name", "element", "decision", "output", "form"]


class Rename(Struct, frozen=True):
    kind: Kind
    old: str
    new: str


def _given_names(file: File) -> dict[tuple[Kind, str], list[str]]:
    names: dict[tuple[Kind, str], list[str]] = defaultdict(list)
    for site in file.sites:
        if site.holds in ("sets", "logic name") and not site.callee:
            names["variable" if site.holds == "sets" else "logic name", site.owner].append(site.text.strip())
    return names


def _of_names(before: File, after: File) -> Iterator[Rename]:
    now = _given_names(after)
    for (kind, owner), earlier in _given_names(before).items():
        if len(later := now.get((kind, owner), [])) == len(earlier):
            for old, new in zip(earlier, later, strict=True):
                if old != new and later.count(old) < earlier.count(old):
                    yield Rename(kind, old, new)


def _of_elements(before: File, after: File) -> Iterator[Rename]:
    was, now = ({each.id: each for each in file.elements} for file in (before, after))
    names = {each.name for each in after.elements}
    added = [each for each in after.elements if each.id not in was]
    for old in before.elements:
        if old.id not in now:
            twins = [each for each in added if (each.name, each.type) == (old.name, old.type)]
            if len(twins) == 1:
                yield Rename(old.kind, old.id, twins[0].id)
        elif old.kind == "element" and old.name not in names and old.name not in now:
            yield Rename("element", old.name, now[old.id].name)


def _of_outputs(before: File, after: File) -> Iterator[Rename]:
    for name in before.tables.keys() & after.tables.keys():
        earlier, later = before.tables[name].outputs, after.tables[name].outputs
        for old, new in zip(earlier, later, strict=True) if len(earlier) == len(later) else ():
            if old and new and old not in later:
                yield Rename("output", f"{name}.{old}", f"{name}.{new}")


def renames(before: File, after: File) -> list[Rename]:
    found = dict.fromkeys(
        (*_of_names(before, after), *_of_elements(before, after), *_of_outputs(before, after))
    )
    named = [each for each in found if each.old and each.new]
    # Renaming a group of a form changes the path of each field in it.
    return [each for each in named if not any(each.old.startswith(f"{other.old}.") for other in named)]
