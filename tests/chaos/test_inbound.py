"""Mails and webhooks on real servers: in a burst, and with kill -9 at each stage."""

import json
import random
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import sha256

import httpx2
import psycopg
import pytest
from standardwebhooks import Webhook

from tests.support.diagrams import catch, event, message, process, user_task
from tests.support.far_ends import FarEnd, Reply
from tests.support.inbound import HOOK_SECRET, PDF, Dovecot, mail, signed, webhook
from tests.support.servers import until

pytestmark = pytest.mark.long

# Each stage is the write that would end it.
OF_A_MAIL = {
    "fetched": "INSERT ON inbound_delivery FOR EACH ROW",
    "kept": "INSERT ON cases_message FOR EACH ROW",
    "starting its case": "INSERT ON inbound_receiver FOR EACH ROW",
    "noting the position": "UPDATE ON inbound_folder FOR EACH ROW WHEN (OLD.position <> NEW.position)",
}
OF_A_REQUEST = {
    "verified": "INSERT ON inbound_delivery FOR EACH ROW",
    "kept": "INSERT ON cases_message FOR EACH ROW",
    "moving its case": "INSERT ON inbound_receiver FOR EACH ROW",
}


def kill_at_each(stages, url, processes, begin):
    """A trigger holds each stage's write until all of Kirto is killed. Then Kirto is started again."""
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(
            "CREATE OR REPLACE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS"
            " 'BEGIN PERFORM pg_advisory_xact_lock_shared(77, TG_ARGV[0]::int); RETURN NEW; END'"
        )
        ahead = dict(enumerate(stages))
        for number, stage in ahead.items():
            db.execute(f"SELECT pg_advisory_lock(77, {number})")
            db.execute(f"CREATE TRIGGER hold_{number} BEFORE {stages[stage]} EXECUTE FUNCTION hold({number})")
        begin()
        held = "SELECT pid, objid FROM pg_locks WHERE locktype = 'advisory' AND classid = 77 AND NOT granted"
        while ahead:
            _, number = until(lambda: db.execute(held).fetchone(), f"one of {[*ahead.values()]}", 180)
            for each in processes:
                each.kill()
            for pid, _ in db.execute(held).fetchall():
                db.execute("SELECT pg_terminate_backend(%s, 10000)", [pid])
            db.execute(f"SELECT pg_advisory_unlock(77, {number})")
            del ahead[number]
            for each in reversed(processes):
                each.start()
        db.execute("DROP FUNCTION hold CASCADE")


def post(client, server, body):
    """The answer, or None if the server died or is not up."""
    try:
        return client.post(f"{server.url}/hooks/bank", content=body, headers=signed(body)).raise_for_status()
    except httpx2.TransportError:
        return None


def rows(server, path, **where):
    page = server.api.get(path, params={"limit": 200, **where}).json()
    yield from page["results"]
    while page["next"]:
        page = server.api.get(page["next"]).json()
        yield from page["results"]


@pytest.fixture
def client():
    with httpx2.Client(timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def dovecot():
    server = Dovecot()
    yield server.start()
    server.close()


def test_a_mail_a_callback_and_an_event_survive_a_kill_at_each_stage(
    start_server, production, dovecot, client
):
    server = start_server(env=production | {"KIRTO_LEASE_SECONDS": "5"})
    processes, database = [server, server.add_worker()], production["DATABASE_URL"]
    for name, value in (dovecot.secrets | {"bank-hook": HOOK_SECRET}).items():
        server.api.put(f"/secrets/{name}", json={"value": value}).raise_for_status()
    inbox = dovecot.new_mailbox()
    inbox.receive()
    server.deploy(
        process(
            "invoice",
            catch("payment", message("paid", "=mail.subject")),
            start=event("startEvent", "start", message("invoice")),
        ),
        inbox.connection(everySeconds=1),
        webhook(key="=body.reference", id="=body.id", variables="={bankRef: body.id}"),
    )
    subscriber = FarEnd()
    subscriber.server.socket.close()
    made = server.api.post("/subscriptions", json={"url": subscriber.url, "events": ["case.ended"]}).json()
    until(lambda: any(each["read_at"] for each in rows(server, "/inbound")), "the first reading")

    kill_at_each(OF_A_MAIL, database, processes, lambda: inbox.receive(mail("R-7", pdf=PDF)))
    (case,) = until(lambda: [each["id"] for each in rows(server, "/cases")], "the case", 180)

    callback = json.dumps({"id": 8841, "reference": "R-7"}).encode()
    with ThreadPoolExecutor() as bank:
        send = partial(until, lambda: post(client, server, callback), "an answer", 300)
        kill_at_each(OF_A_REQUEST, database, processes, lambda: bank.submit(send))
    assert post(client, server, callback).json()["repeat"]
    ended = server.case_when(case, lambda case: case["status"] == "completed")

    def delivery():
        return next(rows(server, f"/subscriptions/{made['id']}/deliveries"), {})

    assert "No connection" in until(lambda: delivery().get("attempts"), "an attempt")[0]["error"]
    subscriber.will(Reply(hang=True))
    subscriber.server.socket = socket.create_server(subscriber.server.server_address)
    with subscriber:
        until(lambda: subscriber.received, "the event")
        for each in processes:
            each.kill()
            each.start()
        until(lambda: delivery()["status"] == "delivered", "the event's receipt", 180)

    # The subscriber's first answer never came, so it gets the one event again, under the same id.
    heard = [Webhook(made["secret"]).verify(each.body, each.headers) for each in subscriber.received]
    assert [(each["type"], each["case"]) for each in heard] == [("case.ended", case)] * 2
    assert len({each.headers["webhook-id"] for each in subscriber.received}) == 1
    assert [each["id"] for each in rows(server, "/cases")] == [case]
    assert ended["variables"]["bankRef"] == 8841
    assert server.api.get(f"/cases/{case}/files/{sha256(PDF).hexdigest()}").content == PDF
    taken = [(each["type"], each["status"], each["cases"]) for each in rows(server, "/inbound/deliveries")]
    assert taken == [("webhook", "delivered", [case]), ("mailbox", "delivered", [case])]
    with psycopg.connect(database) as db:
        assert db.execute("SELECT status FROM cases_message").fetchall() == [("correlated",)] * 2


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_burst_of_1000_with_100_repeats_starts_900_cases(database, start_server, request, client):
    server = start_server(env=request.getfixturevalue("production") if database == "postgres" else {})
    if database == "postgres":
        server.add_worker()
    server.api.put("/secrets/bank-hook", json={"value": HOOK_SECRET}).raise_for_status()
    server.deploy(
        process("payment", user_task("book"), start=event("startEvent", "start", message("paid"))),
        webhook(key="=body.id", id="=body.id"),
    )
    # Each repeat races its original. Half of them have other bytes, so that only the id tells.
    bodies = []
    for id in random.Random(1).sample(range(900), 900):
        bodies.append({"id": id})
        if id < 100:
            bodies.append({"id": id, "try": 2} if id % 2 else {"id": id})
    with ThreadPoolExecutor(32) as senders:
        answers = list(senders.map(lambda body: post(client, server, json.dumps(body).encode()), bodies))
    assert Counter(each and each.status_code for each in answers) == {200: 1000}
    until(
        lambda: not any(any(rows(server, "/inbound/deliveries", status=s)) for s in ("received", "waiting"))
    )
    assert sorted(int(each["business_key"]) for each in rows(server, "/cases")) == list(range(900))
    deliveries = list(rows(server, "/inbound/deliveries"))
    assert Counter(each["status"] for each in deliveries) == {"delivered": 900, "ignored": 50}
    assert sum(each["repeats"] for each in deliveries) == 100
    assert "Traceback" not in server.output()
