"""The case page says who did what, why nothing moves, and how the case stands."""

import csv
from pathlib import Path

import pytest
from lxml import html
from playwright.sync_api import expect

from tests.support.browser import button, region, serious_findings, sign_in, timeline

MODELS = Path(__file__).parent / "models"


def rows(page):
    return timeline(page).get_by_role("treeitem")


def evidence(server, case, fact):
    page = html.fromstring(server.api.get(f"/cases/{case}/evidence/page").content)
    return page.xpath(f"//dt[.='{fact}']/following-sibling::dd[1]")[0].text_content()


def test_a_refund_reads_in_a_few_rows_that_open_to_their_details(page, server):
    case = server.start_case("refund", {"orderId": "A-1007", "amount": 329, "claim": "It arrived broken."})
    server.case_when(case, lambda seen: "approve" in seen["waiting"])
    (task,) = server.api.get("/tasks", params={"case": case}).json()["results"]
    server.approver.post(f"/tasks/{task['id']}/complete", json={"variables": {"approved": True}})
    server.case_when(case, lambda seen: seen["status"] == "completed")
    sign_in(page, server)
    page.goto(f"{server.url}/cases/{case}")
    expect(timeline(page)).to_contain_text("The case completed")
    expect(rows(page)).to_have_count(9)
    today = page.evaluate("new Date().toLocaleDateString(undefined, {dateStyle: 'full'})")
    expect(timeline(page)).to_contain_text(today)

    approval = rows(page).filter(has_text="avery approved")
    approval.click()
    expect(timeline(page)).not_to_contain_text("waits for finance")
    timeline(page).press("ArrowRight")
    expect(approval).to_have_attribute("aria-expanded", "true")
    for part in ("The timer “Two days” is set", "Approve the refund waits for finance"):
        timeline(page).press("ArrowDown")
        expect(region(page, "Details")).to_contain_text(part)
    page.reload()
    expect(timeline(page).get_by_role("treeitem", selected=True)).to_contain_text("waits for finance")
    expect(page.locator('.mark-active[data-element-id="approve"]')).to_be_visible()
    rows(page).filter(has_text="Assess the claim finished").get_by_title("Show").click()
    expect(timeline(page)).to_contain_text("The agent asked for getOrder")
    assert serious_findings(page) == []


@pytest.mark.long
def test_an_agents_call_is_one_row_and_its_turn_says_why_tools_were_withheld(page, server):
    case = server.start_case("claim", {"policyNumber": "H-2001", "amount": 3100, "description": "It leaks."})
    server.case_when(case, lambda seen: "bookInspection" in seen["waiting"])
    sign_in(page, server)
    page.goto(f"{server.url}/cases/{case}")
    expect(timeline(page)).to_contain_text("Book inspection waits for")
    expect(rows(page).filter(has_text="Look up policy")).to_have_count(1)
    expect(timeline(page)).not_to_contain_text("Case file")
    rows(page).filter(has_text="The agent asked for").click()
    details = region(page, "Details")
    details.get_by_role("button", name="withheld").first.click()
    expect(details).to_contain_text("Its rule policy != null and history = null does not hold.")
    expect(details).to_contain_text("Planning it takes the role")


@pytest.mark.long
def test_a_case_says_what_it_waits_for_and_who_did_what(page, server):
    server.deploy(MODELS / "lease.cmmn")
    cora = server.user("cora", "participant", groups=["caretakers"])
    odile = server.user("odile", "operator", "participant", groups=["caretakers"])
    sign_in(page, server, "odile")
    case = server.start_case("lease")
    (task,) = server.api.get("/tasks", params={"case": case}).json()["results"]
    cora.post(f"/tasks/{task['id']}/claim").raise_for_status()
    odile.post(f"/tasks/{task['id']}/reassign", json={"assignee": "odile"}).raise_for_status()
    page.goto(f"{server.url}/inbox/{task['id']}")
    expect(region(page, "Comments and files")).to_contain_text("odile took this task over from cora")
    button(page, "Complete task").click()
    page.get_by_role("link", name="Open the case").click()
    expect(timeline(page)).to_contain_text("odile took Read the meters over from cora")

    items = region(page, "Open items")
    expect(items.get_by_role("listitem", name="Last visit")).to_contain_text(
        "Still open, because there are items left to plan. It can be completed by hand."
    )
    items.get_by_role("button", name="not yet due").click()
    repay = items.get_by_role("listitem", name="Repay the deposit")
    expect(repay).to_contain_text(
        "Waits for 'Last visit' to complete and for 'Tenant left' to occur and for deposit > 0 to hold."
    )
    plan = server.api.get(f"/cases/{case}/plan").json()
    nodes = {item["name"]: item["node"] for item in plan["items"]}
    odile.post(f"/cases/{case}/plan/{nodes['Tenant left']}/transition", json={"transition": "occur"})
    expect(repay).to_contain_text("Waits for 'Last visit' to complete and for deposit > 0 to hold.")
    change = {"item": "deposit", "operation": "create", "value": 900}
    odile.post(f"/cases/{case}/plan/{nodes['End of lease']}/file", json=change).raise_for_status()
    expect(timeline(page)).to_contain_text("odile added deposit in the case file: 900")
    expect(repay).to_contain_text("Waits for 'Last visit' to complete.")

    odile.post(f"/cases/{case}/cancel", json={"why": "Renewed."}).raise_for_status()
    rows(page).filter(has_text="odile cancelled the case").get_by_title("Show").click()
    expect(timeline(page)).to_contain_text("Repay the deposit ended with its case")
    expect(timeline(page)).not_to_contain_text("exit criterion")
    decided = evidence(server, case, "Decided by people")
    for act in ("raised “Tenant left”", "added “deposit” in the case file", "cancelled the case"):
        assert f"odile {act}" in decided
    assert (
        "odile took “Read the meters” over from cora" in server.api.get(f"/cases/{case}/evidence/page").text
    )


@pytest.mark.long
def test_a_case_stands_the_same_everywhere(page, server):
    server.deploy(("states.bpmn", (MODELS / "waits.bpmn").read_bytes().replace(b"every-wait", b"states")))
    stuck = server.start_case("states", business_key="S-stuck")
    fine = server.start_case("states", {"missing": "P1D"}, business_key="S-fine")
    (task,) = server.api.get("/tasks", params={"case": fine}).json()["results"]

    def stands(state, case, key):
        where = {"definition": "states", "state": state}
        assert server.api.get(f"/cases/{case}").json()["state"] == state
        listed = server.api.get("/cases", params=where | {"brief": True}).json()["results"]
        assert [(each["id"], each["state"]) for each in listed] == [(case, state)]
        sheet = csv.DictReader(server.api.get("/cases.csv", params=where).text.lstrip("\ufeff").splitlines())
        assert [(row["id"], row["state"]) for row in sheet] == [(case, state)]
        assert server.api.get("/insights/states/volume").json()[state] == 1
        page.goto(f"{server.url}/cases?definition=states&status={state}")
        expect(page.get_by_role("row").filter(has_text="S-")).to_have_count(1)
        expect(page.get_by_role("row").filter(has_text=key)).to_contain_text(state.capitalize())

    sign_in(page, server)
    stands("incident", stuck, "S-stuck")
    stands("running", fine, "S-fine")
    assert (evidence(server, stuck, "Status"), evidence(server, fine, "Status")) == ("incident", "running")

    page.goto(f"{server.url}/inbox/{task['id']}")
    expect(button(page, "Complete task")).to_be_visible()
    switch = {"kind": "definition", "key": "states", "why": "A wrong rate."}
    server.api.post("/holds", json=switch).raise_for_status()
    expect(page.get_by_text("This work is suspended.")).to_be_visible()
    expect(button(page, "Complete task")).to_have_count(0)
    stands("suspended", fine, "S-fine")
    server.api.post("/holds/release", json=switch).raise_for_status()

    server.api.post(f"/cases/{fine}/suspend", json={"why": "On request."}).raise_for_status()
    assert evidence(server, fine, "Status") == "suspended"
    for case in (stuck, fine):
        server.api.post(f"/cases/{case}/cancel", json={"why": "Done with."}).raise_for_status()
