"""What a new version takes away from the approvals that its published version demands.

As with an entry taken out of an agent's own file, that is the publisher's decision, so it is a warning.
"""

from collections.abc import Iterator

from kirto.engine import Definition, Problem
from kirto.engine.approvals.needs import count_in
from kirto.engine.approvals.paths import rest_of
from kirto.engine.work import HumanWork, JobWork, Work
from modeler.approvals.network import needs, works_of


def removals(published: Definition, new: Definition) -> Iterator[Problem]:
    if new.reference.kind == "connection":
        if published.model.permits and not new.model.permits:
            yield _warning("permits", f"{new.reference} no longer sends a permit with each write")
        return
    yield from (_warning(element, what) for element, what in losses(published, new))


def losses(published: Definition, new: Definition) -> Iterator[tuple[str | None, str]]:
    """Of a process or a case: each element, unless it is gone, and what it loses."""
    before, after = works_of(published), works_of(new)
    added = {id: work for id, work in after.items() if id not in before}
    for id, work in before.items():
        if isinstance(work, HumanWork) and work.approves:
            heirs = (key for key, each in added.items() if not any(_lost(work, each)))
            now = id if id in after else next(heirs, None)
            lost = list(_lost(work, after[now])) if now else [f"is gone; it approved {_listed(work)}"]
        elif isinstance(work, JobWork) and work.approvals:
            alike = [
                key for key, each in added.items() if isinstance(each, JobWork) and each.type == work.type
            ]
            now = id if id in after else max(alike, key=lambda key: needs(added[key]), default=None)
            lost = list(_lowered(work, after[now])) if now else []
        else:
            continue
        name = _name(new, now) if now else _name(published, id)
        yield from ((now, f"'{name}' {loss}") for loss in lost)


def _lost(old: HumanWork, new: Work) -> Iterator[str]:
    kept = new.approves if isinstance(new, HumanWork) else ()
    if paths := [path for path in old.approves if all(rest_of(path, whole) is None for whole in kept)]:
        yield f"no longer approves {', '.join(paths)}"
    if isinstance(new, HumanWork) and kept:
        if old.signed and not new.signed:
            yield "is no longer confirmed with a passkey"
        if new.self_approval and not old.self_approval:
            yield "now allows self-approval"


def _lowered(old: JobWork, new: Work) -> Iterator[str]:
    assert old.approvals is not None
    was, now = old.approvals, new.approvals if isinstance(new, JobWork) else None
    count = count_in(was.literal)
    if count == 0 or (now and now.tree == was.tree):
        return
    if now is None:
        yield f"no longer needs approvals; it needed {was.text}"
    elif count is None or (count_in(now.literal) or 0) < count:
        yield f"has its approvals changed from {was.text} to {now.text}"


def _listed(work: HumanWork) -> str:
    return ", ".join(work.approves)


def _name(definition: Definition, id: str) -> str:
    model = definition.model
    return (model.elements if definition.reference.kind == "process" else model.items)[id].name or id


def _warning(element: str | None, what: str) -> Problem:
    return Problem("warning", element, None, f"Compared with the published version, {what}.")
