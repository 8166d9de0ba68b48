"""The mail that carries a report."""

from datetime import datetime
from decimal import Decimal

from django.core.mail import EmailMessage
from django.http import QueryDict
from rest_framework.exceptions import APIException

from cases.notices.messages import url_of
from cases.reports.figures import Report, Row, report_for
from cases.reports.question import Question
from cases.reports.sheets import workbook_of
from cases.saved_views.models import SavedView
from kirto.accounts.models import User
from kirto.api.problems import exception_handler
from kirto.api.requests import queried, refuse_unknown
from kirto.api.spreadsheets import XLSX
from kirto.engine.fields import as_text
from kirto.notices.notifying import one_line

MAX_LISTED = 30


def question_of(query: QueryDict) -> Question:
    """Raises a 400, as the route would."""
    # `chart` says which figure the page draws.
    known = [*Question.serializer().fields, "chart"]
    refuse_unknown((name for name in query if not name.startswith("field.")), known)
    return queried(Question, query)


def letter_for(user: User, view: SavedView, zone: str, due: datetime) -> EmailMessage:
    """It has what the user may see now, for the period that was meant when it fell `due`."""
    query = QueryDict(view.query, mutable=True)
    query.setdefault("zone", zone)
    letter = EmailMessage(one_line(f"Report: {view.name}"), to=[user.email])
    try:
        question = question_of(query)
        report = report_for(user, question, due)
    except APIException as error:
        problem = exception_handler(error, {})
        parts = [f"This report could not be made. {problem and problem.data['detail']}"]
    else:
        if question.period:
            query["period"] = f"{report.first_day or ''}..{report.last_day or ''}"
        parts = _paragraphs(question, report)
        letter.attach("report.xlsx", workbook_of(question, report).getvalue(), XLSX)
    parts.append(url_of(f"/reports?{query.urlencode()}"))
    parts.append(f"You asked for this mail, and can stop it at {url_of(f'/reports?{view.query}')}")
    letter.body = "\n\n".join(parts).replace("\0", "") + "\n"
    return letter


def _paragraphs(question: Question, report: Report) -> list[str]:
    days = [f"{word} {day}" for word, day in (("from", report.first_day), ("up to", report.last_day)) if day]
    parts = [f"These are the cases that {question.dated} {' '.join(days)}."] if days else []
    if not report.totals:
        return [*parts, "No case matches."]
    parts.append("\n".join(f"In all: {_figures(total)}" for total in report.totals))
    if question.group:
        lines = [f"{_name(row)}: {_figures(row)}" for row in report.results[:MAX_LISTED]]
        if more := len(report.results) - len(lines):
            lines.append(f"The attached workbook has {more:,} more.")
        parts.append("\n".join([question.label_of(question.group), *lines]))
    return parts


def _name(row: Row) -> str:
    return (
        "(none)"
        if row.group is None
        else as_text(row.group if isinstance(row.group, bool) else str(row.group))
    )


def _amount(number: Decimal, currency: str | None) -> str:
    text = as_text(number)
    return f"{text}{'0' * (text[-2:-1] == '.')} {currency}" if currency else text


def _figures(row: Row) -> str:
    said = [f"{row.count} case{'s' * (row.count != 1)}"]
    if row.sum is not None:
        said.append(_amount(row.sum, row.currency))
    if row.durations:
        said.append(f"median time {row.durations.p50 / 3600:.1f} h")
    if row.met_share is not None:
        said.append(f"{row.met} of {row.met + row.missed} met the target")
    return ", ".join(said)
