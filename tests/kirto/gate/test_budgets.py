import asyncio
from collections import Counter
from datetime import UTC, datetime

import aiohttp
import pytest

from kirto.gate.budgets import window_end
from tests.support.gate.processes import Deployment, bearer, chat
from tests.support.gate.upstreams import completion, whole


def at_once(processes, key, count):
    async def call(session, process):
        async with session.post(
            f"{process.url}/v1/chat/completions", json=chat(), headers=bearer(key)
        ) as reply:
            return reply.status

    async def all_of_them():
        async with aiohttp.ClientSession() as session:
            return await asyncio.gather(*[call(session, processes[n % len(processes)]) for n in range(count)])

    return Counter(asyncio.run(all_of_them()))


def test_of_a_hundred_calls_over_two_processes_ten_leave(gate, second_gate, deployment, upstream):
    assert at_once([gate, second_gate], deployment.key(profile="ten"), 100) == {200: 10, 429: 90}
    assert len(upstream.seen) == 10


@pytest.mark.long
def test_the_same_holds_on_postgresql_and_the_trail_verifies(
    postgres, deployment, environment, upstream, tmp_path
):
    production = Deployment(
        tmp_path, deployment.config.read_text(), **environment, DATABASE_URL=postgres.new_database()
    )
    try:
        key = production.run("keys", "create", "k", "--profile", "ten").stdout.splitlines()[-1]
        assert at_once([production.start(), production.start()], key, 100) == {200: 10, 429: 90}
    finally:
        production.close()
    (tmp_path / "trail.jsonl").write_text(production.run("audit", "export").stdout)
    assert "Records: 110, chains: 2" in production.run("audit", "verify", tmp_path / "trail.jsonl").stdout


def test_a_spent_budget_tells_the_sdks_not_to_wait_for_it(gate, deployment, upstream):
    key = deployment.key(profile="two")
    assert [gate.chat(key, model="gpt-y-preview").status_code, gate.chat(key, model="down").status_code] == [
        403,
        502,
    ]
    assert [gate.chat(key).status_code for _ in range(2)] == [200, 200]
    reply = gate.chat(key)
    assert (reply.status_code, reply.headers["x-should-retry"]) == (429, "false")
    assert (
        reply.json()["error"]["message"]
        == "BUDGET_EXCEEDED: the budget of 2 calls per month for this key is spent"
    )


def test_tokens_are_reserved_by_what_is_asked_and_settled_by_what_is_used(gate, deployment, upstream):
    key = deployment.key(profile="tokens")
    assert gate.chat(key, "Some words. " * 400).status_code == 429
    upstream.script = lambda seen: whole({}, 500)
    assert gate.chat(key, max_tokens=900).status_code == 500
    upstream.script = lambda seen: completion(usage=(100, 150))
    assert [gate.chat(key, max_tokens=600).status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    assert [seen.json["max_tokens"] for seen in upstream.seen[1:]] == [600, 600, 480, 230]


def test_money_follows_the_price_list_and_an_unpriced_model_is_refused(gate, deployment, upstream):
    key = deployment.key(profile="money")
    assert "not in `prices`" in gate.chat(key, model="gpt-unpriced").text
    upstream.script = lambda seen: completion(usage=(2500, 2000))
    assert [gate.chat(key).status_code for _ in range(3)] == [200, 200, 429]


def test_a_budget_can_be_shared_by_a_profile_or_follow_a_person(gate, deployment, upstream, issuer):
    assert [gate.chat(deployment.key(profile="team")).status_code for _ in range(2)] == [200, 429]
    people = [{"Kirto-User-Token": issuer.token(name)} for name in ("ada", "grace", "ada")]
    statuses = [
        gate.chat(deployment.key(profile="per-person"), headers=person).status_code for person in people
    ]
    assert statuses == [200, 200, 429]
    nobody = deployment.key(profile="per-person")
    assert [gate.chat(nobody).status_code for _ in range(2)] == [200, 429]


@pytest.mark.parametrize(
    ("per", "now", "end"),
    [
        ("minute", "2027-01-31T10:15:00", "2027-01-31T10:16"),
        ("day", "2027-01-31T23:59:59", "2027-02-01"),
        ("month", "2027-01-31T10:15:00", "2027-02-01"),
        ("month", "2027-12-01T00:00:00", "2028-01-01"),
    ],
)
def test_windows_follow_the_calendar(per, now, end):
    def seconds(text):
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()

    assert window_end(per, seconds(now)) == seconds(end)
