"""Rows as CSV or xlsx. Numbers and dates are real ones, and text is never a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, tzinfo
from decimal import Decimal
from io import BytesIO, StringIO
from typing import Any

from rest_framework.request import Request
from rest_framework.views import APIView

from kirto.engine.values import number_text

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# It tells spreadsheets that a CSV file is UTF-8.
BYTE_ORDER_MARK = "\ufeff"

# What Excel can hold. Anything else goes as text, so that nothing of it is lost.
_DIGITS, _MAGNITUDE, _YEARS = 15, 300, range(1900, 9999)
# What XML cannot hold, and what Excel would take for the escape of that.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Row = Sequence[object]


class FileView(APIView):
    """It answers with its file, whatever the Accept header asks for."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


def as_csv(rows: Iterable[Row]) -> str:
    text = StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula is marked as text."""
    if isinstance(value, str) and (
        value.lstrip().startswith(("=", "+", "-", "@")) or value[:1] in ("\t", "\r")
    ):
        return f"'{value}"
    return number_text(value) if isinstance(value, Decimal) else value


def as_xlsx(title: str, headings: Sequence[str], rows: Iterable[Row], zone: tzinfo) -> BytesIO:
    """A workbook knows no zones, so its times are those of `zone`."""
    # It is slow to import, and most processes never need it.
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    for number, heading in enumerate(headings, 1):
        sheet.column_dimensions[get_column_letter(number)].width = max(20, len(heading) + 2)

    def cell(value: Any) -> object:
        if value is None or _fits(value):
            return value.astimezone(zone).replace(tzinfo=None) if isinstance(value, datetime) else value
        text = number_text(value) if isinstance(value, Decimal) else str(value)
        made = WriteOnlyCell(sheet, _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
        made.data_type = "s"
        return made

    sheet.append(list(map(cell, headings)))
    for row in rows:
        sheet.append(list(map(cell, row)))
    book.save(content := BytesIO())
    return content


def _fits(value: object) -> bool:
    if isinstance(value, Decimal):
        digits = "".join(map(str, value.as_tuple().digits)).rstrip("0")
        return len(digits) <= _DIGITS and abs(value.adjusted()) < _MAGNITUDE
    return value.year in _YEARS if isinstance(value, date) else isinstance(value, int)
