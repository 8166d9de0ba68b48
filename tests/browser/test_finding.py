"""Someone who is new finds a case and its files, and is told what went wrong with a name."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, dialog, sign_in
from tests.support.inbox import form_file, process_file, user_task


@pytest.mark.long
def test_a_newcomer_sets_a_password_and_finds_a_case_and_its_files(page, server):
    wish = {"type": "textarea", "key": "wish", "defaultValue": "Please post it to my home address. " * 4}
    post = user_task("post", "Post the letter", assignee="nico")
    server.deploy(
        form_file("letter-wish", wish), process_file("post", post, key="letter", start_form="letter-wish")
    )
    sign_in(page, server, "nico", ["admin"])
    started = server.approver.post("/cases", json={"definition": "letter", "business_key": "L-2041"})
    assert started.status_code == 201
    case = started.json()["id"]
    (task,) = server.api.get("/tasks", params={"case": case}).json()["results"]
    for name in ("first.txt", "second.txt"):
        server.api.post(f"/tasks/{task['id']}/files", files={"file": (name, b"Same")}).raise_for_status()

    page.get_by_role("link", name="Set a password").click()
    page.get_by_label("New password").fill("a long and unusual phrase")
    button(page, "Set the password").click()
    expect(page.get_by_text("Your password is set.")).to_be_visible()
    page.get_by_role("link", name="Home").click()
    expect(page.get_by_text("Running cases")).to_be_visible()
    expect(page.get_by_text("You signed in with a link")).to_have_count(0)

    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Cases").click()
    for text in (case, case[:6].upper(), f" {case[:13]}", "  L-2041 "):
        page.get_by_label("Search cases").fill("no such key")
        expect(page.get_by_text("No case matches")).to_be_visible()
        page.get_by_label("Search cases").fill(text)
        expect(page.locator("tbody tr")).to_contain_text(["L-2041"])

    page.goto(f"{server.url}/inbox/{task['id']}")
    for name in ("first.txt", "second.txt"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        assert download.value.suggested_filename == name

    page.goto(f"{server.url}/admin/secrets")
    button(page, "Add a secret").click()
    dialog(page).get_by_label("Name").fill("team/key")
    dialog(page).get_by_label("Value").fill("hush")
    button(page, "Store the secret").click()
    expect(dialog(page)).to_contain_text("cannot have a slash. Try 'team-key'")
