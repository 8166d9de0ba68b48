"""A team lead sets up her office's calendar, gives a process deadlines, and finds what is late."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    closed,
    dialog,
    layout_faults,
    pick,
    select_shape,
    selected_element,
    serious_findings,
    sign_in,
    timeline,
)
from tests.support.calendars import calendar_file, with_settings
from tests.support.inbox import case_file, human_task, process_file, user_task
from tests.support.servers import until


def publish(page):
    button(page, "Publish").click()
    dialog(page).get_by_role("button", name=re.compile("Publish version")).click()
    closed(page)
    expect(button(page, "Publish")).to_be_disabled()


def fill(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    page.keyboard.press("Tab")


@pytest.mark.long
def test_a_calendar_is_made_in_the_editor_and_counts_a_tasks_deadline(page, server):
    sign_in(page, server, "moira", ["modeler"])
    page.goto(f"{server.url}/models")
    button(page, "New").click()
    page.get_by_role("menuitem", name="Calendar").click()
    dialog(page).get_by_label("Name").fill("glasgow")
    dialog(page).get_by_role("button", name="Create").click()
    pick(page, "Time zone", "Europe/London")
    pick(page, "Country", "United Kingdom")
    pick(page, "State or region", "Scotland")
    page.get_by_label("First closed day").fill("12/27/2029")
    page.get_by_label("Last closed day").fill("12/31/2029")
    button(page, "Add the closed days").click()
    page.get_by_label("From", exact=True).fill("12/21/2029")
    page.keyboard.press("Tab")
    expect(page.get_by_text(re.compile(r"Due Friday, January 4, 2030 at 10:00"))).to_be_visible()
    assert serious_findings(page) == [] and layout_faults(page) == []
    publish(page)
    fill(page, "Working hours", "17:00-9:00")
    expect(page.get_by_text("must end after it begins").first).to_be_visible()
    fill(page, "Working hours", "8.30-16.30")
    publish(page)

    name, content = process_file(
        "answer", user_task("answer", "Answer it", assignee="moira"), key="complaint"
    )
    (model,) = server.api.post("/models/import", files={"files": (name, content)}).json()["results"]
    page.goto(f"{server.url}/models/{model['id']}")
    expect(selected_element(page)).to_have_value("complaint")
    fill(page, "Due in", "P10D")
    page.get_by_label("Default calendar").select_option("glasgow")
    select_shape(page, "answer")
    for label, text in {"Due in": "P5D", "Remind after": "P2D", "Escalate after": "P4D"}.items():
        fill(page, label, text)
    fill(page, "Escalate to groups", "finance")
    publish(page)
    page.get_by_role("link", name="Play", exact=True).click()
    button(page, "Play").click()
    escalation = page.get_by_role("button", name=re.compile("for the escalation of Answer it"))
    expect(escalation).to_be_visible()
    escalation.click()
    expect(page.get_by_text("Answer it is escalated to finance")).to_be_visible()
    case = server.api.get(f"/cases/{server.start_case('complaint')}").json()
    assert case["started_at"] < case["at_risk"] < case["due"]


@pytest.mark.long
def test_late_cases_and_escalated_tasks_are_found(page, server, request):
    times = {"dueIn": "=within", "atRiskAfter": "=risk"}
    task = human_task("visit", assignee="moira", escalateAfter="=late", escalateToGroups="leads", **times)
    ended = {"of": "DE-BY", "firstYear": 2020, "lastYear": 2021, "dates": {}}
    server.user("moira", "modeler")
    server.deploy(
        with_settings(case_file(task, key="repair"), **times), calendar_file(name="old", holidays=ended)
    )
    request.addfinalizer(
        lambda: server.api.post("/deployments/retirements", json={"retires": ["calendar:old"]})
    )
    sign_in(page, server, "lena", ["modeler"], ["leads"])
    cases = {"Boiler": ("PT1S", None, "PT1S"), "Roof": ("PT5H", "PT1S", None), "Fence": ("P3D", None, None)}
    for key, values in cases.items():
        server.start_case(
            "repair", dict(zip(("within", "risk", "late"), values, strict=True)), business_key=key
        )
    until(lambda: server.api.get("/tasks?definition=repair&only=escalated").json()["results"])
    page.reload()
    expect(page.get_by_text("The public holidays of the calendar 'old' end with 2021.")).to_be_visible()

    page.goto(f"{server.url}/cases?definition=repair")
    expect(page.get_by_role("row", name="Roof")).to_contain_text("At risk, due in 5 hours")
    assert serious_findings(page) == [] and layout_faults(page) == []
    page.get_by_label("Target time").select_option("Overdue")
    expect(page.get_by_role("row", name="Roof")).to_have_count(0)
    page.get_by_role("link", name="Boiler").click()
    expect(timeline(page)).to_contain_text("is escalated to leads, who may now do it too")
    page.goto(f"{server.url}/inbox?only=escalated")
    page.get_by_role("link", name="Boiler").click()
    expect(button(page, "Complete task")).to_be_visible()
    button(page, "Complete task").click()
    until(lambda: server.api.get("/cases?definition=repair&target=missed").json()["results"])
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{server.url}/cases?definition=repair")
    expect(page.get_by_role("row", name="Boiler")).to_contain_text("Target missed")
    assert layout_faults(page) == []
