import base64
import json
import threading

import pytest

from tests.support.gate.processes import bearer, chat
from tests.support.gate.upstreams import chunk, stream, wait_for


def refusal(reply):
    return reply.status_code, reply.json()["error"]["message"]


def test_a_key_is_shown_once_and_its_revocation_reaches_every_process(
    gate, second_gate, deployment, upstream
):
    made = deployment.run(
        "keys", "create", "desk", "--profile", "people", "--agent", "clerk", "--expires", "30d"
    )
    key = made.stdout.splitlines()[-1]
    assert [process.chat(key).status_code for process in (gate, second_gate)] == [200, 200]
    listed = deployment.run("keys", "list").stdout
    assert "clerk" in listed and key not in listed + str(deployment.sql("SELECT * FROM gate_virtualkey"))

    upstream.script = lambda seen: stream(chunk(content="a"), threading.Event())
    with gate.http.stream(
        "POST", "/v1/chat/completions", json=chat(stream=True), headers=bearer(key)
    ) as under_way:
        assert deployment.run("keys", "revoke", "desk").returncode == 0
        assert b"the key was revoked" in under_way.read()
    upstream.reset()
    for process in (gate, second_gate):
        wait_for(lambda process=process: process.chat(key).status_code == 401, seconds=5)
    assert deployment.decided(gate.chat(key))["key"] == "desk"


def test_missing_expired_and_misplaced_keys_are_refused(gate, deployment, upstream):
    assert gate.chat(None).status_code == 401
    assert refusal(gate.chat(deployment.key(expires="2020-01-01 00:00:00"))) == (
        401,
        "UNAUTHENTICATED: the key has expired",
    )
    assert gate.chat(deployment.key(profile="since-removed")).status_code == 403
    assert gate.chat(deployment.key(agent="suspended")).status_code == 403
    assert upstream.seen == []


def test_a_persons_token_is_a_caller_and_survives_key_rotation(gate, deployment, upstream, issuer):
    before = issuer.token("ada")
    record = deployment.decided(gate.chat(before))
    assert [record[name] for name in ("verdict", "key", "profile", "agent", "user")] == [
        "allowed",
        "",
        "people",
        "desk",
        "ada",
    ]
    issuer.http.get("/test/rotate")
    assert [gate.chat(token).status_code for token in (issuer.token("ada"), before)] == [200, 200]
    assert before not in str(upstream.seen)


def test_a_clients_own_token_has_no_person_behind_it(gate, deployment, upstream, issuer):
    form = {"grant_type": "client_credentials", "client_id": "desk", "client_secret": "s3cret/+"}
    record = deployment.decided(gate.chat(issuer.http.post("/token", data=form).json()["access_token"]))
    assert (record["verdict"], record["agent"], record["user"]) == ("allowed", "desk", "")


def altered(token, part, **changes):
    parts = token.split(".")
    document = json.loads(base64.urlsafe_b64decode(parts[part] + "==")) | changes
    parts[part] = base64.urlsafe_b64encode(json.dumps(document).encode()).decode().rstrip("=")
    return ".".join(parts)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda issuer: issuer.token("ada", audience="another"), "`aud`"),
        (lambda issuer: issuer.token("ada", seconds=-1), "has expired"),
        (lambda issuer: altered(issuer.token("ada"), 1, sub="grace"), "signature"),
        (
            lambda issuer: altered(issuer.token("ada"), 1, iss="https://issuer.example"),
            "not from a configured",
        ),
        (lambda issuer: altered(issuer.token("ada"), 0, alg="none"), "cannot be verified"),
        (lambda issuer: altered(issuer.token("ada"), 0, alg="HS256"), "cannot be verified"),
        (lambda issuer: "a.b.c", "cannot be"),
    ],
)
def test_a_bad_token_is_refused_with_its_cause(gate, upstream, issuer, make, cause):
    status, message = refusal(gate.chat(make(issuer)))
    assert status == 401 and cause in message


def test_a_rule_can_require_a_person_behind_the_key(gate, deployment, upstream, issuer):
    key, token = deployment.key(profile="needs-person"), issuer.token("ada")
    assert gate.chat(key).status_code == 403
    assert gate.chat(key, headers={"Kirto-User-Token": issuer.token("ada", "another")}).status_code == 401
    record = deployment.decided(gate.chat(key, headers={"Kirto-User-Token": token}))
    assert (record["user"], record["rule"], record["controls"]) == ("ada", "a-person", ["AI-1"])
    assert token not in str(upstream.seen)
