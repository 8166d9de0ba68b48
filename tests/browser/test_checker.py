"""A designer makes mistakes, is shown the word, and mends each with a click."""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.checker import files_in
from benchmarks.harness import ROOT
from tests.support import dmn
from tests.support.bpmn import definitions, each, flows, process, tag
from tests.support.browser import button, region, select_shape, sign_in
from tests.support.drafts import panel
from tests.support.servers import until

FORM = {
    "id": "leave-request",
    "components": [{"type": "number", "key": "days"}, {"type": "textfield", "key": "person.team"}],
}


def open_draft(page, server, type, content):
    model = server.api.post(
        "/models", json={"type": type, "name": "Checked", "content": content.decode()}
    ).json()
    page.goto(f"{server.url}/models/{model['id']}")


@pytest.mark.long
def test_mistakes_are_marked_and_mended_in_a_process_a_table_and_a_case(page, server):
    server.deploy(("leave-request.form", json.dumps(FORM).encode()))
    start = tag("startEvent", "s", kirto_form="leave-request")
    ways = flows("s > g >[days > 5] long", "g >[days <= 5] short")
    sign_in(page, server)
    leave = process("checkedLeave", start, tag("exclusiveGateway", "g"), each("endEvent", "long short"), ways)
    open_draft(page, server, "bpmn", definitions(leave))
    button(page, "No problems").click()
    expect(region(page, "Not checked")).to_contain_text("The code of scripts")
    page.get_by_label("Inputs").fill("allowance: number")

    select_shape(page, "g")
    field = region(page, "To long").get_by_role("textbox")
    field.fill("")
    field.press_sequentially("person.")
    expect(page.get_by_role("option")).to_have_text(["team string"])
    field.fill('days > "5" and days < alowance')
    expect(field.locator("[class*=fault]")).to_have_text(['"5"', "alowance"])
    button(page, "Use allowance").click()
    button(page, "Use 5").click()
    expect(field).to_have_text("days > 5 and days < allowance")
    expect(button(page, "No problems")).to_be_visible()

    table = dmn.table(
        "team: string -> days: number", '"sales" -> 25', "sales -> round(30.5, 0)", policy="FIRST"
    )
    open_draft(
        page, server, "dmn", dmn.definitions(dmn.decision("checkedDays", table), namespace="urn:checked")
    )
    underlined = "[...CSS.highlights.get('kirto-error') ?? []].join() === 'sales,round'"
    until(lambda: page.evaluate(underlined), "the words to be underlined")
    button(page, 'Use "sales"').click()
    expect(button(page, "1 problem")).to_be_visible()
    button(page, "Use round half up").click()
    expect(button(page, "No problems")).to_be_visible()

    claim = files_in(ROOT / "examples/claim")["claim.cmmn"].replace(b"policy.active and", b"polcy.active and")
    open_draft(page, server, "cmmn", claim)
    select_shape(page, "bookInspection")
    expect(page.get_by_role("status").filter(has_text="polcy")).to_be_visible()
    button(page, "Use policy").first.click()
    expect(page.get_by_text("polcy")).to_have_count(0)


@pytest.mark.long
def test_a_document_task_is_added_and_its_template_is_checked(page, server):
    sign_in(page, server)
    letter = process("checkedLetter", each("startEvent", "s"), each("endEvent", "e"), flows("s > e"))
    open_draft(page, server, "bpmn", definitions(letter))
    select_shape(page, "s")
    page.get_by_title("Append document task").click()
    expect(page.get_by_label("Row of the headings")).to_be_visible()
    page.get_by_label("Does").select_option("Make a PDF")
    page.get_by_role("textbox", name="Data").fill('={payee: "Ada"}')
    template = page.get_by_role("textbox", name="Template")
    template.fill("# Advice\n\nDear {{ paye }},")
    button(panel(page), "Use payee").last.click()
    expect(template).to_contain_text("Dear {{ payee }},")
