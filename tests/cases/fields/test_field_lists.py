"""Filtering, searching and sorting cases and tasks by their fields."""

import random
from decimal import Decimal

import pytest

from cases.fields.keys import key_of
from cases.fields.models import FieldValue
from kirto.database.exact import ExactSum
from kirto.engine.fields import Typed
from tests.support.fields import as_process
from tests.support.inbox import Person

INVOICES = {
    "a": {"supplier": "Globex", "amount": Decimal("812.40"), "currency": "EUR", "due": "2030-01-31"},
    "b": {"supplier": "Müller & Söhne", "amount": 99, "currency": "eur", "due": "2030-02-01"},
    "c": {"supplier": " GLOBEX ", "amount": "1000.1", "currency": "USD", "due": "2029-12-24"},
    "d": {"supplier": "Acme 100%", "amount": Decimal("-0.1"), "currency": "EUR"},
    "e": {},
}


@pytest.fixture
def invoices(runtime):
    runtime.publish(as_process())
    return {key: runtime.start("p", key * 3, **variables) for key, variables in INVOICES.items()}


def keys(runtime, query, **options):
    found, page = "", {"next": f"/api/v1/{query}&limit=2"}
    while page["next"]:
        page = runtime.get(page["next"].partition("/api/v1/")[2], **options)
        found += "".join(each["business_key"][0] for each in page["results"])
    return found


@pytest.mark.parametrize("route", ["cases?sort=oldest&", "tasks?"])
def test_filters_and_searches(runtime, invoices, route):
    expected = {
        "field.supplier=globex": "ac",
        "field.supplier=Globex&field.supplier=Acme 100%25": "acd",
        "field.supplier=Muller %26 Sohne": "",
        "field.supplier.contains=MULL": "b",
        "field.supplier.contains=%25": "d",
        "field.amount=812.4": "a",
        "field.amount.gte=100": "ac",
        "field.amount.gt=99&field.amount.lt=1000.1": "a",
        "field.amount.lte=99": "bd",
        "field.amount.currency=EUR&field.amount.gte=0": "ab",
        "field.due.lte=2030-01-31": "ac",
        "field.due.gt=2030-01-31": "b",
        "field.due.set=false": "de",
        "field.due.set=true&field.supplier=globex": "ac",
        "search=glob": "ac",
        "search=söhne muller": "b",
        "search=globex 812,40": "a",
        "search=1,000.10": "c",
        "search=1.000,10": "c",
        "search=1\N{NARROW NO-BREAK SPACE}000,10 globex": "c",
        "search=9,9": "",
        "search=812,40 EUR": "a",
        "search=812,40 USD": "",
        "search=2030-02-01": "b",
        "search=1.2.2030": "b",
        "search=01/31/2030": "a",
        "search=eee": "e",
    }
    assert {query: keys(runtime, route + query) for query in expected} == expected


@pytest.mark.parametrize("route", ["cases", "tasks"])
def test_sorting_is_by_value_and_puts_cases_without_one_last(runtime, invoices, route):
    expected = {"field.amount": "dbace", "-field.amount": "cabde", "field.supplier": "dacbe"}
    assert {sort: keys(runtime, f"{route}?sort={sort}") for sort in expected} == expected
    assert keys(runtime, f"{route}?sort=-field.due&field.amount.currency=EUR") == "bad"


@pytest.mark.parametrize("route", ["cases", "tasks"])
def test_a_filter_that_cannot_be_read_says_why(runtime, invoices, route):
    for query, words in {
        "field.suplier=x": "'supplier'?",
        "field.amount.over=1": "one of gte",
        "field.amount.gte=1,5": "Expected a number",
        "field.due=31.01.2030": "Expected a date",
        "field.supplier=": "Expected a value",
        "field=x": "field.amount.gte=100",
        "sort=field.nothing": "no field 'nothing'",
        "sort=amount": "field.NAME",
    }.items():
        assert words in runtime.get(f"{route}?{query}", expect=400)["detail"]


def test_a_field_with_no_type_compares_by_what_it_holds(runtime):
    runtime.publish(as_process([{"name": "x"}]))
    for key, x in {"a": 9, "b": 100, "c": "007", "d": "2030-01-31T23:30:00-02:00", "e": True}.items():
        runtime.start("p", key, x=x)
    expected = {"x.gte=10": "b", "x=007": "c", "x=2030-02-01": "d", "x.lt=2030-02-01": "", "x=true": "e"}
    assert {query: keys(runtime, f"cases?field.{query}") for query in expected} == expected


def test_a_search_tries_each_reading_of_a_number(runtime):
    runtime.publish(as_process())
    for key, amount in {"a": 1234, "b": "1.234", "c": 1234567}.items():
        runtime.start("p", key, amount=amount)
    expected = {"1.234": "ba", "1,234": "ba", "1234": "a", "1.234.567": "c", "12,34,567": "c", "12.34": ""}
    assert {text: keys(runtime, f"cases?search={text}") for text in expected} == expected


def test_a_batch_takes_the_same_filter(runtime, invoices):
    where = {"field": {"supplier": "Globex", "amount.gte": 1000}}
    runtime.post("batches", {"action": "cancel", "why": "Twice", "cases_where": where}, expect=202)
    runtime.work()
    assert keys(runtime, "cases?status=cancelled") == "c"


def test_with_tasks_only_no_list_tells_a_participant_of_a_field(runtime):
    runtime.publish(as_process(participants="tasks"), as_process(key="q"))
    ann = Person(runtime, "ann")
    for key, definition in {"c": "p", "a": "p", "b": "q"}.items():
        ann.start(definition, business_key=key * 3, **INVOICES[key])
    for route in ("cases", "tasks"):
        shown = {each["business_key"]: each for each in ann.get(route)["results"]}
        assert {key for key, each in shown.items() if each["fields"] or each["currencies"]} == {"bbb"}
        assert ann.get(f"{route}/{shown['aaa']['id']}")["fields"] == {}
        for query in ("field.supplier=Globex", "search=Globex", "field.due.set=false", "search=812.4"):
            assert keys(runtime, f"{route}?{query}", user=ann.user) == ""
        assert keys(runtime, f"{route}?search=aaa", user=ann.user) == "a"
        up, down = (keys(runtime, f"{route}?sort={sign}field.amount", user=ann.user) for sign in ("", "-"))
        assert up == down
        assert (up[0], len(up)) == ("b", 3)


def test_sums_are_exact(runtime, invoices):
    runtime.start("p", amount=Decimal("1" * 40 + ".01"), currency="EUR")
    sums = FieldValue.objects.filter(name="amount").values_list("currency").annotate(total=ExactSum("number"))
    assert dict(sums) == {"EUR": Decimal("1" * 36 + "2022.31"), "USD": Decimal("1000.1")}


def test_keys_are_in_the_order_of_their_numbers():
    draw = random.Random(1)
    numbers = [
        Decimal(f"{draw.randint(-1200, 1200)}E{draw.choice([-6000, -3, -1, 0, 1, 6000])}")
        for _ in range(3000)
    ]
    keyed = {number: key_of(Typed("number", number)) for number in numbers}
    assert sorted(keyed, key=keyed.get) == sorted(keyed)
    assert all(key_of(Typed("number", number)) == keyed[number] for number in numbers)


def test_a_search_finds_the_same_whether_or_not_its_words_are_common(runtime, invoices, monkeypatch):
    expected = {"glob": "ca", "globex 812,40": "a", "globex acme": "", "ccc globex": "c", "nothing": ""}
    for sample, common in ((2000, 10), (4, 1)):
        monkeypatch.setattr("cases.fields.words.SAMPLE", sample)
        monkeypatch.setattr("cases.fields.words.COMMON", common)
        assert {text: keys(runtime, f"cases?search={text}") for text in expected} == expected
