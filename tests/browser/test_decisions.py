import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    dialog,
    serious_findings,
    sign_in,
)
from tests.support.dmn import decision, definitions, input_data, literal, table
from tests.support.servers import until

DMN_15 = "https://www.omg.org/spec/DMN/20230324/MODEL/"


def open_model(page, server, name, content):
    made = server.api.post("/models", json={"type": "dmn", "name": name, "content": content.decode()})
    assert made.status_code == 201, made.text
    sign_in(page, server)
    page.goto(f"{server.url}/models/{made.json()['id']}")
    return lambda: server.api.get(f"/models/{made.json()['id']}").json()["content"]


def expect_lit(page, *lit):
    """For each rule in turn, whether it is shown as matching."""
    cells = page.locator(".tjs-table > tbody > tr > td:nth-child(2)")
    expect(cells).to_have_count(len(lit))
    for index, matches in enumerate(lit):
        cell = expect(cells.nth(index))
        (cell.to_have_css if matches else cell.not_to_have_css)("background-color", "rgb(238, 242, 255)")


@pytest.mark.long
def test_a_designer_tries_a_table_mends_an_overlap_and_imports_a_spreadsheet(page, server):
    rules = table("weight: number -> postage: number", "<= 2 -> 4.95", ">= 2 -> 6.95")
    saved = open_model(page, server, "Postage", definitions(decision("postage", rules), version=DMN_15))
    expect(page.get_by_text("Rules 1 and 2 both match when weight is 2.")).to_be_visible()
    page.get_by_label("weight", exact=True).fill("2")
    expect(page.get_by_role("status", name="Result")).to_contain_text("In a case, this is an incident")
    expect_lit(page, True, True)
    assert serious_findings(page) == []

    page.locator(".tjs-table").get_by_text(">= 2", exact=True).click()
    page.keyboard.press("Control+a")
    page.keyboard.type("> 3")
    expect(page.get_by_text("No rule matches when weight is in (2..3].")).to_be_visible()
    expect(page.get_by_role("status", name="Result")).to_contain_text("Rule 1 matched4.95")
    expect_lit(page, True, False)
    until(lambda: "&gt; 3" in saved(), "the draft to be saved")
    assert DMN_15 in saved()

    def choose(text):
        file = {"name": "postage.csv", "mimeType": "text/csv", "buffer": text.encode()}
        dialog(page).locator("input[type=file]").set_input_files(file)

    page.get_by_role("button", name="Import table").click()
    choose("weight;postage\n0-1;3,50\n")
    expect(dialog(page)).to_contain_text("A2: '0-1' may be a range or a subtraction")
    choose("weight;postage;Checked by\n< 1;3,50;Ann\n>= 1 and <= 5;5,25;Ann\n> 5;9;Bo\n")
    expect(dialog(page)).to_contain_text("C1: start 'Checked by' with")
    dialog(page).get_by_label("Role of Checked by").select_option("Leave out")
    dialog(page).get_by_label("Type of postage").select_option("Text")
    expect(dialog(page)).to_contain_text('"5,25"')
    dialog(page).get_by_label("Type of postage").select_option("Number")
    expect(dialog(page)).to_contain_text("5.25")
    page.get_by_role("button", name="Replace with 3 rules").click()
    expect(page.get_by_role("status", name="Result")).to_contain_text("Rule 2 matched5.25")
    page.get_by_role("button", name="Undo").click()
    expect_lit(page, True, False)
    page.get_by_role("button", name="Redo").click()
    expect_lit(page, False, True, False)

    page.get_by_role("button", name="Export table").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name=re.compile("CSV")).click()
    assert "2,[1..5],5.25," in download.value.path().read_text("utf-8-sig")


@pytest.mark.long
def test_a_boxed_conditional_is_shown_tried_and_kept_while_the_rest_is_edited(page, server):
    parts = "".join(
        f"<{part}>{literal(text)}</{part}>"
        for part, text in (("if", "net > 9"), ("then", "net"), ("else", "9"))
    )
    content = definitions(
        input_data("gross", "number"),
        decision("net", literal("gross - 1"), inputs=["gross"]),
        decision("floor", f"<conditional>{parts}</conditional>", "At least nine", decisions=["net"]),
        version=DMN_15,
    )
    saved = open_model(page, server, "Boxed", content)
    expect(page.locator(".djs-connection")).to_have_count(2)
    page.get_by_role("button", name="At least nine").click()
    expect(page.get_by_role("group", name="Decision logic")).to_contain_text("net > 9")
    page.get_by_label("gross", exact=True).fill("20.5")
    expect(page.get_by_role("status", name="Result")).to_contain_text("Result19.5")

    page.get_by_role("button", name="net", exact=True).click()
    page.locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.type("gross - 2")
    page.get_by_role("button", name="At least nine").click()
    expect(page.get_by_role("status", name="Result")).to_contain_text("Result18.5")
    until(lambda: "gross - 2" in saved(), "the draft to be saved")
    assert "<conditional>" in saved() and DMN_15 in saved()
