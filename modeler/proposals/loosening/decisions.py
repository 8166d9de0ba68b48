"""A number that rises counts as a raised limit. What any other change of logic means is for the reader."""

import re
from collections.abc import Iterator
from decimal import Decimal

from kirto.engine.dmn.source import child, children, key_of, name_of, read_definitions, text_of
from kirto.engine.xml import Element, local_name
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening.unjudged import other

NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|(?<![\w])(-?\d+(?:\.\d+)?)')
HOLDERS = ("decision", "businessKnowledgeModel")
# Rules are compared apart, and the rest has no effect.
PASSED_OVER = ("rule", "description", "DMNDI", "textAnnotation", "association", "knowledgeSource")


def loosenings(change: Change) -> Iterator[Loosening]:
    """A decision may rest on any other in its file, so each looks at the whole file."""
    if change.before_content is None or change.file is None:
        return
    old, new = (
        {key_of(each): each for each in read_definitions(content) if local_name(each) in HOLDERS}
        for content in (change.before_content, change.file.content)
    )
    for key in (key for key in new if key in old):
        for message, is_raised in _changes(old[key], new[key]):
            yield Loosening(
                "limit" if is_raised else "rule", message, is_raised, key, name_of(new[key]) or key
            )
    yield from _structure(change.before_content, change.file.content)


def _structure(before: bytes, after: bytes) -> Iterator[Loosening]:
    """What requires, calls or imports what, and the names and types that values go by."""
    old, new = (
        {
            name_of(each) or key_of(each): list(_outline(each, local_name(each) not in HOLDERS))
            for each in read_definitions(content).iterchildren("{*}*")
            if local_name(each) not in PASSED_OVER
        }
        for content in (before, after)
    )
    for name in old | new:
        if name not in old or name not in new:
            yield other(f"Its file {'adds' if name in new else 'removes'} '{name}'.")
        elif old[name] != new[name]:
            yield other(f"There is a change to the names, types or requirements of '{name}'.")


def _outline(element: Element, with_logic: bool, is_top: bool = True) -> Iterator[object]:
    tag = local_name(element)
    unread = ("hitPolicy", "aggregation") if is_top else ("hitPolicy", "aggregation", "id")
    attributes = {
        name: value for name, value in element.items() if name not in unread and "width" not in name
    }
    yield tag, attributes, (element.text or "").strip() if with_logic or tag != "text" else ""
    for each in element.iterchildren("{*}*"):
        if local_name(each) not in PASSED_OVER:
            yield list(_outline(each, with_logic, False))


def _changes(old: Element, new: Element) -> Iterator[tuple[str, bool]]:
    was, now = (list(each.iter("{*}decisionTable")) for each in (old, new))
    yield from (each for tables in zip(was, now, strict=False) for each in _table(*tables))
    before, after = (_outside_rules(each) for each in (old, new))
    if len(before) == len(after):
        for former, text in zip(before, after, strict=True):
            if former != text:
                yield f"The expression {text} takes the place of {former}.", _rises(former, text)
    else:
        yield "Its logic changes.", False


def _outside_rules(holder: Element) -> list[str]:
    in_rules = ("inputEntry", "outputEntry", "annotationEntry")
    parents = (each.getparent() for each in holder.iter("{*}text"))
    return [text_of(each) for each in parents if each is not None and local_name(each) not in in_rules]


def _rises(old: str, new: str) -> bool:
    """Whether a number is greater, in text that is otherwise the same."""

    def shape(text: str) -> str:
        return "".join(NUMBER.sub(lambda found: "#" if found[1] else found[0], text).split())

    before, after = ([Decimal(each) for each in NUMBER.findall(text) if each] for text in (old, new))
    return shape(old) == shape(new) and any(b > a for a, b in zip(before, after, strict=False))


def _cells(table: Element, rule: Element, side: str) -> dict[str, str]:
    """By the column's heading."""
    cells: dict[str, str] = {}
    for column, entry in zip(children(table, side), children(rule, f"{side}Entry"), strict=False):
        heading = (
            column.get("label")
            or column.get("name")
            or text_of(child(column, "inputExpression"))
            or "The result"
        )
        cells[heading if heading not in cells else f"{heading} ({len(cells) + 1})"] = text_of(entry) or "-"
    return cells


def _table(old: Element, new: Element) -> Iterator[tuple[str, bool]]:
    def policy(table: Element) -> str:
        return f"{table.get('hitPolicy', 'UNIQUE')} {table.get('aggregation', '')}".strip()

    def texts(rule: Element, *sides: str) -> list[str]:
        return [text_of(each) for side in sides for each in children(rule, f"{side}Entry")]

    if policy(old) != policy(new):
        yield f"Its hit policy changes from {policy(old)} to {policy(new)}.", False
    before, after = children(old, "rule"), children(new, "rule")
    # A table that comes from a spreadsheet again has other ids, so rules are matched by what they say first.
    pairs: dict[int, int] = {}
    for key in (
        lambda r: (*texts(r, "input", "output"),),
        lambda r: (*texts(r, "input"),),
        lambda r: r.get("id"),
    ):
        free: dict[object, list[int]] = {}
        for index in sorted(set(range(len(before))) - set(pairs.values())):
            free.setdefault(key(before[index]), []).append(index)
        for index, rule in enumerate(after):
            if index not in pairs and free.get(key(rule)):
                pairs[index] = free[key(rule)].pop(0)
    for index, rule in enumerate(after):
        tests, results = _cells(new, rule, "input"), _cells(new, rule, "output")
        when = " and ".join(f"{name} is {test}" for name, test in tests.items() if test != "-")
        when = f"when {when}" if when else "in any case"
        if index not in pairs:
            given = ", ".join(f"{name} is {result}" for name, result in results.items())
            yield f"Rule {index + 1} is new: {given} {when}.", False
            continue
        for side, cells in (("output", results), ("input", tests)):
            earlier = _cells(old, before[pairs[index]], side)
            # A column that only got another heading is known by its place.
            if len(earlier) == len(cells) and earlier.keys() != cells.keys():
                earlier = dict(zip(cells, earlier.values(), strict=True))
            for name in earlier | cells:
                was, now = earlier.get(name, "-"), cells.get(name, "-")
                if was != now and side == "output":
                    verb = "is raised" if _rises(was, now) else "changes"
                    yield f"In rule {index + 1}, {name} {verb} from {was} to {now} {when}.", _rises(was, now)
                elif was != now:
                    yield (
                        f"Rule {index + 1} now applies when {name} is {now}, instead of {was}.",
                        _rises(was, now),
                    )
    for index in sorted(set(range(len(before))) - set(pairs.values())):
        yield f"The former rule {index + 1} is removed.", False
    if (order := [pairs[index] for index in sorted(pairs)]) != sorted(order):
        yield "Its rules are in another order.", False
