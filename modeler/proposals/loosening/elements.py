"""Processes and cases: the changes to their elements that `flows` does not judge."""

from collections.abc import Iterator, Mapping

from kirto.engine.bpmn.model import Element, Process
from kirto.engine.cmmn.model import CaseModel, Item
from kirto.engine.work import HumanWork, JobWork, Work
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening.settings import added
from modeler.proposals.loosening.unjudged import changed, differing, other, told

WORDING = ("id", "name", "line", "definition_name", "description")
# These follow from the flows, or from the settings of other elements.
DERIVED = ("incoming", "boundaries", "children", "entries", "event_starts", "inclusive_joins", "linked_from")
COMPARED = ("outgoing", "default", "joins", "work", "mappings")
PEOPLE = (
    "assignee",
    "candidate_users",
    "candidate_groups",
    "not_by",
    "form",
    "overrules",
    "link",
    "approves",
)


def loosenings(change: Change) -> Iterator[Loosening]:
    if change.before is None:
        return
    if change.after is None:
        if any(start.trigger != "none" for start in change.before.starts):
            yield other("It is retired, so no timer, message or signal starts it any more.")
        return
    before, after = change.before.model, change.after.model
    old, new = _elements(before), _elements(after)
    for verb, ids, among in (("adds", added(old, new), new), ("removes", added(new, old), old)):
        if ids:
            yield other(f"It {verb} {', '.join(_label(among[id]) for id in ids)}.")
    for id in (id for id in new if id in old):
        yield from _element(old[id], new[id])
    if isinstance(after, CaseModel):
        parts = differing(before, after, ("root", "items", "hearers", "entries", "exits"))
        yield from changed([{"tables": "planning tables", "file": "case file"}.get(n, n) for n in parts])
    settings = differing(
        change.before.settings, change.after.settings, ("startable_by", "public", "tasks_only")
    )
    yield from changed([f"case setting {name}" for name in settings])
    if [each.form for each in change.before.starts] != [each.form for each in change.after.starts]:
        yield other("It is started with another form, or with none.")


def _elements(model: Process | CaseModel) -> Mapping[str, Element | Item]:
    return {model.root.id: model.root, **(model.elements if isinstance(model, Process) else model.items)}


def _label(element: Element | Item) -> str:
    return f"'{element.name or element.id}'"


def _element(old: Element | Item, new: Element | Item) -> Iterator[Loosening]:
    settings = [*differing(old, new, (*WORDING, *DERIVED, *COMPARED)), *_work(old.work, new.work)]
    was, now = _time(old), _time(new)
    if was and now and was != now:
        yield other(f"The timer {_label(new)} goes from {was} to {now}.", new.id)
    yield from changed(settings, _label(new), new.id)
    if isinstance(old, Element) and isinstance(new, Element) and _leads_elsewhere(old, new):
        yield other(f"{_label(new)} now leads {_ways(new)}. It led {_ways(old)}.", new.id)


def _time(element: Element | Item) -> str:
    timers = [element.timer] if isinstance(element, Item) else [each.timer for each in element.triggers]
    return ", ".join(each.expression.text for each in timers if each)


def _work(old: Work, new: Work) -> list[str]:
    if isinstance(old, JobWork) and isinstance(new, JobWork):
        return differing(old, new, ("type", "inputs", "outputs", "approvals", "link_to"))
    if isinstance(old, HumanWork) and isinstance(new, HumanWork):
        signing = ("signed", "self_approval") if old.approves else ()
        # With its assignee gone, a task is open to the candidates that it had all along.
        opened = ["assignee"] if old.assignee and not new.assignee else []
        return [
            *opened,
            *differing(old, new, ("name", "priority", "one_by_one", "autonomy", *PEOPLE, *signing)),
        ]
    return ["type"] if isinstance(new, HumanWork) else []


def _leads_elsewhere(old: Element, new: Element) -> bool:
    """A condition that is only reworded is told by `flows`. One that has moved to another flow is not."""

    def targets(element: Element) -> list[tuple[str, bool]]:
        return [(flow.target.id, flow is element.default) for flow in element.outgoing]

    was, now = ([told([flow.condition, flow.skip]) for flow in each.outgoing] for each in (old, new))
    moved = any(a != b and (a in now or b in was) for a, b in zip(was, now, strict=False))
    return moved or targets(old) != targets(new)


def _ways(element: Element) -> str:
    ways = (
        f"to {_label(flow.target)}"
        + (" by default" if flow is element.default else f" if {told(flow.condition)}" * bool(flow.condition))
        for flow in element.outgoing
    )
    return ", and ".join(ways) or "nowhere"
