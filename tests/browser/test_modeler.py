"""A process designer's journeys."""

import re

import pytest
from lxml import etree
from playwright.sync_api import expect

from tests.support.bpmn import definitions, each, extend, flows, on, process, tag
from tests.support.browser import (
    button,
    closed,
    dialog,
    region,
    select_shape,
    selected_element,
    serious_findings,
    shape,
    sign_in,
    timeline,
)
from tests.support.drafts import panel
from tests.support.servers import until


def saved(page, server, words):
    """The draft, once it has `words`. "Saved" alone may still speak of the edit before."""
    path = f"/models/{re.search(r'/models/([0-9]+)', page.url)[1]}"
    until(lambda: words in server.api.get(path).json()["content"], f"the draft to have {words}")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    return server.api.get(path).json()["content"]


def publish(page, note=""):
    button(page, "Publish").click()
    dialog(page).get_by_label("Note").fill(note)
    page.get_by_role("button", name=re.compile("Publish version")).click()
    closed(page)
    expect(button(page, "Publish")).to_be_disabled()


def open_model(page, server, name, content):
    (model,) = server.api.post("/models/import", files={"files": (name, content)}).json()["results"]
    page.goto(f"{server.url}/models/{model['id']}")
    expect(selected_element(page)).to_be_visible()
    return model["id"]


def act_as(page, name):
    with page.expect_navigation():
        page.get_by_role("radiogroup", name="Act as").get_by_text(name).click()


@pytest.mark.long
def test_the_refund_is_changed_published_started_approved_and_replayed(page, start_server, tmp_path):
    server = start_server("--demo")
    page.goto(server.printed_link())
    page.get_by_role("link", name="Models", exact=True).click()
    expect(page.get_by_role("link", name="Refund", exact=True)).to_be_visible()
    assert serious_findings(page) == []
    page.get_by_role("link", name="Refund", exact=True).click()
    select_shape(page, "assess")
    panel(page).get_by_label("Name", exact=True).fill("Judge the claim")
    panel(page).get_by_role("textbox", name="Prompt").fill("The customer says: ${claim}")
    saved(page, server, "The customer says: ${claim}")
    assert serious_findings(page) == []
    button(page, "Publish").click()
    expect(dialog(page).locator("ins", has_text="The customer says: ${claim}")).to_be_visible()
    expect(dialog(page).locator('.mark-changed[data-element-id="assess"]')).to_have_count(2)
    dialog(page).get_by_label("Note").fill("Say who speaks")
    button(page, "Publish version 2").click()
    closed(page)
    expect(page.get_by_text("Version 2", exact=True)).to_be_visible()

    page.get_by_role("link", name="Start a case").click()
    page.get_by_label("Amount in EUR").fill("249.90")
    page.get_by_label("Business key").fill("R-77")
    button(page, "Start case").click()
    expect(timeline(page)).to_contain_text("Approve the refund waits for finance")
    expect(shape(page, "approve")).to_have_class(re.compile("mark-active"))
    case = page.url

    page.get_by_role("link", name="Open task").click()
    expect(page.get_by_text("someone else must do this task")).to_be_visible()
    act_as(page, "Approver")
    page.get_by_role("link", name="Approve the refund").filter(has_text="R-77").click()
    button(page, "Approve").click()
    expect(region(page, "Outcome")).to_contain_text("Approved by you")

    page.goto(case)
    expect(timeline(page)).to_contain_text("The case completed")
    details, variables = (
        region(page, "Details"),
        region(page, "Variables"),
    )
    expect(variables).to_contain_text("Payment id")
    shape(page, "assess").click()
    expect(timeline(page).get_by_role("treeitem", selected=True)).to_contain_text("Judge the claim finished")
    for said in ("The customer says:", "getOrder", "rule-based stand-in", "Gate: allowed"):
        expect(details).to_contain_text(said)
    expect(variables).not_to_contain_text("Payment id")
    assert serious_findings(page) == []
    page.get_by_role("slider").press("ArrowRight")
    expect(details.locator("[data-matched]")).to_have_count(1)

    button(page, "Replay").click()
    expect(dialog(page)).to_contain_text("The record matches")
    page.keyboard.press("Escape")
    closed(page)
    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Signed record").click()
    download.value.save_as(tmp_path / "case.jsonl")
    assert server.run("kirto-flow-replay", tmp_path / "case.jsonl").returncode == 0


def test_a_process_is_drawn_from_a_blank_canvas_played_and_run(page, server):
    def append(action, name):
        source = selected_element(page).input_value()
        page.locator(f'.djs-context-pad [data-action="append.{action}"]').click()
        expect(selected_element(page)).not_to_have_value(source)
        page.keyboard.press("Escape")
        panel(page).get_by_label("Name", exact=True).fill(name)
        return selected_element(page).input_value()

    def select_flow(target):
        (id,) = drawn.xpath(f"//*[@targetRef='{target}']/@id")
        shape(page, id).dispatch_event("click")
        expect(selected_element(page)).to_have_value(id)

    sign_in(page, server, "dana", ["modeler", "participant"])
    page.goto(f"{server.url}/models?new=bpmn")
    dialog(page).get_by_label("Name").fill("Triage")
    button(page, "Create").click()
    panel(page).get_by_label("Inputs").fill("claim: string, amount: number, orderId: string")
    select_shape(page, "StartEvent_1")
    agent = append("agent-task", "Assess")
    expect(shape(page, agent)).to_have_class(re.compile("mark-error"))
    panel(page).get_by_label("Agent").select_option("refund-assessor")
    panel(page).get_by_role("textbox", name="Prompt").fill("${claim}")
    button(page, "Add result").click()
    panel(page).get_by_label("Name of the result").fill("advice")
    panel(page).get_by_placeholder("all of it").fill("output.recommendation")
    gateway = append("gateway", "Refund?")
    check = append("user-task", "Check it")
    append("end-event", "Checked")
    select_shape(page, gateway)
    dropped = append("end-event", "Dropped")
    drawn = etree.fromstring(saved(page, server, 'name="Dropped"').encode())
    select_flow(check)
    panel(page).get_by_role("textbox", name="Taken when").fill('advice = "refund"')
    select_flow(dropped)
    panel(page).get_by_label("Taken when no other flow is").check()
    saved(page, server, "default=")
    expect(button(page, "No problems")).to_be_visible()

    page.get_by_role("link", name="Play", exact=True).click()
    button(page, "Add a value").click()
    page.get_by_label("Name", exact=True).fill("claim")
    page.get_by_label("Value", exact=True).fill("It broke")
    button(page, "Play").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("advice")
    page.get_by_label("Value", exact=True).fill("refund")
    button(page, "Complete").click()
    expect(shape(page, check)).to_have_class(re.compile("mark-active"))
    page.get_by_label("Save this run as a scenario").fill("A refund is checked")
    button(page, "Save").click()
    expect(region(page, "Scenarios")).to_contain_text("Passed")
    assert serious_findings(page) == []
    button(page, "Start over").click()
    expect(shape(page, dropped)).to_have_class(re.compile("mark-uncovered"))

    publish(page)
    case = server.start_case(
        "triage", {"orderId": "A-1001", "amount": 40, "claim": "The pot arrived cracked."}
    )
    server.case_when(case, lambda now: now["waiting"] == [check])
    page.get_by_role("link", name="Recorded cases").click()
    expect(page.get_by_text("Verified and replayed")).to_be_visible()


@pytest.mark.long
def test_a_foreign_file_with_no_diagram_is_laid_out_and_keeps_what_kirto_does_not_know(page, server):
    foreign = extend(
        '<acme:colour xmlns:acme="urn:acme" shade="teal"><acme:note>kept</acme:note></acme:colour>'
    )
    task = tag("userTask", "check", foreign, xmlns_other="urn:other", other_owner="sales")
    fails = tag("endEvent", "end", on("error", errorRef="UNDECLARED"))
    content = definitions(
        process("foreign", each("startEvent", "start"), task, fails, flows("start > check > end"))
    )
    sign_in(page, server)
    id = open_model(page, server, "foreign.bpmn", content)
    select_shape(page, "check")
    panel(page).get_by_label("Runs", exact=True).select_option("parallel")
    panel(page).get_by_role("textbox", name="Items").fill("=lines")
    kept = saved(page, server, "=lines")
    for part in (
        'shade="teal"',
        "kept</acme:note>",
        'owner="sales"',
        'errorCode="UNDECLARED"',
        "BPMNShape",
        'kirto:collection="=lines"',
    ):
        assert part in kept

    publish(page, "With a loop")
    select_shape(page, "check")
    panel(page).get_by_label("Name", exact=True).fill("Second thoughts")
    saved(page, server, "Second thoughts")
    page.get_by_role("link", name="Versions").click()
    page.get_by_label("Compare").select_option("draft")
    expect(page.locator("ins", has_text="Second thoughts")).to_be_visible()
    button(page, "Restore to the draft").click()
    button(page, "Restore").click()
    closed(page)
    expect(button(page, "Publish")).to_be_disabled()
    button(page, "More actions").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Download SVG").click()
    assert etree.parse(download.value.path()).xpath("//*[@data-element-id='check']")

    theirs = server.api.get(f"/models/{id}").json()
    server.api.put(f"/models/{id}", json={"content": kept + "\n", "revision": theirs["revision"]})
    panel(page).get_by_label("Name", exact=True).fill("Mine")
    page.get_by_role("link", name="Open my copy").click()
    expect(page.get_by_role("heading", name="root's copy")).to_be_visible()
    expect(panel(page).get_by_label("Name", exact=True)).to_have_value("Mine")


@pytest.mark.long
def test_a_spreadsheet_becomes_a_laid_out_process_and_a_form_is_edited(page, server):
    sign_in(page, server, "ines", ["modeler"], ["accounts", "finance", "treasury"])
    page.goto(f"{server.url}/models")
    sheet = server.api.get("/models/steps-template").content
    page.get_by_label("Files to import", exact=True).set_input_files(
        {"name": "Invoices.csv", "mimeType": "text/csv", "buffer": sheet}
    )
    select_shape(page, "step_3a")
    expect(panel(page).get_by_role("textbox", name="Candidate groups")).to_have_text("finance")
    expect(button(page, "No problems")).to_be_visible()

    page.goto(f"{server.url}/models?new=form")
    dialog(page).get_by_label("Name").fill("Invoice check")
    button(page, "Create").click()
    page.locator('[data-field-type="number"]').press("Enter")
    expect(page.locator(".fjs-editor-container .fjs-form-field-number")).to_be_visible()
    page.get_by_text("Preview", exact=True).click()
    expect(page.locator(".kirto-form").get_by_label("Number")).to_be_visible()


@pytest.mark.long
def test_every_reference_model_of_the_interchange_suite_opens(page, server, corpora):
    sign_in(page, server)
    files = sorted((corpora / "miwg/Reference").glob("*.bpmn"))
    assert len(files) == 21
    for file in files:
        open_model(page, server, file.name, file.read_bytes())
        expect(page.locator(".djs-shape").nth(2), file.name).to_be_attached()
