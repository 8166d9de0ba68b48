"""A report as the cells of a spreadsheet. It has no totals, so that a sum over a column is right."""

from decimal import Decimal
from io import BytesIO

from cases.reports.figures import PERCENTS, Report, Row
from cases.reports.question import Question
from kirto.api.spreadsheets import BYTE_ORDER_MARK, as_csv, as_xlsx

_DURATIONS = ("mean", *(f"p{percent}" for percent in PERCENTS))


def _cells(question: Question, row: Row) -> dict[str, object]:
    cells: dict[str, object] = {_heading(question.group): row.group} if question.group else {}
    cells["count"] = row.count
    if question.sum:
        cells |= {"sum": row.sum, "mean": row.mean, "currency": row.currency}
    if question.durations:
        cells["finished"] = row.durations.count if row.durations else 0
        for name in _DURATIONS:
            cells[f"seconds.{name}"] = row.durations and Decimal(f"{getattr(row.durations, name):.3f}")
    share = None if row.met_share is None else Decimal(f"{row.met_share:.4f}")
    return cells | {"target.met": row.met, "target.missed": row.missed, "target.share": share}


def _heading(group: str) -> str:
    return group if "." in group else f"field.{group}"


def _table(question: Question, report: Report) -> tuple[list[str], list[list[object]]]:
    nothing = Row(None, 0, None, 0, None, None, None, 0, 0, None, "")
    return list(_cells(question, nothing)), [list(_cells(question, row).values()) for row in report.results]


def csv_of(question: Question, report: Report) -> BytesIO:
    headings, rows = _table(question, report)
    return BytesIO((BYTE_ORDER_MARK + as_csv([headings, *rows])).encode(errors="replace"))


def workbook_of(question: Question, report: Report) -> BytesIO:
    return as_xlsx("Report", *_table(question, report), question.zone)
