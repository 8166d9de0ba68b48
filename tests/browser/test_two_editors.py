"""One draft in two tabs, and a draft that is deleted while it is open."""

from playwright.sync_api import expect

from tests.support.browser import closed, dialog, select_shape, shape, sign_in
from tests.support.drafts import Draft, panel
from tests.support.inbox import process_file, user_task

PACK = "Activity_0tx4cag"


def packing(key):
    steps = user_task(PACK, "Pack", assignee="root"), user_task("check", "Check", notBy=PACK)
    return process_file(f"{PACK} > check", *steps, key=key)


def rename(page, name):
    panel(page).get_by_label("Name", exact=True).fill(name)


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
