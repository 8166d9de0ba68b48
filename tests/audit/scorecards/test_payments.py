"""A passed task before a payment that leaves through Gate."""

import pytest

from audit.evidence.bundle import read_evidence
from tests.support.diagrams import connection, request
from tests.support.far_ends import FarEnd
from tests.support.inbox import process_file
from tests.support.reviews import FORM, agent_step, reader, reply, review_task

GATE = """
http_services: [{name: bank, url: "${BANK}", permit: required}]
budgets: [{amount: 400, of: body.amount, when: "size(permit.approvers) == 0", per: month}]
"""


@pytest.mark.long
def test_a_passed_task_is_in_no_permit_and_draws_on_the_budget_for_unapproved_money(start_server, tmp_path):
    def approve(case):
        server.case_when(case, lambda seen: seen["waiting"] == ["check"])
        (task,) = server.approver.get("/tasks", params={"case": case}).json()["results"]
        server.approver.post(f"/tasks/{task['id']}/complete", json={"variables": {"approved": True}})

    def settled(case):
        seen = server.case_when(case, lambda seen: seen["status"] == "completed" or seen["incidents"])
        return [each["code"] for each in seen["incidents"]]

    def approvers(case):
        evidence = read_evidence(server.api.get(f"/cases/{case}/evidence").content)
        return [call.decided.permit.approvers for call in evidence.calls().values()]

    (tmp_path / "gate.yaml").write_text(GATE)
    with FarEnd() as bank, FarEnd(lambda request: reply(amount=250)) as model:
        server = start_server(env={"KIRTO_GATE_CONFIG": str(tmp_path / "gate.yaml"), "BANK": bank.url})
        key = server.api.post("/gate/keys", json={"name": "payments"}).json()["key"]
        server.api.put("/secrets/gate", json={"value": key}).raise_for_status()
        check = review_task({"agreement": "0.2", "sample": "0"}, approves="amount", candidateGroups="finance")
        pay = request("pay", body="={amount: amount}")
        server.deploy(
            process_file("assess > check > pay", agent_step(), check, pay),
            connection("payments", f"{server.url}/http/bank", permits=True, secretRef="gate"),
            FORM,
            reader(model.url),
        )

        approve(reviewed := server.start_case("p"))
        assert (settled(reviewed), approvers(reviewed)) == ([], [("avery",)])
        passed = server.start_case("p")
        assert (settled(passed), approvers(passed)) == ([], [()])
        refused = server.start_case("p")
        assert settled(refused) == ["BUDGET_EXCEEDED"]
        assert len(bank.received) == 2

        moved = {"element": "pay", "to": "check", "why": "A person should look"}
        server.api.post(f"/cases/{refused}/move", json=moved).raise_for_status()
        approve(refused)
        assert (settled(refused), len(bank.received)) == ([], 3)
