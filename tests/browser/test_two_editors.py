"""One draft in two tabs, a draft that is deleted, and work that moves from one model to another."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, closed, dialog, follow, select_shape, shape, sign_in
from tests.support.drafts import Draft, panel
from tests.support.inbox import process_file, user_task

PACK = "Activity_0tx4cag"


def packing(key):
    steps = user_task(PACK, "Pack", assignee="root"), user_task("check", "Check", notBy=PACK)
    return process_file(f"{PACK} > check", *steps, key=key)


def rename(page, name):
    panel(page).get_by_label("Name", exact=True).fill(name)


@pytest.mark.long
def test_neither_a_second_tab_nor_a_deletion_loses_an_edit(page, server):
    sign_in(page, server, "tabby", ["modeler"])
    draft = Draft(page, server, "bpmn", packing("tabs")[1])
    other = page.context.new_page()
    other.goto(page.url)
    select_shape(other, PACK)
    select_shape(page, PACK)
    rename(page, "Pack it")
    draft.having("Pack it")
    rename(other, "Wrap it")
    expect(dialog(other)).to_contain_text("saved as a copy")
    other.get_by_role("link", name="Open my copy").click()
    closed(other)
    expect(shape(other, PACK)).to_contain_text("Wrap it")
    other.close()

    assert server.api.delete(f"/models/{draft.id}").is_success
    rename(page, "Box it")
    expect(dialog(page)).to_contain_text("deleted while you were editing")
    page.get_by_role("link", name="Open my copy").click()
    closed(page)
    expect(shape(page, PACK)).to_contain_text("Box it")


@pytest.mark.long
def test_a_task_is_cut_into_a_namesake_that_is_kept_beside_it_and_then_retired(page, server):
    server.deploy(packing("namesake"))
    sign_in(page, server, "tabby", ["modeler"])
    target = Draft(page, server, "bpmn", process_file("a", user_task("a"), key="namesake")[1])
    source = Draft(page, server, "bpmn", packing("source")[1])
    select_shape(page, PACK)
    page.keyboard.press("Control+x")
    source.having(f'"{PACK}"', times=0)
    follow(page, f"/models/{target.id}")
    select_shape(page, "a")
    page.keyboard.press("Control+v")
    page.mouse.move(600, 700, steps=3)
    page.mouse.click(600, 700)
    target.having('assignee="root"')

    button(page, "Publish").click()
    expect(button(page, "Keep both: give this one its own id")).to_be_enabled()
    button(page, "Keep both: give this one its own id").click()
    closed(page)
    button(page, "Publish").click()
    button(dialog(page), "Publish version 1").click()
    closed(page)
    key = server.api.get(f"/models/{target.id}").json()["defines"][0][1]

    def live():
        return {each["key"] for each in server.api.get("/definitions").json()["results"]} & {key, "namesake"}

    assert len(live()) == 2
    button(page, "More actions").click()
    page.get_by_role("menuitem", name="Retire…").click()
    button(dialog(page), "Retire").click()
    page.wait_for_url("**/models")
    assert live() == {"namesake"}
