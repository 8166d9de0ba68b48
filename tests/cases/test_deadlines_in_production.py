"""Escalations on PostgreSQL, while people complete the same tasks and a worker dies."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.calendars import calendar_file, with_settings
from tests.support.inbox import process_file, user_task
from tests.support.servers import until


@pytest.mark.long
def test_each_task_is_escalated_at_most_once_and_completed_once(start_server, production):
    server = start_server(env=production)
    doomed = server.add_worker()
    ann, hal = (server.user(name, "participant", groups=[f"{name}s"]) for name in ("ann", "hal"))
    task = user_task(
        "a", candidateGroups="anns", escalateAfter="PT2S", escalateToGroups="hals", calendar="none"
    )
    server.deploy(calendar_file(), with_settings(process_file("a", task), calendar="office", dueIn="P3D"))
    cases = [server.start_case("p") for _ in range(12)]
    tasks = [each["id"] for each in ann.get("/tasks").json()["results"]]

    def complete(client, id):
        return client.post(f"/tasks/{id}/complete", json={"variables": {}}).status_code

    def escalated():
        return {each["id"] for each in hal.get("/tasks?only=escalated").json()["results"]}

    until(escalated)
    doomed.kill()
    assert [complete(ann, id) for id in tasks[:4]] == [200] * 4
    server.add_worker()
    until(lambda: escalated() == set(tasks[4:]))
    with ThreadPoolExecutor(2) as pool:
        for id in tasks[4:]:
            assert sorted(pool.map(complete, (ann, hal), (id, id))) == [200, 409]
    assert {each["id"] for each in server.api.get("/cases?target=met").json()["results"]} == set(cases)
    for case in cases:
        assert server.api.post(f"/cases/{case}/replay").json()["matches"]
        assert server.api.get(f"/cases/{case}/evidence/page").text.count("was escalated to") <= 1
