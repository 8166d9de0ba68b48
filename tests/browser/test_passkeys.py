"""Someone adds a passkey, signs in with it, and must enrol another after a reset."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, closed, dialog, region, serious_findings


@pytest.mark.long
def test_a_passkey_is_added_used_required_and_reset(page, server):
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    abilities = dict.fromkeys(("hasResidentKey", "hasUserVerification", "isUserVerified"), True)
    options = {"protocol": "ctap2", "transport": "internal", **abilities}
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})

    def arrives():
        page.wait_for_url(lambda url: "/signin" not in url)

    def follow_link(roles=()):
        page.goto(server.sign_in_url("pernilla", roles).replace("127.0.0.1", "localhost"))

    follow_link(["participant"])
    arrives()
    page.goto(f"http://localhost:{server.port}/account")
    button(page, "Add a passkey").click()
    dialog(page).get_by_label("Name of the passkey").fill("Work laptop")
    button(page, "Continue").click()
    closed(page)
    expect(region(page, "Passkeys")).to_contain_text("Work laptop")
    assert serious_findings(page) == []

    page.context.clear_cookies()
    page.reload()
    button(page, "Sign in with a passkey").click()
    expect(region(page, "Passkeys")).to_contain_text("Last used")

    assert server.api.put("/users/pernilla/passkeys", json={"is_required": True}).is_success
    page.goto("about:blank")
    follow_link()
    button(page, "Use your passkey").click()
    arrives()

    assert "Removed 1 passkey " in server.run("kirto", "users", "reset-passkeys", "pernilla").stdout
    page.goto(server.sign_in_url("pernilla"))
    expect(page.get_by_role("alert")).to_contain_text("IP address")
    page.get_by_role("link", name="Open this page on localhost").click()
    page.get_by_label("Name of the passkey").fill("Phone")
    assert serious_findings(page) == []
    button(page, "Add a passkey").click()
    arrives()
    assert server.api.get("/users/pernilla/passkeys").json()["count"] == 1
