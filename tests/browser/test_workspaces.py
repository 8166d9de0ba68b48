"""Two workspaces in the browser: one person in both, a deputy who approves, and someone who leaves."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.bpmn import extend, tag
from tests.support.browser import (
    button,
    closed,
    dialog,
    new_page,
    region,
    serious_findings,
    sign_in,
    timeline,
)
from tests.support.inbox import form_file, process_file, user_task

FORM = form_file(
    "ok",
    {"type": "number", "key": "amount", "label": "Amount", "readonly": True},
    {"type": "checkbox", "key": "approved"},
)


def add_user(page, name, existing=False):
    button(page, "Add a user").click()
    dialog(page).get_by_label("User name").fill(name)
    button(page, "Add the user").click()
    if existing:
        dialog(page).get_by_label("This is the same person").check()
        button(page, "Add the user").click()
    else:
        expect(dialog(page)).to_contain_text(f"Sign-in link for {name}")
        page.keyboard.press("Escape")
    closed(page)


@pytest.mark.long
def test_a_person_works_in_two_workspaces_and_her_deputy_approves_in_one(page, browser, start_server):
    server = start_server()
    sign_in(page, server)
    expect(page.get_by_role("link", name="Admin")).to_be_visible()
    expect(page.get_by_role("button", name="Workspace:")).to_have_count(0)
    for workspace, people in (("finance", ["ann", "bob"]), ("hr", ["ann"])):
        page.goto(f"{server.url}/admin/workspaces")
        button(page, "Add a workspace").click()
        dialog(page).get_by_label("Name").fill(workspace)
        button(page, "Add the workspace").click()
        page.wait_for_url(f"**/w/{workspace}/admin/users")
        for name in people:
            add_user(page, name, existing=workspace == "hr")
    expect(region(page, "Users")).not_to_contain_text("bob")

    def start(workspace, task, *settings):
        headers = {"Kirto-Workspace": workspace}
        model = process_file("a", user_task("a", task, assignee="ann", form="ok"), *settings)
        server.api.post(
            "/deployments", files=[("files", FORM), ("files", model)], headers=headers
        ).raise_for_status()
        body = {"definition": "p", "variables": {"amount": 4200, "salary": "confidential"}}
        return server.api.post("/cases", json=body, headers=headers).json()["id"]

    def signed_in(name):
        link = server.api.post(f"/users/{name}/sign-in-link?workspace=finance").json()["url"]
        theirs = new_page(browser)
        theirs.goto(link)
        theirs.wait_for_url("**/w/finance/")
        return theirs

    invoice = start("finance", "Approve the invoice")
    ann = signed_in("ann")
    ann.get_by_role("link", name="Inbox").first.click()
    expect(region(ann, "Tasks")).to_contain_text("Approve the invoice")
    start("hr", "Approve the raise", extend(tag("kirto:caseSettings", participants="tasks")))
    ann.get_by_role("link", name="Approve the raise").click()
    ann.wait_for_url("**/w/hr/inbox/*")
    expect(ann.get_by_label("Amount")).to_have_value("4200")
    expect(ann.get_by_role("main")).not_to_contain_text("confidential")
    assert serious_findings(ann) == []

    button(ann, "Workspace: hr").click()
    ann.get_by_role("menuitem", name="finance").click()
    ann.wait_for_url("**/w/finance/inbox")
    ann.goto(f"{server.url}/w/finance/account")
    ann.get_by_label("Deputy").select_option("bob")
    ann.get_by_label("Last day").fill(str(datetime.now(UTC).date() + timedelta(days=7)))
    button(ann, "Name the deputy").click()
    expect(region(ann, "Absence")).to_contain_text("bob stands in from")
    assert serious_findings(ann) == []

    bob = signed_in("bob")
    bob.goto(f"{server.url}/w/hr/inbox")
    expect(bob.get_by_text("There is no workspace “hr” that you may enter")).to_be_visible()
    bob.goto(f"{server.url}/inbox")
    bob.get_by_role("link", name="Approve the invoice").click()
    expect(bob.get_by_text("ann is away")).to_be_visible()
    expect(region(bob, "Tasks")).not_to_contain_text("Approve the raise")
    button(bob, "Approve").click()
    expect(region(bob, "Outcome")).to_contain_text("Approved by you for ann")
    page.goto(f"{server.url}/w/finance/cases/{invoice}")
    expect(timeline(page)).to_contain_text("bob for ann approved")

    page.goto(f"{server.url}/w/finance/admin/users")
    button(page, "Deactivate: ann").click()
    expect(dialog(page)).to_contain_text("Approve the raise")
    dialog(page).get_by_label("Hand them in hr to").select_option("root")
    assert serious_findings(page) == []
    button(dialog(page), "Deactivate").click()
    closed(page)
    assert [task["assignee"] for task in server.api.get("/tasks?workspace=hr").json()["results"]] == ["root"]
    assert bob.errors == []
    for theirs in (ann, bob):
        theirs.context.close()
