"""A controller finds invoices by supplier and amount, and a designer declares the fields for that."""

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.browser.test_modeler import publish, saved
from tests.support.browser import (
    button,
    closed,
    dialog,
    layout_faults,
    new_page,
    region,
    serious_findings,
    sign_in,
)
from tests.support.fields import as_case, as_process

TASK = {"candidateGroups": "payables", "title": "Approve ${supplier}, ${amount}"}
INVOICES = {
    "I-1": {"supplier": "Globex", "amount": 812.4, "currency": "EUR", "due": "2030-01-31"},
    "I-2": {"supplier": "Müller & <b>Söhne</b>", "amount": 99, "currency": "EUR", "due": "2030-02-01"},
    "I-3": {"supplier": "Globex", "amount": 12000, "currency": "JPY"},
}


def test_invoices_are_filtered_sorted_saved_as_a_view_and_searched(page, server):
    server.deploy(as_process(task=TASK, key="invoice"))
    for key, variables in INVOICES.items():
        server.start_case("invoice", variables, business_key=key)
    sign_in(page, server, "carla", ["operator"], ["payables"])
    page.goto(f"{server.url}/cases?definition=invoice")
    rows = page.locator("tbody tr")
    button(page, "Amount").click()
    expect(rows).to_contain_text(["<b>Söhne</b>99.00 EUR", "812.40 EURJan 31, 2030", "12,000 JPY"])
    button(page, "Filter by a field").click()
    page.get_by_label("Field", exact=True).select_option("amount")
    dialog(page).get_by_label("From").fill("100")
    dialog(page).get_by_label("Currency").fill("eur")
    button(page, "Apply").click()
    expect(rows).to_contain_text(["I-1"])
    expect(rows).to_have_count(1)
    button(page, "Saved views").click()
    page.get_by_role("menuitem", name="Save this view").click()
    dialog(page).get_by_label("Name").fill("Large, in euros")
    dialog(page).get_by_label("Share with").select_option("payables")
    button(page, "Save the view").click()
    closed(page)
    expect(button(page, "Large, in euros")).to_be_visible()
    assert serious_findings(page) == []
    with page.expect_download() as download:
        button(page, "Export for Excel").click()
    with download.value.path().open("rb") as file:
        _, row = load_workbook(file).active.values
    assert row[-4:-1] == ("Globex", 812.4, "EUR")

    page.get_by_label("Search cases", exact=True).press("Control+k")
    dialog(page).get_by_role("combobox").fill("globex 812,40")
    expect(dialog(page).get_by_role("option")).to_contain_text(["I-1", "Approve Globex, 812.40"])
    assert serious_findings(page) == []
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Approve Globex, 812.40")).to_be_visible()


@pytest.mark.long
def test_a_colleague_in_another_locale_works_from_a_shared_view_of_the_inbox(browser, server):
    server.deploy(as_case(task=TASK | {"candidateGroups": "bills"}, key="bill"))
    cases = [server.start_case("bill", variables, business_key=key) for key, variables in INVOICES.items()]
    page = new_page(browser, locale="de-DE")
    sign_in(page, server, "dora", ["participant"], ["bills"])
    page.goto(f"{server.url}/inbox")
    view = {"list": "tasks", "name": "Dearest first", "query": "sort=-field.amount", "group": "bills"}
    server.user("emil", "participant", groups=["bills"]).post("/views", json=view).raise_for_status()
    button(page, "Saved views").click()
    page.get_by_role("menuitem", name="Dearest first").click()
    rows = region(page, "Tasks").get_by_role("link", name="Approve")
    expect(rows).to_contain_text(["12.000 JPY", "812,40 EUR31.01.2030", "99,00 EUR"])
    assert serious_findings(page) == layout_faults(page) == []
    button(page, "Filter by a field").click()
    page.get_by_label("Field", exact=True).select_option("due")
    dialog(page).get_by_label("Up to").fill("31.01.2030")
    button(page, "Apply").click()
    expect(rows).to_have_count(1)
    button(page, "Remove the filter: Due up to 31.01.2030").press("Enter")
    expect(rows).to_have_count(3)
    server.api.post(f"/cases/{cases[2]}/cancel", json={"why": "A duplicate"}).raise_for_status()
    expect(rows).to_have_count(2)

    page.goto(f"{server.url}/cases/{cases[0]}")
    expect(page.get_by_role("group", name="Fields")).to_contain_text("Amount 812,40 EUR")
    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("inbox", "cases"):
        page.goto(f"{server.url}/{path}")
        expect(page.get_by_text("812,40 EUR")).to_be_visible()
        assert layout_faults(page) == []
    page.context.close()
    assert page.errors == []


@pytest.mark.long
@pytest.mark.parametrize("model", [as_process, as_case])
def test_a_field_is_picked_played_and_given_to_the_cases_that_exist(page, server, model):
    key = model.__name__
    name, content = model([], TASK, key=key, inputs="supplier: string, amount: number")
    server.deploy((name, content))
    server.start_case(key, {"supplier": "Initech", "amount": 70.5})
    sign_in(page, server)
    expect(button(page, "Search")).to_be_visible()
    page.keyboard.press("Control+k")
    dialog(page).get_by_role("combobox").fill(name)
    dialog(page).get_by_role("option", name=name).click()
    fields = region(page, "Fields")
    fields.get_by_role("combobox", name="Variable for a new field").click()
    page.get_by_role("option", name="amount", exact=True).click()
    button(fields, "Add field").click()
    expect(fields.get_by_label("Type")).to_have_value("number")
    fields.get_by_label("Type").select_option("money")
    fields.get_by_role("textbox", name="Currency").fill("CHF")
    field = '<kirto:field name="amount" label="Amount" value="=amount" type="money" currency="CHF" />'
    assert field in saved(page, server, "CHF")
    assert serious_findings(page) == []
    publish(page)
    editor = page.url
    page.goto(f"{server.url}/cases?definition={key}")
    expect(page.locator("tbody tr")).to_contain_text(["70.50 CHF"])

    page.goto(f"{editor}?view=play")
    play = page.get_by_role("complementary", name="Play")
    for variable, type, value in (("supplier", "Text", "Hooli"), ("amount", "Number", "8.5")):
        button(play, "Add a value").click()
        play.get_by_label("Name", exact=True).last.fill(variable)
        play.get_by_label("Type", exact=True).last.select_option(type)
        play.get_by_label("Value", exact=True).last.fill(value)
    button(play, "Play").click()
    expect(page.get_by_role("group", name="Fields")).to_have_text("Amount 8.50 CHF")
    expect(page.get_by_text("Approve Hooli, 8.50")).to_be_visible()
