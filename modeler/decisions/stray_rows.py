"""Rows below the headings that are no rules: totals, repeated headings and remarks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from modeler.decisions.cells import Place, read_cell
from modeler.decisions.grid import Grid, SheetError, address
from modeler.decisions.typed_values import Unclear, habits_of

_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum|average|summe|gesamt|totaal|totale|итого|всего):?", re.I)


def stray_rows(
    grid: Grid, body: dict[int, list[str]], headings: list[str], outputs: list[int]
) -> Iterator[tuple[int, str]]:
    """Each row to leave out, and what it is. Raises where a row may as well be a rule."""
    above: list[list[str]] = []
    last = max(body, default=0)
    for number, row in body.items():
        index, first = next((index, cell) for index, cell in enumerate(row) if cell)
        label = _TOTAL.fullmatch(first) if index not in outputs else None
        if row == headings:
            yield number, "repeats the headings"
        elif label and (label[1] or any(_adds_up(grid, above, row, each) for each in outputs)):
            yield number, "is a total"
        elif label and number == last:
            raise _unclear(
                number, index, f"'{first}' may be a total or a rule; delete the row, or write \"{first}\""
            )
        elif index not in outputs and sum(map(bool, row)) == 1 and first != "-" and not first.isdigit():
            advice = "delete the row, or write - as its output"
            raise _unclear(
                number, index, f"'{first[:60]}' may be a remark or a rule with no output; {advice}"
            )
        else:
            above.append(row)


def _unclear(row: int, index: int, message: str) -> SheetError:
    return SheetError("A row is not clear, so nothing was imported.", [f"{address(row, index)}: {message}."])


def _adds_up(grid: Grid, above: list[list[str]], row: list[str], index: int) -> bool:
    cells = [each[index] for each in (*above, row)]
    place = Place(False, "number", (), grid.decimal_comma, habits_of(cells))
    with suppress(Unclear, ArithmeticError):
        *parts, total = (Decimal(read_cell(cell, place) or 0) for cell in cells)
        return len(parts) > 1 and bool(total) and sum(parts) == total
    return False
