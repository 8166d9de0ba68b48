"""Drawing a case and working it, and answering what an agent proposes in one."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    dialog,
    region,
    serious_findings,
    sign_in,
    timeline,
)
from tests.support.servers import until


class Canvas:
    """Positions are shares of the case plan model's width and height."""

    def __init__(self, page):
        self.page = page
        self.panel = page.get_by_role("complementary", name="Properties")
        plan_model = page.locator('.djs-shape[data-element-id="CasePlanModel_1"] .djs-hit')
        # The canvas is fitted to the window after it is drawn.
        plan_model.element_handle().wait_for_element_state("stable")
        self.box = plan_model.bounding_box()

    def click(self, x, y, dx=0):
        box = self.box
        self.page.mouse.move(box["x"] + x * box["width"] + dx, box["y"] + y * box["height"], steps=4)
        self.page.mouse.down()
        self.page.mouse.up()

    def named(self):
        return self.panel.get_by_label("Name", exact=True).input_value()

    def add(self, kind, x, y, name):
        self.page.get_by_title(f"Create {kind}", exact=True).click()
        self.click(x, y)
        self.page.locator(".djs-direct-editing-content").fill(name)
        self.page.keyboard.press("Enter")
        expect(self.panel.get_by_label("Name", exact=True)).to_have_value(name)

    def lead_to(self, name, source, target):
        """Put a criterion on the target's left edge that listens to the source."""

        def selected():
            # For a moment after each drop, diagram-js ignores a click.
            self.click(*source)
            return self.page.get_by_title("Append Criterion").is_visible() and self.named() == name

        until(selected, f"the selection of {name}")
        self.page.get_by_title("Append Criterion").click()
        self.click(*target, dx=-52)
        expect(self.panel.get_by_label(f"When “{name}”")).to_be_visible()


@pytest.mark.long
def test_a_designer_draws_a_case_publishes_it_and_works_it(page, server):
    sign_in(page, server, "dora", ["modeler", "participant"], ["inspectors"])
    page.goto(f"{server.url}/models?new=cmmn")
    dialog(page).get_by_label("Name").fill("Flat handover")
    button(page, "Create").click()

    canvas = Canvas(page)
    canvas.add("human task", 0.5, 0.25, "Inspect flat")
    canvas.panel.get_by_label("Started by a person").check()
    canvas.add("user event", 0.15, 0.25, "Keys returned")
    canvas.add("milestone", 0.82, 0.25, "Inspected")
    canvas.lead_to("Inspect flat", (0.5, 0.25), (0.82, 0.25))
    canvas.lead_to("Keys returned", (0.15, 0.25), (0.5, 0.25))
    canvas.add("discretionary task", 0.5, 0.7, "Order repair")
    canvas.panel.get_by_role("textbox", name="Can be planned when").fill("damage != null")
    canvas.panel.get_by_role("combobox", name="Who may plan it").fill("inspectors")
    page.keyboard.press("Enter")
    canvas.add("case file item", 0.15, 0.7, "damage")

    canvas.add("timer", 0.82, 0.7, "Unfinished")
    expect(page.locator(".kirto-badge-error")).to_have_count(1)
    expect(canvas.panel).to_contain_text("has no duration")
    assert serious_findings(page) == []
    button(page, "Undo").click()
    button(page, "Undo").click()
    expect(button(page, "No problems")).to_be_visible()

    button(page, "Publish").click()
    button(page, "Publish version 1").click()
    page.get_by_role("link", name="Start a case").click()
    button(page, "Start case").click()

    button(page, "Raise Keys returned").click()
    expect(page.locator(".mark-enabled")).to_contain_text("Inspect flat")
    expect(button(page, "Start Inspect flat")).to_be_visible()
    expect(button(page, "Plan Order repair")).to_have_count(0)
    button(page, "Add Damage").click()
    page.get_by_label("Value", exact=True).fill("A cracked window")
    button(page, "Save").click()
    button(page, "Plan Order repair").click()
    expect(region(page, "Details")).to_contain_text("Planned by dora")
    button(page, "Start Inspect flat").click()
    expect(page.get_by_role("link", name="Open Inspect flat")).to_be_visible()
    assert serious_findings(page) == []

    case = page.url
    for task in ("Inspect flat", "Order repair"):
        page.get_by_role("link", name=f"Open {task}").click()
        button(page, "Complete task").click()
        expect(region(page, "Outcome")).to_contain_text("Completed by you")
        page.goto(case)
    expect(page.locator(".mark-completed", has_text="Inspected")).to_be_visible()
    button(page, "Complete Flat handover").click()
    dialog(page).get_by_role("button", name="Complete").click()
    expect(region(page, "Details")).to_contain_text("The case completed")
    expect(timeline(page)).to_contain_text("The case completed")


@pytest.mark.long
def test_a_person_rejects_what_the_agent_proposes_and_starts_its_second_proposal(page, server):
    claim = {"policyNumber": "H-2001", "amount": 3100, "description": "The roof leaks."}
    id = server.start_case("claim", claim)
    sign_in(page, server)

    def review():
        page.goto(f"{server.url}/cases/{id}")
        expect(page.locator('.mark-enabled[data-element-id="bookInspection"]')).to_be_visible()
        page.get_by_role("link", name="Review Book inspection").click()
        page.get_by_label("Reason").wait_for()

    review()
    expect(page.get_by_text("on site", exact=True)).to_be_visible()
    assert serious_findings(page) == []
    page.get_by_label("Reason").fill("A video call will do.")
    button(page, "Reject").click()
    expect(region(page, "Outcome")).to_be_visible()
    assert "inspection" not in server.api.get(f"/cases/{id}").json()["variables"]

    review()
    expect(page.get_by_text("video", exact=True)).to_be_visible()
    button(page, "Start").click()
    case = server.case_when(id, lambda case: "decide" in case["waiting"])
    assert case["variables"]["inspection"]["visit"] == "video"

    page.goto(f"{server.url}/cases/{id}")
    expect(page.locator('.mark-completed[data-element-id="bookInspection"]')).to_be_visible()
    expect(timeline(page).get_by_text("The agent claim-investigator planned Book inspection")).to_have_count(
        2
    )

    expect(page.get_by_role("link", name="Open Decide claim")).to_be_visible()
    (task,) = server.api.get("/tasks", params={"case": id}).json()["results"]
    server.approver.post(f"/tasks/{task['id']}/complete", json={"variables": {"decision": "pay"}})
    expect(page.get_by_role("link", name="Open Decide claim")).to_have_count(0)
    assert server.api.post(f"/cases/{id}/replay").json()["matches"] is True
