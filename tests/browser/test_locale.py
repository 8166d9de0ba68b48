"""A German types and reads an invoice's figures in her own way."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, new_page, region, serious_findings, sign_in
from tests.support.inbox import form_file, process_file, user_task

FIELDS = [
    {"type": "number", "key": "amount", "label": "Amount", "appearance": {"suffixAdorner": "EUR"}},
    {"type": "number", "key": "rate", "label": "Rate"},
    {"type": "datetime", "subtype": "date", "key": "due", "dateLabel": "Payable by"},
    {
        "type": "datetime",
        "subtype": "datetime",
        "key": "seen",
        "dateLabel": "Received",
        "timeSerializingFormat": "utc_offset",
    },
]


@pytest.mark.long
def test_figures_are_typed_and_shown_in_the_browsers_locale_or_a_chosen_one(browser, server):
    task = user_task("enter", "Enter the invoice", assignee="greta", form="figures", approves="amount")
    server.deploy(process_file("enter", task, key="figures"), form_file("figures", *FIELDS))
    case = server.api.post("/cases", json={"definition": "figures", "variables": {"amount": 1.5}}).json()
    page = new_page(browser, locale="de-DE", timezone_id="Europe/Berlin")
    sign_in(page, server, "greta", ["participant"])
    page.get_by_role("link", name="Inbox").first.click()
    page.get_by_role("link", name="Enter the invoice").click()
    amount, due = page.get_by_label("Amount"), page.get_by_label("Payable by")
    expect(amount).to_have_value("1,5")

    amount.fill("1.234")
    due.fill("31.02.2030")
    due.blur()
    button(page, "Approve").click()
    expect(page.get_by_text("1.234 can be read in two ways. Write 1234 or 1,234.")).to_be_visible()
    expect(page.get_by_text("Write a day of the calendar, such as 31.12.2030.")).to_be_visible()
    expect(page.get_by_text("Some fields need your attention.")).to_be_visible()
    assert serious_findings(page) == []

    amount.clear()
    amount.press_sequentially("1.234,50")
    page.get_by_label("Rate").fill("0,12345678901234567890123")
    due.fill("3.4.2030")
    page.get_by_label("Received").fill("1.7.2030")
    page.get_by_label("Time", exact=True).fill("09:30")
    button(page, "Approve").click()
    expect(region(page, "Approved values")).to_contain_text("1.234,5")
    stored = server.api.get(f"/cases/{case['id']}").text
    for value in ('"amount":1234.5', '"rate":0.12345678901234567890123', "2030-04-03", "T09:30"):
        assert value in stored

    task_page = page.url
    page.goto(f"{server.url}/account")
    with page.expect_navigation():
        page.get_by_label("Format").select_option("en-US")
    expect(page.get_by_label("First day")).to_have_attribute("placeholder", "mm/dd/yyyy")
    page.goto(task_page)
    expect(region(page, "Approved values")).to_contain_text("1,234.5")
    page.context.close()
    assert page.errors == []
