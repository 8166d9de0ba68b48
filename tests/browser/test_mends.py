"""Each one-click fix is offered for the reader's real message, and any other error has its fields."""

import pytest
from playwright.sync_api import expect

from kirto.engine import read_document
from tests.support import dmn
from tests.support.bpmn import definitions, extend, flows, on, process, tag, text, timer
from tests.support.browser import button, closed, dialog, select_shape, shape, sign_in
from tests.support.drafts import Draft, panel
from tests.support.inbox import case_file, form_file, human_task, process_file
from tests.support.servers import until

LOOP = tag("multiInstanceLoopCharacteristics", None, text("loopCardinality", "2"), behavior="Complex")
IN_A_PROCESS = {
    "Wait for any of them": tag(
        "startEvent", "a", timer("R/P1D"), on("signal", signalRef="go"), parallelMultiple="true"
    ),
    "Throw no events": tag("task", "b", LOOP),
    "Have no default flow": tag("task", "c", default="a-b"),
    "Make it inclusive": tag("complexGateway", "d"),
    "Remove it": tag("task", "e", extend(tag("kirto:ioMaping"))),
    "Wait for the first event": tag("eventBasedGateway", "f", eventGatewayType="Parallel"),
    "Declare it": tag("intermediateCatchEvent", "g", on("message", messageRef="paid")),
    "Remove that trigger": tag("endEvent", "h", timer("P1D")),
}


def mend(page, draft, label, filename):
    def problems():
        page.evaluate("null")
        return len(read_document(filename, draft.content().encode()).problems)

    before = problems()
    button(page, label).click()
    until(lambda: problems() < before, f"'{label}' to mend its problem")


@pytest.mark.long
def test_a_process_is_mended(page, server):
    sign_in(page, server, "mona", ["modeler"])
    content = definitions(process("mended", *IN_A_PROCESS.values(), flows("a > b > c > d > e > f > g > h")))
    content = content.replace(b'<message id="paid" name="paid"></message>', b"")
    draft = Draft(page, server, "bpmn", content.replace(b'id="mended"', b'id="mended" isExecutable="false"'))
    expect(button(page, "Mark it as executable")).to_be_visible()
    # The first save also makes these two changes.
    for id, label in (("e", "Remove it"), ("g", "Declare it")):
        select_shape(page, id)
        expect(button(page, label)).to_be_visible()
    mend(page, draft, "Declare it", "p.bpmn")
    for id, label in zip("abcdefgh", IN_A_PROCESS, strict=True):
        if id not in "eg":
            select_shape(page, id)
            mend(page, draft, label, "p.bpmn")
    page.reload()
    mend(page, draft, "Mark it as executable", "p.bpmn")
    assert read_document("p.bpmn", draft.content().encode()).problems == ()


@pytest.mark.long
def test_a_case_shows_the_problems_of_what_is_not_drawn(page, server):
    sign_in(page, server, "mona", ["modeler"])
    call = tag("processTask", "calls", tag("processRefExpression", None, "=kind"), kirto_inputSchema="{")
    _, content = case_file(
        human_task("first"),
        human_task("second", after="gone", when="ready", notBy="first"),
        tag("planItem", "call", definitionRef="calls") + call,
        tag("planItem", "stop", definitionRef="stops"),
        tag("userEventListener", "stops", authorizedRoleRefs="nobody"),
        key="mendedCase",
    )
    draft = Draft(page, server, "cmmn", content)
    select_shape(page, "stop")
    mend(page, draft, "Remove the reference", "c.cmmn")
    shape(page, "second_entry").click()
    mend(page, draft, "Remove that on-part", "c.cmmn")
    select_shape(page, "call")
    panel(page).get_by_label("It may choose").fill("small, large")
    panel(page).get_by_label("Arguments it must give").fill('{"type": "object"}')
    draft.having("object")
    select_shape(page, "first")
    page.get_by_title("Remove", exact=True).or_(page.get_by_title("Delete", exact=True)).click()
    assert read_document("c.cmmn", draft.having("notBy", times=0).encode()).errors == []


@pytest.mark.long
def test_a_table_is_mended_and_completes_its_callers_variables(page, server):
    server.deploy(form_file("parcel", {"type": "number", "key": "parcel.weight"}))
    task = tag("businessRuleTask", "t", extend(tag("kirto:calledDecision", ref="postage")))
    caller = process_file("t", task, key="posting", start_form="parcel")[1]
    server.api.post("/models", json={"type": "bpmn", "name": "Posting", "content": caller.decode()})
    table = dmn.table("zone: number -> price", "1 -> 5", "2 -> 7")
    table = table.replace("<outputEntry><text>7</text></outputEntry>", "")
    table = table.replace("<outputEntry>", '<outputEntry expressionLanguage="groovy">')
    sign_in(page, server, "mona", ["modeler"])
    content = dmn.definitions(dmn.decision("postage", table, inputs=["gone"]), namespace="urn:postage")
    draft = Draft(page, server, "dmn", content)
    expect(button(page, "Remove the requirement")).to_be_visible()
    for label in ("Remove the requirement", "Give each rule one cell for each column", "Read it as FEEL"):
        mend(page, draft, label, "d.dmn")
    expect(button(page, "No problems")).to_be_visible()

    page.locator(".tjs-table .output-cell").get_by_text("5", exact=True).click()
    page.keyboard.press("End")
    page.keyboard.type(" / parc")
    page.get_by_role("option", name="parcel").click()
    page.keyboard.type(".")
    expect(page.get_by_role("option", name="weight")).to_be_visible()
    page.get_by_role("option", name="weight").click()
    draft.having("5 / parcel.weight")
    trial = page.get_by_role("complementary", name="Try and check")
    trial.get_by_label("zone").fill("1")
    trial.get_by_label("parcel").fill('{"weight": 0}')
    expect(trial.get_by_role("status", name="Result")).to_contain_text("In a case, this is an incident")


def fixing(page, within, words):
    within.get_by_role("status").filter(has_text=words).get_by_role("button", name="Fix…").click()
    return dialog(page)


@pytest.mark.long
def test_a_boxed_expression_and_a_type_are_mended(page, server):
    entries = (("net", "price * "), ("gross", "round(net * 1.2, 2)"))
    context = "".join(
        f'<contextEntry><variable name="{name}"/>{dmn.literal(text)}</contextEntry>' for name, text in entries
    )
    content = dmn.definitions(
        '<itemDefinition name="money"><typeRef>money</typeRef></itemDefinition>',
        dmn.input_data("price", "number"),
        dmn.decision("total", f"<context>{context}</context>", inputs=["price"]),
        namespace="urn:total",
    )
    sign_in(page, server, "mona", ["modeler"])
    draft = Draft(page, server, "dmn", content)
    mend(page, draft, "Let it be any value", "d.dmn")
    trial = page.get_by_role("complementary", name="Try and check")
    for words, typed in (("cannot be read", "price * 2"), ("round", "decimal(net * 1.2, 2)")):
        fixing(page, trial, words).get_by_label("text").fill(typed)
        button(dialog(page), "Apply").click()
        closed(page)
    expect(button(page, "No problems")).to_be_visible()
    trial.get_by_label("price").fill("5")
    expect(trial.get_by_role("status", name="Result")).to_contain_text("12")
    button(page, "Undo").click()
    draft.having("round(net")


@pytest.mark.long
def test_any_error_of_a_process_or_a_case_has_its_field(page, server):
    sign_in(page, server, "mona", ["modeler"])
    task = tag(
        "userTask",
        "a",
        extend(tag("kirto:userTask", approves="amount", assignee="ann", selfApproval="perhaps")),
    )
    start = tag("startEvent", "s")
    draft = Draft(page, server, "bpmn", definitions(process("fixed", start, task, flows("s > a"))))
    select_shape(page, "a")
    expect(fixing(page, panel(page), "selfApproval").get_by_label("selfApproval", exact=True)).to_have_value(
        "perhaps"
    )
    button(dialog(page), "Remove selfApproval").click()
    assert read_document("p.bpmn", draft.having("selfApproval", times=0).encode()).errors == []

    _, content = case_file(
        human_task("first"), tag("planItem", "lost", definitionRef="gone"), key="fixedCase"
    )
    draft = Draft(page, server, "cmmn", content)
    button(page, "1 problem").click()
    button(page.get_by_role("list", name="Problems"), "Fix…").click()
    expect(dialog(page).get_by_label("definitionRef")).to_have_value("gone")
    expect(page.get_by_role("list", name="Problems")).to_be_hidden()
    page.get_by_role("button", name="Remove the plan item").click()
    expect(button(page, "No problems")).to_be_visible()
    expect(shape(page, "first")).to_be_visible()
