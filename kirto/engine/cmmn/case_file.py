"""The case file is the case's variables. Its events come from comparing each item with what was last seen.

An item is created when it gets a value and deleted when it becomes null; a list raises one event for each
element that it gains or loses. Only a case worker can `replace` an item: any other change is an `update`.
"""

from collections.abc import Iterator

from kirto.engine.cmmn.backlog import Event, backlog_of
from kirto.engine.cmmn.entries import CaseFile, CaseFileItemTransitioned, elements_of, value_at
from kirto.engine.cmmn.model import CaseModel, FileItem
from kirto.engine.cmmn.plan import model_of
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value

# What an item's creation or deletion is to its parent, and to the items that refer to it.
ECHOES = {"create": ("addChild", "addReference"), "delete": ("removeChild", "removeReference")}


def notice_changes(step: Step, root: Node, replaced: str | None = None) -> None:
    model, variables = model_of(step, root), step.variables(root)
    for item in model.file.values():
        before, after = root.read(CaseFile).seen.get(item.id), value_at(variables, item.path)
        if before is after and item.id != replaced:
            continue
        for event in ["replace"] if item.id == replaced else _events(model, item, before, after):
            _announce(step, root, item.id, event, item.path)
            if event in ECHOES:
                to_parent, to_referrers = ECHOES[event]
                if item.parent:
                    _announce(step, root, item.parent, to_parent, model.file[item.parent].path)
                for referrer in item.referrers:
                    _announce(step, root, referrer, to_referrers, ())


def _events(model: CaseModel, item: FileItem, before: Value, after: Value) -> Iterator[str]:
    def own(value: Value) -> list[Value]:
        """Each element without its children, which raise their own events."""
        children = {model.file[child].path[-1] for child in item.children}
        elements = elements_of(value) if item.many or value is None else [value]
        return [
            {name: part for name, part in each.items() if name not in children}
            if isinstance(each, dict)
            else each
            for each in elements
        ]

    old, new = own(before), own(after)
    yield from ["create"] * (len(new) - len(old))
    yield from ["delete"] * (len(old) - len(new))
    if len(old) == len(new) and old != new:
        yield "update"


def _announce(step: Step, root: Node, item: str, event: str, path: tuple[str, ...]) -> None:
    step.emit(CaseFileItemTransitioned(root.id, item, event, path))
    if (item, event) in model_of(step, root).hearers:
        backlog_of(step).turns.append(Event(root.id, item, event))


def with_part(whole: Value, path: tuple[str, ...], part: Value) -> Value:
    """A copy of `whole` that has `part` at `path`."""
    if not path:
        return part
    context = whole if isinstance(whole, dict) else {}
    return context | {path[0]: with_part(context.get(path[0]), path[1:], part)}
