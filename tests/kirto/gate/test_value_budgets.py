import asyncio
import json
from collections import Counter

import aiohttp
import pytest

from tests.kirto.gate.test_permits import pay
from tests.support.gate.permits import Flow, approved
from tests.support.gate.processes import Deployment, bearer
from tests.support.gate.upstreams import whole


@pytest.fixture
def spend(gate, deployment, upstream):
    """Pays with one key that has 1,500, to a shop that answers with `status`."""
    key = deployment.key(profile="fifteen-hundred")

    def spend(amount, once=None, status=200, service="shop", payee="a"):
        upstream.script = lambda seen: whole({}, status)
        body = f'{{"amount": {amount}, "payee": "{payee}"}}'.encode()
        headers = {"idempotency-key": once} if once else {}
        return pay(gate, key, headers, body, f"/http/{service}/payments").status_code

    spend.key = key
    return spend


def race(processes, key, body, each_headers):
    async def call(session, number, headers):
        url = f"{processes[number % len(processes)].url}/http/bank/payments"
        headers = headers | bearer(key) | {"content-type": "application/json"}
        async with session.post(url, data=body, headers=headers) as reply:
            return reply.status

    async def all_of_them():
        async with aiohttp.ClientSession() as session:
            return await asyncio.gather(*[call(session, *each) for each in enumerate(each_headers)])

    return Counter(asyncio.run(all_of_them()))


@pytest.mark.long
def test_races_over_two_processes_on_postgresql(postgres, deployment, environment, upstream, tmp_path):
    production = Deployment(
        tmp_path, deployment.config.read_text(), **environment, DATABASE_URL=postgres.new_database()
    )
    body, small = b'{"amount": 150}', b'{"amount": 100}'
    try:
        first, second = (
            production.run("keys", "create", name, "--profile", "fifteen-hundred").stdout.splitlines()[-1]
            for name in "ab"
        )
        gates, flow = [production.start(), production.start()], Flow(tmp_path / "data")
        assert race(gates, first, body, [flow.headers(body) for _ in range(100)]) == {200: 10, 429: 90}
        assert len(upstream.seen) == 10

        assert race(gates, second, small, [flow.headers(small)] * 40) == {200: 1, 403: 39}
        assert len(upstream.seen) == 11

        assert race(gates, second, small, [flow.headers(small, key="one") for _ in range(40)]) == {200: 40}
        assert race(gates, second, small, [flow.headers(small) for _ in range(20)]) == {200: 13, 429: 7}
    finally:
        production.close()
    assert not any("Traceback" in gate.log.read_text() for gate in gates)
    (tmp_path / "trail.jsonl").write_text(production.run("audit", "export").stdout)
    assert "Records: 264, chains: 2" in production.run("audit", "verify", tmp_path / "trail.jsonl").stdout


def test_the_sum_is_exact(spend):
    assert [spend("1499.7"), spend("0.1"), spend("0.2000000000000000000001"), spend("0.2"), spend(0)] == [
        *(200, 200, 429, 200, 200)
    ]


def test_a_call_in_doubt_keeps_its_share_and_one_that_did_not_happen_gives_it_back(spend):
    assert [spend(1500, service="closed"), spend(1500, status=422)] == [502, 422]
    assert [spend(1000, status=500), spend(501), spend(500)] == [500, 429, 200]


def test_a_repeat_counts_once_and_its_refusal_does_not_clear_the_doubt(spend):
    assert [spend(1000, "k", 500), spend(1000, "k", 409), spend(1000, "k", 422)] == [500, 409, 422]
    assert [spend(1000), spend(1000, "k", payee="b"), spend(999, "k"), spend(1000, "k")] == [
        429,
        429,
        429,
        200,
    ]


@pytest.mark.parametrize("amount", ["-1", "null", '"150"', "true", "[1]", "1e999999", "1e-999999"])
def test_what_is_not_an_amount_is_refused(spend, upstream, amount):
    assert spend(amount) == 400 and not upstream.seen


def test_only_writes_that_meet_the_condition_count(spend, gate, flow):
    body = b'{"amount": 9000}'
    assert pay(gate, spend.key, flow.headers(body, approvals=approved(amount=9000)), body).status_code == 200
    assert gate.http.get("/http/bank/balance", headers=bearer(spend.key)).status_code == 200
    assert "body.amount, which is missing" in pay(gate, spend.key, flow.headers(b"{}"), b"{}").text
    assert spend(1500) == 200


def test_each_payee_has_a_sum_of_its_own_and_is_not_stored(gate, deployment, upstream):
    key = deployment.key(profile="payees")

    def status(payee, *amounts):
        batch = {"payee": payee, "items": [{"amount": each} for each in amounts]}
        return gate.post("/http/shop/payments", key, batch).status_code

    assert [status("DE89 37", "0.1", 0.2), status("de8937", 0.01), status("GB29", 0.3)] == [200, 429, 200]
    assert [status(None, 0.1), status("FR14"), status("FR14", 0.4, -0.2)] == [400] * 3
    assert "gb29" not in repr(deployment.sql("SELECT * FROM gate_tally")).lower()


def test_a_tools_argument_is_counted_once_whatever_the_requests_id(spend, gate, flow):
    def call(id, once, **arguments):
        params = {"name": "refund", "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).encode()
        reply = pay(gate, spend.key, flow.headers(body, "mcp/till", "", once), body, "/mcp/till")
        return reply.json().get("error", {}).get("data", {}).get("code")

    assert [call(1, "k", amount=1000), call(2, "k", amount=1000)] == [None, None]
    assert [call(3, "l", amount=1000), call(4, "m", Amount=900)] == [
        "BUDGET_EXCEEDED",
        "INVALID_REQUEST",
    ]
