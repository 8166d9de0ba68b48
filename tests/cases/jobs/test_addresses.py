"""`${env.NAME}` in an address."""

import json

import pytest

from audit.evidence.stored import evidence_of
from audit.evidence.timeline import Timeline
from kirto.accounts import secrets, workspaces
from kirto.accounts.people import add_user
from kirto.engine import read_document
from modeler.publishing import NotPublished, publish
from tests.support.diagrams import agent, connection
from tests.support.far_ends import FarEnd, Reply, says
from tests.support.inbox import agent_task, process_file
from tests.support.payments import Worker, keys, paying
from tests.support.workspaces import Department

BANK, PAID = "${env.BANK}/v1", {"id": "P-1"}


@pytest.fixture
def other():
    with FarEnd(lambda request: PAID) as far_end:
        yield far_end


def put(runtime, value, name="BANK", expect=204, user=None, **more):
    return runtime.request("PUT", f"env/{name}", {"value": value, **more}, expect=expect, user=user)


def pay(runtime):
    return runtime.start("refund", "A-1", order="A-1", amount=25)


def incident(runtime, case):
    runtime.work()
    (found,) = runtime.case(case)["incidents"]
    return found


def retried(runtime, case):
    runtime.post(f"incidents/{incident(runtime, case)['id']}/retry", {"why": "Mended."})
    runtime.work()


def test_a_corrected_address_mends_a_running_case_and_its_secret_goes_only_where_it_is_paired(runtime, other):
    secrets.store("bank-key", "hush")
    made = publish([paying(), connection("payments", BANK, secretRef="bank-key")], runtime.admin)
    assert any("needs ${env.BANK}" in each.message for each in made.problems)
    case = pay(runtime)
    assert incident(runtime, case)["code"] == "ADDRESS_NOT_SET"

    put(runtime, f" {other.url}/ ")
    retried(runtime, case)
    assert (incident(runtime, case)["code"], other.received) == ("SECRET_NOT_PAIRED", [])
    (listed,) = runtime.get("env")["results"]
    assert (listed["used_by"], listed["unpaired"][0]["origin"]) == (["payments"], other.url)

    put(runtime, other.url, pair=["bank-key"])
    retried(runtime, case)
    (request,) = other.received
    assert (request.target, request.headers["authorization"]) == ("/v1/refunds", "Bearer hush")
    assert runtime.replays(case)
    events = Timeline(evidence_of(case).record, {}).events
    assert [each.facts["Sent to"] for each in events if "Sent to" in each.facts] == [other.url]
    changes = [each for each in runtime.get("administration")["results"] if each["kind"] == "environment.set"]
    assert [each["facts"]["value"] for each in changes] == [other.url, f"{other.url}/"]


def test_a_modeler_neither_sets_a_value_nor_sends_a_secret_beside_it(runtime, bank):
    modeler = add_user("mo", ["modeler"])
    put(runtime, bank.url, expect=403, user=modeler)
    put(runtime, "https://bank.example", "SHOP")
    secrets.store("bank-key", "hush")
    runtime.publish(connection("payments", "${env.SHOP}", secretRef="bank-key"))
    publish([connection("payments", "${env.SHOP}/v2", secretRef="bank-key")], modeler)
    with pytest.raises(NotPublished, match=r"to be sent to https://bank\.example\.other\.example"):
        publish([connection("payments", "${env.SHOP}.other.example", secretRef="bank-key")], modeler)


@pytest.mark.parametrize("how", ["timed out", "crashed"])
def test_a_write_in_doubt_is_not_repeated_to_another_receiver(runtime, bank, other, how):
    put(runtime, bank.url)
    lookup = {"read": {"path": "/refunds/${key}"}, "happened": "=true"}
    runtime.publish(paying(), connection("payments", BANK, idempotent=True, lookup=lookup))
    bank.will(Reply(drop=True))
    case = pay(runtime)
    worker = Worker(runtime).send()
    if how == "timed out":
        worker.report()
    put(runtime, other.url)
    for _ in range(3):
        runtime.wait(minutes=10)
    asked = incident(runtime, case)
    assert asked["code"] == "OUTCOME_UNKNOWN" and f"It went to {bank.url}/v1," in asked["message"]
    assert (len(bank.received), other.received) == (1, [])

    runtime.post(f"incidents/{asked['id']}/outcome", {"happened": False, "why": "The old bank has none."})
    runtime.work()
    assert (len(keys(other)), runtime.case(case)["variables"]["payment"]) == (1, "P-1")
    assert runtime.replays(case)


def test_it_is_repeated_at_the_same_address_and_one_that_surely_failed_follows_the_value(
    runtime, bank, other
):
    put(runtime, bank.url)
    runtime.publish(paying(), connection("payments", BANK, idempotent=True))
    bank.will(Reply(drop=True), PAID, Reply(status=429))
    pay(runtime)
    runtime.work()
    runtime.wait(minutes=1)
    assert len(keys(bank)) == 2 and len(set(keys(bank))) == 1
    case = pay(runtime)
    runtime.work()
    put(runtime, other.url)
    runtime.wait(minutes=1)
    assert (len(keys(other)), runtime.case(case)["waiting"]) == (1, ["after"])


@pytest.mark.parametrize(
    ("first", "then"), [("BANK", "BANK"), ("written", "SAME"), ("BANK", "SAME"), ("BANK", "written")]
)
def test_a_case_started_again_waits_for_the_doubt_of_the_cancelled_one(runtime, bank, other, first, then):
    addresses = {"BANK": BANK, "SAME": "${env.SAME}/v1", "written": f"{bank.url}/v1"}
    put(runtime, bank.url), put(runtime, bank.url, "SAME")
    runtime.publish(paying(), connection("payments", addresses[first]))
    bank.will(Reply(drop=True))
    case = pay(runtime)
    runtime.work()
    runtime.post(f"cases/{case}/cancel", {"why": "Stuck."})
    runtime.publish(connection("payments", addresses[then]))
    put(runtime, other.url)
    again = pay(runtime)
    runtime.work()
    assert (len(bank.received), other.received, runtime.case(again)["waiting"]) == (1, [], ["pay"])


def test_an_offered_connection_has_its_owners_values(runtime, bank, other):
    workspaces.add("shop", None)
    shop = Department(runtime, "shop")
    put(runtime, other.url)
    put(shop, bank.url)
    runtime.publish(connection("payments", BANK))
    runtime.post("offers", {"kind": "connection", "key": "payments", "to": "shop"})
    shop.publish(paying())
    pay(shop)
    runtime.work()
    assert (len(other.received), bank.received) == (1, [])


def test_an_agent_and_a_connection_test_use_the_value(runtime, bank):
    put(runtime, bank.url.rpartition(":")[2], "PORT")
    address = "http://127.0.0.1:${env.PORT}/v1"
    runtime.publish(agent("clerk", address), process_file("ask", agent_task("ask", "clerk")))
    bank.will(says("Done."))
    case = runtime.start("p")
    runtime.work()
    assert (runtime.case(case)["status"], bank.received[0].target) == ("completed", "/v1/chat/completions")
    tested = runtime.post("connections/test", {"content": connection("x", address)[1].decode()})
    assert tested["ok"] and f"Here the endpoint is {bank.url}/v1." in tested["message"]


def test_a_value_that_cannot_be_meant_is_refused(runtime):
    runtime.publish(connection("payments", BANK))
    for name, value, words in (
        ("BANK", "bank.example", "gives bank.example/v1"),
        ("BANK", "https://me:pw@bank.example", "user name or password"),
        ("BANK", "https://${env.HOST}", "other variables"),
        ("BANK", "https://bank.example\nx", "without blanks"),
        ("env.BANK", "https://bank.example", "letters"),
    ):
        assert words in put(runtime, value, name, expect=400)["detail"]
    assert runtime.get("env")["results"][0]["value"] is None


def test_a_misspelt_variable_is_explained():
    file = json.dumps({"name": "x", "type": "http", "endpoint": "${BANK}/v1"}).encode()
    assert "${env.NAME}" in read_document("x.connection.json", file).errors[0].message
