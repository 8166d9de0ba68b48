import socket
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kirto.gate.config.policy import PolicyFile, compile_policy
from kirto.gate.config.reading import ConfigurationError
from kirto.gate.identity.caller import Caller
from kirto.gate.rules import judge
from kirto_web.gate_cli import app


def rule(condition, at=""):
    return f"access_rules:\n  - name: r\n    action: deny\n    condition: '{condition}'\n" + (
        at and f"    at: {at}\n"
    )


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (rule('model == "x"'), 4, "a rule that names no hop"),
        (rule('model == "x"', "[mcp]"), 4, "at the mcp hop"),
        (rule('model == "x"', "[model, a2a]"), 4, "at the a2a hop"),
        (rule('key.nmae == "x"'), 4, "key.nmae"),
        (rule("key.name"), 4, "must be true or false"),
        (rule("key.name > 5"), 4, "no matching overload"),
        (rule("key.name =="), 4, "Syntax error"),
        (rule("true", "[mpc]"), 5, "expected one of a2a, http, mcp, model"),
        (rule("true") + rule("false"), 5, "'access_rules' is given twice"),
        ("\nacess_rules: []", 2, "no such setting"),
        (
            "guardrails:\n  - name: g\n    action: block\n    patterns:\n      - a\n      - '(?<=a)b'",
            6,
            "RE2",
        ),
        ("guardrails:\n  - {name: g, action: flag}", 2, "needs `detect`"),
        ("profiles:\n  - name: p\n    budgets:\n      - {per: day}", 4, "needs calls, tokens or money"),
        ("budgets:\n  - {per: day, calls: -1}", 2, ">= 0"),
        ("mcp_servers:\n  - name: m\n    url: https://a.example\n    credential: c", 4, "found 'c'"),
        (
            "identity_providers:\n  - {name: i, issuer: 'https://a.example', audience: a, profile: p}",
            2,
            "declares no `profiles`, found 'p'",
        ),
        ("mcp_servers:\n  - {name: m, url: a.example}", 2, "http or https"),
        ("mcp_servers:\n  - {name: m, url: '${NOT_SET_ANYWHERE}'}", 2, "NOT_SET_ANYWHERE is not set"),
        ("profiles:\n  - name: p\n  - name: p", 3, "used twice"),
        ("budgets:\n  - {per: day, amount: 5}", 2, "both `amount` and `of`"),
        ("budgets:\n  - {per: day, amount: -5, of: body.a}", 2, "0 or more"),
        ("budgets:\n  - {per: day, amount: 5, of: body.a * 2}", 2, "expected a path"),
        ("budgets:\n  - {per: day, amount: 5, of: body.a, at: [mcp]}", 2, "mcp hop has no `body`"),
        (
            "budgets:\n  - per: day\n    amount: 5\n    of: body.a\n    when: permit.approver",
            5,
            "permit.approvers",
        ),
        ("budgets:\n  - {per: day, calls: 5, when: permit.present}", 2, "only `per` and `scope`"),
        ("http_services:\n  - {name: b, url: 'https://a.example?a=1'}", 2, "query"),
        ("http_services:\n  - {name: b, url: 'https://a.example', headers: [Cookie]}", 2, "never forwards"),
        ("http_services:\n  - {name: b, url: 'https://a.example', permit: true}", 2, "permit"),
        ("permit_keys: {jwks_file: a, jwks_url: 'https://a.example'}", 1, "either"),
        ("a: 1\n\tb: 2", 2, "not valid YAML"),
        ("- a list", 1, "Expected `object`"),
    ],
)
def test_a_mistake_is_refused_with_its_line(text, line, said):
    with pytest.raises(ConfigurationError) as refused:
        compile_policy(text.encode())
    assert refused.value.line == line and said in str(refused.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    text = rule('key.name == "Zoë"') + "guardrails:\n"
    assert (
        compile_policy(text.replace("\n", "\r\n").encode(encoding)).config
        == compile_policy(text.encode()).config
    )


def test_check_passes_the_example_and_tells_a_finding_from_a_missing_file(tmp_path):
    def check(path):
        addresses = {
            "REFUND_MODEL_URL": "https://model.example/v1",
            "REFUND_ORDERS_URL": "https://orders.example",
            "REFUND_PAYMENTS_URL": "https://payments.example",
        }
        return CliRunner().invoke(app, ["check", "--config", str(path)], env=addresses).exit_code

    (tmp_path / "bad.yaml").write_text(rule("model"))
    example = Path(__file__).parents[3] / "examples/refund/gate.yaml"
    assert [check(example), check(tmp_path / "bad.yaml"), check(tmp_path / "none.yaml")] == [0, 1, 2]


def test_serving_on_a_port_that_is_taken_is_a_wrong_call(tmp_path, monkeypatch):
    monkeypatch.setattr("kirto_web.gate_cli._prepare", lambda: None)
    (tmp_path / "gate.yaml").write_text(rule("true"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = {"KIRTO_GATE_CONFIG": str(tmp_path / "gate.yaml")}
        result = CliRunner().invoke(app, ["serve", "--port", str(taken.getsockname()[1])], env=settings)
    assert result.exit_code == 2
    assert "Cannot listen" in result.output
    assert "Gate is at" not in result.output


def test_a_file_that_is_emptied_or_removed_leaves_the_rules_in_force(tmp_path):
    path = tmp_path / "gate.yaml"
    path.write_text(rule("true"))
    file = PolicyFile(str(path))
    for spoil in (lambda: path.write_text(""), path.unlink):
        spoil()
        file.reload()
        assert file.error and file.policy.config.access_rules
    path.write_text(rule("true"))
    file.reload()
    assert not file.error


LISTS = compile_policy(b"""
access_rules:
  - {name: admins, condition: 'key.name == "admin"', action: allow}
  - {name: no-big, at: [model], condition: 'model == "big"', action: deny}
  - {name: no-cancel, at: [a2a], condition: 'method == "tasks/cancel"', action: deny}
profiles:
  - name: generous
    access_rules: [{name: anything, condition: true, action: allow}]
  - name: reader
    access_rules: [{name: reads, at: [mcp], condition: 'name.startsWith("get")', action: allow}]
    default_action: deny
  - {name: nothing, default_action: deny}
""")


def allowed(hop, variables, profile="", key="k"):
    return judge(LISTS.regimes[profile].rules, Caller("1", key, profile), hop, variables)[-1].allowed


def test_the_first_match_decides_and_a_profile_only_narrows():
    big = {"model": "big", "provider": "p"}
    assert allowed("model", big, key="admin") and not allowed("model", big)
    assert not allowed("model", big, "generous")
    assert not allowed("model", big, "nothing", key="admin")


def test_a_list_that_allows_some_tools_lets_a_client_connect():
    assert allowed("mcp", None, "reader") and not allowed("mcp", None, "nothing")
    assert not allowed("mcp", {"server": "s", "method": "tools/call", "name": "set", "args": {}}, "reader")


def test_a_rule_written_for_the_older_a2a_holds_for_the_newer():
    assert not allowed("a2a", {"peer": "p", "method": "CancelTask"})
    assert allowed("a2a", {"peer": "p", "method": "GetTask"})
