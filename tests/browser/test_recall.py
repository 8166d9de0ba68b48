"""An operator finds out what a wrong rule has decided, and holds the cases that are still running."""

import pytest
from playwright.sync_api import expect

from tests.support import dmn
from tests.support.bpmn import extend, tag
from tests.support.browser import button, dialog, region, serious_findings, sign_in, timeline
from tests.support.inbox import process_file, user_task


@pytest.mark.long
def test_an_operator_recalls_a_rule_from_a_case_and_suspends_what_it_decided(page, server):
    rules = dmn.table("weight -> carrier", '< 10 -> "post"', '>= 10 -> "freight"')
    table = dmn.definitions(
        dmn.input_data("weight"), dmn.decision("carrier", rules, inputs=["weight"]), namespace="urn:carriers"
    )
    called = extend(tag("kirto:calledDecision", ref="carrier", resultVariable="carrier"))
    choose = tag("businessRuleTask", "choose", called, name="Choose a carrier")
    shipping = process_file("choose > ship", choose, user_task("ship", assignee="root"), key="shipping")
    server.deploy(("carrier.dmn", table), shipping)
    parcels = [(12, 1200.1, "EUR"), (3, 40, "EUR"), (50, 4979.9, "EUR"), (11, 75.5, "CHF"), (99, 1, "EUR")]
    ids = [
        server.api.post(
            "/cases",
            json={
                "definition": "shipping",
                "business_key": f"P-{weight}",
                "variables": {"weight": weight, "value": value, "currency": currency},
            },
        ).json()["id"]
        for weight, value, currency in parcels
    ]
    for action in ("cancel", "erase"):
        server.api.post(f"/cases/{ids[-1]}/{action}", json={"why": "Asked to."}).raise_for_status()

    sign_in(page, server, "rhea", ["operator"])
    page.goto(f"{server.url}/cases/{ids[0]}")
    timeline(page).get_by_text("rule 2").click()
    page.get_by_role("link", name="Recall the cases of rule 2").click()
    expect(region(page, "Sums")).to_contain_text("There are numbers in value, weight")
    page.get_by_label("Variable to add up").fill("value")
    page.keyboard.press("Enter")
    expect(region(page, "Sums")).to_contain_text("6,180 EUR")
    expect(region(page, "Sums")).to_contain_text("75.50 CHF")
    expect(region(page, "Cases").locator("tbody tr")).to_contain_text(["P-12", "P-50", "P-11"])
    expect(page.get_by_role("alert")).to_contain_text(f"{ids[-1][:8]} (erased)")
    expect(region(page, "Version 1").locator("[data-matched]")).to_contain_text("freight")
    assert serious_findings(page) == []

    button(page, "Act on 3 running cases").click()
    page.get_by_role("menuitem", name="Suspend").click()
    dialog(page).get_by_label("Why").fill("Rule 2 names the wrong carrier.")
    button(page, "Suspend 3 cases").click()
    expect(dialog(page)).to_contain_text("3 of 3 done")
    states = [server.api.get(f"/cases/{id}").json()["state"] for id in ids[:4]]
    assert states == ["suspended", "running", "suspended", "suspended"]
    for id in ids[:4]:
        server.api.post(f"/cases/{id}/cancel", json={"why": "The test is over."}).raise_for_status()
