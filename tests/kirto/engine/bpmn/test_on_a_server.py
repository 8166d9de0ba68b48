"""The elements whose waits are not plain tasks, through the API of a real server."""

from pathlib import Path

MODELS = Path(__file__).parent / "scenarios/models"


def start(server, name, **variables):
    server.deploy(MODELS / f"{name}.bpmn")
    return server.start_case(name, variables)


def complete(server, case, element, **variables):
    tasks = server.api.get("/tasks", params={"case": case}).json()["results"]
    (task,) = [task for task in tasks if task["element"] == element]
    reply = server.api.post(f"/tasks/{task['id']}/complete", json={"variables": variables})
    assert reply.status_code == 200, reply.text


def ended(server, case):
    variables = server.case_when(case, lambda seen: seen["status"] == "completed")["variables"]
    assert server.api.post(f"/cases/{case}/replay").json()["matches"]
    return variables


def test_an_ad_hoc_activity_is_started_from_the_inbox(server):
    case = start(server, "ad-hoc-until")
    complete(server, case, "call", approved=True)
    complete(server, case, "call", enough=True)
    complete(server, case, "after")
    assert ended(server, case) == {"enough": True}


def test_messages_find_the_instances_of_a_loop_by_key(server):
    case = start(server, "keyed", orders=["k-7", "k-8"])
    for key, amount in (("k-8", 80), ("k-7", 70)):
        message = {"name": "payment", "key": key, "variables": {"amount": amount}}
        assert server.api.post("/messages", json=message).is_success
    assert ended(server, case)["amounts"] == [70, 80]


def test_a_large_loop_goes_on_by_itself(server):
    case = start(server, "counting", n=4_000)
    assert len(ended(server, case)["seen"]) == 4_000


def test_an_operators_variable_fires_a_conditional_event(server):
    case = start(server, "conditional-start", degrees=20)
    assert server.api.get(f"/cases/{case}").json()["waiting"] == ["hot"]
    reply = server.api.post(
        f"/cases/{case}/variables", json={"variables": {"degrees": 31}, "why": "measured"}
    )
    assert reply.is_success, reply.text
    complete(server, case, "cool")
    assert ended(server, case) == {"degrees": 31}
