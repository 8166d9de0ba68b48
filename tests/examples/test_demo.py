import json
import sqlite3

import pytest

from kirto_web import demo
from tests.support.far_ends import FarEnd, says
from tests.support.servers import free_port, until

CLAIM = {"orderId": "A-1001", "amount": 249.90, "claim": "It arrived cracked."}


def seeded(server, business_key, condition):
    def found():
        cases = server.api.get("/cases", params={"definition": "refund", "limit": 200}).json()["results"]
        return next((case["id"] for case in cases if case["business_key"] == business_key), None)

    return server.case_when(until(found, "the seed"), condition)


def test_the_seeded_cases_really_ran_through_gate(server):
    assert seeded(server, "A-1002", lambda case: case["status"] == "completed")["variables"]["paymentId"]
    assert seeded(server, "A-1006", lambda case: case["incidents"])["incidents"][0]["code"] == "HTTP_402"
    cancelling = seeded(server, "A-1007", lambda case: "assessment" in case["variables"])
    assert "not able to cancel" in cancelling["variables"]["assessment"]
    assert "stand-in" in cancelling["variables"]["assessment"]
    trail = server.api.get("/gate/trail", params={"case": cancelling["id"]}).text
    assert "refunds-agent-reads-orders-only" in trail


@pytest.mark.long
def test_a_case_that_waits_across_a_restart_on_other_ports_is_paid_once(start_server):
    server = start_server("--demo", env={"KIRTO_DEMO_THINKING_SECONDS": "0"})
    data, token = server.folder / "data", server.api.headers["Authorization"].split()[1]
    id = server.start_case("refund", CLAIM)
    server.case_when(id, lambda case: case["waiting"] == ["approve"])
    published = server.api.get("/definitions").json()
    server.kill()
    (data / "demo/port").write_text(str(free_port()))
    server = start_server("--demo", env={"KIRTO_DATA_DIR": str(data)})
    server.adopt("root", token)
    assert server.api.get("/definitions").json() == published

    (task,) = server.api.get("/tasks", params={"case": id}).json()["results"]
    assert server.approver.post(
        f"/tasks/{task['id']}/complete", json={"variables": {"approved": True}}
    ).is_success
    server.case_when(id, lambda case: case["status"] == "completed")
    payments = sqlite3.connect(data / "demo/payments.sqlite3")
    assert payments.execute("select orderId, requests from refund").fetchall() == [("A-1001", 1)]
    payments.close()


@pytest.mark.long
def test_with_a_base_url_the_demo_uses_that_model(start_server):
    with FarEnd() as model:
        model.will(says('{"recommendation": "review", "cause": "other", "summary": "From the real model."}'))
        settings = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "sk-mine", "OPENAI_MODEL": "mine"}
        server = start_server("--demo", env=settings)
        case = server.case_when(
            server.start_case("refund", CLAIM), lambda case: case["waiting"] == ["approve"]
        )
    assert case["variables"]["assessment"] == "From the real model."
    (request,) = model.received
    assert (request.json["model"], request.headers["authorization"]) == ("mine", "Bearer sk-mine")


@pytest.mark.parametrize(
    ("base_url", "provider"), [("", "openai-responses"), ("http://127.0.0.1:1/v1", "openai")]
)
def test_the_demo_uses_the_responses_api_with_openai_itself(monkeypatch, base_url, provider):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    monkeypatch.setenv("OPENAI_BASE_URL", base_url)
    addresses = {demo.WRITTEN_KIRTO: "http://127.0.0.1:2", demo.WRITTEN_SERVERS: "http://127.0.0.1:3"}
    agents = [json.loads(demo._adapted(path, addresses)) for path in demo.EXAMPLES.glob("*/*.agent.json")]
    assert {agent["provider"] for agent in agents} == {provider}
