"""A case's fields follow its variables, its version and its erasure."""

from decimal import Decimal

import pytest

from cases.fields.models import Borrower, FieldValue
from cases.indexing import backfill
from kirto.engine import read_document
from tests.support.fields import INVOICE, as_case, as_process

each_language = pytest.mark.parametrize("model", [as_process, as_case])


def fields(runtime, case):
    return runtime.case(case)["fields"]


@each_language
def test_fields_follow_variables_and_go_with_the_case(runtime, model):
    runtime.publish(model())
    case = runtime.start("p", supplier="Glo\0bex", amount=Decimal("812.40"), currency="EUR")
    (task,) = runtime.get("tasks")["results"]
    assert task["fields"] == fields(runtime, case) == {"supplier": "Glo\0bex", "amount": Decimal("812.40")}
    assert (str(task["fields"]["amount"]), task["currencies"]) == ("812.40", {"amount": "EUR"})

    runtime.complete(case, supplier=None, currency="CHF", due="2030-01-31T10:00")
    assert fields(runtime, case) == {"amount": Decimal("812.40"), "due": "2030-01-31"}
    assert runtime.case(case)["currencies"] == {"amount": "CHF"}
    runtime.complete(case, amount="about 800")
    assert (fields(runtime, case)["amount"], runtime.case(case)["currencies"]) == ("about 800", {})
    assert runtime.replays(case)

    runtime.post(f"cases/{case}/erase", {"why": "Asked"}, expect=204)
    runtime.publish(model([*INVOICE, {"name": "more", "value": "=amount"}]))
    runtime.wait(seconds=1)
    assert not FieldValue.objects.exists()


def test_an_expression_that_fails_leaves_the_field_empty_and_the_case_running(runtime):
    written = {
        "ratio": "=1 / n",
        "deep": "=order.customer.name",
        "tags": "=tags",
        "or": "=if x = null then 0 else x",
    }
    runtime.publish(as_process([{"name": name, "value": value} for name, value in written.items()]))
    case = runtime.case(runtime.start("p", n=0, order={}, tags=["a", 2]))
    assert (case["fields"], case["incidents"]) == ({"tags": "a, 2", "or": 0}, [])


@each_language
def test_earlier_cases_are_filled_in_and_stay_current(runtime, model, monkeypatch):
    monkeypatch.setattr(backfill, "PAGE", 2)
    runtime.publish(model([{"name": "supplier", "value": "=vendor", "type": "text"}]))
    *_, ended, running = cases = [runtime.start("p", vendor="Globex", amount=n) for n in range(5)]
    runtime.complete(ended), runtime.complete(ended)
    runtime.publish(model())
    runtime.wait(times=2, seconds=1)
    assert [fields(runtime, case) for case in cases] == [
        {"supplier": "Globex", "amount": n} for n in range(5)
    ]

    runtime.complete(running, amount=70)
    late = runtime.post("cases", {"definition": "p", "version": 1, "variables": {"amount": 8}})["id"]
    runtime.wait(minutes=5)
    assert (fields(runtime, running)["amount"], fields(runtime, late)) == (70, {"amount": 8})
    runtime.complete(running, amount=71)
    runtime.wait(seconds=5)
    assert (fields(runtime, running)["amount"], Borrower.objects.filter(id=running).exists()) == (71, False)

    runtime.publish(model([]))
    runtime.wait(seconds=5)
    assert fields(runtime, ended) == {"supplier": "Globex"}
    assert len(runtime.get("cases?field.supplier=Globex")["results"]) == 5


def test_a_slow_backfill_does_not_undo_that_of_a_newer_version(runtime, monkeypatch):
    runtime.publish(as_process([]))
    case = runtime.start("p", supplier="Globex", amount=5)
    runtime.publish(as_process(INVOICE[:1]))
    fill = backfill._fill

    def overtaken(*given):
        monkeypatch.setattr(backfill, "_fill", fill)
        runtime.publish(as_process())
        runtime.wait(seconds=5)
        assert "amount" in fields(runtime, case)
        fill(*given)

    monkeypatch.setattr(backfill, "_fill", overtaken)
    runtime.wait(seconds=5)
    assert fields(runtime, case) == {"supplier": "Globex", "amount": 5}


def test_a_migrated_case_has_the_fields_of_its_new_version_at_once(runtime):
    runtime.publish(as_process())
    case = runtime.start("p", supplier="Globex", amount=5, currency="EUR")
    runtime.publish(as_process([{"name": "gross", "value": "=amount * 1.2", "currency": "GBP"}]))
    runtime.post(f"cases/{case}/migrate", {"version": 2, "why": "New fields"})
    assert (fields(runtime, case), runtime.case(case)["currencies"]) == ({"gross": 6}, {"gross": "GBP"})
    runtime.wait(seconds=5)
    assert (fields(runtime, case), Borrower.objects.exists()) == ({"gross": 6}, False)


@each_language
@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ([{"name": "net amount"}], "letters, digits and underscores"),
        ([{"name": "a"}, {"name": "a"}], "two fields named 'a'"),
        ([{"name": "a", "value": "amount"}], "for every case"),
        ([{"name": "a", "value": "=1 +"}], "does not parse"),
        ([{"name": "a", "value": "=today()"}], "not the clock"),
        ([{"name": "a", "type": "amount"}], "one of text, number"),
        ([{"name": "a", "type": "money"}], "needs a currency"),
        ([{"name": "a", "currency": "€"}], "three letters"),
        ([{"name": "a", "type": "date", "currency": "EUR"}], "must be money"),
        ([{"name": "a", "lable": "A"}], "'label'?"),
        ([{"name": f"a{n}"} for n in range(31)], "at most 30"),
    ],
)
def test_a_field_that_cannot_work_is_refused(model, declared, words):
    (error,) = read_document(*model(declared)).errors
    assert words in error.message
