"""Publishing a workspace's rule files, and trying a draft on past calls."""

import json
import subprocess
import time
from decimal import Decimal
from uuid import uuid4

import httpx2
import pytest

from audit.gate_rules.loosening import loosenings
from kirto.accounts import sign_off, workspaces
from kirto.engine import read_document
from kirto.gate.budgets import window_end
from kirto.gate.models import PublishedRules, Spending
from kirto.gate.trail.records import Claim
from kirto.gate.trail.writer import new_id
from modeler.proposals.extensions import Change
from tests.support.proposals import deploy
from tests.support.servers import BIN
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

    finance.post("deployments/retirements", {"retires": ["gate:limits"]})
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
        return put_on_trail(**{"id": new_id(), "workspace": "finance", "key": "k", **fields})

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
    variables = {"orderId": "A-1002", "amount": 17.37, "claim": "Two of the four mugs arrived broken."}
    case = server.start_case("refund", variables)
    server.case_when(case, lambda seen: seen["status"] == "completed")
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
        rule("sum", "http", 'body.amount == 17.37 && permit.definition == "refund" && size(query) == 0'),
        rule("order", "mcp", 'args.exists(name, args[name] == "A-1002")'),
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
    assert server.api.post(f"/cases/{case}/erase", json={"why": "asked"}).is_success
    assert {outcome for _, outcome, _ in outcomes()} == {"undetermined"}
    server.api.delete(f"/models/{model}")


STRICT = """
access_rules:
  - {name: big, at: [http, mcp], condition: method == "PUT", action: deny}
  - {name: boss, at: [http], condition: user.id == "boss", action: allow}
default_action: deny
budgets: [{calls: 1000, per: day}, {amount: 500.50, of: body.amount, per: day}]
profiles:
  - {name: bots, guardrails: [{name: cards, detect: [card, iban], action: block}]}
"""
BIG, BOSS = STRICT.splitlines(keepends=True)[2:4]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (BIG, "", ["The rule 'big' is removed."]),
        ("deny}", "deny, shadow: true}", ["The rule 'big' is put in shadow, where it refuses nothing."]),
        ("deny}", "allow}", ["The rule 'big' now allows what it denied."]),
        ("[http, mcp]", "[http]", ["The rule 'big' no longer reads mcp calls."]),
        ("PUT", "POST", ["""The condition of 'big' goes from `method == "PUT"` to `method == "POST"`."""]),
        (BIG + BOSS, BOSS + BIG, ["The rule 'boss' now allows before 'big' denies."]),
        (
            BOSS,
            BOSS + BOSS.replace("boss", "me"),
            ["""The rule 'me' now allows calls where user.id == "me"."""],
        ),
        ("default_action: deny", "", ["A call that no rule matches is now allowed."]),
        ("1000", "1001", ["The budget of calls per day and key is raised from 1,000 to 1,001."]),
        ("500.50", "500.51", ["The budget of body.amount per day and key is raised from 500.50 to 500.51."]),
        (
            "of: body",
            "when: 'false', of: body",
            ["The budget of body.amount per day and key counts other calls or values."],
        ),
        (
            "1000, per: day",
            "1000, per: minute",
            ["The budget of 1,000 in calls per day and key is removed, and its count with it."],
        ),
        ("block", "flag", ["The guardrail 'cards' now only flags what it used to block."]),
        (
            "block",
            "block, unreadable_files: flag",
            ["The guardrail 'cards' lets a file that it cannot read pass in a request."],
        ),
        ("card, iban", "card", ["The guardrail 'cards' no longer looks for iban."]),
        ("name: bots", "name: others", ["The guardrail 'cards' is dropped."]),
        ("name: big", "name: large", []),
        ("name: cards", "name: numbers", []),
        ("1000", "999", []),
        (BOSS, "", []),
    ],
)
def test_what_loosens_control_is_named(old, new, said):
    before, after = (
        read_document("a.gate.yaml", text.encode()) for text in (STRICT, STRICT.replace(old, new))
    )
    assert not after.errors
    change = Change(before.definitions[0].reference, before.definitions[0], after.definitions[0], None, None)
    assert [each.message for each in loosenings(change)] == said


def test_gate_gets_a_change_only_once_a_second_person_has_signed_for_its_trial(runtime, client_of):
    runtime.publish(("limits.gate.yaml", rules(rule("no-big", "model", 'model == "big"')).encode()))
    refused = {"target": "big", "verdict": "refused", "reason": "ACCESS_DENIED", "rule": "no-big"}
    put_on_trail(id=new_id(), rule_file="limits", **refused)
    sign_off.change(runtime.admin, True)
    ann, bob = client_of("ann", "modeler"), client_of("bob", "modeler")
    shadowed = rules(rule("no-big", "model", 'model == "big"', shadow=True)).encode()
    path = f"/api/v1/proposals/{deploy(ann, ('limits.gate.yaml', shadowed))['id']}"
    put_on_trail(id=new_id(), rule_file="limits", **refused)
    read = bob.get(path).json()
    assert read["lines"][:3] == [
        "Loosens control:",
        "  limits: The rule 'no-big' is put in shadow, where it refuses nothing.",
        "  Gate's past calls: 1 call that 'no-big' refused would now be let through.",
    ]
    assert ann.post(f"{path}/approve").status_code == 403 and PublishedRules.objects.get().version == 1
    assert bob.post(f"{path}/approve").status_code == 200 and PublishedRules.objects.get().version == 2
    assert bob.get(path).json()["findings"] == read["findings"]

    retiring = ann.post("/api/v1/deployments/retirements", {"retires": ["gate:limits"]}, "json")
    assert retiring.status_code == 202 and PublishedRules.objects.exists()
    assert retiring.json()["findings"][0]["counts"]["let_through"] == 2
