import asyncio
import json
from decimal import Decimal

import httpx2
import jsonschema
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client
from rest_framework.test import APIClient

from kirto.accounts import workspaces
from kirto.forms.json_schema import schema_of
from kirto.workspaces import within
from tests.support import dmn
from tests.support.diagrams import process
from tests.support.fields import as_process
from tests.support.inbox import form_file, process_file, user_task

FORM = form_file(
    "asking",
    {"type": "number", "key": "amount", "label": "Amount", "validate": {"required": True, "max": 5000}},
    {"type": "select", "key": "order.kind", "values": [{"label": "Broken", "value": "b"}]},
    {"type": "textfield", "key": "fixed", "readonly": True},
)
REVIEW = user_task("review", candidateGroups="finance", approves="amount")
FILES = [
    FORM,
    process_file("review", REVIEW, key="asked-back", start_form="asking"),
    (
        "doubled.dmn",
        dmn.definitions(dmn.input_data("n"), dmn.decision("doubled", dmn.literal("n * 2"), inputs=["n"])),
    ),
]


@pytest.mark.parametrize("mode, version", [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_starts_a_case_and_looks_things_up(server, mode, version):
    server.deploy(*FILES)
    asker, approver = server.user("mcp-asker", "participant"), server.approver

    def as_user(api, use):
        async def run():
            async with httpx2.AsyncClient(headers=api.headers, trust_env=False, timeout=60) as http:
                transport = streamable_http_client(f"{server.url}/api/v1/mcp", http_client=http)
                async with mcp.Client(transport, mode=mode) as client:
                    return await use(client)

        return asyncio.run(run())

    async def start(client):
        assert client.protocol_version == version
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["start_asked-back"].input_schema["required"] == ["amount"]
        refused = await client.call_tool("start_asked-back", {"amount": 6000})
        assert (refused.is_error, refused.content[0].text) == (True, "amount: Expected at most 5000.")
        arguments = {"amount": 19.99, "business_key": f"mcp-{mode}", "idempotency_key": mode}
        first, again = [
            (await client.call_tool("start_asked-back", arguments)).structured_content for _ in "12"
        ]
        assert first["id"] == again["id"]
        decided = await client.call_tool(
            "evaluate_decision", {"decision": "doubled", "variables": {"n": 0.1}}
        )
        assert decided.structured_content["output"] == 0.2
        return (await client.call_tool("get_case", {"id": first["id"]})).structured_content

    case = as_user(asker, start)
    assert (case["variables"], case["waits_for"]) == (
        {"amount": 19.99},
        ["Someone in finance to do 'review'"],
    )
    mine = as_user(approver, lambda client: client.call_tool("list_my_tasks", {"search": f"mcp-{mode}"}))
    assert [task["case"] for task in mine.structured_content["tasks"]] == [case["id"]]


def rpc(client, method, params="{}"):
    body = f'{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {params}}}'
    accept = {"Accept": "application/json, text/event-stream"}
    return client.generic("POST", "/api/v1/mcp", body, "application/json", headers=accept)


def call(client, name, arguments="{}"):
    reply = rpc(client, "tools/call", f'{{"name": "{name}", "arguments": {arguments}}}').json()
    return reply["result"]["content"][0]["text"] if "result" in reply else reply["error"]["message"]


def names(client):
    return [tool["name"] for tool in rpc(client, "tools/list").json()["result"]["tools"]]


def test_tools_follow_the_tokens_rights_and_workspace(runtime, client_of):
    runtime.publish(*FILES, process_file("a", user_task("a"), key="zahlung.prüfen"))
    case = runtime.start("asked-back", "secret-key", amount=1)
    workspaces.add("hr", None)
    with within("hr"):
        stranger = client_of("hana", "operator")
    pat, auditor = client_of("pat", "participant"), client_of("audrey", "auditor")

    assert [name[:20] for name in names(pat)[:2]] == ["start_asked-back", "start_zahlung_pr_fen"]
    assert names(auditor) == ["get_case", "find_cases", "list_my_tasks"]
    assert [name for name in names(stranger) if name.startswith("start")] == []
    assert "no tool" in call(auditor, "start_asked-back", '{"amount": 1}')
    assert "secret-key" in call(auditor, "find_cases", '{"search": "secret"}')
    assert json.loads(call(pat, "list_decisions"))["decisions"][0]["variables"][0]["name"] == "n"
    for client in (pat, stranger):
        assert "There is no case" in call(client, "get_case", f'{{"id": "{case}"}}')
        assert json.loads(call(client, "find_cases"))["cases"] == []
    browser = APIClient()
    browser.force_login(pat.user)
    assert rpc(browser, "tools/list").status_code == 401


def test_not_even_an_admins_assistant_approves_and_numbers_stay_exact(runtime, client_of):
    runtime.publish(*FILES, process_file("a", user_task("a"), key="bare"), process("unattended"))
    admin = client_of("root", "admin")
    assert "no editable field" in call(admin, "start_asked-back", '{"amount": 1, "approved": true}')
    assert "is set by 'a'" in call(admin, "start_bare", '{"approved": true}')
    assert "approval cannot be given" in call(admin, "start_unattended", '{"approved": true}')
    assert runtime.get("cases")["results"] == []
    started = call(admin, "start_bare", '{"n": 0.12345678901234567890123}')
    assert json.loads(started, parse_float=Decimal)["variables"] == {
        "n": Decimal("0.12345678901234567890123")
    }


def test_a_forms_schema_asks_for_what_the_form_does():
    needed = {"validate": {"required": True}}
    rows = {
        "type": "dynamiclist",
        "path": "lines",
        "components": [{"type": "checkbox", "key": "ok", **needed}],
    }
    fields = [
        {"type": "textfield", "key": "who.mail", "validate": {"required": True, "maxLength": "=limit"}},
        {"type": "textarea", "key": "why", "conditional": {"hide": "=small"}, **needed},
        {"type": "taglist", "key": "tags", "values": [{"label": "A", "value": "a"}]},
        {"type": "expression", "key": "total", "expression": "=1"},
        rows,
    ]
    fits = jsonschema.Draft202012Validator(schema := schema_of({"components": fields})).is_valid
    jsonschema.Draft202012Validator.check_schema(schema)
    good = {"who": {"mail": "x"}, "tags": ["a"], "lines": [{"ok": True}]}
    assert fits(good)
    assert not any(fits(good | bad) for bad in ({"who": {}}, {"tags": ["b"]}, {"lines": [{}]}, {"total": 1}))


def test_a_participant_who_sees_only_tasks_neither_reads_nor_searches_a_cases_fields(runtime, client_of):
    runtime.publish(as_process(participants="tasks"))
    pat, olga = client_of("pat", "participant"), client_of("olga", "operator")
    started = json.loads(call(pat, "start_p", '{"supplier": "Globex", "amount": 5, "currency": "EUR"}'))
    assert (started["fields"], "variables" in started) == ({}, False)
    unseen, (seen,) = (
        json.loads(call(each, "find_cases", '{"search": "Globex"}'))["cases"] for each in (pat, olga)
    )
    assert (unseen, seen["fields"]["supplier"], seen["currencies"]) == ([], "Globex", {"amount": "EUR"})
