"""The case list as CSV and xlsx, and the fields in the evidence."""

import csv
from decimal import Decimal
from io import BytesIO

import pytest
from asgiref.sync import async_to_sync
from openpyxl import load_workbook
from rest_framework.test import APIClient

from cases.api import spreadsheets
from tests.support.fields import INVOICE, as_case, as_process

FIELDS = [*INVOICE, {"name": "seen", "value": "=seen", "type": "dateTime"}]


def get(user, path):
    client = APIClient()
    client.force_authenticate(user)
    return client.get(f"/api/v1/{path}")


def csv_rows(user, query=""):
    async def read(response):
        return b"".join([part async for part in response.streaming_content])

    text = async_to_sync(read)(get(user, f"cases.csv?{query}")).decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


@pytest.fixture
def invoices(runtime, monkeypatch):
    monkeypatch.setattr(spreadsheets, "PAGE", 2)
    runtime.publish(as_process(FIELDS))
    runtime.start("p", "a", supplier="=1+1", amount=Decimal("-812.40"), currency="EUR", due="2030-01-31")
    runtime.start("p", "b", supplier="007", amount=Decimal("12345678901234567.89"), due="1850-01-01")
    runtime.start("p", "c", supplier="a\x01b", amount=Decimal("1E+3"), seen="2030-01-31T23:30:00Z")
    runtime.start("p", "d")


def test_csv_has_the_fields_in_the_order_of_the_list(runtime, invoices):
    names = ("business_key", "field.supplier", "field.amount", "field.amount.currency", "field.due")
    assert [[row[name] for name in names] for row in csv_rows(runtime.admin, "sort=field.amount")] == [
        ["a", "'=1+1", "-812.4", "EUR", "2030-01-31"],
        ["c", "a\x01b", "1000", "", ""],
        ["b", "007", "12345678901234567.89", "", "1850-01-01"],
        ["d", "", "", "", ""],
    ]
    runtime.publish(as_process([]))
    assert [row["field.supplier"] for row in csv_rows(runtime.admin, "field.amount=1000")] == ["a\x01b"]


def test_a_workbook_has_real_numbers_and_dates_and_no_formula(runtime, invoices, monkeypatch):
    content = b"".join(
        get(runtime.admin, "cases.xlsx?sort=field.amount&zone=Europe/Berlin").streaming_content
    )
    headings, *rows = load_workbook(BytesIO(content)).active.rows
    a, c, b, _ = ({name.value: cell for name, cell in zip(headings, row, strict=True)} for row in rows)
    assert (a["field.supplier"].value, a["field.supplier"].data_type) == ("=1+1", "s")
    assert (a["field.amount"].value, a["field.due"].value.isoformat()) == (-812.4, "2030-01-31T00:00:00")
    assert [b[f"field.{name}"].value for name in ("supplier", "amount", "due")] == [
        "007",
        "12345678901234567.89",
        "1850-01-01",
    ]
    assert c["field.seen"].value.isoformat() == "2030-02-01T00:30:00"

    monkeypatch.setattr(spreadsheets, "MAX_WORKBOOK_ROWS", 3)
    assert "at most 3 cases" in get(runtime.admin, "cases.xlsx").json()["detail"]
    assert get(runtime.admin, "cases.xlsx?field.amount.set=true").status_code == 200


def test_whoever_sees_only_the_status_exports_no_field(runtime, client_of):
    runtime.publish(as_process(participants="tasks"))
    clerk = client_of("clerk", "participant")
    clerk.post("/api/v1/cases", {"definition": "p", "variables": {"supplier": "Globex"}}, format="json")
    assert [row["field.supplier"] for row in csv_rows(clerk.user)] == [""]
    assert [row["field.supplier"] for row in csv_rows(runtime.admin)] == ["Globex"]


@pytest.mark.parametrize("model", [as_process, as_case])
def test_the_evidence_page_has_the_fields_as_they_last_stood(runtime, model):
    runtime.publish(model())
    case = runtime.start("p", supplier="<Globex>", amount=5, currency="EUR")
    runtime.complete(case, amount=Decimal("812.45"))
    page = get(runtime.admin, f"cases/{case}/evidence/page").content.decode()
    assert "<dt>Supplier</dt><dd>&lt;Globex&gt;</dd><dt>Amount</dt><dd>812.45 EUR</dd>" in page
