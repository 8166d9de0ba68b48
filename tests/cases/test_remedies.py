"""Retrying with the latest connection or agent, and sending a write anew."""

import pytest

from kirto.accounts.people import add_user
from tests.support.case_models import case_file, plan_item
from tests.support.diagrams import agent, connection, process, request, service, user_task
from tests.support.far_ends import FarEnd, Reply, says
from tests.support.mplp import CONTEXT, proposes

NO = {"happened": False, "why": "Not on the statement"}
LATEST = {"latest": True, "why": "It has moved"}
PAY = {"body": "={amount: amount}"}


@pytest.fixture
def old():
    with FarEnd(lambda _: Reply(status=500)) as far_end:
        yield far_end


@pytest.fixture
def new():
    with FarEnd() as far_end:
        yield far_end


def incident_of(runtime, case):
    runtime.work()
    (incident,) = runtime.get(f"incidents?case={case}")["results"]
    return incident


def remedies(runtime, case):
    return runtime.get(f"incidents/{incident_of(runtime, case)['id']}/remedies")


def correct(runtime, case, amount):
    runtime.post(f"cases/{case}/variables", {"variables": {"amount": amount}, "why": "A slip"})


def test_a_doubt_tells_of_every_attempt_also_after_it_was_sent_again(runtime, old):
    runtime.publish(connection("payments", old.url, idempotent=True), process("p", request("pay")))
    old.will(Reply(status=500), Reply(status=402), Reply(status=500), Reply(status=403))
    case = runtime.start("p")
    runtime.work()
    runtime.wait(seconds=5)
    message = incident_of(runtime, case)["message"]
    assert "Attempt 1: HTTP_500" in message and "Attempt 2: HTTP_402" in message
    runtime.post(f"cases/{case}/outcome", NO)
    runtime.work()
    runtime.wait(seconds=5)
    message = incident_of(runtime, case)["message"]
    assert "Attempt 1: HTTP_500" in message and "Attempt 4: HTTP_403" in message


def test_a_write_in_doubt_goes_to_a_new_address_only_once_it_is_answered_and_keeps_its_key(runtime, old, new):
    runtime.publish(connection("payments", old.url), process("p", request("pay", **PAY)))
    case = runtime.start("p", amount=106)
    runtime.publish(connection("payments", new.url))
    assert [each["address"] for each in remedies(runtime, case)["newer"]] == [new.url]
    runtime.post(f"cases/{case}/retry", LATEST, expect=409)
    runtime.post(f"cases/{case}/outcome", NO | LATEST)
    runtime.work()
    (first,), (second,) = old.received, new.received
    assert first.headers["idempotency-key"] == second.headers["idempotency-key"]
    assert runtime.case(case)["status"] == "completed" and runtime.replays(case)
    evidence = runtime.client.get(f"/api/v1/cases/{case}/evidence")
    assert evidence.status_code == 200


def test_only_the_request_that_was_shown_is_sent_and_a_new_one_has_its_own_key(runtime, old):
    runtime.publish(connection("payments", old.url), process("p", request("pay", **PAY)))
    case = runtime.start("p", amount=106)
    assert remedies(runtime, case)["todays"] is None
    correct(runtime, case, 6)
    shown = remedies(runtime, case)["todays"]["digest"]
    correct(runtime, case, 7)
    for stale in ({"request": shown}, LATEST):
        assert "no longer give" in runtime.post(f"cases/{case}/outcome", NO | stale, expect=409)["detail"]
    runtime.post(f"cases/{case}/outcome", NO | {"request": remedies(runtime, case)["todays"]["digest"]})
    runtime.work()
    assert [each.json["amount"] for each in old.received] == [106, 7]
    assert len({each.headers["idempotency-key"] for each in old.received}) == 2
    assert runtime.replays(case)
    causes = runtime.get("insights/p/incidents")["causes"]
    assert [(each["code"], each["raised"]) for each in causes] == [("OUTCOME_UNKNOWN", 2)]


def call_in_a_case(type, **inputs):
    """A CMMN case whose one task makes a call."""
    task = service("call_def", type, **inputs).replace("serviceTask", "task")
    return case_file("p", plan_item("call"), task, file="amount")


def test_a_cmmn_task_is_retried_with_the_latest_connection_and_then_sent_anew(runtime, old, new):
    old.will(Reply(status=404))
    new.will(Reply(status=500))
    pay = call_in_a_case("http:request", connection="payments", method="POST", path="/refunds", **PAY)
    runtime.publish(connection("payments", old.url), pay)
    case = runtime.start("p", amount=106)
    runtime.work()
    runtime.publish(connection("payments", new.url))
    assert [each["address"] for each in remedies(runtime, case)["newer"]] == [new.url]
    runtime.post(f"cases/{case}/retry", LATEST)
    runtime.work()
    correct(runtime, case, 7)
    runtime.post(f"cases/{case}/outcome", NO | {"request": remedies(runtime, case)["todays"]["digest"]})
    runtime.work()
    assert [each.json["amount"] for each in new.received] == [106, 7] and len(old.received) == 1
    assert runtime.case(case)["status"] == "completed" and runtime.replays(case)


def test_no_new_request_is_made_from_values_that_nobody_approved(runtime, old):
    approver = add_user("ann", ["participant"], [])
    pay = request("pay", **PAY).replace("<kirto:taskDefinition ", '<kirto:taskDefinition approvals="1" ')
    runtime.publish(
        connection("payments", old.url), process("p", user_task("ok", approves="amount", assignee="ann"), pay)
    )
    case = runtime.start("p", amount=106)
    (task,) = runtime.get(f"tasks?case={case}")["results"]
    runtime.post(f"tasks/{task['id']}/complete", {"variables": {"approved": True}}, user=approver)
    runtime.work()
    correct(runtime, case, 9000)
    offered = remedies(runtime, case)
    assert offered["todays"] is None and "approval of amount has lapsed" in offered["no_todays"]
    runtime.post(f"cases/{case}/outcome", NO | {"request": "any"}, expect=409)
    assert incident_of(runtime, case)["code"] == "OUTCOME_UNKNOWN" and len(old.received) == 1


@pytest.mark.parametrize(
    "model",
    [
        process("p", service("ask", "agent:run", agentRef="helper")),
        call_in_a_case("agent:run", agentRef="helper"),
    ],
    ids=["bpmn", "cmmn"],
)
def test_an_agent_whose_turn_failed_goes_on_at_its_mended_address(runtime, old, new, model):
    old.will(Reply(status=404))
    new.will(says("Done."))
    runtime.publish(agent("helper", old.url), model)
    case = runtime.start("p")
    incident = incident_of(runtime, case)
    runtime.publish(agent("helper", new.url))
    runtime.post(f"incidents/{incident['id']}/retry", LATEST)
    runtime.work()
    assert runtime.case(case)["status"] == "completed" and runtime.replays(case)


def test_a_plan_is_written_by_the_mended_planning_agent(runtime, old, new):
    old.will(Reply(status=404))
    new.will(proposes(a="jq_processor"))
    runtime.publish(agent("brain", old.url))
    case = runtime.post("plans", {"context": CONTEXT, "bindings": {"planner": "brain"}})["id"]
    assert remedies(runtime, case)["newer"] == []
    runtime.publish(agent("brain", new.url))
    assert [(each["key"], each["version"]) for each in remedies(runtime, case)["newer"]] == [("brain", 2)]
    runtime.post(f"cases/{case}/retry", LATEST)
    runtime.work()
    assert runtime.case(case)["waiting"] == ["confirm_plan"] and runtime.replays(case)
