import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from threading import Event

import pytest

from kirto.client import Done, Failure, Kirto, KirtoError, Retry, Unreachable, transport
from tests.support import dmn
from tests.support.diagrams import catch, message, process, service, user_task
from tests.support.servers import Process, free_port, until


def token_of(server):
    return server.api.headers["Authorization"].removeprefix("Bearer ")


@pytest.fixture
def kirto(server):
    with Kirto(server.url, token_of(server)) as client:
        yield client


@contextmanager
def working(kirto):
    stop = Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(kirto.work, stop)
        try:
            yield
        finally:
            stop.set()
        running.result()


def settled(kirto, case):
    return until(lambda: (now := kirto.case(case.id)).state != "running" and now)


def test_the_manuals_worker_runs_without_django_and_stops_on_sigterm(server, kirto, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/integrating.md").read_text()
    code = re.search(r"## Outside workers.*?```python\n(.*?)```", manual, re.DOTALL)[1]
    assert len([line for line in code.splitlines() if line]) <= 10
    server.deploy(
        process("packing", service("pack", "worker:pack", outputs={"parcel": "id"}, items="=items"))
    )
    env = os.environ | {"KIRTO_URL": server.url, "KIRTO_TOKEN": token_of(server)}
    script = f"import sys; sys.modules['django'] = None\n{code}"
    full, empty = (kirto.start("packing", {"items": items}) for items in (["book"], []))
    worker = Process([sys.executable, "-c", script], tmp_path / "log", env=env).start()
    try:
        worker.wait_for(lambda: kirto.case(empty.id).incidents, "the second job")
        assert settled(kirto, full).variables["parcel"].startswith(f"parcel-{full.id}")
        assert settled(kirto, empty).incidents[0].code == "NOTHING_TO_PACK"
    finally:
        assert worker.stop() == 0, worker.output()


def test_what_a_worker_raises_or_returns_decides_its_jobs_outcome(server, kirto):
    server.deploy(process("outcomes", service("do", "worker:outcomes")))
    begun, cancelled = Event(), Event()

    @kirto.worker("outcomes", threads=3, lease_seconds=2)
    def do(job):
        match job.variables["how"]:
            case "outlast the lease":
                assert not job.ended.wait(3)
            case "be cancelled":
                begun.set()
                if job.ended.wait(60):
                    cancelled.set()
            case "retry" if job.attempt == 1:
                raise Retry("Busy", after=0)
            case "fail":
                raise Failure("No such account", "NO_ACCOUNT")
            case "crash":
                raise KeyError("iban")
            case "return nonsense":
                return object()
        return Done(variables={"attempt": job.attempt})

    ways = ("outlast the lease", "retry", "fail", "crash", "return nonsense")
    doomed, *cases = (kirto.start("outcomes", {"how": how}) for how in ("be cancelled", *ways))
    with working(kirto):
        assert begun.wait(60)
        server.api.post(f"/cases/{doomed.id}/cancel", json={"why": "Not needed"}).raise_for_status()
        ended = [settled(kirto, case) for case in cases]
    outcomes = [case.variables.get("attempt") or case.incidents[0].code for case in ended]
    assert outcomes == [1, 2, "NO_ACCOUNT", "OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN"]
    assert "KeyError: 'iban'" in ended[3].incidents[0].message
    assert cancelled.is_set()


def test_the_client_drives_a_case_with_exact_numbers_and_files(server, kirto, tmp_path):
    tripled = dmn.definitions(
        dmn.input_data("n"), dmn.decision("tripled", dmn.literal("n * 3"), inputs=["n"])
    )
    server.deploy(
        process("driven", catch("paid", message("driven-paid")), user_task("look")), ("t.dmn", tripled)
    )
    (tmp_path / "Reçu.txt").write_bytes(b"paid")
    exact = Decimal("0.12345678901234567890123")
    case = kirto.start(
        "driven", {"n": exact, "file": kirto.upload(tmp_path / "Reçu.txt")}, business_key="D-1"
    )
    assert (case.variables["n"], kirto.download(case.id, case.variables["file"])) == (exact, b"paid")
    assert kirto.send_message("driven-paid", "D-1").case == case.id
    (task,) = kirto.tasks(case=case.id)
    assert kirto.complete(task.id).status == kirto.case(case.id).status == "completed"
    assert (kirto.evaluate("tripled", {"n": Decimal("0.1")}), kirto.send_signal("unheard")) == (
        Decimal("0.3"),
        0,
    )
    with pytest.raises(KirtoError) as refusal:
        kirto.start("driven", business_key="x" * 300)
    assert (refusal.value.status, list(refusal.value.fields)) == (400, ["business_key"])


def test_a_wrong_token_ends_the_work_and_a_missing_server_is_named(server, monkeypatch):
    with Kirto(server.url, "kirto_wrong") as stranger, pytest.raises(KirtoError, match="token is unknown"):
        stranger.worker("any")(print)
        stranger.work(Event())
    monkeypatch.setattr(transport, "PAUSES", (0,))
    with (
        Kirto(f"http://127.0.0.1:{free_port()}", "t") as lost,
        pytest.raises(Unreachable, match="did not answer"),
    ):
        lost.start("any")


@pytest.mark.long
def test_a_worker_reports_to_a_server_that_was_killed_while_it_worked(start_server):
    server, runs = start_server(), []
    server.deploy(process("p", service("do", "worker:do")))
    with Kirto(server.url, token_of(server)) as kirto:

        @kirto.worker("do")
        async def do(job):
            server.kill()
            runs.append(job.id)

        case = kirto.start("p")
        with working(kirto):
            until(lambda: runs)
            time.sleep(1)
            server.start()
            assert (settled(kirto, case).status, len(runs)) == ("completed", 1)


def test_an_idempotency_key_may_have_any_letters(server, kirto):
    server.deploy(process("lettered", user_task("check")))
    keys = ("März €", "März €", "Marz €")
    first, repeat, other = (kirto.start("lettered", idempotency_key=key).id for key in keys)
    assert first == repeat != other
