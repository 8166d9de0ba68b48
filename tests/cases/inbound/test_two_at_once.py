"""On PostgreSQL. A lock holds the first one's write until the second one has come as far as it can."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import psycopg
import pytest

from tests.support.diagrams import event, message, process, user_task
from tests.support.inbound import HOOK_SECRET, PDF, mail, signed, webhook
from tests.support.outsiders import DELIVERY
from tests.support.servers import Kirto, Redis, until

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def server(postgres, tmp_path_factory):
    redis = Redis(tmp_path_factory.mktemp("redis")).start()
    env = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, "KIRTO_DEMO_SEED": "0"}
    server = Kirto(tmp_path_factory.mktemp("server"), env=env | {"KIRTO_LEASE_SECONDS": "3"})
    try:
        server.start()
        for _ in range(2):
            server.add_worker()
        yield server
    finally:
        server.close()
        redis.kill()


@contextmanager
def meeting_at(server, table):
    """What is begun inside cannot write to the table until two transactions wait."""
    url = server.env["DATABASE_URL"]
    waiting = (
        "SELECT count(*) FROM pg_stat_activity"
        " WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )
    with psycopg.connect(url) as holder, psycopg.connect(url, autocommit=True) as db:
        holder.execute(f"LOCK TABLE {table} IN SHARE MODE")
        yield
        until(lambda: db.execute(waiting).fetchone()[0] >= 2, "the second one")


def rows(server, path, **where):
    return server.api.get(path, params=where).json()["results"]


def started_by(name):
    return process(name, user_task("check"), start=event("startEvent", "start", message(name)))


def test_two_readers_of_one_mailbox_take_each_mail_once(server, dovecot):
    """The first reader is held for longer than its lease, so a second one fetches the same mails."""
    for name, value in dovecot.secrets.items():
        server.api.put(f"/secrets/{name}", json={"value": value}).raise_for_status()
    inbox, subjects = dovecot.new_mailbox(), ["1", "2", "3", "4"]
    inbox.receive(*(mail(subject, pdf=PDF + subject.encode()) for subject in subjects))
    with meeting_at(server, "inbound_fingerprint"):
        server.deploy(started_by("invoice"), inbox.connection(key="=mail.subject", since="2020-01-01"))

    def taken():
        found = rows(server, "/inbound/deliveries", connection="invoices")
        return [(each["status"], each["repeats"] > 0) for each in found]

    until(lambda: taken() == [("delivered", True)] * 4, "both readers")
    cases = rows(server, "/cases", definition="invoice")
    assert sorted(case["business_key"] for case in cases) == subjects
    for case in cases:
        (file,) = case["variables"]["mail"]["attachments"]
        got = server.api.get(f"/cases/{case['id']}/files/{file['sha256']}")
        assert got.content == PDF + case["business_key"].encode()
    logs = "".join(worker.output() for worker in server.workers)
    assert "Traceback" not in logs and "deadlock" not in logs


def test_two_people_who_deliver_again_at_once_start_one_case(server):
    server.api.put("/secrets/bank-hook", json={"value": HOOK_SECRET}).raise_for_status()
    server.deploy(started_by("paid"), webhook(key="=body.wrong"))
    body = json.dumps({"reference": "A"}).encode()
    id = httpx2.post(f"{server.url}/hooks/bank", content=body, headers=signed(body), trust_env=False).json()[
        "id"
    ]
    server.deploy(webhook(key="=body.reference"))
    people = [server.api, server.user("olga", "operator")]
    with ThreadPoolExecutor() as pool, meeting_at(server, "inbound_delivery"):
        pressed = [pool.submit(each.post, f"/inbound/deliveries/{id}/again") for each in people]
    assert sorted(each.result().status_code for each in pressed) == [200, 409]
    (case,) = rows(server, "/cases", definition="paid")
    (delivery,) = rows(server, "/inbound/deliveries", connection="bank")
    assert (delivery["status"], delivery["attempt"], delivery["cases"]) == ("delivered", 1, [case["id"]])


def test_of_two_answers_on_one_link_one_is_taken(server, start_server):
    """They reach two servers, since within one they would take turns before the database."""
    servers = {1: server, 2: start_server(env=server.env)}
    server.deploy(DELIVERY, process("order", user_task("confirm", form="delivery", link="P7D")))
    case = server.start_case("order", {"order": {"number": "A-7"}})
    (task,) = rows(server, "/tasks", case=case)
    code = server.api.post(f"/tasks/{task['id']}/link").json()["url"].partition("#")[2]

    def answer(parcels):
        url, sent = f"{servers[parcels].url}/api/public/default/task", {"variables": {"parcels": parcels}}
        return httpx2.post(url, json=sent, headers={"Kirto-Code": code}, timeout=60, trust_env=False)

    with ThreadPoolExecutor() as pool, meeting_at(server, "ledger_link"):
        answers = {parcels: pool.submit(answer, parcels) for parcels in servers}
    by_status = {each.result().status_code: parcels for parcels, each in answers.items()}
    assert by_status.keys() == {200, 410}
    assert answers[by_status[410]].result().json()["reason"] == "answered"
    assert server.api.get(f"/cases/{case}").json()["variables"]["parcels"] == by_status[200]
    assert len(rows(server, "/events", case=case, type="task.completed")) == 1
