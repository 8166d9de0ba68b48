"""What a page does when someone else completes its task, erases its case or ends its session."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, region, serious_findings, sign_in
from tests.support.inbox import form_file, process_file, user_task

COMMENT = {"type": "textarea", "key": "comment", "label": "Comment"}


@pytest.mark.long
def test_an_approver_loses_a_race_wins_one_sees_an_erasure_and_is_signed_out(page, server):
    step = user_task("read", "Read the file", candidateGroups="readers", form="reading")
    server.deploy(process_file("read", step, key="reading"), form_file("reading", COMMENT))
    rival = server.user("rival", "participant", groups=["readers"])
    cases = [
        server.start_case("reading", {"patient": f"Patient {n}"}, business_key=f"P-{n}") for n in range(3)
    ]
    lost, won, _ = (server.api.get("/tasks", params={"case": id}).json()["results"][0]["id"] for id in cases)
    sign_in(page, server, "rhea", ["participant"], ["readers"])

    def write(task, text):
        page.locator(f'a[href^="/inbox/{task}"]').first.click()
        expect(page.get_by_role("textbox", name=re.compile("comment", re.I))).to_have_count(1)
        page.get_by_label("Comment", exact=True).fill(f"{text} in the form")
        button(page, "Write to colleagues").click()
        page.get_by_label("Write a comment").fill(f"{text} to colleagues")

    page.goto(f"{server.url}/inbox")
    write(lost, "Too late")
    to_do = len(rival.get("/tasks", params={"view": "open", "limit": 200}).json()["results"])
    expect(region(page, "Tasks").get_by_role("link", name="To do")).to_contain_text(str(to_do))
    inbox = page.get_by_role("navigation", name="Sections").get_by_role("link", name="Inbox")
    expect(inbox).to_contain_text(re.compile(rf"Inbox{to_do} .*, {to_do - 1} unread"))

    def overtake(route):
        rival.post(f"/tasks/{lost}/complete", json={"variables": {"comment": "Mine."}}).raise_for_status()
        route.continue_()

    page.route(f"**/tasks/{lost}/complete*", overtake)
    button(page, "Complete task").click()
    late = region(page, "Outcome").get_by_role("alert")
    expect(late).to_contain_text("rival completed this task first")
    for said in ("Too late in the form", "Too late to colleagues"):
        expect(late).to_contain_text(said)
    expect(region(page, "Outcome").locator(".tabler-icon-circle-check")).to_have_count(0)
    assert serious_findings(page) == []

    write(won, "In time")
    button(page, "Complete task").click()
    expect(region(page, "Outcome")).to_contain_text("Completed by you")
    expect(region(page, "Comments and files")).to_contain_text("In time to colleagues")
    expect(region(page, "Outcome").get_by_role("alert")).to_have_count(0)
    kept = "JSON.stringify(localStorage)"
    assert "In time" not in page.evaluate(kept) and "Too late" in page.evaluate(kept)

    expect(region(page, "Facts")).to_contain_text("Patient 1")
    for case in cases[:2]:
        server.api.post(f"/cases/{case}/erase", json={"why": "On request."}).raise_for_status()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("This was erased|This is not here"))
    expect(page.locator("main")).not_to_contain_text("Patient")
    page.wait_for_function(f"() => !{kept}.includes('Too late')")
    # Back must not show what the page had read, not even until the server answers.
    page.route(f"**/tasks/{lost}", lambda route: None)
    page.go_back()
    expect(page.get_by_role("status", name="Loading")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("Patient")

    server.api.patch("/users/rhea", json={"is_active": False}).raise_for_status()
    page.wait_for_url("**/signin?next=*")
    # Its socket may have been refused once before the page left.
    page.errors[:] = [error for error in page.errors if "WebSocket connection" not in error]
