import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    dialog,
    region,
    serious_findings,
    sign_in,
)
from tests.support.mplp import CONTEXT, plan_of

EXAMPLE = Path(__file__).parents[2] / "examples/plan"


@pytest.mark.long
def test_a_goal_becomes_a_plan_that_is_revised_approved_run_exported_and_kept(page, server):
    sign_in(page, server, "planner", ["modeler"])
    page.get_by_role("link", name="Start from a goal").click()
    page.get_by_role("textbox", name="Goal").fill("Reorder what is low on stock.")
    assert serious_findings(page) == []
    page.get_by_role("button", name="Write the plan").click()
    page.get_by_label("Reason").fill("Look at the deliveries first.")
    page.get_by_role("button", name="Send back").click()
    expect(region(page, "Your decision")).to_contain_text("Round 2 of at most 3")
    case = page.url.rpartition("/")[2]

    (task,) = server.api.get("/tasks", params={"case": case}).json()["results"]
    page.goto(f"{server.url}/inbox/{task['id']}")
    expect(page.locator(".djs-shape.mark-changed")).to_have_count(3)
    expect(page.get_by_text("Look at the deliveries first.")).to_be_visible()
    assert serious_findings(page) == []
    button(page, "Approve").click()
    expect(region(page, "Outcome")).to_be_visible()
    page.get_by_role("link", name="Reorder low stock").click()
    expect(page.get_by_text("Please reorder: Kettle filter")).to_be_visible()

    page.get_by_role("button", name="Export as MPLP").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Confirm").click()
    decisions = json.loads(download.value.path().read_bytes())["decisions"]
    assert [decision["status"] for decision in decisions] == ["rejected", "approved"]

    page.get_by_role("button", name="Open as a draft").click()
    page.wait_for_url(re.compile(r"/models/\d+"))
    expect(page.locator(".djs-shape[data-element-id^=step_]")).to_have_count(5)
    assert page.errors == []


@pytest.mark.long
def test_an_imported_plan_is_refused_until_its_role_is_bound(page, server):
    plan = json.loads((EXAMPLE / "plan.json").read_bytes())
    plan["steps"][0]["agent_role"] = "storekeeper"

    def start():
        page.goto(f"{server.url}/plans/new?from=files")
        files = page.locator("input[type=file]")
        files.nth(0).set_input_files(EXAMPLE / "context.json")
        files.nth(1).set_input_files(
            {"name": "plan.json", "mimeType": "application/json", "buffer": json.dumps(plan).encode()}
        )
        page.get_by_role("button", name="Start the plan").click()

    sign_in(page, server, "importer", ["modeler"])
    start()
    expect(page.get_by_role("alert")).to_contain_text("$.steps[0].agent_role: 'storekeeper' is not bound")

    page.get_by_role("link", name="Roles").click()
    page.get_by_role("button", name="Add a role").click()
    page.get_by_role("textbox", name="Name").fill("storekeeper")
    dialog(page).get_by_role("combobox", name="Groups").fill("stores")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save the role").click()
    expect(page.get_by_role("row", name="storekeeper")).to_contain_text("A person: stores")

    start()
    expect(page.get_by_text("Waiting for approval")).to_be_visible()
    assert page.errors == []


@pytest.mark.long
def test_the_case_of_a_failed_plan_says_so_and_its_pages_load(page, server):
    failing = {"connector": "jq", "arguments": {"program": 'error("no stock")'}}
    bindings = {"confirm": "agent", "roles": {"jq_processor": failing}}
    body = {"context": CONTEXT, "plan": plan_of(a="jq_processor"), "bindings": bindings}
    case = server.api.post("/plans", json=body).json()["id"]
    server.case_when(case, lambda now: now["status"] == "failed")
    sign_in(page, server)
    missing = []
    page.on("response", lambda response: response.status == 404 and missing.append(response.url))

    page.get_by_role("link", name=CONTEXT["title"]).filter(has_text="Failed").click()
    expect(region(page, "Details")).to_contain_text("The plan failed")
    page.get_by_role("link", name="mplp-plan").click()
    expect(page.get_by_role("row", name=CONTEXT["title"])).to_contain_text("Failed")
    page.goto(f"{server.url}/insights?definition=mplp-plan&element=failed")
    expect(page.get_by_text("Plan failed: reached by")).to_be_visible()
    assert missing == []
