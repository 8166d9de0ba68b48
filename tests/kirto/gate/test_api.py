import time
from pathlib import Path

import pytest

from kirto.gate.budgets import window_end
from kirto.gate.models import Spending, Tally, VirtualKey


@pytest.fixture
def admin(client_of, monkeypatch):
    monkeypatch.setenv("KIRTO_GATE_CONFIG", str(Path(__file__).parents[3] / "examples/refund/gate.yaml"))
    monkeypatch.setenv("REFUND_MODEL_URL", "https://model.example/v1")
    monkeypatch.setenv("REFUND_ORDERS_URL", "https://orders.example/mcp")
    monkeypatch.setenv("REFUND_PAYMENTS_URL", "https://payments.example")
    return client_of("ann", "admin")


def test_only_an_admin_makes_and_revokes_keys_and_sees_one_only_once(admin, client_of):
    operator, participant = client_of("oli", "operator"), client_of("pat", "participant")
    assert operator.post("/api/v1/gate/keys", {"name": "k"}).status_code == 403
    assert [participant.get(f"/api/v1/gate/{path}").status_code for path in ("keys", "trail", "policy")] == [
        403
    ] * 3
    made = admin.post("/api/v1/gate/keys", {"name": "k", "profile": "refunds"}).json()
    listed = operator.get("/api/v1/gate/keys")
    assert listed.json()["results"][0]["state"] == "active" and made["key"].encode() not in listed.content
    assert admin.post("/api/v1/gate/keys", {"name": "k"}).status_code == 409
    assert operator.delete(f"/api/v1/gate/keys/{made['id']}").status_code == 403
    assert admin.delete(f"/api/v1/gate/keys/{made['id']}").status_code == 204
    assert admin.post("/api/v1/gate/keys", {"name": "k"}).status_code == 201


@pytest.mark.parametrize(
    "wanted",
    [{"name": "a\nb"}, {"name": "k", "profile": "typo"}, {"name": "k", "expires_at": "2020-01-01T00:00:00Z"}],
)
def test_a_key_that_could_not_work_is_not_made(admin, wanted):
    assert admin.post("/api/v1/gate/keys", wanted).status_code == 400
    assert not VirtualKey.objects.exists()


def test_a_sample_call_is_put_to_the_rules_and_guardrails_and_not_recorded(admin):
    def tried(**sample):
        return admin.post("/api/v1/gate/try", {"key": "refunds", **sample}).json()

    admin.post("/api/v1/gate/keys", {"name": "refunds", "profile": "refunds"})
    write = tried(hop="mcp", target="orders", name="cancelOrder", args='{"id": 1.5}')
    assert (write["reason"], write["rulings"][0]["rule"]) == (
        "ACCESS_DENIED",
        "refunds-agent-reads-orders-only",
    )
    assert tried(hop="mcp", target="orders", method="tools/list")["allowed"]
    assert tried(hop="model", target="gpt-4.1", text="To ada@example.com")["sent"].startswith("To [EMAIL_")
    assert "one JSON object" in tried(hop="mcp", target="orders", args="{")["detail"]
    assert admin.get("/api/v1/gate/trail").json()["results"] == []


def test_a_sample_call_is_held_against_what_has_been_spent(admin):
    def tried(**sample):
        return admin.post("/api/v1/gate/try", {"key": "k", **sample}).json()

    made = admin.post("/api/v1/gate/keys", {"name": "k", "profile": "refunds"}).json()
    left = {each["unit"]: each for each in made["budgets"]}
    assert left["tokens"]["left"] == 2_000_000
    month = window_end("month", time.time())
    Spending.objects.create(budget=left["tokens"]["id"], subject="key k", ends=month, spent=1_999_999)
    assert tried(hop="model", target="gpt-4.1", text="Hello")["reason"] == "BUDGET_EXCEEDED"
    assert tried(hop="mcp", target="orders", name="getOrder")["allowed"]

    payment = {"hop": "http", "target": "payments", "args": '{"amount": 150}', "permit": True}
    assert tried(**payment)["allowed"]
    day = window_end("day", time.time())
    Tally.objects.create(budget=left["amount"]["id"], subject="key k", ends=day, spent="49900")
    assert tried(**payment)["reason"] == "BUDGET_EXCEEDED"
