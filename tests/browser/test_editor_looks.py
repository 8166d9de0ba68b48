"""The editors speak of things by name, and can be read in the dark, at 1024 pixels and on a phone."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.bpmn import definitions, extend, flows, on, process, tag
from tests.support.browser import (
    come_to_rest,
    layout_faults,
    select_shape,
    serious_findings,
    shape,
    sign_in,
)
from tests.support.drafts import Draft, panel
from tests.support.inbox import form_file

BOOK, SIGN = "Activity_0tx4cag", "Activity_1b2c3d4"
DUE = '=if days > 5 then duration("P2D") else null'
TRIP = definitions(
    process(
        "trip",
        tag("startEvent", "start"),
        tag("userTask", BOOK, name="Book the hotel"),
        tag("userTask", SIGN),
        tag("userTask", "check", extend(tag("kirto:userTask", dueIn=DUE)), name="Check"),
        tag("endEvent", "undo", on("compensate")),
        flows(f"start > {BOOK} > {SIGN} > check > undo"),
    )
)


@pytest.mark.long
def test_a_picker_has_names_and_no_generated_ids(page, server):
    sign_in(page, server, "mona", ["modeler"])
    Draft(page, server, "bpmn", TRIP)
    for element in ("check", "undo"):
        select_shape(page, element)
        expect(panel(page)).to_contain_text(re.compile("Book the hotel.*an unnamed user task"))
        expect(panel(page)).not_to_contain_text("Activity_")


@pytest.mark.long
def test_feel_and_the_form_editor_can_be_read_in_the_dark_and_a_phone_only_reads(page, server):
    sign_in(page, server, "mona", ["modeler"])
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 1024, "height": 900})
    field = {
        "id": "a",
        "type": "number",
        "key": "days",
        "label": "Days",
        "conditional": {"hide": '=kind = "day"'},
    }
    Draft(page, server, "form", form_file("nights", field)[1])
    page.locator('.fjs-element[data-id="a"]').click()
    expect(page.get_by_role("textbox", name="Key")).to_have_value("days")
    assert [each for each in serious_findings(page) if each.startswith("color-contrast")] == []

    Draft(page, server, "bpmn", TRIP)
    select_shape(page, "check")
    panel(page).get_by_role("textbox", name="Due in").click()
    come_to_rest(page)
    assert serious_findings(page) == [] and layout_faults(page) == []

    expect(page.locator(".djs-palette")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator(".djs-palette")).to_be_hidden()
    expect(shape(page, BOOK)).to_be_visible()
