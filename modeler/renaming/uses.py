"""Following a rename through the drafts.

A variable is shared by a process or case, the forms and decisions of it that mention the variable, whatever
else uses those, and the calls that pass all variables. A model that is not linked in this way keeps its own
variable of the same name.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from django.db import transaction

from kirto.accounts import notices
from kirto.engine import Reference
from kirto.engine.documents import Unreadable
from modeler import drafting
from modeler.models import Draft, SavedScenario
from modeler.proposals import lost_scenarios
from modeler.renaming import scenario_files
from modeler.renaming.expressions import Renamer
from modeler.renaming.form_sites import form_file
from modeler.renaming.noticing import Rename
from modeler.renaming.sites import File, Site
from modeler.renaming.xml_sites import decision_file, process_file

READERS: dict[str, Callable[[bytes], File]] = {
    "bpmn": process_file,
    "cmmn": process_file,
    "dmn": decision_file,
    "form": form_file,
}
_RUNNING = ("bpmn", "cmmn")


def read(type: str, content: bytes) -> File | None:
    with suppress(Unreadable):
        return READERS[type](content) if type in READERS else None
    return None


class Renaming:
    """One rename, carried out in memory. `own` is the draft being edited, and `file` what its editor has."""

    def __init__(self, own: Draft, file: File, rename: Rename) -> None:
        self.own, self.rename = own, rename
        self.files = {own: file}
        if rename.kind not in ("element", "logic name"):
            others = Draft.objects.filter(type__in=READERS).exclude(id=own.id).order_by("id")
            self.files |= {each: found for each in others if (found := read(each.type, each.file[1]))}
        # By draft, the labels of the places that change, and of those that a person must look at.
        self.changed: dict[Draft, list[str]] = {}
        self.doubtful: dict[Draft, list[str]] = {}
        self.scenarios: list[SavedScenario] = []
        # The other drafts in which the new name already means something.
        self.clashes: list[Draft] = []
        if rename.kind == "variable":
            self._variable(self._sharing([own]))
        elif rename.kind == "logic name":
            self._in_sites(own, file.sites)
        elif rename.kind == "element":
            self._in_scenarios([own], "element")
        elif rename.kind == "output":
            self._output()
        else:
            self._definition()

    def _renamer(self, draft: Draft, old: str) -> Renamer:
        naming = (site.text for site in self.files[draft].sites if site.holds in ("sets", "logic name"))
        return Renamer(old, self.rename.new, list(naming) if draft.type == "dmn" else ())

    def _mentions(self, draft: Draft, name: str) -> bool:
        sites, renamer = self.files[draft].sites, self._renamer(draft, name)
        renamer.new = f"{name}2"
        if any(site.holds == "logic name" and site.text == name for site in sites):
            return False
        return (
            any(site.renamed(renamer) != site.text for site in sites if not site.callee) or renamer.doubts > 0
        )

    def _links(self, draft: Draft) -> set[Reference]:
        file = self.files[draft]
        used = (site for site in file.sites if site.holds in ("form", "decision"))
        return {*file.sharing, *(Reference(site.holds, site.text.strip()) for site in used)}  # type: ignore[arg-type]

    def _sharing(self, start: list[Draft]) -> list[Draft]:
        links = {draft: self._links(draft) for draft in self.files}
        defines = {draft: _defined_by(draft) for draft in self.files}
        found = list(start)
        for draft in found:
            for other in (each for each in self.files if each not in found):
                linked = links[draft] & defines[other] or links[other] & defines[draft]
                if linked and (other.type in _RUNNING or self._mentions(other, self.rename.old)):
                    found.append(other)
        return found

    def _variable(self, sharing: list[Draft]) -> None:
        self.clashes += [
            each for each in sharing if each != self.own and self._mentions(each, self.rename.new)
        ]
        callees = {reference for draft in sharing for reference in _defined_by(draft)}
        for draft, file in self.files.items():
            meant = [s for s in file.sites if (s.callee in callees if s.callee else draft in sharing)]
            self._in_sites(draft, meant)
        self._in_scenarios(sharing, "variable")

    def _definition(self) -> None:
        kind, old, new = self.rename.kind, self.rename.old, self.rename.new
        # Where another draft has the old id, as the original of a copy does, the uses are of that one.
        if any([kind, old] in each.defines for each in self.files if each != self.own):
            return
        for draft, file in self.files.items():
            for site in (each for each in file.sites if each.holds == kind and each.text.strip() == old):
                self._write(draft, site, new)
        if kind == "decision" and (callers := self._callers(old).get(None)):
            self._variable(self._sharing(callers))

    def _callers(self, decision: str) -> dict[str | None, list[Draft]]:
        """By the variable in which they keep its result."""
        found: dict[str | None, list[Draft]] = {}
        for draft, file in self.files.items():
            for variable in dict.fromkeys(kept for called, kept in file.results if called == decision):
                found.setdefault(variable, []).append(draft)
        return found

    def _output(self) -> None:
        """Each reader has its own path to the column, so this is a rename of each of those."""
        file, whole = self.files[self.own], self.rename
        name = max((each for each in file.tables if whole.old.startswith(f"{each}.")), key=len, default=None)
        if name is None:
            return
        table, (old, new) = (
            file.tables[name],
            (each.removeprefix(f"{name}.") for each in (whole.old, whole.new)),
        )
        others = [
            site for site in file.sites if site.holds in ("logic", "tests") and site.owner != table.decision
        ]
        self._in_sites(self.own, others)
        # A decision may read the outputs of one that it requires by their bare names.
        if not any(site.holds in ("sets", "logic name") and site.text == old for site in file.sites):
            self.rename = Rename("variable", old, new)
            self._in_sites(self.own, others)
        # The result of a table with one output is the value itself.
        for variable, callers in self._callers(table.decision).items() if len(table.outputs) > 1 else ():
            holder = variable or (table.decision if table.gives_list else None)
            self.rename = Rename("variable", *(f"{holder}.{each}" if holder else each for each in (old, new)))
            self._variable([each for each in self._sharing(callers) if each != self.own])
        self.rename = whole

    def _write(self, draft: Draft, site: Site, text: str) -> None:
        site.write(text)
        site.text = text
        self.changed.setdefault(draft, []).append(site.label)

    def _in_sites(self, draft: Draft, sites: list[Site]) -> None:
        renamer = self._renamer(draft, self.rename.old)
        for site in sites:
            doubts = renamer.doubts
            if (text := site.renamed(renamer)) != site.text:
                self._write(draft, site, text)
            if renamer.doubts > doubts:
                self.doubtful.setdefault(draft, []).append(site.label)

    def _in_scenarios(self, drafts: list[Draft], kind: str) -> None:
        for stored in SavedScenario.objects.filter(draft__in=drafts).order_by("id"):
            saved = next((each for each in self.scenarios if each == stored), stored)
            text = scenario_files.renamed(saved.text, kind, self.rename.old, self.rename.new)
            if text != saved.text:
                saved.text = text
                self.scenarios += [saved] if saved is stored else []

    def places(self, by_draft: dict[Draft, list[str]]) -> Iterator[dict[str, object]]:
        for draft, labels in by_draft.items():
            yield {"model": draft.id, "name": draft.name, "labels": list(dict.fromkeys(labels))}

    @transaction.atomic
    def save(self, by: str) -> bytes | None:
        """Saves all but the edited draft, whose new content goes back to its editor. Raises `Conflict`."""
        for draft in (each for each in self.changed if each != self.own):
            drafting.save(draft.id, self.files[draft].written(), draft.revision, by)
        for saved in self.scenarios:
            saved.save()
            lost_scenarios.note(saved.draft_id, by)
            notices.announce("scenarios")
        return self.files[self.own].written() if self.own in self.changed else None


def _defined_by(draft: Draft) -> set[Reference]:
    return {Reference(*each) for each in draft.defines}
