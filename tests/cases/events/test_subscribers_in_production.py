"""On PostgreSQL and Redis, with two workers."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from standardwebhooks import Webhook

from tests.support.far_ends import FarEnd, Reply
from tests.support.inbox import process_file, user_task
from tests.support.servers import until

CASES = 40


@pytest.mark.long
def test_a_subscriber_that_hangs_stops_nothing_and_misses_nothing_although_the_workers_are_killed(
    start_server, production
):
    server = start_server(env=production)
    workers = [server.add_worker() for _ in range(2)]
    server.deploy(process_file("a", user_task("a", assignee="root")))
    api, down, taken = server.api, True, []

    def answer(request):
        return Reply(hang=True) if down else taken.append(request)

    def live_through(_):
        (task,) = api.get("/tasks", params={"case": server.start_case("p")}).json()["results"]
        assert api.post(f"/tasks/{task['id']}/complete", json={}).is_success

    with FarEnd(answer) as dead, FarEnd() as alive, ThreadPoolExecutor(8) as pool:
        made = api.post("/subscriptions", json={"url": dead.url, "events": ["case.ended"]}).json()
        other = api.post("/subscriptions", json={"url": alive.url}).json()
        read, cursor = [], ""
        lives = [pool.submit(live_through, each) for each in range(CASES)]
        while len(read) < 4 * CASES:
            page = api.get("/events", params={"after": cursor}).json()
            read, cursor = read + page["results"], page["next"]
            assert not any(life.exception() for life in lives if life.done())
        until(lambda: dead.received and api.get(f"/subscriptions/{other['id']}").json()["waiting"] == 0)
        assert read == api.get("/events", params={"limit": 1000}).json()["results"] and not taken
        assert sorted(each.json["id"] for each in alive.received) == sorted(each["id"] for each in read)

        for worker in workers:
            worker.kill()
        down = False
        server.add_worker()
        until(lambda: api.get(f"/subscriptions/{made['id']}").json()["waiting"] == 0)
    heard = [Webhook(made["secret"]).verify(each.body, each.headers)["id"] for each in taken]
    assert sorted(heard) == sorted(each["id"] for each in read if each["type"] == "case.ended")
