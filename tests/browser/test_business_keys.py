"""A modeler makes a process unique, and a clerk enters one invoice twice."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_modeler import open_model, publish, saved
from tests.support.browser import button, region, serious_findings, sign_in
from tests.support.inbox import form_file, process_file, user_task


@pytest.mark.long
def test_a_second_entry_of_an_invoice_leads_to_the_first_case(page, server):
    server.deploy(form_file("bill", {"type": "textfield", "key": "invoiceNo", "label": "Invoice number"}))
    sign_in(page, server)
    open_model(
        page, server, *process_file("a", user_task("a", assignee="root"), key="bills", start_form="bill")
    )
    settings = region(page, "Business key")
    settings.get_by_role("textbox", name="Key").fill("=invoiceNo")
    settings.get_by_label("A second start with the same key").select_option("always")
    saved(page, server, '<kirto:caseSettings key="=invoiceNo" unique="always"')
    publish(page)

    def enter(number):
        page.goto(f"{server.url}/start/bills")
        page.get_by_label("Invoice number").fill(number)
        button(page, "Start case").click()

    enter("R-17")
    page.wait_for_url("**/cases/*")
    first = page.url
    enter(" r-17")
    expect(page.get_by_role("alert")).to_contain_text("no second one was started")
    expect(page.get_by_label("Business key")).to_have_count(0)
    assert serious_findings(page) == []
    page.get_by_role("link", name="Open the first case").click()
    page.wait_for_url(first)
