from datetime import UTC, date, datetime
from decimal import Decimal
from io import BytesIO

import pytest
from openpyxl import load_workbook

from cases.models import Case, Task
from cases.reports import figures
from cases.reports.periods import days_of
from tests.cases.fields.test_spreadsheets import get
from tests.support.bpmn import each, flows, model
from tests.support.fields import as_case, as_process
from tests.support.inbox import Person, process_file, user_task


def table(report, *names):
    return [tuple(row[name] for name in ("group", *names)) for row in report["results"]]


def keys(runtime, row, more="", **options):
    cases = runtime.get(f"cases?row={row['row']}&{more}", **options)["results"]
    return sorted(case["business_key"] for case in cases)


@pytest.fixture(params=[as_process, as_case])
def invoices(request, runtime):
    runtime.publish(request.param(dueIn="PT2H"))
    given = {
        "a": {"supplier": "Globex", "amount": Decimal("0.1"), "currency": "EUR"},
        "b": {"supplier": "globex", "amount": Decimal("0.2"), "currency": "eur"},
        "c": {"supplier": "Globex", "amount": 7, "currency": "USD"},
        "d": {"supplier": "=1+1", "amount": 5, "currency": "EUR"},
        "e": {"amount": "unknown"},
    }
    return {key: runtime.start("p", key, **variables) for key, variables in given.items()}


def test_sums_are_exact_and_apart_by_currency_and_each_row_opens_its_cases(runtime, invoices):
    report = runtime.get("reports?definition=p&group=supplier&sum=amount")
    assert table(report, "currency", "count", "sum", "mean") == [
        ("=1+1", "EUR", 1, 5, 5),
        ("Globex", "EUR", 2, Decimal("0.3"), Decimal("0.15")),
        ("Globex", "USD", 1, 7, 7),
        (None, None, 1, None, None),
    ]
    assert [keys(runtime, row) for row in report["results"]] == [["d"], ["a", "b"], ["c"], ["e"]]
    assert [(row["sum"], keys(runtime, row, "figure=sum")) for row in report["totals"]] == [
        (Decimal("5.3"), ["a", "b", "d"]),
        (7, ["c"]),
        (None, []),
    ]
    assert table(runtime.get("reports?field.amount.gte=5"), "count") == [(None, 2)]
    assert runtime.get("reports?status=cancelled")["totals"] == []


def test_durations_and_targets_leave_out_what_was_given_up_in_time(runtime, invoices):
    runtime.post(f"cases/{invoices['d']}/cancel", {"why": "Sent twice"})
    for key in "abc":
        runtime.wait(minutes=50)
        runtime.complete(invoices[key]), runtime.complete(invoices[key])
    (row,) = runtime.get("reports?durations=true")["results"]
    minutes = [round(row["durations"][name] / 60) for name in ("mean", "p50", "p90")]
    assert (minutes, row["met"], row["missed"], round(row["met_share"] * 3)) == ([100, 100, 150], 2, 1, 2)
    assert keys(runtime, row, "figure=duration") == keys(runtime, row, "figure=target") == ["a", "b", "c"]


def test_files_have_real_numbers_and_dates_and_text_stays_text(runtime):
    runtime.publish(as_process())
    runtime.start("p", supplier="=1+1", amount=Decimal("812.40"), currency="EUR", due="2030-01-31")

    def cells(group):
        content = b"".join(get(runtime.admin, f"reports.xlsx?group={group}&sum=amount"))
        return [(cell.value, cell.data_type) for cell in load_workbook(BytesIO(content)).active[2][:3]]

    assert cells("supplier") == [("=1+1", "s"), (1, "n"), (812.4, "n")]
    assert [cells(group)[0] for group in ("due", "due&per=year")] == [
        (datetime.fromisoformat("2030-01-31"), "d"),
        (datetime.fromisoformat("2030-01-01"), "d"),
    ]
    lines = b"".join(get(runtime.admin, "reports.csv?group=supplier&sum=amount")).decode("utf-8-sig").split()
    assert lines[1] == "'=1+1,1,812.4,812.4,EUR,0,0,"


def test_a_period_begins_in_the_readers_zone(runtime):
    runtime.publish(as_process())
    late = runtime.start("p", "late")
    Case.objects.filter(id=late).update(started_at=datetime(2020, 1, 31, 23, 30, tzinfo=UTC))
    for zone, month, in_january in (("UTC", "2020-01-01", 1), ("Europe/Berlin", "2020-02-01", 0)):
        (row,) = runtime.get(f"reports?group=case.started&zone={zone}")["results"]
        assert (row["group"], keys(runtime, row)) == (month, ["late"])
        assert len(runtime.get(f"reports?period=2020-01-01..2020-01-31&zone={zone}")["results"]) == in_january
    assert runtime.get("reports?period=2020-01-01..&dated=ended")["results"] == []
    assert table(runtime.get("reports?group=case.ended"), "count") == [(None, 1)]
    assert days_of("last_quarter", date(2030, 2, 3)) == (date(2029, 10, 1), date(2029, 12, 31))
    assert days_of("last_week", date(2030, 1, 7)) == (date(2029, 12, 31), date(2030, 1, 6))


def test_a_no_to_one_of_two_parallel_approvals_stands(runtime):
    ways = flows("split > b > end")
    runtime.publish(process_file("split > a", each("parallelGateway", "split"), *map(user_task, "ab"), ways))
    case = runtime.start("p")
    for task, approved in zip(runtime.get(f"tasks?case={case}")["results"], (True, False), strict=True):
        runtime.post(f"tasks/{task['id']}/complete", {"variables": {"approved": approved}})
    assert table(runtime.get("reports?group=case.outcome")) == [("rejected",)]
    assert [len(runtime.get(f"cases?outcome={each}")["results"]) for each in ("rejected", "approved")] == [
        1,
        0,
    ]


def test_a_no_that_led_to_rework_does_not_stand_and_an_approver_counts_a_case_once(runtime):
    nodes = each("startEvent", "start") + each("endEvent", "end") + each("exclusiveGateway", "done")
    ways = flows("start > a > done >[approved and last] end", "done >[not(approved and last)] a")
    runtime.publish(("p.bpmn", model(nodes, user_task("a"), ways)))
    case = runtime.start("p", "reworked")
    for approved, last in ((False, False), (True, False), (True, True)):
        runtime.complete(case, approved=approved, last=last)
    assert table(runtime.get("reports?group=case.outcome")) == [("approved",)]
    (row,) = runtime.get("reports?group=case.approver")["results"]
    assert (row["group"], row["count"], keys(runtime, row)) == ("ada", 1, ["reworked"])


def test_a_report_counts_only_the_cases_and_fields_that_its_reader_may_see(runtime):
    runtime.publish(as_process(task={"assignee": "bo"}), as_process(key="hidden", participants="tasks"))
    ann = Person(runtime, "ann")
    ann.start("p", business_key="own", supplier="Globex", amount=1)
    hidden = ann.start("hidden", business_key="status only", supplier="Secret", amount=10)
    runtime.complete(hidden, approved=True), runtime.complete(hidden)
    runtime.start("p", "other", supplier="Globex", amount=100)
    assert table(ann.get("reports"), "count") == [(None, 2)]
    assert table(ann.get("reports?group=supplier&sum=amount"), "sum") == [("Globex", 1)]
    assert table(ann.get("reports?group=case.approver"), "count") == [(None, 1)]
    assert table(ann.get("reports?group=case.outcome")) == [("running",)]
    assert ann.get("cases?approver=ada")["results"] == ann.get("cases?outcome=approved")["results"] == []
    everyones = runtime.get("reports?group=supplier&sum=amount")["results"]
    assert [keys(runtime, row, user=ann.user) for row in everyones] == [["own"], []]

    runtime.post(f"cases/{hidden}/erase", {"why": "Asked"})
    assert table(runtime.get("reports?group=supplier&sum=amount"), "sum") == [("Globex", 101), (None, None)]
    assert table(runtime.get("reports?group=case.approver")) == [(None,)]


def test_a_bad_question_names_its_fault(runtime, monkeypatch):
    runtime.publish(as_process())
    runtime.start("p", supplier="a"), runtime.start("p", supplier="b")
    monkeypatch.setattr(figures, "MAX_ROWS", 1)
    faults = {
        "reports?group=suplier": "supplier",
        "reports?group=outcome": "case.outcome",
        "reports?sum=supplier": "neither a number nor money",
        "reports?group=supplier&per=month": "Only a date",
        "reports?period=january": "last_month",
        "reports?period=2030-02-01..2030-01-01": "before the first",
        "reports?supplier=a": "field.supplier",
        "reports?group=supplier": "at most 1 rows",
        "cases?row=eyJncm91cCI6ImEuYiJ9": "that a report gave",
    }
    for path, words in faults.items():
        assert words in runtime.get(path, expect=400)["detail"], path


def test_what_an_agent_asks_decides_no_outcome_beside_an_approval(runtime):
    runtime.publish(as_process(task={"overrules": "true"}))
    answers = {"refused": (False, True), "granted": (True, False), "agent's": (None, False)}
    for key, (first, second) in answers.items():
        case = runtime.start("p", key)
        runtime.complete(case, **{} if first is None else {"approved": first})
        runtime.complete(case, approved=second)
    Task.objects.filter(element="b").update(purpose="confirmation")
    rows = runtime.get("reports?group=case.outcome")["results"]
    expected = {"approved": ["granted"], "rejected": ["agent's", "refused"]}
    assert {row["group"]: keys(runtime, row) for row in rows} == expected
