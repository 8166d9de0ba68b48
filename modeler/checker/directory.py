"""Secrets, groups and people that a model names. They may be added later, so a missing one is a warning."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Protocol

from kirto.engine import Definition
from kirto.engine.expressions.juel import OPENING
from kirto.engine.graphs import Part
from kirto.engine.work import HumanWork, names_in
from modeler.checker.findings import Finding, Source, Word, slip_for


class Directory(Protocol):
    """Whoever may read a model may not list people or secrets, so no name is suggested for those."""

    def groups(self) -> Collection[str]: ...
    def has_person(self, name: str) -> bool: ...
    def has_secret(self, name: str) -> bool: ...


def strangers(definition: Definition, parts: Iterable[Part], directory: Directory) -> Iterator[Finding]:
    model, kind = definition.model, definition.reference.kind
    groups: list[tuple[str | None, str]] = [(None, ", ".join(definition.settings.startable_by))]
    people: list[tuple[str | None, str]] = []
    for part in parts:
        if isinstance(work := part.work, HumanWork):
            people += (
                (part.id, each.literal or "") for each in (work.assignee, work.candidate_users) if each
            )
            groups += ((part.id, each.literal or "") for each in [work.candidate_groups] if each)
            if to := work.escalation:
                people += ((part.id, each.literal or "") for each in [to.users] if each)
                groups += ((part.id, each.literal or "") for each in [to.groups] if each)
    if kind == "agent":
        for field, who in (("approvers", model.approvers), ("asks", model.asks)):
            groups += ((field, name) for name in (who.groups if who else ()))
            people += ((field, name) for name in ((*who.users, who.assignee) if who else ()) if name)
    secrets = model.secret_refs if kind == "connection" else [model.secret_ref] if kind == "agent" else []
    for name in secrets:
        if name and not directory.has_secret(name):
            message = f"there is no secret '{name}'; it can be added under Admin, Secrets"
            yield Source("secretRef").finding("warning", message)
    for source, name in _missing(people, directory.has_person):
        yield source.finding("warning", f"there is no active user '{name}' here", Word(name, "symbol"))
    for source, name in _missing(groups, lambda name: name in directory.groups()):
        near = slip_for(name, directory.groups())
        yield source.finding("warning", f"there is no group '{name}'", Word(name, "symbol"), near)


def _missing(
    texts: list[tuple[str | None, str]], exists: Callable[[str], bool]
) -> Iterator[tuple[Source, str]]:
    for element, text in texts:
        if not (text.lstrip().startswith("=") or OPENING.search(text)):
            yield from ((Source(element, None, text), name) for name in names_in(text) if not exists(name))
