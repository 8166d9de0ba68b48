"""A workspace's rule files, as they are read and as Gate processes that run alone apply them."""

from hashlib import sha256
from uuid import uuid4

import pytest
from asgiref.sync import async_to_sync

from kirto.engine import read_document
from kirto.gate.rule_files.in_force import Follower
from tests.support.gate.upstreams import wait_for

PAYMENT = "/http/shop/pay"


def problems(text, name="limits.gate.yaml"):
    return [(each.line, each.element, each.message) for each in read_document(name, text.encode()).problems]


def test_each_mistake_is_named_with_its_line():
    found = problems(
        "access_rules:\n"
        "  - {name: a, at: [http], condition: bodyy.amount > 1, action: deny}\n"
        "  - {name: b, at: [model], condition: model + 1, action: deny}\n"
        "budgets:\n"
        "  - {amount: 5, of: amount, per: day}\n"
        "guardrails:\n"
        "  - {name: g, patterns: ['('], action: block}\n"
    )
    assert sorted((line, element) for line, element, _ in found) == [
        (2, "access_rules[0].condition"),
        (3, "access_rules[1].condition"),
        (5, "budgets[0].of"),
        (7, "guardrails[0].patterns[0]"),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("providers: [{name: p, api: openai, base_url: 'https://${HOME}', models: []}]", "can only tighten"),
        ("limits: {request_bytes: 1}", "can only tighten"),
        ("guardrails: [{name: g, words: [dry-run], action: rewrite, at: [mcp]}]", "may not rewrite"),
        ("acces_rules: []", "did you mean 'access_rules'"),
        ("budgets: [{calls: '1,000', per: day}]", "no separator"),
        ('access_rules: [{name: "\\ud83d", condition: true, action: deny}]', "half of a character"),
        ("name: a/b", "no slash"),
        ("", "expected settings"),
        ("- a", "expected settings"),
        ("a: [", "not valid YAML"),
        pytest.param("#" * 300_000, "256 KB", id="large"),
    ],
)
def test_a_file_that_would_loosen_or_cannot_work_is_refused(text, said):
    ((_, _, message),) = problems(text)
    assert said in message


def test_a_file_saved_on_windows_reads_the_same():
    text = "name: limits\nbudgets:\n  - {calls: 5, per: day}\n"
    saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    assert read_document("X.GATE.YAML", saved) == read_document("x.gate.yaml", text.encode())


class Workspace:
    """Writes what publishing does. tests/audit/test_gate_rules.py shows that publishing does so."""

    def __init__(self, deployment, *gates):
        self.deployment, self.gates, self.name, self.version = deployment, gates, f"w{uuid4().hex[:8]}", 0

    def key(self, **more):
        return self.deployment.key(workspace=self.name, **more)

    def publish(self, text):
        self.version += 1
        self.named = [{"name": "own", "version": self.version, "hash": sha256(text.encode()).hexdigest()}]
        self.deployment.sql(
            "REPLACE INTO gate_publishedrules (workspace, name, version, hash, content)"
            " VALUES (?, ?, ?, ?, ?)",
            *(self.name, *self.named[0].values(), text.encode()),
        )
        self.wait_until_named()

    def retire(self):
        self.deployment.sql("DELETE FROM gate_publishedrules WHERE workspace = ?", self.name)
        self.named = None
        self.wait_until_named()

    def wait_until_named(self):
        key = self.key()
        for gate in self.gates:
            wait_for(
                lambda gate=gate: self.decided(gate.post("/v0.1/x", key)).get("rule_files") == self.named
            )

    def decided(self, reply):
        return self.deployment.decided(reply)


@pytest.fixture
def own(deployment, gate, upstream):
    return Workspace(deployment, gate)


def test_every_process_follows_each_version_and_budgets_keep_their_count(
    deployment, gate, second_gate, upstream
):
    own = Workspace(deployment, gate, second_gate)
    key, stranger = own.key(), deployment.key()
    own.publish("budgets: [{calls: 2, per: month}, {amount: 100, of: body.amount, per: month}]")
    assert [each.post(PAYMENT, key, {"amount": 40}).status_code for each in own.gates] == [200, 200]
    spent = own.decided(gate.post(PAYMENT, key, {"amount": 1}))
    assert (spent["reason"], spent["rule_file"], spent["rule_files"]) == ("BUDGET_EXCEEDED", "own", own.named)
    assert "rule_files" not in own.decided(reply := gate.post(PAYMENT, stranger, {})) and reply.is_success

    own.publish(
        "budgets: [{amount: 110, of: body.amount, when: 'path != \"\"', per: month}, {calls: 3, per: month}]"
    )
    assert [second_gate.post(PAYMENT, key, {"amount": n}).status_code for n in (31, 30, 0)] == [429, 200, 429]
    own.retire()
    assert gate.post(PAYMENT, key, {"amount": 999}).status_code == 200


def test_a_file_tightens_the_deployments_and_never_loosens_it(own, gate, upstream):
    own.publish("""
access_rules:
  - {name: no-big, at: [http], condition: body.amount > 50, action: deny, message: too much}
  - {name: anything, condition: true, action: allow}
guardrails:
  - {name: hide-all, patterns: [pay], action: flag}
  - {name: no-cards, detect: [card], action: block}
profiles:
  - {name: two, budgets: [{calls: 1000, per: month}]}
  - {name: invented}
""")
    key, limited = own.key(), own.key(profile="two")
    big = own.decided(gate.post(PAYMENT, key, {"amount": 51}))
    assert (big["rule"], big["rule_file"], big["message"], big["target"]) == (
        "no-big",
        "own",
        "too much",
        "/pay",
    )
    card = own.decided(gate.post("/http/shop/4111111111111111", key, {"amount": 1}))
    assert (card["reason"], card["rule_file"], card["target"]) == ("GUARDRAIL_BLOCKED", "own", "/[card]")
    assert own.decided(gate.chat(key, model="gpt-x-preview"))["rule"] == "no-previews"
    assert gate.chat(own.key(profile="invented")).status_code == 403
    assert not upstream.seen
    assert [gate.chat(limited).status_code for _ in range(3)] == [200, 200, 429]


def test_a_rule_in_shadow_only_records_what_it_would_do(own, gate):
    own.publish("""
access_rules:
  - {name: let-gpt-y, at: [model], condition: model == "gpt-y", action: allow, shadow: true}
  - {name: only-x, at: [model], condition: model != "gpt-x", action: deny}
  - {name: no-big, at: [http], condition: body.amount > 50, action: deny, shadow: true}
""")
    key = own.key()

    def told(reply):
        shadows = own.decided(reply).get("shadows", [])
        return reply.status_code, [(each["rule"], each["action"], each["failed"]) for each in shadows]

    assert told(gate.post(PAYMENT, key, {"amount": 50})) == (200, [])
    assert told(gate.post(PAYMENT, key, {"amount": 51})) == (200, [("no-big", "deny", False)])
    assert told(gate.post(PAYMENT, key, {})) == (200, [("no-big", "deny", True)])
    assert told(gate.chat(key, model="gpt-y")) == (403, [("let-gpt-y", "allow", False)])


def test_a_file_that_this_build_cannot_apply_closes_only_its_workspace(own, deployment, gate, upstream):
    own.publish("a_later_setting: 1")
    refused = gate.chat(own.key())
    assert refused.status_code == 503 and "version 1 of the rule file own" in refused.text
    assert not upstream.seen and gate.chat(deployment.key()).status_code == 200


def test_no_call_is_judged_by_a_list_of_files_that_could_not_be_read_again():
    class Lost:
        async def run(self, *work):
            raise ConnectionError

    follower = Follower(Lost())
    with pytest.raises(ConnectionError):
        async_to_sync(follower.refresh)(only_if_stale=True)
    assert follower.fresh_until == 0
