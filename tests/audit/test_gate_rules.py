"""Publishing a workspace's rule files, and trying a draft on past calls."""

import json
import subprocess
import time
from decimal import Decimal
from uuid import uuid4

import httpx2
import pytest

from kirto.accounts import workspaces
from kirto.gate.budgets import window_end
from kirto.gate.models import PublishedRules, Spending
from kirto.gate.trail.records import Claim
from tests.support.servers import BIN, until
from tests.support.trail import put_on_trail
from tests.support.workspaces import Department


def rules(*listed, **more):
    return json.dumps({"access_rules": listed, **more})


def rule(name, at, condition, action="deny", **more):
    return {"name": name, "at": [at], "condition": condition, "action": action, **more}


@pytest.fixture
def finance(runtime):
    workspaces.add("finance", None)
    return Department(runtime, "finance")


def test_gate_is_given_each_version_until_the_file_is_retired(runtime, finance):
    def held():
        return list(PublishedRules.everywhere.values_list("workspace", "name", "version"))

    for calls in (5, 5, 9):
        finance.publish(("limits.gate.yaml", b"budgets: [{calls: %d, per: month, scope: profile}]" % calls))
    assert held() == [("finance", "limits", 2)]
    assert [each["version"] for each in finance.get("gate/policy")["rule_files"]] == [2]
    assert runtime.get("gate/policy")["rule_files"] == runtime.get("gate/spending")["budgets"] == []

    (budget,) = finance.get("gate/spending")["budgets"]
    ends = window_end("month", time.time())
    Spending.objects.create(budget=budget["id"], subject="profile ", ends=ends, spent=4)
    (budget,) = finance.person("oli", "operator").get("gate/spending")["budgets"]
    assert (budget["file"], budget["limit"], budget["spenders"][0]["spent"]) == ("limits", 9, Decimal(4))

    finance.post("retirements", {"retires": ["gate:limits"]})
    assert held() == []


@pytest.mark.parametrize(
    "text", ["# Ours.\nname: limits # ours\nbudgets: []\n", "# Ours.\nbudgets: []\n", "# Ours.\n{}"]
)
def test_a_copy_gets_a_name_of_its_own_and_keeps_its_comments(runtime, text):
    runtime.publish(("limits.gate.yaml", text.encode()))
    copy = runtime.post("models", {"type": "gate", "name": "limits", "content": text})
    runtime.post(f"models/{copy['id']}/own-ids", {"revision": 1})
    copy = runtime.get(f"models/{copy['id']}")
    assert (copy["defines"], copy["problems"]) == ([["gate", "limits-2"]], [])
    assert copy["content"].startswith("# Ours.\n")


def test_validate_finds_rule_files_in_a_folder_and_passes_over_the_deployments_own(tmp_path):
    (tmp_path / "gate.yaml").write_text("providers: []")
    (tmp_path / "a.gate.yaml").write_text(
        "name: a\naccess_rules: [{name: r, condition: modl == 1, action: deny}]"
    )
    run = subprocess.run([BIN / "kirto", "validate", tmp_path], capture_output=True, text=True)
    (line,) = run.stdout.splitlines()
    assert run.returncode == 1 and "a.gate.yaml:2: error [access_rules[0].condition]" in line


def test_a_trial_says_only_what_the_trail_settles(runtime, finance):
    def on_trail(**fields):
        return put_on_trail(**{"id": f"f{uuid4().hex[1:]}", "workspace": "finance", "key": "k", **fields})

    denied = {"verdict": "refused", "reason": "ACCESS_DENIED", "rule": "old"}
    shop = {"hop": "http", "upstream": "shop", "method": "POST"}
    expected = {
        on_trail(target="big"): "refused",
        on_trail(target="small"): "same",
        on_trail(target="new"): "shadow",
        on_trail(target="small", **denied, rule_file="limits"): "let_through",
        on_trail(target="banned", **denied, rule_file="limits"): "same",
        on_trail(target="small", **denied): "same",
        on_trail(
            target="small", **denied | {"reason": "BUDGET_EXCEEDED"}, rule_file="limits"
        ): "undetermined",
        on_trail(target="staff"): "refused",
        on_trail(target="staff", user="ada"): "undetermined",
        on_trail(**shop, target="/pay", claim=Claim(case="not a case")): "undetermined",
        on_trail(**shop, target="/look"): "same",
        on_trail(**shop, target="/[email]"): "undetermined",
        on_trail(**shop | {"upstream": "closed"}, target="/pay"): "refused",
    }
    on_trail(target="big", workspace="default")
    finance.publish(("other.gate.yaml", rules(rule("ban", "model", 'model == "banned"')).encode()))
    draft = rules(
        rule("no-big", "model", 'model == "big"'),
        rule("no-new", "model", 'model == "new"', shadow=True),
        rule("staff", "model", 'model == "staff" && !("staff" in user.groups)'),
        rule("small-sums", "http", 'path == "/pay" && body.amount > 5'),
        rule("closed", "http", 'service == "closed"'),
    )
    model = finance.post("models", {"type": "gate", "name": "limits", "content": draft})["id"]
    trial = finance.post(f"models/{model}/past-calls")
    assert {each["id"]: each["outcome"] for each in trial["calls"]} == {
        id: outcome for id, outcome in expected.items() if outcome != "same"
    }
    assert trial["counts"] == {"refused": 3, "let_through": 1, "shadow": 1, "undetermined": 4, "same": 4}
    assert (
        "Mend the draft"
        in finance.post(f"models/{model}/past-calls", {"content": "a: 1"}, expect=400)["detail"]
    )


def test_a_trial_takes_bodies_from_the_case_that_made_the_call_until_it_is_erased(server):
    variables = {"orderId": "A-1006", "amount": 41.37, "claim": "The handle of the pan was cracked."}
    case = server.start_case("refund", variables)
    until(lambda: server.api.get(f"/cases/{case}").json()["status"] == "completed", "the refund")
    key = server.api.post("/gate/keys", json={"name": f"pretender-{uuid4().hex}"}).json()["key"]
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "getOrder", "arguments": {}},
    }
    headers = {"authorization": f"Bearer {key}", "kirto-case": case, "kirto-call": "3"}
    pretended = httpx2.post(f"{server.url}/mcp/orders", json=call, headers=headers, trust_env=False)
    draft = rules(
        rule("sum", "http", 'body.amount == 41.37 && permit.definition == "refund" && size(query) == 0'),
        rule("order", "mcp", 'args.exists(name, args[name] == "A-1006")'),
    )
    model = server.api.post("/models", json={"type": "gate", "name": "bodies", "content": draft}).json()["id"]

    def outcomes():
        calls = server.api.post(f"/models/{model}/past-calls", json={}).json()["calls"]
        own = (each for each in calls if each["case"] == case)
        return {
            (each["rule"], each["outcome"], each["id"] == pretended.headers["kirto-trail"]) for each in own
        }

    assert outcomes() == {
        ("sum", "refused", False),
        ("order", "refused", False),
        ("order", "undetermined", True),
    }
    assert server.api.post(f"/cases/{case}/erase", json={"reason": "asked"}).is_success
    assert {outcome for _, outcome, _ in outcomes()} == {"undetermined"}
    server.api.delete(f"/models/{model}")
