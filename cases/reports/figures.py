"""Works out a report. Each row is one group in one currency, so no sum crosses currencies."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Context, Decimal
from functools import reduce
from typing import Any

from django.db.models import Avg, Count, DurationField, F, Min, QuerySet, Value, When
from django.db.models import Case as Choice
from msgspec import UNSET
from msgspec.structs import replace

from cases import grouping
from cases.access import whose_inside_is_seen
from cases.fields import keys
from cases.grouping import Slice
from cases.reports.question import Question
from cases.search import cases_for
from cases.targets import FINISHED, case_target
from kirto.accounts.models import User
from kirto.api.problems import Problem
from kirto.database.exact import UNROUNDED, ExactSum
from kirto.database.percentiles import Percentile

MAX_ROWS = 10_000
PERCENTS = (50, 90, 95)
# As many digits as a spreadsheet holds.
_QUOTIENT = Context(prec=15, Emax=UNROUNDED.Emax, Emin=UNROUNDED.Emin)

Counted = dict[str, Any]


@dataclass(frozen=True)
class Durations:
    """In seconds, of the cases that finished."""

    count: int
    mean: float
    p50: float
    p90: float
    p95: float


@dataclass(frozen=True)
class Row:
    group: str | Decimal | bool | date | None
    count: int
    currency: str | None
    # How many of the cases have a number in the field.
    summed: int
    sum: Decimal | None
    mean: Decimal | None
    durations: Durations | None
    met: int
    missed: int
    met_share: float | None
    row: str


@dataclass(frozen=True)
class Report:
    results: list[Row]
    # One for each currency. A case counts once here, however many approvers it has.
    totals: list[Row]
    per: str | None
    first_day: date | None
    last_day: date | None


def report_for(user: User, question: Question, now: datetime) -> Report:
    slice = question.slice(now)
    cases = grouping.covered(cases_for(user, question), slice, whose_inside_is_seen(user))
    figures = _figures(question)
    if not slice.group:
        rows = totals = _counted(cases, slice, figures)
    else:
        spelling = {"text": Min("row_text")} if slice.by_field and not slice.per else {}
        rows = _counted(grouping.keyed(cases, slice), slice, figures | spelling, key=F("row_key"))
        add_up = not question.durations and slice.group != grouping.APPROVER
        totals = _added_up(rows) if add_up else _counted(cases, slice, figures)
    totals.sort(key=lambda total: (total.get("sum") is None, -total["count"], total["currency"]))
    return Report(
        [_row(each, slice) for each in _in_order(rows, totals, slice)],
        [_row(each, slice) for each in totals],
        slice.per,
        *question.days(now),
    )


def _figures(question: Question) -> dict[str, Any]:
    figures: dict[str, Any] = {"count": Count("*")}
    figures |= {each: Count("status", filter=case_target(each)) for each in ("met", "missed")}
    if question.sum:
        figures |= {"summed": Count("row_number"), "sum": ExactSum("row_number")}
    if question.durations:
        took = Choice(When(FINISHED, then=F("ended_at") - F("started_at")), output_field=DurationField())
        figures |= {"finished": Count("status", filter=FINISHED), "took": Avg(took)}
        figures |= {f"p{percent}": Percentile(took, percent) for percent in PERCENTS}
    return figures


def _counted(cases: QuerySet[Any], slice: Slice, figures: dict[str, Any], **by: F) -> list[Counted]:
    currency = F("row_currency") if slice.sum else Value("")
    rows = list(cases.values(**by, currency=currency).annotate(**figures)[: MAX_ROWS + 1])
    if len(rows) > MAX_ROWS:
        advice = "Narrow the filters, or group by something with fewer values."
        raise Problem(400, f"A report has at most {MAX_ROWS:,} rows. {advice}")
    return [row for row in rows if row["count"]]


def _added_up(rows: list[Counted]) -> list[Counted]:
    """It spares the database a second pass over the cases."""
    by_currency: dict[str, list[Counted]] = {}
    for row in rows:
        by_currency.setdefault(row["currency"], []).append(row)
    totals = []
    for currency, alike in by_currency.items():
        counts = {
            name: sum(row.get(name, 0) for row in alike) for name in ("count", "summed", "met", "missed")
        }
        sums = [row["sum"] for row in alike if row.get("summed")]
        totals.append(counts | {"currency": currency, "sum": reduce(UNROUNDED.add, sums) if sums else None})
    return totals


def _in_order(rows: list[Counted], totals: list[Counted], slice: Slice) -> list[Counted]:
    """By currency, and then periods by time and all else with the largest first."""
    places = {total["currency"]: place for place, total in enumerate(totals)}
    rows = sorted(rows, key=lambda row: str(row.get("key")))
    if not slice.per:
        rows.sort(key=lambda row: (row.get("sum") or 0, row["count"]), reverse=True)
    return sorted(rows, key=lambda row: (places.get(row["currency"], len(places)), row.get("key") is None))


def _group(counted: Counted) -> str | Decimal | bool | date | None:
    key, text = counted.get("key"), counted.get("text")
    if key is None or text is None:
        return key
    if key[0] == keys.MOMENT:
        return (date if len(text) == 10 else datetime).fromisoformat(text)
    return Decimal(text) if key[0] == keys.NUMBER else text == "true" if key[0] == keys.BOOLEAN else text


def _durations(counted: Counted) -> Durations | None:
    if not counted.get("finished"):
        return None
    spans: list[timedelta] = [counted["took"], *(counted[f"p{percent}"] for percent in PERCENTS)]
    return Durations(counted["finished"], *(span.total_seconds() for span in spans))


def _row(counted: Counted, slice: Slice) -> Row:
    key, total, summed = counted.get("key", UNSET), counted.get("sum"), counted.get("summed", 0)
    met, missed, currency = counted["met"], counted["missed"], counted["currency"]
    own = replace(
        slice, key=str(key) if isinstance(key, date) else key, currency=currency if slice.sum else None
    )
    return Row(
        group=_group(counted),
        count=counted["count"],
        currency=currency or None,
        summed=summed,
        sum=total,
        mean=None if total is None else _QUOTIENT.divide(total, summed),
        durations=_durations(counted),
        met=met,
        missed=missed,
        met_share=met / (met + missed) if met + missed else None,
        row=own.token(),
    )
