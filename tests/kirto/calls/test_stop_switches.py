"""A stop switch stops a call on every path by which one can leave. Back-tests are in their own folder."""

import json

import pytest

from cases.jobs import leases, runner
from cases.models import Job
from tests.support.diagrams import agent, connection, process, request
from tests.support.far_ends import FarEnd, calls, says
from tests.support.mplp import CONTEXT, plan_of, proposes

TOOL = {"name": "stock", "method": "GET", "path": "/stock", "inputSchema": {"type": "object"}}


@pytest.fixture
def model():
    with FarEnd() as far_end:
        yield far_end


@pytest.fixture
def shop():
    with FarEnd() as far_end:
        yield far_end


def switch(runtime, kind, key="", route="holds"):
    runtime.post(route, {"kind": kind, "key": key, "why": "A drill"})


@pytest.mark.parametrize(("kind", "key"), [("calls", ""), ("agent", "adviser")])
def test_trying_an_agent_asks_no_model(runtime, model, kind, key):
    file = agent("adviser", model.url)
    runtime.publish(file)
    switch(runtime, kind, key)
    failure = runtime.post("agents/try", {"content": file[1].decode(), "prompt": "Hi"})["failure"]
    assert failure["code"] == "CALL_STOPPED" and "Nothing was sent, because" in failure["message"]
    assert not model.received


def test_trying_an_agent_reads_nothing_from_a_stopped_connection(runtime, model, shop):
    runtime.publish(connection("shop", shop.url, tools=[TOOL]))
    switch(runtime, "connection", "shop")
    model.will(calls(("stock", {})), says("I could not look"))
    _, draft = agent("adviser", model.url, allowedToolNamespaces=["http"])
    runtime.post("agents/try", {"content": draft.decode(), "prompt": "Hi"})
    assert "connection 'shop' is stopped" in model.received[1].json["messages"][-1]["content"]
    assert not shop.received


def test_testing_or_publishing_a_connection_reaches_no_server(runtime, shop):
    switch(runtime, "calls")
    tested = runtime.post("connections/test", {"content": connection("shop", shop.url)[1].decode()})
    assert (tested["ok"], tested["message"]) == (
        False,
        "Nothing was sent, because all outside calls are stopped.",
    )
    described = [{"name": "known", "inputSchema": {"type": "object"}}]
    runtime.publish(connection("orders", shop.url, type="mcp", tools=["known"], toolDefinitions=described))
    assert not shop.received


def test_a_switch_that_is_thrown_after_the_lease_still_stops_the_call(runtime, shop):
    runtime.publish(
        process("pay", request("send")), connection("payments", shop.url), connection("x", shop.url)
    )
    switch(runtime, "connection", "x")
    case = runtime.start("pay")
    runtime.lose_queue()
    row = Job.objects.get()
    lease = leases.claim(row.case_id, row.wait)
    switch(runtime, "connection", "payments")
    runner._attempt(lease, go_on=False)
    assert not shop.received and "is stopped" in runtime.case(case)["waits"][0]["text"]

    switch(runtime, "connection", "payments", "holds/release")
    runtime.wait(seconds=1)
    assert (runtime.case(case)["status"], len(shop.received)) == ("completed", 1)


class TestAStoppedPlanningAgent:
    @pytest.fixture(autouse=True)
    def _published(self, runtime, model, shop):
        runtime.publish(agent("plan-agent", model.url), connection("plan-http", shop.url, tools=[TOOL]))

    def test_writes_no_plan_until_it_is_released(self, runtime, model):
        switch(runtime, "agent", "plan-agent")
        model.will(proposes(a="agent"))
        case = runtime.post("plans", {"goal": "Tidy the catalogue"})["id"]
        runtime.wait(minutes=5)
        assert not model.received
        assert "agent 'plan-agent' is stopped" in runtime.case(case)["waits"][0]["text"]

        switch(runtime, "agent", "plan-agent", "holds/release")
        runtime.wait(seconds=1)
        assert runtime.get(f"plans/{case}")["stage"] == "confirming"

    def test_sends_no_request_that_it_has_written(self, runtime, model, shop):
        model.will(says(json.dumps({"method": "GET", "path": "/stock"})))
        case = runtime.post("plans", {"context": CONTEXT, "plan": plan_of(a="curl_executor")})["id"]
        runtime.work()
        runtime.complete(case, approved=True)
        runtime.lose_queue()
        row = Job.objects.get()
        assert runner._attempt(leases.claim(row.case_id, row.wait), go_on=False) is None
        runtime.lose_queue()
        switch(runtime, "agent", "plan-agent")
        runtime.wait(minutes=5)
        assert (len(model.received), Job.objects.get().type, shop.received) == (1, "http:request", [])


@pytest.mark.long
def test_the_plan_command_obeys_the_switches_of_the_installation_beside_it(start_server, model, tmp_path):
    server = start_server()
    server.api.post("/holds", json={"kind": "calls", "why": "A drill"}).raise_for_status()
    (tmp_path / "context.json").write_text(json.dumps(CONTEXT))
    (tmp_path / "plan.agent.json").write_bytes(agent("plan-agent", model.url)[1])
    (tmp_path / "bindings.json").write_text("{}")
    files = (tmp_path / "context.json", "--bindings", tmp_path / "bindings.json", "--out", tmp_path / "out")
    ran = server.run("kirto", "plan", "run", *files)
    assert (ran.returncode, model.received) == (1, []), ran.stderr
    assert "all outside calls are stopped" in ran.stdout
