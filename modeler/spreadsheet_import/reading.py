"""Reading and checking the rows of a spreadsheet of steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kirto.engine.unknown_names import nearest
from modeler.decisions.grid import Grid, SheetError
from modeler.spreadsheet_import.conditions import feel_of

MAX_STEPS = 500
ENDINGS = ("end", "stop")
# What people also call the columns.
HEADINGS = {
    "order": ("#", "no", "no.", "nr", "nr.", "number", "step no", "step no.", "step #", "sequence"),
    "activity": ("task", "action", "what"),
    "condition": ("if", "when", "only if"),
    "who": ("role", "group", "team", "owner", "responsible", "assignee", "assigned to", "performer", "lane"),
}
TEMPLATE = (
    "Order,Activity,Condition,Who\r\n"
    "1,Check the invoice,,accounts\r\n"
    "2a,Approve a large invoice,amount > 1000,finance\r\n"
    "2b,Approve a small invoice,else,accounts\r\n"
    "3,Pay the invoice,,treasury\r\n"
)

_ORDER = re.compile(r"[1-9]\d{0,5}(?:[a-z][1-9]\d{0,5})*[a-z]?", re.ASCII)
_NEXT = re.compile(r"next( step)?s?|go ?to|(prede|suc)cessors?|depends on|if (yes|no)", re.IGNORECASE)
_GOTO = re.compile(r"(?:go ?to|(?:go |jump )?back to|jump to|return to) (?:step )?(\d\w*)\.?", re.IGNORECASE)


@dataclass
class Step:
    row: int
    order: str
    activity: str
    condition: str = ""
    who: str = ""
    goto: str | None = None
    test: str = ""  # the condition as FEEL
    notes: str = ""  # what the other columns say

    @property
    def ends(self) -> bool:
        return self.activity.lower().rstrip(".") in ENDINGS


def _headings(row: list[str]) -> list[str]:
    """Each is one of HEADINGS, or stays as it is. A column that is named outright comes first."""
    named = [cell.lower().rstrip(":?") for cell in row]
    found = [name if name in HEADINGS else cell for name, cell in zip(named, row, strict=True)]
    for heading, others in HEADINGS.items():
        alike = (i for i, name in enumerate(named) if name in others or nearest(name, [heading], 0.8))
        if heading not in found and (index := next(alike, None)) is not None:
            found[index] = heading
    if "step" in named and ("order" in found) != ("activity" in found):
        found[named.index("step")] = "activity" if "order" in found else "order"
    return found


def read_steps(grid: Grid) -> dict[str, Step]:
    """By order, renumbered without gaps, as bpmn-python needs them."""
    filled = [(number, [" ".join(cell.split()) for cell in row]) for number, row in grid.rows.items()]
    # Above the headings there may be a title or an exporter's notes.
    top = next(
        (index for index, (_, row) in enumerate(filled) if {"order", "activity"} <= {*_headings(row)}), 0
    )
    filled = filled[top:]
    headings = _headings(filled[0][1]) if filled else []
    if missing := [name for name in ("order", "activity") if name not in headings]:
        raise SheetError(
            f"The first row must name Order, Activity, Condition and Who; it has no {missing[0].title()}."
        )
    if leading := [name for name in headings if _NEXT.fullmatch(name)]:
        raise SheetError(
            f"The column '{leading[0]}' would not be followed, because steps run by their order. "
            "Write a jump as the activity 'Go to 2', and remove the column."
        )
    if not 1 < len(filled) <= MAX_STEPS + 1:
        raise SheetError(f"The sheet has {len(filled) - 1} steps; it must have from 1 to {MAX_STEPS}.")
    steps: dict[str, Step] = {}
    for number, row in filled[1:]:
        cells = dict(zip(headings, row, strict=False))
        if row == filled[0][1] or (number == filled[1][0] and cells.get("activity", "").lower() == "start"):
            continue
        if len(row) > len(headings):
            raise SheetError(
                f"Row {number} has more cells than there are headings; is a comma not in quotes?"
            )
        step = _step(number, cells, grid.decimal_comma)
        if step.order in steps:
            raise SheetError(f"Rows {steps[step.order].row} and {number} both have the order {step.order}.")
        steps[step.order] = step
    if not steps:
        raise SheetError("The sheet has no step.")
    _check(steps)
    return _renumbered(steps)


def _step(row: int, cells: dict[str, str], decimal_comma: bool) -> Step:
    order = re.sub(r"^step|[.,]0*$|[ ()]|\.(?=[a-z])|(?<=[a-z])\.", "", cells.get("order", "").lower())
    if not _ORDER.fullmatch(order):
        raise SheetError(
            f"Row {row}: expected an order such as 1, 2a or 2a1; found '{cells.get('order', '')}'."
        )
    if any(re.search(r"[\x00-\x1f]", cell) for cell in cells.values()):
        raise SheetError(f"Row {row} holds a control character.")
    activity = cells.get("activity", "")
    if not activity:
        raise SheetError(f"Row {row} has no activity.")
    goto = _GOTO.fullmatch(activity)
    condition = cells.get("condition", "").strip("-–—") and cells["condition"]
    who = ", ".join(filter(None, re.split(r" *[,;] *| / ", cells.get("who", "").strip("-–—"))))
    notes = "\n".join(f"{name}: {cell}" for name, cell in cells.items() if cell and name not in HEADINGS)
    test = feel_of(condition, row, decimal_comma)
    return Step(row, order, activity, condition, who, goto and goto[1].lower(), test, notes)


def _fork_of(order: str) -> str | None:
    """`2` for the first step of a branch, such as 2a or 2b1."""
    found = re.fullmatch("(.*)[a-z]1?", order)
    return found[1] if found else None


def _check(steps: dict[str, Step]) -> None:
    forks: dict[str | None, list[Step]] = {}
    for step in steps.values():
        forks.setdefault(_fork_of(step.order), []).append(step)
    for step in steps.values():
        fork = _fork_of(step.order)
        if step.goto is not None and step.goto not in steps and step.goto not in forks:
            raise SheetError(f"Row {step.row} goes to step {step.goto}, which the sheet does not have.")
        if step.condition and not fork:
            raise SheetError(
                f"Row {step.row}: only a branch's first step, such as 2a or 2b, can have a condition."
            )
        if fork and not step.condition and any(each.condition for each in forks[fork]):
            raise SheetError(
                f"Row {step.row} has no condition, but a branch beside it has; write one, or else."
            )
        if fork and len(forks[fork]) == 1:
            raise SheetError(
                f"Row {step.row} is the only branch of step {fork}; add another, such as one for else."
            )
        if fork and step.condition and not step.test:
            first = next(each for each in forks[fork] if each.condition and not each.test)
            if first is not step:
                raise SheetError(f"Rows {first.row} and {step.row} are both the default branch.")


def _renumbered(steps: dict[str, Step]) -> dict[str, Step]:
    """bpmn-python needs a step before each fork, so one with no activity is put there, and not drawn.

    It has the number that the sheet gave to the fork, unless the sheet has a step of that number.
    """
    forks = {fork: step.row for step in steps.values() if (fork := _fork_of(step.order))}
    steps = {fork: Step(row, fork, "") for fork, row in forks.items()} | steps
    # For each branch, its places in order: a number, and whether the place is the fork of that number.
    places: dict[str, set[tuple[int, bool]]] = {}

    def parts(order: str) -> Iterator[tuple[str, tuple[int, bool], str]]:
        for found in re.finditer("([0-9]+)([a-z]?)", order):
            yield order[: found.start()], (int(found[1]), bool(found[2])), found[2]

    for order in steps:
        for branch, place, _ in parts(order):
            places.setdefault(branch, set()).add(place)
    new = {
        order: "".join(
            f"{sorted(places[branch]).index(place) + 1}{letter}" for branch, place, letter in parts(order)
        )
        for order in steps
    }
    for step in steps.values():
        step.order, step.goto = new[step.order], step.goto and new[step.goto]
    return {step.order: step for step in steps.values()}
