import json
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import sha256
from types import SimpleNamespace
from urllib.parse import parse_qsl, quote

import pytest
from mcp.server import MCPServer

from kirto.connectors import Succeeded, oauth2
from kirto.connectors.performing import perform
from tests.support.far_ends import FarEnd, Reply, hosted, refusing_address
from tests.support.one_task import OneTask
from tests.support.token_server import CLIENT_SECRET, TokenServer


@pytest.fixture
def login():
    oauth2._kept.cache_clear()
    with TokenServer() as server:
        yield server


@pytest.fixture
def erp(login):
    with FarEnd(login.guard) as server:
        yield server


def pay(erp, login, secret=CLIENT_SECRET, grant=None, **settings):
    connection = {"name": "erp", "type": "http", "endpoint": erp.url, "secretRef": "client"}
    connection |= {"oauth2": login.settings | (grant or {}), "headers": {"X-Tenant": "eu"}, **settings}
    inputs = {"connection": "erp", "method": "POST", "path": "/payments", "body": "={amount: 5}"}
    return OneTask("http:request", inputs, connection, secret=secret)


@pytest.mark.parametrize("how", ["basic", "body"])
def test_one_token_serves_many_calls_and_each_server_gets_only_its_own(erp, login, how):
    call = pay(erp, login, grant={"clientAuth": how, "parameters": {"audience": "erp"}}).call()
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(lambda _: perform(call, CLIENT_SECRET), range(6)))

    assert [outcome.result["body"] for outcome in outcomes] == [{"ok": True}] * 6
    (asked,) = login.received
    assert ("audience", "erp") in parse_qsl(asked.body.decode())
    assert ("authorization" in asked.headers) == (how == "basic")
    assert not [name for name in asked.headers if name.startswith(("kirto", "idempotency", "x-"))]
    assert "Zq81" not in repr(erp.received)


@pytest.mark.parametrize(
    ("lifetime", "later", "tokens"),
    [(600, 530, 1), (600, 550, 2), ("600", 550, 2), (20, 9, 1), (20, 11, 2), (None, 3000, 1), (0, 3000, 1)],
)
def test_a_token_is_renewed_shortly_before_it_expires(erp, login, monkeypatch, lifetime, later, tokens):
    login.lifetime = lifetime
    for now in (1000, 1000 + later):
        monkeypatch.setattr(oauth2, "time", SimpleNamespace(monotonic=lambda now=now: now))
        assert pay(erp, login).run().incidents == []
    assert (len(login.issued), len(erp.received)) == (tokens, 2)


def test_a_token_is_not_lent_to_a_call_with_another_secret(erp, login):
    pay(erp, login).run()
    assert pay(erp, login, secret="another secret").run().incidents == ["TOKEN_FAILED"]


def test_a_401_renews_the_token_and_sends_the_same_write_with_a_new_permit(erp, login):
    pay(erp, login).run()
    login.live.clear()
    signed = []

    def permit(request, body):
        signed.append(body)
        request.headers["Kirto-Permit"] = f"permit-{len(signed)}"
        return request.headers["Kirto-Permit"]

    outcome = perform(replace(pay(erp, login).call(), permit=permit), CLIENT_SECRET)
    refused, taken = erp.received[1:]
    assert isinstance(outcome, Succeeded) and outcome.notes["permit"] == taken.headers["kirto-permit"]
    assert signed == [sha256(taken.body).hexdigest()] * 2 and refused.body == taken.body == b'{"amount":5}'
    assert refused.headers["idempotency-key"] == taken.headers["idempotency-key"]
    assert len(login.received) == 2 and not any("kirto-permit" in one.headers for one in login.received)


@pytest.mark.parametrize(
    ("answers", "code", "sent"),
    [
        ([Reply(status=401)] * 3, "HTTP_401", 2),
        ([Reply(status=403)], "HTTP_403", 1),
        ([Reply(status=401), Reply(status=500)], "OUTCOME_UNKNOWN", 2),
        ([Reply(status=401, headers={"Kirto-Stage": "reply"})], "OUTCOME_UNKNOWN", 1),
    ],
)
def test_a_write_is_sent_again_only_once_and_only_after_a_plain_401(erp, login, answers, code, sent):
    erp.will(*answers)
    assert (pay(erp, login).run().incidents, len(erp.received)) == ([code], sent)


@pytest.mark.parametrize("renewing", [False, True])
@pytest.mark.parametrize(
    ("answer", "retryable", "words"),
    [
        (Reply({"error": "invalid_client", "error_description": "Expired"}, 401), False, "client: Expired"),
        (Reply(status=404), False, "404"),
        (Reply(status=503), True, "503"),
        (Reply(status=429), True, "429"),
        (Reply(drop=True), True, "connection failed"),
        (Reply(status=307, headers={"Location": "/elsewhere"}), False, "307"),
        (Reply(b"<html>Sign in</html>"), False, "no usable access_token"),
        (Reply({"access_token": "two\nlines"}), False, "no usable access_token"),
        (Reply({"access_token": "abcdef", "token_type": "DPoP"}), False, "not a bearer token"),
        (Reply(b" " * 100_001), False, "larger than"),
    ],
)
def test_a_failed_token_request_has_sent_no_write(erp, login, renewing, answer, retryable, words):
    login.will(*[{"access_token": "stale-token"}] * renewing, answer)
    failed = pay(erp, login, errors={"4xx": "DECLINED"}).attempt()
    assert (failed.code, failed.retryable, failed.outcome_unknown) == ("TOKEN_FAILED", retryable, False)
    assert words in failed.message and len(erp.received) == renewing


def test_a_token_server_that_is_away_leaves_nothing_in_doubt(erp, login):
    login.will(Reply(hang=True))
    with refusing_address() as url:
        cases = pay(erp, login, timeoutSeconds=0.2), pay(erp, login, grant={"tokenUrl": url})
        failures = [case.attempt() for case in cases]
    assert {(one.code, one.retryable, one.outcome_unknown) for one in failures} == {
        ("TOKEN_FAILED", True, False)
    }
    assert pay(erp, login).run().incidents == []


@pytest.mark.parametrize("status", [200, 400])
def test_an_echoed_token_reaches_no_record_and_no_log(erp, login, caplog, status):
    def echo(request):
        return Reply({"seen": [*login.issued, quote(CLIENT_SECRET)]}, status, {"X-Seen": login.issued[-1]})

    erp.will(Reply(status=401), echo)
    caplog.set_level(logging.DEBUG)
    record = b"".join(pay(erp, login).run().steps).decode()
    assert '"scrubbed":true' in record and len(login.issued) == 2
    assert not [text for text in (*login.issued, "Zq81") if text[:12] in record + caplog.text]


def test_a_token_server_that_echoes_the_credentials_gives_nothing_away(erp, login):
    login.will(lambda request: Reply({"error": request.headers["authorization"]}, 400))
    message = pay(erp, login).attempt().message
    assert "Basic " in message and login.received[0].headers["authorization"][-24:-4] not in message


def test_an_mcp_server_behind_oauth_is_called_after_its_token_was_revoked(login):
    stock, counted = MCPServer("stock", log_level=None), []
    stock.add_tool(lambda: counted.append(1) or 3, name="count")
    inner = stock.streamable_http_app()

    async def guarded(scope, receive, send):
        token = dict(scope.get("headers", ())).get(b"authorization", b"").decode().removeprefix("Bearer ")
        if scope["type"] != "http" or token in login.live:
            await inner(scope, receive, send)
        else:
            await send({"type": "http.response.start", "status": 401})
            await send({"type": "http.response.body"})

    with hosted(guarded) as url:
        connection = {"name": "stock", "type": "mcp", "endpoint": f"{url}/mcp", "secretRef": "client"}
        connection["oauth2"] = login.settings
        for _ in range(2):
            case = OneTask(
                "mcp:call", {"connection": "stock", "tool": "count"}, connection, secret=CLIENT_SECRET
            )
            assert json.loads(case.run().result["text"]) == 3
            login.live.clear()
    assert (len(counted), len(login.issued)) == (2, 2)


def test_basic_authentication_sends_the_password_in_utf_8(far_end):
    connection = {
        "name": "erp",
        "type": "http",
        "endpoint": far_end.url,
        "secretRef": "key",
        "username": "test",
    }
    OneTask("http:request", {"connection": "erp"}, connection, secret="123£").run()
    # The example of RFC 7617.
    assert far_end.received[0].headers["authorization"] == "Basic dGVzdDoxMjPCow=="
