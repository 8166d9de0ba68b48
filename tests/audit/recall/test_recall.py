from decimal import Decimal as D
from urllib.parse import urlencode

import pytest
from django.db import connection as database

from audit.recall import search, sums
from cases import clock
from kirto.accounts import workspaces
from kirto.accounts.people import add_user
from kirto.gate.trail.records import Claim, Finding
from tests.support import dmn
from tests.support.bpmn import extend, tag
from tests.support.diagrams import agent, connection, request
from tests.support.far_ends import FarEnd, says
from tests.support.inbox import agent_task, case_file, form_file, human_task, process_file, user_task
from tests.support.trail import put_on_trail
from tests.support.workspaces import Department

DECIDE = tag(
    "businessRuleTask", "decide", extend(tag("kirto:calledDecision", ref="fee", resultVariable="fee"))
)
FEE = {"kind": "decision", "key": "fee"}


def fees(limit):
    """`fee` requires `band`, which no case pins by itself."""
    band = dmn.table("amount -> band", f'< {limit} -> "low"', f'>= {limit} -> "high"')
    fee = dmn.table("band -> fee", '"high" -> 9', '"low" -> 1')
    return "fee.dmn", dmn.definitions(
        dmn.input_data("amount"),
        dmn.decision("band", band, inputs=["amount"]),
        dmn.decision("fee", fee, decisions=["band"]),
    )


def recall(runtime, **query):
    page = runtime.get(f"recall?{urlencode(query)}")
    while following := page["next"]:
        later = runtime.get(following.partition("/api/v1/")[2])
        page = later | {name: page[name] + later[name] for name in ("results", "unread")}
    return page


def keys(runtime, **query):
    return [each["business_key"] for each in recall(runtime, **query)["results"]]


def totals(found):
    return {each["currency"]: (each["cases"], each["sum"]) for each in found["summary"]["totals"]}


@pytest.fixture
def claims(runtime):
    runtime.publish(fees(100), process_file("decide > check", DECIDE, user_task("check")))
    return runtime


def test_a_rule_is_recalled_with_exact_sums_by_currency_over_pages_and_acted_on(claims, monkeypatch):
    monkeypatch.setattr(search, "PAGE", 2)
    huge = D("9" * 33 + ".5")
    for key, amount, currency in (
        ("a", D("100.10"), "EUR"),
        ("low", 99, "EUR"),
        ("b", D("200.20"), " eur"),
        ("c", huge, "USD"),
        ("d", D("100.0001"), "USD"),
        ("e", 300, None),
    ):
        claims.start("p", key, amount=amount, currency=currency)

    found = recall(claims, **FEE, version=1, rule=1)
    assert [each["business_key"] for each in found["results"]] == list("abcde")
    assert totals(found)["EUR"] == (2, D("300.30"))
    assert totals(found)[None] == (1, 300)
    # The sum has more digits than a variable can hold, so it is read as it was sent.
    first = last = claims.client.get("/api/v1/recall", {**FEE, "rule": 1})
    while following := last.json()["next"]:
        last = claims.client.get(following)
    assert f'"USD","cases":2,"sum":1{"0" * 31}99.5001' in last.content.decode()
    assert keys(claims, kind="decision", key="band", version=1, rule=1) == ["low"]
    assert claims.client.get(first.json()["next"].replace("rule=1", "rule=2")).status_code == 400

    ids = [each["id"] for each in found["results"]]
    claims.post("batches", {"action": "suspend", "cases": ids, "why": "The rule was wrong."})
    claims.work()
    assert keys(claims, **FEE, state="suspended") == list("abcde")


def test_the_period_and_the_version_are_those_of_the_touch(runtime):
    runtime.publish(fees(100), process_file("check > decide", DECIDE, user_task("check")))
    early, late, moved, _ = (
        runtime.start("p", key, amount=150) for key in ("early", "late", "moved", "never")
    )
    runtime.complete(early)
    runtime.wait(days=2)
    since = clock.now().isoformat()
    runtime.publish(fees(200))
    runtime.post(f"cases/{moved}/migrate", {"version": 1, "why": "New limits."})
    runtime.complete(late)
    runtime.complete(moved, amount=160)

    assert keys(runtime, **FEE, version=1) == ["early", "late"]
    assert keys(runtime, **FEE, version=1, since=since) == ["late"]
    assert keys(runtime, **FEE, until=since) == ["early"]
    assert totals(recall(runtime, **FEE, version=2, rule=2)) == {None: (1, 160)}
    assert keys(runtime, kind="process", key="p", version=1, since=since) == ["late", "moved"]


def test_a_case_model_is_recalled_with_the_decision_process_and_form_that_it_used(runtime):
    items = [
        tag("planItem", "price", definitionRef="price_task"),
        tag("decisionTask", "price_task", decisionRef="fee", kirto_resultVariable="fee"),
        tag("planItem", "sub", definitionRef="sub_task"),
        tag("processTask", "sub_task", processRef="inner"),
        human_task("first"),
        human_task("second", after="first", form="note"),
    ]
    inner = process_file("wait", user_task("wait"), key="inner")
    runtime.publish(fees(100), inner, form_file("note", {"type": "textfield", "key": "x"}), case_file(*items))
    one, _ = runtime.start("p", "one", amount=5), runtime.start("p", "two", amount=500)
    first = next(task for task in runtime.get(f"tasks?case={one}")["results"] if task["element"] == "first")
    runtime.post(f"tasks/{first['id']}/complete", {"variables": {}})

    assert totals(recall(runtime, kind="case", key="p", version=1)) == {None: (2, 505)}
    assert keys(runtime, kind="process", key="inner", version=1) == ["one", "two"]
    assert keys(runtime, **FEE, rule=1) == ["two"]
    assert keys(runtime, kind="form", key="note", version=1) == ["one"]


def test_agents_connections_language_models_and_gate_rules(runtime):
    with FarEnd(lambda _: says("Fine.") | {"model": "small-2030-01"}) as far:
        steps = user_task("check"), agent_task("ask", "clerk"), request("pay")
        runtime.publish(
            agent("clerk", far.url, model="small"),
            connection("payments", far.url),
            process_file("check > ask > pay", *steps),
        )
        went, waits = runtime.start("p", "went", amount=7), runtime.start("p", "waits", amount=8)
        runtime.complete(went)
        runtime.work()
    for subject in ({"kind": "agent", "key": "clerk"}, {"kind": "connection", "key": "payments"}):
        assert keys(runtime, **subject, version=1) == ["went"]
    assert keys(runtime, model="small") == keys(runtime, model="small-2030-01") == ["went"]
    assert keys(runtime, model="large") == []

    put_on_trail(claim=Claim(waits), rule="no-previews", verdict="refused")
    put_on_trail(claim=Claim(went), findings=(Finding("contacts", "email", "flag", "request"),))
    put_on_trail(claim=Claim(went), rule="no-previews", workspace="elsewhere")
    assert totals(recall(runtime, gate_rule="no-previews")) == {None: (1, 8)}
    assert keys(runtime, gate_rule="contacts") == ["went"]


def test_it_names_the_cases_that_it_could_not_read(claims):
    claims.publish(process_file("check", user_task("check"), key="other"))
    erased, altered, text = (claims.start("p", key, amount=150) for key in ("erased", "altered", "text"))
    unrelated = claims.start("other")
    claims.complete(text, amount="150")
    for case in (erased, unrelated):
        claims.complete(case)
        claims.post(f"cases/{case}/erase", {"why": "Asked to."})
    with database.cursor() as cursor:
        cursor.execute("UPDATE ledger_chain SET hash = %s WHERE id = %s", ["0" * 64, altered])

    found = recall(claims, **FEE, rule=1)
    assert [(each["id"], each["reason"]) for each in found["unread"]] == [
        (erased, "erased"),
        (altered, "altered"),
    ]
    counts = {"candidates": 4, "searched": 4, "cases": 1, "without_amount": 1, "unread": 2, "totals": []}
    assert (found["summary"], found["numbers"]) == (counts, ["fee"])


def test_an_offered_decision_is_recalled_only_among_ones_own_cases(claims):
    workspaces.add("shop", None)
    shop = Department(claims, "shop")
    claims.post("offers", FEE | {"to": "shop"})
    shop.publish(process_file("decide", DECIDE))
    shop.start("p", "theirs", amount=150)
    claims.start("p", "ours", amount=150)
    assert (keys(shop, **FEE, version=1, rule=1), keys(claims, **FEE)) == (["theirs"], ["ours"])
    assert recall(shop, **FEE)["file"] is None


def test_a_question_that_cannot_be_meant_is_refused(claims):
    for query, status, words in (
        ("", 400, "exactly one"),
        ("key=fee", 400, "kind and key"),
        ("kind=process&key=p&rule=1", 400, "Only a decision"),
        ("kind=decision&key=fee&rules=1", 400, "rule"),
        ("kind=decision&key=fee&version=2", 404, "in that version"),
        ("model=m&since=2030-01-02T00:00Z&until=2030-01-01T00:00Z", 400, "ends before"),
    ):
        assert words in str(claims.get(f"recall?{query}", expect=status))
    claims.get("recall?model=m", user=add_user("pat", ["participant"]), expect=403)


@pytest.mark.parametrize(
    ("variables", "path", "currency"),
    [
        ({"invoiceCcy": "chf"}, "amount", "CHF"),
        ({"currency": "EUR", "feeCurrency": "USD"}, "fee", "USD"),
        ({"currency": "EUR", "order": {"currency": "GBP"}}, "order.total", "GBP"),
        ({"currency": "EUR", "order": {}}, "order.total", "EUR"),
        ({"fromCurrency": "EUR", "toCurrency": "JPY"}, "amount", "EUR/JPY"),
        ({"currency": D(978)}, "amount", "978"),
    ],
)
def test_the_currency_is_found_beside_the_amount(variables, path, currency):
    assert sums.currency_of(variables, path, None) == currency
