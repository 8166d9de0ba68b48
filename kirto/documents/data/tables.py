"""CSV and xlsx as a list of rows, each a context by the headings."""

import csv
import datetime as dt
import io
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import IO, Any

from kirto.documents.data.fields import Options
from kirto.engine.values import Value, normalize, number_text
from kirto.files.errors import Unreadable

# Each row that is not empty, by its number.
Rows = dict[int, list[Value]]

MAX_CELLS = 200_000
# By the decimal mark. Digits may be grouped by the other mark, a space or an apostrophe.
_NUMBERS = {
    mark: re.compile(
        rf"-?(0|[1-9][0-9]{{0,99}}|"
        rf"[1-9][0-9]{{0,2}}([{other} \xa0\u202f'][0-9]{{3}})+)([{mark}][0-9]{{1,100}})?"
    )
    for mark, other in (".,", ",.")
}


def delimited(text: str) -> tuple[str, str]:
    """The delimiter of a CSV text, and the text without the line that declares it."""
    if declared := re.match(r'"?sep=(.)"?\r?\n', text):
        return declared[1], text[declared.end() :]
    # A title above the headings may have no delimiter in it.
    heading = next((line for line in text.splitlines() if re.search("[\t;,]", line)), "")
    return max("\t;,", key=re.sub(r'"[^"]*"', "", heading).count), text


def read_csv(content: IO[bytes], options: Options) -> dict[str, Value]:
    try:
        delimiter, text = delimited(options.text_of(content.read()))
    except UnicodeError:
        advice = "Save it as 'CSV UTF-8', or name its encoding in the input 'encoding', such as windows-1252."
        raise Unreadable(f"is not {options.encoding} text. {advice}") from None
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        columns = _columns(_kept([cell.strip() or None for cell in row] for row in reader), options)
    except csv.Error as error:
        raise Unreadable(f"cannot be read as CSV at line {reader.line_num}: {error}.") from None
    return _table(_with_numbers(columns, options, "." if delimiter == "," else ""))


def read_xlsx(content: IO[bytes], options: Options) -> dict[str, Value]:
    from openpyxl import load_workbook

    results, formulas = (load_workbook(content, read_only=True, data_only=only) for only in (True, False))
    names = [each.title for each in results.worksheets if each.sheet_state == "visible"]
    name = options.sheet or names[0]
    if name not in results.sheetnames:
        raise Unreadable(f"has no sheet '{name}'. Its sheets are {', '.join(names)}.")
    sheets: list[Any] = [results[name], formulas[name]]
    for sheet in sheets:
        sheet.reset_dimensions()  # The size that a file states is often wrong.
    rows = zip(*(sheet.iter_rows() for sheet in sheets), strict=True)
    columns = _columns(_kept(list(map(_cell, *pair)) for pair in rows), options)
    for heading, cells in columns.items():
        if options.keeps_text(heading):
            cells[:] = [number_text(cell) if isinstance(cell, Decimal) else cell for cell in cells]
    # The workbook says which cells are text, so only the task can make numbers of them.
    asked = {heading: cells for heading, cells in columns.items() if heading in options.as_number}
    return _table(columns | _with_numbers(asked, options, "")) | {"sheets": names}


def _cell(cell: Any, written: Any) -> Value:
    value = cell.value
    if cell.data_type == "e":
        raise Unreadable(f"has the error {value} in cell {written.coordinate}.")
    if written.data_type == "f" and value is None and cell.data_type != "str":
        raise Unreadable(f"has a formula with no saved result in cell {written.coordinate}. Save it again.")
    if isinstance(value, str):
        return value.strip() or None
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, float):
        return normalize(Decimal(f"{value:.15g}"))  # What a spreadsheet itself keeps and shows.
    if isinstance(value, dt.datetime) and value.time() == dt.time() and "h" not in cell.number_format.lower():
        value = value.date()
    return normalize(value)


def _kept(rows: Iterable[list[Value]]) -> Rows:
    kept, size = {}, 0
    for number, row in enumerate(rows, 1):
        while row and row[-1] is None:
            row.pop()
        if row:
            kept[number] = row
        if (size := size + len(row)) > MAX_CELLS:
            raise Unreadable(f"has more than {MAX_CELLS:,} cells.", "FILE_TOO_LARGE")
    return kept


def _columns(rows: Rows, options: Options) -> dict[str, list[Value]]:
    top = options.heading_row or min(rows, default=1)
    if top not in rows:
        raise Unreadable(f"has no headings in row {top}.")
    headings = [number_text(each) if isinstance(each, Decimal) else str(each or "") for each in rows[top]]
    if twice := [each for each in headings if each and headings.count(each) > 1]:
        raise Unreadable(f"has the heading '{twice[0]}' twice.")
    body = {number: row for number, row in rows.items() if number > top}
    for number, row in body.items():
        if len(row) > len(headings):
            advice = "If a title stands above the headings, give their row in the input 'headingRow'."
            raise Unreadable(f"has more cells in row {number} than headings in row {top}. {advice}")
    columns = {}
    for index, heading in enumerate(headings):
        cells = [row[index] if index < len(row) else None for row in body.values()]
        if heading or any(cell is not None for cell in cells):
            columns[heading or f"column {index + 1}"] = cells
    if missing := [name for name in (*options.as_text, *options.as_number) if name not in columns]:
        raise Unreadable(f"has no column '{missing[0]}'. Its columns are {', '.join(columns)}.")
    return columns


def _with_numbers(columns: dict[str, list[Value]], options: Options, usual: str) -> dict[str, list[Value]]:
    """A column is numbers if all of it is. One that reads only one way settles the file's decimal mark."""
    readings = {
        heading: {
            mark: numbers
            for mark in options.decimal or _NUMBERS
            if (numbers := _numbers(cells, mark, heading in options.as_number)) is not None
        }
        for heading, cells in columns.items()
        if not options.keeps_text(heading)
    }
    settled = {mark for ways in readings.values() if len(ways) == 1 for mark in ways} or set(usual)
    typed = dict(columns)
    for heading, ways in readings.items():
        if len(ways) == 2 and ways["."] != ways[","]:
            if len(settled) != 1:
                cell = next(
                    cell for cell, a, b in zip(columns[heading], *ways.values(), strict=True) if a != b
                )
                advice = "Give the decimal mark in the input 'decimal'."
                raise Unreadable(
                    f"has {cell} in the column '{heading}', which can be read two ways. {advice}"
                )
            typed[heading] = ways[min(settled)]
        elif ways:
            typed[heading] = next(iter(ways.values()))
        elif heading in options.as_number:
            raise Unreadable(f"has something other than a number in the column '{heading}'.")
    return typed


def _numbers(cells: list[Value], mark: str, padded: bool) -> list[Value] | None:
    """`padded` numbers may begin with a plus or with zeros, which otherwise show an identifier."""
    numbers = []
    for cell in cells:
        if isinstance(cell, str):
            text = re.sub(r"^(?:\+|(-))?0*(?=[0-9])", r"\1", cell) if padded else cell
            if not _NUMBERS[mark].fullmatch(text):
                return None
            cell = Decimal(re.sub(rf"[^-0-9{mark}]", "", text).replace(",", "."))
        numbers.append(cell)
    return numbers


def _table(columns: dict[str, list[Value]]) -> dict[str, Value]:
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {"content": rows, "columns": list(columns)}
