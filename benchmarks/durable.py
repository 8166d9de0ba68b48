"""Cases of ten no-op connector steps, each committed, on PostgreSQL with fsync.

Every side has the same cluster and cores, two processes, and eight threads that start cases. The peers run
their steps on those threads. Kirto's cases are started here and run by Celery workers over Redis.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import durable_noop
from benchmarks.harness import PEER_ENVIRONMENT, ROOT, Figure, compare, interleave, peer_python, spread
from kirto.workspaces import DEFAULT, enter

STEPS, CASES, ROUNDS, PROCESSES = 10, 240, 9, 2
STARTERS = 8
PEERS = ("dbos", "langgraph", "langgraph-checkpoint-postgres", "psycopg[binary,pool]")

servers: Any = import_module("tests.support.servers")
diagrams: Any = import_module("tests.support.diagrams")


def _peer(stack: ExitStack, name: str, url: str) -> Callable[[], float]:
    command: list[Any] = [
        peer_python("durable", *PEERS),
        ROOT / "benchmarks/peers/durable_steps.py",
        name,
        url,
    ]
    processes: list[Any] = []
    for _ in range(PROCESSES):
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, env=PEER_ENVIRONMENT, **pipes))
        stack.callback(processes[-1].kill)
        assert "ready\n" in processes[-1].stdout, f"{name} did not start"

    def run() -> float:
        started = time.perf_counter()
        for process in processes:
            print(CASES // PROCESSES, file=process.stdin, flush=True)
        assert sum(int(process.stdout.readline()) for process in processes) == CASES * STEPS
        return CASES / (time.perf_counter() - started)

    return run


def ten_steps(key: str) -> Any:
    return diagrams.process(key, *[diagrams.service(f"step{number}", "noop:call") for number in range(STEPS)])


def start_kirto(
    stack: ExitStack, folder: Path, url: str, *files: Any
) -> tuple[Callable[..., float], list[Any]]:
    """Gives what runs a round, and the workers."""
    redis = servers.Redis(folder).start()
    stack.callback(redis.kill)
    os.environ.update(DATABASE_URL=url, REDIS_URL=redis.url, KIRTO_DATA_DIR=str(folder / "data"))
    os.environ["PYTHONPATH"] = durable_noop.install(folder)
    sys.path.append(str(folder))
    from kirto_web import boot

    boot.prepare()
    from cases.models import Case
    from cases.stepping.new_case import start_case
    from kirto.ledger.store.models import Chain
    from modeler.publishing import publish

    publish([ten_steps("ten"), *files], by=None)
    processes = [
        servers.Process([servers.BIN / "kirto", command], folder / f"{number}.log").start()
        for number, command in enumerate(["sweeper"] + ["worker"] * PROCESSES)
    ]
    for process in processes:
        stack.callback(process.kill)
    for process in processes:
        process.wait_for(lambda process=process: "is running" in process.output(), "a worker")
    starters = stack.enter_context(ThreadPoolExecutor(STARTERS, "starter", enter, (DEFAULT,)))

    def run(key: str = "ten", variables: Callable[[int], Any] = lambda number: {}) -> float:
        started = time.perf_counter()
        ids = list(
            starters.map(lambda number: str(start_case(key, variables(number), "benchmark")), range(CASES))
        )
        servers.until(lambda: not Case.objects.filter(status="running").exists(), "the cases to end")
        seconds = time.perf_counter() - started
        assert Chain.objects.filter(id__in=ids, seq=1 + STEPS).count() == CASES
        assert Case.objects.filter(id__in=ids, status="completed").count() == CASES
        return CASES / seconds

    return run, processes[1:]


def figures() -> Iterator[Figure]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = servers.Postgres("fsync=on", "synchronous_commit=on", "max_connections=200").start()
        stack.callback(postgres.close)
        sides = {name: _peer(stack, name, postgres.new_database()) for name in ("DBOS", "LangGraph")}
        sides["Kirto"], workers = start_kirto(stack, folder, postgres.new_database())
        interleave(1, **sides)
        rates = interleave(ROUNDS, **sides)
        slower, faster = sorted(("DBOS", "LangGraph"), key=lambda name: median(rates[name]))
        figure = compare("durable", "cases/s", rates["Kirto"], faster, rates[faster])
        figure.text += f", {slower} {spread(rates[slower], 'cases/s')}"
        yield figure

        workers[1].stop()
        alone = interleave(ROUNDS, one=sides["Kirto"])["one"]
        both = spread(rates["Kirto"], "cases/s")
        yield Figure("durable_workers", f"one worker {spread(alone, 'cases/s')}, two {both}")
