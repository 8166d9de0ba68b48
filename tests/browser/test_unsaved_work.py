"""No edit is lost, and each can be undone, in every editor."""

import json

import pytest
from playwright.sync_api import expect

from kirto.engine import read_document
from tests.support import dmn
from tests.support.bpmn import definitions, each, flows, process, tag
from tests.support.browser import button, select_shape, selected_element, shape, sign_in
from tests.support.drafts import Draft, panel

CASE = """<definitions xmlns="http://www.omg.org/spec/CMMN/20151109/MODEL" targetNamespace="x">
<case id="visit"><casePlanModel id="plan" name="Visit">
<planItem id="look" definitionRef="looking"/><humanTask id="looking" name="Look round"/>
<planItem id="done" definitionRef="finished"><entryCriterion id="entry" sentryRef="after"/></planItem>
<sentry id="after"><planItemOnPart id="part" sourceRef="look"><standardEvent>complete</standardEvent>
</planItemOnPart></sentry><milestone id="finished" name="Done"/></casePlanModel></case></definitions>"""


@pytest.mark.long
def test_edits_outlast_an_outage_a_lost_reply_a_reload_and_play(page, server):
    steps = (
        each("startEvent", "start"),
        tag("userTask", "pack", camunda_assignee="ann"),
        flows("start > pack"),
    )
    sign_in(page, server, "olga", ["modeler"])
    draft = Draft(page, server, "bpmn", definitions(process("outlasting", *steps)))
    name, saves = panel(page).get_by_label("Name", exact=True), f"**/api/v1/models/{draft.id}"
    page.on("dialog", lambda question: question.accept())

    def lose_the_reply(route):
        if route.request.method != "PUT":
            return route.continue_()
        route.fetch()
        return route.abort()

    select_shape(page, "pack")
    page.route(saves, lose_the_reply)
    name.fill("Pack")
    expect(page.get_by_text("kept in this browser")).to_be_visible()
    name.fill("Pack the parcel")
    page.reload()
    expect(shape(page, "pack")).to_contain_text("Pack the parcel")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.get_by_role("link", name="Models", exact=True).first.click()
    page.unroute(saves)
    page.reload()
    draft.having("Pack the parcel")
    assert [each["id"] for each in draft.library() if "outlasting" in str(each["defines"])] == [draft.id]

    draft.open()
    shape(page, "pack").dblclick()
    page.keyboard.press("Control+a")
    page.keyboard.type("Wrap it")
    page.reload()
    expect(shape(page, "pack")).to_contain_text("Wrap it")

    select_shape(page, "pack")
    name.press_sequentially("Gently ")
    page.get_by_role("link", name="Play").click()
    expect(page.get_by_text("Play this draft")).to_be_visible()
    page.get_by_role("link", name="Design").click()
    expect(selected_element(page)).to_be_visible()
    select_shape(page, "pack")
    page.keyboard.press("Control+z")
    expect(name).to_have_value("Wrap it")
    page.keyboard.press("Control+c")
    button(page, "Redo").click()
    draft.having("Gently")

    page.keyboard.press("Control+z")
    expect(name).to_have_value("Wrap it")
    select_shape(page, "start")
    page.keyboard.press("Control+v")
    page.mouse.move(600, 700, steps=3)
    page.mouse.click(600, 700)
    draft.having('camunda:assignee="ann"', times=2)
    page.errors[:] = [error for error in page.errors if "ERR_FAILED" not in error]


@pytest.mark.long
def test_a_case_a_form_and_an_agent_copy_paste_and_undo(page, server):
    sign_in(page, server, "olga", ["modeler"])
    case = Draft(page, server, "cmmn", CASE.encode())
    shape(page, "look").dblclick()
    page.locator(".djs-direct-editing-content").fill("Look closely")
    page.get_by_role("link", name="Versions").click()
    case.having("Look closely")
    page.get_by_role("link", name="Design").click()
    expect(selected_element(page)).to_be_visible()
    select_shape(page, "look")
    shape(page, "done").click(modifiers=["Control"])
    page.keyboard.press("Control+c")
    page.keyboard.press("Control+v")
    expect(shape(page, "entry_2")).to_be_visible()
    assert read_document("a.cmmn", case.having('sourceRef="look_2"').encode()).problems == ()
    page.keyboard.press("Control+z")
    expect(shape(page, "look_2")).to_have_count(0)
    expect(selected_element(page)).to_be_visible()

    field = {"id": "a", "type": "textfield", "key": "town", "label": "Town"}
    form = Draft(page, server, "form", json.dumps({"id": "address", "components": [field]}).encode())
    page.locator('.fjs-element[data-id="a"]').click()
    page.keyboard.press("Control+c")
    page.keyboard.press("Control+v")
    expect(page.get_by_role("textbox", name="Key")).to_have_value("town_2")
    page.get_by_label("Field label").fill("Town of birth")
    page.get_by_text("Preview", exact=True).click()
    expect(page.get_by_role("textbox", name="Town of birth")).to_be_visible()
    form.having("Town of birth")
    button(page, "Undo").click()
    expect(page.get_by_role("textbox", name="Town", exact=True)).to_have_count(2)

    Draft(page, server, "agent", b'{"name": "scribe", "provider": "openai", "model": "small"}')
    page.get_by_text("JSON", exact=True).click()
    text = page.get_by_label("The file as JSON")
    text.fill("{}")
    page.keyboard.press("Control+z")
    expect(text).to_contain_text("scribe")


@pytest.mark.long
def test_a_table_takes_an_open_range_and_a_graph_is_copied(page, server):
    sign_in(page, server, "olga", ["modeler"])
    rules = dmn.table("weight: number -> fee: number", "< 100 -> 1", policy="COLLECT")
    draft = Draft(page, server, "dmn", dmn.definitions(dmn.decision("fees", rules, "Fees")))
    expect(page.get_by_text("Not checked for overlaps or gaps")).to_be_visible()
    page.locator(".tjs-table").get_by_text("< 100", exact=True).click()
    page.keyboard.press("Control+a")
    page.keyboard.press("Delete")
    page.keyboard.type("[100..500)")
    button(page, "Graph").click()
    draft.having("<text>[100..500)</text>")

    shape(page, "fees").click()
    page.keyboard.press("Control+c")
    page.keyboard.press("Control+v")
    expect(button(page, "Fees 2")).to_be_visible()
    draft.having("<text>[100..500)</text>", times=2)
    button(page, "Undo").click()
    button(page, "Undo").click()
    button(page, "Fees").click()
    expect(page.locator(".tjs-table")).not_to_contain_text("500")


def test_an_edit_made_as_the_session_ends_waits_for_its_author_and_overwrites_nobody(page, server):
    sign_in(page, server, "olga", ["modeler"])
    draft = Draft(page, server, "agent", b'{"name": "late", "provider": "openai", "model": "first"}')
    page.on("dialog", lambda question: question.accept())
    page.get_by_text("JSON", exact=True).click()
    page.context.clear_cookies()
    page.get_by_label("The file as JSON").fill(draft.content().replace("first", "hers"))
    page.wait_for_url("**/signin**")
    theirs = {"content": draft.content().replace("first", "theirs"), "revision": 1}
    assert server.api.put(f"/models/{draft.id}", json=theirs).status_code == 200

    sign_in(page, server, "olga", ["modeler"])
    expect(page.get_by_text("saved as a copy")).to_be_visible()
    (copy,) = (each for each in draft.library() if "olga's copy" in each["name"])
    assert "hers" in server.api.get(f"/models/{copy['id']}").json()["content"]
    assert draft.content() == theirs["content"]
