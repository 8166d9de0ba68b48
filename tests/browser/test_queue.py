"""A controller clears her week's invoices."""

import re

from playwright.sync_api import expect

from tests.support.approvals import approve
from tests.support.bpmn import extend, tag
from tests.support.browser import button, closed, dialog, region, serious_findings, sign_in
from tests.support.inbox import process_file

INVOICES = [("Globex", 812.4, "EUR"), ("Initech", 0.1, "EUR"), ("Hooli", 75.5, "CHF"), ("Acme", 40, "EUR")]
FIELDS = (
    tag("kirto:field", name="supplier", value="=supplier"),
    tag("kirto:field", name="amount", value="=amount", type="money", currency="=currency"),
)


def test_invoices_are_approved_together_and_the_rest_one_after_another(page, server):
    settings = extend(tag("kirto:caseSettings", None, *FIELDS))
    server.deploy(process_file("approve", settings, approve(candidateGroups="payables"), key="bills"))

    def start(supplier, amount, currency):
        variables = {"supplier": supplier, "amount": amount, "currency": currency}
        body = {"definition": "bills", "business_key": supplier, "variables": variables}
        return server.api.post("/cases", json=body).json()["id"]

    cases = [start(*invoice) for invoice in INVOICES]
    server.sign_in_url("paula", ["participant"], ["payables"])
    sign_in(page, server, "carla", ["participant"], ["payables"])
    page.goto(f"{server.url}/inbox?definition=bills")
    button(page, "Select several").click()
    page.get_by_label("All of one kind").check()
    expect(page.get_by_role("group", name="Selection")).to_contain_text(re.compile("75.50 CHF.*852.50 EUR"))
    button(page, "Review and answer").click()
    expect(dialog(page).get_by_role("row", name="Globex")).to_contain_text("812.40 EUR")
    assert serious_findings(page) == []
    server.api.post(f"/cases/{cases[3]}/variables", json={"variables": {"amount": 4000}, "why": "A typo"})
    server.api.post(f"/cases/{cases[0]}/variables", json={"variables": {"room": "B"}, "why": "Not shown"})
    button(page, "Approve 4 tasks").click()
    expect(dialog(page)).to_contain_text("Acme: Its values have changed since you looked.")
    expect(dialog(page).get_by_role("status")).to_contain_text(re.compile("Approved3 tasks.*812.50 EUR"))
    button(page, "Back to the inbox").click()
    closed(page)
    statuses = [server.api.get(f"/cases/{case}").json()["status"] for case in cases]
    assert statuses[:3] == ["completed"] * 3 and statuses[3] != "completed"

    start("Umbrella", 5, "EUR")
    region(page, "Tasks").get_by_role("link", name="Umbrella").click()
    comment = page.get_by_label("Write a comment")
    comment.press_sequentially("Over to @pau")
    expect(page.get_by_role("option")).to_have_text(["@paula"])
    comment.press("Enter")
    expect(comment).to_have_value("Over to @paula ")
    page.get_by_label("Complete and next").check()
    button(page, "Approve").click()
    expect(page.get_by_test_id("to-approve")).to_contain_text("4000")
    button(page, "Snooze").click()
    page.get_by_role("menuitem", name="Until tomorrow").click()
    expect(page.get_by_text("No task matches")).to_be_visible()
    page.get_by_role("link", name="Snoozed").click()
    expect(region(page, "Tasks").get_by_role("link", name="Acme")).to_contain_text("Snoozed until")
