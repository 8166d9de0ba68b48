"""A controller asks what each supplier has billed, opens one figure's cases, and pins the report."""

import re

from playwright.sync_api import expect

from tests.support.browser import button, dialog, region, serious_findings, sign_in
from tests.support.fields import as_process


def test_a_controller_sums_by_supplier_opens_a_figure_and_pins_the_report(page, server):
    server.deploy(as_process(key="billed"))
    bills = [
        ("Globex", "812.40", "EUR"),
        ("Globex", "0.10", "EUR"),
        ("Globex", "7", "USD"),
        ("Acme", "5", "EUR"),
    ]
    for number, bill in enumerate(bills):
        values = dict(zip(("supplier", "amount", "currency"), bill, strict=True))
        server.start_case("billed", values, business_key=f"B-{number}")

    sign_in(page, server, "connie", ["auditor"])
    page.goto(f"{server.url}/reports?definition=billed")
    page.get_by_label("Group by").select_option("supplier")
    page.get_by_label("Sum", exact=True).select_option("amount")
    page.get_by_label("Period").select_option("this_year")
    expect(region(page, "Table").get_by_role("link", name="817.50 EUR")).to_be_visible()
    assert serious_findings(page) == []
    button(page, "Pin or mail").click()
    dialog(page).get_by_label("Name").fill("Billed this year")
    button(dialog(page), "Save").click()
    expect(button(page, "On Home")).to_be_visible()

    page.get_by_role("link", name="Home", exact=True).click()
    region(page, "Billed this year").get_by_role("link", name="812.50 EUR").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("B-1"), re.compile("B-0")])
    expect(page.get_by_text("Supplier: Globex, in EUR")).to_be_visible()
