"""What a scorecard shows."""

from decimal import Decimal

import pytest

from tests.support.inbox import Person
from tests.support.reviews import LOW, invoice_process, reply


def counts(rows, name):
    return {row[name]: (row["agreed"], row["reviewed"]) for row in rows}


@pytest.mark.long
def test_agreement_by_field_segment_version_model_and_week(desk, runtime):
    rule = {"agreement": "0.9", "segment": "=supplier"}
    desk.publish(invoice_process(rule), instruction="Hurry.")
    desk.review(reply(model="small"), {"supplier": "Acme"}, approved=False)
    runtime.wait(days=7)
    desk.publish(invoice_process(rule))
    desk.review(variables={"supplier": "Acme"}, amount=Decimal("250.00"))
    corrected = desk.review(variables={"supplier": "Borealis"}, amount=205)

    card = desk.get("/report")

    assert (card["total"]["agreed"], card["total"]["reviewed"], card["total"]["tokens"]) == (1, 3, 15)
    assert counts(card["fields"], "name") == {"amount": (2, 3), "due": (3, 3)}
    assert counts(card["segments"], "name") == {"Acme": (1, 2), "Borealis": (0, 1)}
    assert {row["name"]: row["needed"] for row in card["segments"]} == {"Acme": 34, "Borealis": 52}
    assert counts(card["versions"], "published") == {True: (1, 2), False: (0, 1)}
    assert counts(card["models"], "model") == {"scripted-2030-01": (1, 2), "small": (0, 1)}
    assert list(counts(card["weeks"], "week").values()) == [(1, 2), (0, 1)]
    newest, oldest = desk.get("/disagreements")["results"]
    assert (newest["case"], oldest["rejected"]) == (corrected, True)
    assert newest["differences"] == [{"name": "amount", "proposed": 250, "left": 205}]


def test_what_a_threshold_would_have_saved_and_let_through(desk):
    desk.publish(invoice_process())
    desk.earn()
    desk.review(reply(amount=300), amount=30)
    desk.review(reply(amount=120), amount=102)

    assert desk.get("/what-if", "agreement=0.5&sample=0") == {
        "answers": 6,
        "saved": 2,
        "wrong": 2,
        "unchecked": 0,
        "sums": [{"name": "amount", "sum": 420, "off": 288}],
    }
    assert desk.get("/what-if", "agreement=0.9")["saved"] == 0
    assert desk.get("/what-if", "agreement=0.5&sample=1")["saved"] == 0


@pytest.mark.long
def test_someone_who_agrees_within_seconds_is_shown_even_if_the_tasks_had_waited(desk, runtime):
    desk.publish(invoice_process(LOW | {"agreement": "0.9"}))
    kim, cases = Person(runtime, "kim"), [desk.start() for _ in range(12)]
    runtime.wait(days=1)
    for case in cases[:6]:
        desk.complete(case)
    for case in cases[6:]:
        runtime.wait(seconds=40)
        desk.complete(case, kim)

    rows = desk.get("/report")["reviewers"]
    assert [(row["name"], row["quick"], row["hasty"]) for row in rows] == [
        ("pat", 5, True),
        ("kim", 0, False),
    ]
