import asyncio
import json
import time
from decimal import Decimal

import pytest

from kirto.gate.config.schema import PermitSource
from kirto.gate.permits import FlowKeys
from kirto.gate.trail import export
from kirto.gate.trail.calls import calls_in
from kirto.ledger import permits
from kirto.ledger.links import Broken
from kirto.ledger.signed_approvals import digest_of
from kirto.ledger.signing import PERMIT
from tests.support.gate.permits import CASE, Flow, approved
from tests.support.gate.processes import Deployment, bearer
from tests.support.gate.upstreams import wait_for, whole

BODY = b'{"amount": 250.00, "payee": "Quillon"}'


@pytest.fixture
def key(deployment, gate, upstream):
    return deployment.key(profile="payments")


def pay(gate, key, headers, body=BODY, path="/http/bank/payments"):
    return gate.post(path, key, headers={"content-type": "application/json"} | headers, content=body)


def test_a_permit_pays_once_and_the_bank_never_sees_it(gate, second_gate, deployment, flow, key, upstream):
    headers = flow.headers(BODY, approvals=approved(amount=250)) | {"kirto-case": "another"}
    paid, again = pay(gate, key, headers), pay(second_gate, key, headers)

    (seen,) = upstream.seen
    assert (paid.status_code, seen.path, seen.body) == (200, "/bank/v2/payments", BODY)
    assert "kirto-permit" not in seen.headers and seen.headers["idempotency-key"]
    decided = deployment.decided(paid)
    assert (decided["writes"], decided["permit_required"], decided["claim"]["case"]) == (True, True, CASE)
    assert (decided["permit"]["approvers"], list(decided["permit"]["values"])) == (["ada"], ["amount"])
    assert (again.status_code, again.json()["code"]) == (403, "PERMIT_INVALID")
    assert deployment.decided(again)["message"] == "the permit has been used already"


def test_nothing_but_a_permit_for_exactly_this_call_pays(gate, deployment, flow, key, upstream, tmp_path):
    def permit(body=BODY, **claims):
        return flow.headers(body, **{"approvals": approved(amount=250)} | claims)

    now = int(time.time())
    attempts = {
        "needs a permit": {},
        "cannot be read": {"kirto-permit": "a.b.c"},
        "not signed by one of Flow's keys": Flow(tmp_path).headers(BODY),
        "expired": permit(iat=now - 61, exp=now - 1),
        "in the future": permit(iat=now + 600, exp=now + 660),
        "another service": permit(service="http/shop"),
        "another method": permit(method="PUT"),
        "another path": permit(path="/payments/"),
        "another query": permit(query="a=1"),
        "another body": permit(BODY.replace(b"Q", b"R")),
        "another idempotency key": permit() | {"idempotency-key": "fresh"},
        "another workspace": permit(holder="finance"),
        "no passkey": permit(approvals=approved(amount=250, signature=flow.signature("ada", amount=25))),
    }
    for why, headers in attempts.items():
        reply = pay(gate, key, headers)
        decided = deployment.decided(reply)
        assert (reply.status_code, reply.headers["kirto-stage"]) == (403, "request"), why
        assert (decided["verdict"], decided["reason"]) == ("refused", "PERMIT_INVALID")
        assert why in decided["message"]
    assert not upstream.seen


def test_rules_compare_what_was_approved_with_what_is_paid(gate, deployment, flow, key, upstream):
    def rule(amount, approvals):
        body = b'{"amount": %s}' % amount.encode()
        return pay(gate, key, flow.headers(body, approvals=approvals), body).json().get("rule")

    assert rule("250", ()) == "two-hundred"
    assert rule("250", approved(payee="Quillon")) == "two-hundred"
    assert rule("250.000000000000000001", approved(amount=250)) == "two-hundred"
    assert rule("25000", approved(amount=25000)) == "signed"
    assert deployment.decided(deployment.latest())["permit"]["approvers"] == ["ada"]
    assert not upstream.seen
    third = Decimal(1000) / 3
    assert rule("200", ()) is rule(str(third), approved(amount=third)) is None
    assert rule("25000", approved(amount=25000, signature=flow.signature("ada", amount=25000))) is None
    assert len(upstream.seen) == 3


def test_a_read_needs_no_permit_and_one_that_is_not_needed_still_counts(gate, flow, key, upstream):
    assert gate.http.get("/http/bank/balance", headers=bearer(key)).status_code == 200
    headers = flow.headers(BODY, "http/shop", approvals=approved(amount=250))
    assert [pay(gate, key, headers, path="/http/shop/payments").status_code for _ in range(2)] == [200, 403]


def test_the_largest_permit_and_one_of_a_rotated_key_are_taken(gate, flow, key):
    flow.keyring.rotate(PERMIT)
    headers = flow.headers(
        BODY, approvals=approved(amount=250, note="x" * (permits.MAX_BYTES * 3 // 4 - 600))
    )
    assert len(headers["kirto-permit"]) > permits.MAX_BYTES - 500
    assert pay(gate, key, headers).status_code == 200


def test_a_guardrail_refuses_a_permitted_body_that_it_would_rewrite(gate, deployment, flow, upstream):
    body = b'{"to": "ada@example.com"}'
    reply = pay(gate, deployment.key(profile="guarded-http"), flow.headers(body), body)
    assert reply.json()["code"] == "GUARDRAIL_BLOCKED" and not upstream.seen


@pytest.mark.parametrize(
    ("service", "method", "params", "writes"),
    [
        ("mcp/till", "tools/call", {"name": "refund"}, True),
        ("mcp/till", "vendor/pay", {}, True),
        ("mcp/till", "tools/call", {"name": "balance"}, False),
        ("mcp/till", "tools/list", {}, False),
        ("a2a/cashier", "SendMessage", {"message": {"messageId": "m", "parts": [{"text": "Pay"}]}}, True),
        ("a2a/cashier", "message/send", {"message": {"messageId": "m", "parts": [{"text": "Pay"}]}}, True),
        ("a2a/cashier", "ListTasks", {}, False),
    ],
)
def test_tools_and_peers_need_permits_too(
    gate, deployment, flow, key, upstream, service, method, params, writes
):
    upstream.script = lambda seen: whole({"jsonrpc": "2.0", "id": 1, "result": {}})
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    permit = flow.headers(body, service, "")
    attempts = [({}, body), (permit, body + b" "), (permit, body), (permit, body)]
    replies = [pay(gate, key, headers, sent, f"/{service}") for headers, sent in attempts]
    invalid = "PERMIT_INVALID"
    assert [deployment.decided(each)["reason"] for each in replies] == [
        invalid * writes,
        invalid,
        "",
        invalid,
    ]
    assert replies[-1].status_code == 403 and invalid in replies[-1].json()["error"]["message"]
    assert len(upstream.seen) == 2 - writes


def test_a_permit_does_not_cover_an_argument_that_is_spelt_twice(gate, flow, key, upstream):
    params = {"name": "refund", "arguments": {"amount": 1, "Amount": 900}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
    assert "only in case" in pay(gate, key, flow.headers(body, "mcp/till", ""), body, "/mcp/till").text
    assert not upstream.seen


def test_flows_keys_may_be_in_a_file(tmp_path):
    flow, file = Flow(tmp_path / "flow"), tmp_path / "keys.json"
    token = flow.headers(BODY)["kirto-permit"]
    file.write_text(json.dumps(flow.keyring.jwks()), "utf-8-sig")

    def verified(keyring):
        return asyncio.run(FlowKeys(keyring, None).verified(token, PermitSource(jwks_file=str(file))))

    assert [verified(each).local for each in (Flow(tmp_path).keyring, flow.keyring)] == [False, True]


def checked_calls(text):
    lines = text.encode().splitlines()
    return calls_in(export.checked(lines, export.manifest_in(lines), None))


@pytest.mark.long
def test_gate_alone_reads_flows_keys_exports_the_values_and_erases_them(upstream, tmp_path):
    flow = Flow(tmp_path / "flow")
    upstream.script = lambda seen: whole(flow.keyring.jwks() if seen.path == "/keys" else {})
    own = Deployment(
        tmp_path,
        f"permit_keys: {{jwks_url: '{upstream.url}/keys'}}\n"
        f"http_services: [{{name: bank, url: '{upstream.url}', permit: required}}]",
    )
    try:
        gate, key = own.start(), own.key()
        assert pay(gate, key, {"kirto-permit": "a.b.c"}).json()["code"] == "GATE_UNAVAILABLE"

        def paid():
            headers = flow.headers(
                BODY, holder="finance", workspace="finance", approvals=approved(amount=250)
            )
            reply = pay(gate, key, headers)
            return reply.is_success and reply.headers["kirto-trail"]

        trail = wait_for(paid)
        flow.keyring.rotate(PERMIT)
        wait_for(paid)
        asked, began = len(upstream.seen), time.monotonic()
        for _ in range(10):
            assert pay(gate, key, Flow(tmp_path / "data").headers(BODY)).status_code == 403
        assert len(upstream.seen) - asked <= 1 + time.monotonic() - began
    finally:
        own.close()

    exported = own.run("audit", "export").stdout
    call = checked_calls(exported)[trail]
    assert call.disclosure.permit().approved == {"amount": 250}
    assert call.decided.permit.values == {"amount": call.disclosure.salted(digest_of(Decimal(250)))}
    other = flow.headers(BODY, approvals=approved(amount=1))["kirto-permit"]
    with pytest.raises(Broken, match="the permit beside link"):
        checked_calls(exported.replace(call.disclosure.token, other))

    assert "Permits: 2" in own.run("audit", "erase", CASE).stdout
    erased = checked_calls(own.run("audit", "export").stdout)[trail]
    assert (erased.disclosure, erased.decided) == (None, call.decided)
