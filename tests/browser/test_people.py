"""An admin lets someone in, and an auditor reads what was done."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    closed,
    dialog,
    region,
    serious_findings,
    sign_in,
)

PASSWORD = "a phrase of some length"


def section(page, name):
    page.get_by_role("navigation", name="Admin sections").get_by_role("link", name=name).click()


@pytest.mark.long
def test_an_admin_adds_an_auditor_who_sets_a_password_and_reads_the_record(page, server):
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    sign_in(page, server)
    page.get_by_role("link", name="Admin").click()
    button(page, "Add a user").click()
    dialog(page).get_by_label("User name").fill("audra")
    dialog(page).get_by_label("Participant").uncheck()
    dialog(page).get_by_label("Auditor").check()
    assert serious_findings(page) == []
    button(page, "Add the user").click()
    link = page.get_by_test_id("shown-once").inner_text()
    button(dialog(page), "Close").click()
    closed(page)

    section(page, "Groups")
    button(page, "Add a group").click()
    dialog(page).get_by_label("Name").fill("internal audit")
    page.get_by_placeholder("Pick a user").fill("audra")
    page.get_by_role("option", name="audra").click()
    page.get_by_label("Description").click()
    button(page, "Add the group").click()
    expect(page.get_by_role("row", name="internal audit")).to_contain_text("audra")

    section(page, "Secrets")
    button(page, "Add a secret").click()
    dialog(page).get_by_label("Name").fill("ledger-key")
    dialog(page).locator("input[type=password]").fill("sk-never-shown")
    button(page, "Store the secret").click()
    closed(page)
    button(page, "Allow an origin: ledger-key").click()
    page.get_by_placeholder("https://api.example.com").fill("https://ledger.example/v2")
    button(page, "Allow").click()
    expect(page.get_by_role("row", name="ledger-key")).to_contain_text("https://ledger.example")
    closed(page)
    assert serious_findings(page) == [] and "sk-never-shown" not in page.content()

    page.goto(link)
    page.wait_for_url(f"{server.url}/")
    page.goto(f"{server.url}/account")
    page.get_by_label("New password").fill(PASSWORD)
    button(page, "Set the password").click()
    expect(page.get_by_text("Your password is set.")).to_be_visible()
    button(page, "New token").click()
    dialog(page).get_by_label("Name").fill("nightly check")
    button(page, "Create the token").click()
    with server.client(page.get_by_test_id("shown-once").inner_text()) as script:
        assert script.get("/session").json()["user"]["groups"] == ["internal audit"]
    button(dialog(page), "Close").click()
    closed(page)
    button(page, "Account of audra").click()
    page.get_by_role("menuitem", name="Sign out").click()
    page.wait_for_url("**/signin")

    page.goto(f"{server.url}/admin/record")
    page.get_by_label("User name").fill("audra")
    page.get_by_label("Password", exact=True).fill("a wrong guess")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    assert serious_findings(page) == []
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    button(page, "Sign in").click()
    expect(page.get_by_text("Chain and signature verified")).to_be_visible()
    expect(page.get_by_text("Allowed ledger-key to be sent to https://ledger.example")).to_be_visible()
    assert serious_findings(page) == []
    section(page, "Users")
    expect(region(page, "Users").get_by_role("row", name="audra")).to_be_visible()
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
