"""Spreadsheet files as rows of cells, and back. Text is written as text, never as a formula."""

from __future__ import annotations

import csv
import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from kirto.documents.data.tables import delimited
from kirto.engine.values import normalize, number_text

MAX_BYTES = 5 * 1024 * 1024
MAX_UNPACKED = 40 * 1024 * 1024
MAX_RULES = 10_000
MAX_COLUMNS = 100

# Text that is pasted from a web page brings these along.
_UNSEEN = " \u200b\u200e\u200f\u2060\ufeff"
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
# No numeric cell reads like this, so someone typed it, and may have meant thousands.
_THOUSANDS = re.compile(r"[^0-9a-z\"]*[1-9][0-9]{0,2}\.[0-9]{2}0[^0-9a-z]*")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_MERGED = re.compile(rb'mergeCell\s+ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')


class SheetError(ValueError):
    """`cells` has one message for each cell at fault, when it is cells that are."""

    def __init__(self, message: str, cells: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.cells = list(cells)
        # How the columns were taken, if reading got that far.
        self.columns: list[dict[str, str]] = []


class Grid(NamedTuple):
    """Rows that hold something, by their number. With `decimal_comma`, the file may write 1.5 as 1,5."""

    rows: dict[int, list[str]]
    decimal_comma: bool = False


def address(row: int, column: int) -> str:
    """`column` counts from 0."""
    return f"{chr(64 + column // 26) if column > 25 else ''}{chr(65 + column % 26)}{row}"


def read_grid(filename: str, content: bytes) -> Grid:
    if len(content) > MAX_BYTES:
        raise SheetError("The file is larger than the limit of 5 MB.")
    if filename.lower().endswith((".xlsx", ".xlsm")):
        return _read_xlsx(content)
    if filename.lower().endswith((".csv", ".tsv", ".txt")):
        return _read_csv(content)
    raise SheetError(f"Expected an .xlsx or a .csv file, found '{filename}'. Save it as one of these.")


def _kept(rows: Iterable[list[str]]) -> dict[int, list[str]]:
    kept: dict[int, list[str]] = {}
    for number, cells in enumerate(rows, 1):
        row = [cell.strip(_UNSEEN) for cell in cells]
        while row and not row[-1]:
            row.pop()
        if row:
            kept[number] = row
        if len(row) > MAX_COLUMNS or len(kept) > MAX_RULES + 1:
            raise SheetError(f"A table has at most {MAX_RULES:,} rules and {MAX_COLUMNS} columns.")
    return kept


def _read_csv(content: bytes) -> Grid:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SheetError(
            f"Line {line} is not UTF-8 text. Save the file as 'CSV UTF-8' or as .xlsx."
        ) from None
    try:
        delimiter, text = delimited(text)
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        return Grid(_kept([_unguarded(cell.strip()) for cell in row] for row in rows), delimiter != ",")
    except csv.Error as error:
        raise SheetError(f"The file cannot be read as CSV: {error}.") from None


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _shown(value: object) -> str:
    if isinstance(value, float):
        return number_text(Decimal(f"{value:.15g}"))  # what a spreadsheet itself keeps and shows
    if isinstance(value, dt.datetime) and value.time() == dt.time():
        value = value.date()
    if isinstance(value, dt.date | dt.time | dt.timedelta):
        return str(normalize(value))
    return "" if value is None else str(value).strip()


def _read_xlsx(content: bytes) -> Grid:
    from openpyxl import load_workbook
    from openpyxl.utils.cell import range_boundaries

    def active_sheet(results: bool) -> Any:
        sheet: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=results).active
        sheet.reset_dimensions()  # the size that a file states is often wrong
        return sheet

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise SheetError("The workbook unpacks to more than the limit of 40 MB.")
        sheet = active_sheet(results=True)
        rows = _kept([_shown(value) for value in row] for row in sheet.iter_rows(values_only=True))
        xml = archive.read(sheet._worksheet_path)
        if re.search(rb"</f>\s*(?:<v\s*/>|<v></v>|</c>)", xml):
            _refuse_uncalculated(sheet, active_sheet(results=False))
        merged: list[Any] = [range_boundaries(cells.decode()) for cells in _MERGED.findall(xml)[:MAX_RULES]]
    except SheetError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise SheetError(
            "The file cannot be read as an .xlsx workbook. Is it protected by a password?"
        ) from error
    for left, top, right, bottom in merged:
        value = "".join(rows.get(top, [])[left - 1 : left])
        if len(rows.get(top, [])) == 1 and top == min(rows):
            continue  # a title above the table
        for number in range(top, min(bottom, top + MAX_RULES) + 1) if value else ():
            if row := rows.get(number):
                row += [""] * (min(right, MAX_COLUMNS) - len(row))
                row[left - 1 : right] = [value] * len(row[left - 1 : right])
    return Grid(rows, any(_THOUSANDS.fullmatch(cell) for row in rows.values() for cell in row))


def _refuse_uncalculated(results: Any, formulas: Any) -> None:
    for calculated, written in zip(results.iter_rows(), formulas.iter_rows(), strict=False):
        for result, cell in zip(calculated, written, strict=False):
            if cell.data_type == "f" and result.value is None and result.data_type != "str":
                message = f"{cell.coordinate}: the formula has no saved result. Save the workbook again."
                raise SheetError("A cell cannot be read.", [message])


def write_csv(rows: list[list[str]]) -> bytes:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe, which reading removes."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            "'" + cell if _FORMULA.match(cell) and cell != "-" and not _NUMBER.fullmatch(cell) else cell
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def write_xlsx(rows: list[list[str]], title: str) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = re.sub(r"[\[\]:*?/\\']", " ", title)[:31].strip() or "Decision"
    sheet.freeze_panes = "B2"
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell: Any = sheet.cell(number, column)
            if _NUMBER.fullmatch(text) and _shown(float(text)) == text:
                cell.value = float(text) if "." in text else int(text)
            elif text:
                cell.value = text
                cell.data_type, cell.number_format = "s", "@"
            if number == 1:
                cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor="EDF2FF")
    for column, texts in enumerate(zip(*rows, strict=True), 1):
        sheet.column_dimensions[get_column_letter(column)].width = min(max(map(len, texts)) + 3, 60)
    book.save(file := io.BytesIO())
    return file.getvalue()
