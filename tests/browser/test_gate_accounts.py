"""What Gate's pages, the Secrets page and Insights say of calls, budgets and money."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, closed, dialog, pick, region, serious_findings, sign_in, timeline
from tests.support.far_ends import FarEnd, says
from tests.support.inbox import agent_task, process_file, user_task

CONFIG = """
credentials: [{name: model, type: bearer, secret_ref: provider-key}]
providers: [{name: main, api: openai, base_url: "URL", credential: model, models: ["*"]}]
access_rules: [{name: no-previews, at: [model], condition: 'model == "preview"', action: deny}]
prices: [{model: "*", input: 1000, output: 1000}]
profiles:
  - {name: small, budgets: [{calls: 2, per: month}]}
"""


def agent(name, model, url, **more):
    file = {"name": name, "provider": "openai", "model": model, "baseURL": url, "maxIterations": 2, **more}
    return f"{name}.agent.json", json.dumps(file).encode()


@pytest.mark.long
def test_an_admin_follows_calls_budgets_secrets_and_money(page, start_server, tmp_path):
    with FarEnd(lambda request: says("Decline it")) as provider:
        config = tmp_path / "gate.yaml"
        config.write_text(CONFIG.replace("URL", provider.url) + "  - {name: retired}\n")
        server = start_server(env={"KIRTO_GATE_CONFIG": str(config)})
        api, gate = server.api, f"{server.url}/v1"
        key = api.post("/gate/keys", json={"name": "desk", "profile": "small", "agent": "desk-clerk"}).json()
        api.post("/gate/keys", json={"name": "old", "profile": "retired"}).raise_for_status()
        config.write_text(CONFIG.replace("URL", provider.url))
        for name, value in (("desk-key", key["key"]), ("provider-key", "sk-provider")):
            api.put(f"/secrets/{name}", json={"value": value}).raise_for_status()
        server.deploy(
            agent("clerk", "large", gate, secretRef="desk-key"),
            agent("scout", "preview", gate, secretRef="desk-key"),
            agent("loner", "large", provider.url, secretRef="provider-key"),
            process_file("work > review", agent_task("work", "clerk"), user_task("review"), key="claim"),
            process_file("look", agent_task("look", "scout"), key="survey"),
        )
        refused = server.start_case("survey", business_key="S-1")
        server.case_when(refused, lambda seen: seen["incidents"])
        for number in (1, 2):
            case = server.start_case("claim", business_key=f"C-{number}")
            server.case_when(case, lambda seen: seen["waiting"] == ["review"])
    (task,) = api.get("/tasks", params={"case": case}).json()["results"]
    api.post(f"/tasks/{task['id']}/complete", json={"variables": {"approved": False}}).raise_for_status()

    sign_in(page, server)
    page.goto(f"{server.url}/gate")
    rows = page.get_by_role("table", name="Calls").locator("tbody tr")
    expect(rows).to_have_text([re.compile(r"large.*0\.015")] * 2 + [re.compile("preview")])
    button(page, "Show which").click()
    expect(page.get_by_role("note").get_by_role("listitem")).to_have_text(
        [f"Agent loner calls {provider.url}"]
    )
    assert serious_findings(page) == []
    for label, text, found in (
        ("Model, tool or path", "LARGE", 2),
        ("Agent", "nobody", 0),
        ("Calls up to", "2001-01-01", 0),
        ("Calls from", "2999-01-01", 0),
    ):
        page.get_by_label(label, exact=True).fill(text)
        expect(rows).to_have_count(found)
        page.get_by_label(label, exact=True).clear()
        expect(rows).to_have_count(3)
    page.get_by_role("combobox", name="Case", exact=True).fill("S-1")
    page.get_by_role("option", name="S-1").click()
    expect(rows).to_have_count(1)
    button(page, "Export").click()
    expect(dialog(page)).to_contain_text(re.compile("does not follow the filters.*kirto-gate audit verify"))
    page.keyboard.press("Escape")
    closed(page)

    rows.get_by_role("link", name="Case").click()
    expect(page.get_by_role("link", name="Gate: refused")).to_be_visible()
    page.goto(f"{server.url}/cases/{refused}")
    timeline(page).get_by_role("treeitem").filter(has_text="ACCESS_DENIED").last.click()
    page.get_by_role("link", name="Gate: refused").click()
    expect(dialog(page)).to_contain_text("no-previews")

    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=3))
    page.goto(f"{server.url}/gate")
    expect(rows.first.get_by_role("cell").first).to_have_text(re.compile(r"\d:\d\d:\d\d.*, 20\d\d"))

    page.goto(f"{server.url}/gate/keys")
    expect(page.get_by_role("row", name="desk")).to_contain_text("Nothing left of 2 calls a month")
    expect(page.get_by_role("row", name="retired")).to_contain_text("Its profile is not in the configuration")
    page.get_by_role("tab", name="Rules").click()
    expect(region(page, "Profile small")).to_contain_text("Key desk has nothing left")
    pick(page, "Key", "desk")
    page.get_by_label("Model name").fill("large")
    button(page, "Try it").click()
    expect(page.get_by_role("alert")).to_contain_text("2 calls per month for this key is spent")

    page.goto(f"{server.url}/admin/secrets")
    button(page, f"Stop sending provider-key to {provider.url}").click()
    expect(dialog(page)).to_contain_text("Gate goes on sending it there")
    button(page, "Stop sending").click()
    expect(button(page, f"Stop sending provider-key to {provider.url}")).to_have_count(0)
    expect(page.get_by_role("row", name="provider-key")).to_contain_text(f"Gate sends it to {provider.url}")

    with closing(sqlite3.connect(server.folder / "data/kirto.sqlite3")) as database, database:
        database.execute(
            "UPDATE cases_case SET started_at = datetime('now', '-5 days') WHERE business_key = 'C-1'"
        )
    page.goto(f"{server.url}/insights?definition=claim&days=7")
    first = datetime.now().astimezone() - timedelta(days=7)
    days = region(page, "Volume").locator("svg text").filter(has_text=re.compile(r"^\w{3} \d+$"))
    expect(days.first).to_have_text(f"{first:%b} {first.day}")
    expect(region(page, "Cost by model and tool")).to_contain_text("large0.03 USD")
    expect(page.get_by_text("0.015 USD a case")).to_be_visible()
    expect(page.get_by_text("1 of 1, whatever the agent advised")).to_be_visible()
    expect(page.get_by_text("Agent proposals rejected")).to_have_count(0)

    page.goto(f"{server.url}/models")
    button(page, "New").first.click()
    page.get_by_role("menuitem", name=re.compile("^Agent")).click()
    dialog(page).get_by_label("Name").fill("Fresh")
    button(page, "Create").click()
    expect(page.get_by_role("combobox", name="Base URL")).to_have_value(gate)
