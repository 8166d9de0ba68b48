"""Two workers on PostgreSQL share a connection's rate limit, against a server that enforces it."""

import threading
import time

import pytest

from tests.support.diagrams import connection, process, request
from tests.support.far_ends import FarEnd, Reply


@pytest.mark.long
def test_two_workers_keep_to_one_limit(start_server, production):
    places = threading.Semaphore(2)

    def answer(_request):
        if not places.acquire(blocking=False):
            return Reply(status=429)
        time.sleep(0.05)
        places.release()
        return {}

    server = start_server(env=production)
    server.add_worker(), server.add_worker()
    with FarEnd(answer) as erp:
        limited = connection("payments", erp.url, rateLimit={"perSecond": 20, "concurrent": 2})
        server.deploy(limited, process("p", request("pay", retries=0, times=6)))
        cases = [server.start_case("p") for _ in range(4)]
        ended = [server.case_when(id, lambda case: case["incidents"] or not case["waiting"]) for id in cases]
    assert [case["status"] for case in ended] == ["completed"] * 4
    assert len(erp.received) == len({each.headers["idempotency-key"] for each in erp.received}) == 24
