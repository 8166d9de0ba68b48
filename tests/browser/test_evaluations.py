"""Trying a cheaper model, running it in shadow, and proposing it."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, dialog, open_model, region, serious_findings, sign_in
from tests.support.far_ends import FarEnd
from tests.support.invoice_office import Office, models
from tests.support.servers import until

pytestmark = pytest.mark.long


def test_a_cheaper_model_is_evaluated_earns_a_record_in_shadow_and_is_proposed(page, start_server, tmp_path):
    with FarEnd(models) as provider:
        office = Office(start_server, tmp_path, provider)
        server = office.server
        office.reviewed(range(1, 5))
        sign_in(page, server)
        page.goto(f"{server.url}/insights/scorecards?definition=p&element=assess")
        page.get_by_role("link", name="Try a change").click()
        page.get_by_label("Another model").fill("small")
        button(page, "Evaluate on 4 reviewed cases").click()

        beside = region(page, "Beside today's agent")
        expect(beside.get_by_role("row", name="The whole answer")).to_contain_text("2 of 4")
        expect(beside.get_by_role("row", name="Cost of an answer")).to_contain_text("0.015 USD0.0015 USD")
        expect(region(page, "Cases").get_by_role("row", name="amount 300 Agrees 30")).to_be_visible()
        assert serious_findings(page) == []

        server.api.post("/scorecards/stops", json={"agent": "reader", "why": "An audit"}).raise_for_status()
        server.api.patch("/workspaces/default", json={"sign_off": True}).raise_for_status()
        open_model(page, server, "reader.agent.json")
        region(page, "Model").get_by_label(re.compile("^Model")).and_(page.locator("input")).fill("small")
        button(page, "Propose").click()
        expect(dialog(page)).to_contain_text("gets a new agent version")
        dialog(page).get_by_role("link", name="Evaluate it or run it in shadow first").click()
        expect(page.get_by_label("With the unpublished changes to")).to_be_checked()
        button(page, "Run in shadow").click()
        expect(beside).to_contain_text("No case has been compared yet")
        id, numbers = page.url.rpartition("/")[2], range(5, 14)
        cases = [office.invoice(n) for n in numbers]
        office.evaluation_when(id, lambda run: run["progress"]["unreviewed"] == len(cases))
        for case, n in zip(cases, numbers, strict=True):
            office.review(case, n)
        expect(region(page, "Its track record")).to_contain_text("Earned")

        open_model(page, server, "reader.agent.json")
        button(page, "Propose").click()
        dialog(page).get_by_role("button", name="Propose").click()
        proposal = until(lambda: server.api.get("/proposals").json()["results"])[0]["id"]
        page.goto(f"{server.url}/proposals/{proposal}")
        expect(region(page, "Evaluation of Read the invoice")).to_contain_text(
            "newly gets 2 cases wrong, and 1 right"
        )
        expect(page.get_by_text("so it may act alone at once")).to_be_visible()
