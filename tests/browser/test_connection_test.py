"""A modeler sets up a large API, and an auditor reads it."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, serious_findings, sign_in
from tests.support.far_ends import FarEnd, Reply


def warehouse(request):
    if request.target == "/open":
        return {}
    if request.target != "/bins":
        return Reply(status=404)
    return {} if request.headers.get("authorization") == "Bearer right" else Reply(status=401)


@pytest.mark.long
def test_a_connection_is_green_only_for_what_was_checked_and_an_auditor_can_read_it(page, server):
    def origins():
        return next(s["origins"] for s in server.api.get("/secrets").json()["results"] if s["name"] == "bins")

    def shows(path, words):
        page.get_by_label("A path to read").fill(path)
        button(page, "Test connection").click()
        expect(trial.get_by_role("alert")).to_contain_text(words)

    trial = page.get_by_role("complementary", name="Trial")
    with FarEnd(warehouse) as far_end:
        paths = {f"/bins/{n}": {"get": {"operationId": f"getBin{n}", "responses": {}}} for n in range(400)}
        document = {"openapi": "3.1.0", "servers": [{"url": far_end.url}], "paths": paths}
        file = {"name": "bins", "type": "openapi", "endpoint": f"{far_end.url}/old", "secretRef": "bins"}
        content = json.dumps(file | {"document": document, "tools": ["getBin7"]})
        model = server.api.post("/models", json={"type": "connection", "name": "Bins", "content": content})
        server.api.put("/secrets/bins", json={"value": "right"})
        sign_in(page, server)
        page.goto(f"{server.url}/models/{model.json()['id']}")
        page.get_by_role("button", name="Use as the endpoint").click()
        expect(page.get_by_label("Endpoint", exact=True)).to_have_value(far_end.url)
        page.get_by_label("Search the tools").fill("bin399")
        expect(page.get_by_role("table", name="Tools").locator("tbody tr")).to_have_count(1)

        far_end.will(Reply(status=500))
        shows("", "The test failed")
        shows("", "does not show whether the address and the secret are right")
        shows("/open", "The secret was not checked")
        assert origins() == []
        shows("/bins", "Connected")
        assert origins() == [far_end.url]
    page.get_by_label("Time limit in seconds").fill("5")
    expect(trial.get_by_role("alert")).to_have_count(0)
    expect(trial).to_contain_text("The settings have changed since the last test")

    page.context.clear_cookies()
    reader = page.context.new_page()
    page.close()
    sign_in(reader, server, "audrey", ["auditor"])
    reader.goto(f"{server.url}/models/{model.json()['id']}")
    expect(reader.get_by_label("Agents may call getBin7", exact=True)).to_be_checked()
    endpoint = reader.get_by_label("Endpoint", exact=True)
    expect(endpoint).to_have_css("opacity", "1")
    expect(endpoint).to_have_css("color", reader.evaluate("getComputedStyle(document.body).color"))
    assert serious_findings(reader) == []
