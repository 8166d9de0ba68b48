"""How quickly the lists and the insights answer with 100,000 cases on PostgreSQL.

A hundred cases really run, through an agent and an approval. The older ones are copies of their rows,
spread over 30 days; the newest thousand also carry copies of the links, which the heat map reads. Each
answer is timed over HTTP against `kirto serve`. A copy has no state to load, so lists that reach past the
real cases are asked for `brief`; the unfiltered list shows what loading a page of states adds. The peer is
PostgreSQL itself, counting the cases by day.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from statistics import median
from typing import Any

import psycopg

from benchmarks.harness import Figure, interleave, spread

far_ends: Any = import_module("tests.support.far_ends")
inbox: Any = import_module("tests.support.inbox")
servers: Any = import_module("tests.support.servers")

CASES, REAL, ROUNDS = 100_000, 100, 7

# Who asks, and for what.
QUESTIONS = {
    "cases": ("operator", "/cases"),
    "cases by definition and status": ("operator", "/cases?brief=true&definition=p&version=1&status=running"),
    "cases with an incident": ("operator", "/cases?brief=true&status=incident"),
    "cases by waiting element": ("operator", "/cases?brief=true&definition=p&waiting=review"),
    "cases by a business key that none has": ("operator", "/cases?search=nothing"),
    "a participant's cases": ("approver", "/cases"),
    "a newcomer's cases": ("newcomer", "/cases"),
    "inbox": ("approver", "/tasks?view=open&sort=newest"),
    "inbox by priority, searched": ("approver", "/tasks?view=open&sort=priority&search=review"),
    "inbox, done": ("approver", "/tasks?view=done"),
    "inbox counts": ("approver", "/tasks/counts"),
    "insights, definitions": ("operator", "/insights"),
    **{
        f"insights, {figure}": ("operator", f"/insights/p/{figure}?zone=Europe/Berlin")
        for figure in ("volume", "heat", "incidents", "waiting", "tokens", "verdicts")
    },
}
PEER = "SELECT date_trunc('day', started_at), count(*) FROM cases_case GROUP BY 1"


def _run_real_cases(stack: ExitStack, server: Any) -> None:
    """Of each hundred, 89 complete, 10 wait for their approval and one stops at an incident."""
    model = stack.enter_context(far_ends.FarEnd())
    model.will(far_ends.Reply({}, 400), *[far_ends.says("Pay it.")] * REAL)
    tasks = inbox.agent_task("assess", "clerk"), inbox.user_task("review", candidateGroups="finance")
    server.deploy(inbox.process_file("assess > review", *tasks), *inbox.agent_files(model.url, model.url))
    approver = server.user("approver", "participant", groups=["finance"])
    for number in range(REAL):
        server.start_case("p", {"amount": number}, business_key=f"R-{number}")
    servers.until(lambda: approver.get("/tasks/counts").json()["open"] == REAL - 1, "the agents", seconds=600)
    for number, task in enumerate(approver.get("/tasks", params={"limit": REAL}).json()["results"]):
        if number % 10:
            approver.post(f"/tasks/{task['id']}/complete", json={"variables": {"approved": number % 7 > 0}})


def copy_rows(
    db: psycopg.Connection[Any], table: str, copies: int, days: int = 29, /, **changes: str
) -> None:
    """Insert each row `copies` times, as copy `n`, with its times moved back in step with `n`."""
    columns = "SELECT column_name, data_type FROM information_schema.columns WHERE table_name = %s"
    earlier = f"interval '{days} days' * n / {max(copies, CASES // REAL)}"
    values = {
        name: changes.get(name, f'"{name}" - {earlier}' if kind.startswith("timestamp") else f'"{name}"')
        for name, kind in db.execute(columns, [table])
        if not (name == "id" and kind == "bigint")
    }
    names = ", ".join(f'"{name}"' for name in values)
    select = f"SELECT {', '.join(values.values())} FROM {table}, generate_series(1, {copies}) AS n"
    db.execute(f"INSERT INTO {table} ({names}) {select}".encode())


def _multiply(db: psycopg.Connection[Any]) -> None:
    def renamed(column: str) -> str:
        return f"md5({column}::text || n)::uuid"

    copies = CASES // REAL - 1
    with db.transaction():
        copy_rows(db, "cases_case", copies, id=renamed("id"), business_key="business_key || '-' || n")
        for table in ("cases_task", "cases_incident", "cases_usage"):
            copy_rows(db, table, copies, id=renamed("id"), case_id=renamed("case_id"))
        copy_rows(db, "cases_candidate", copies, task_id=renamed("task_id"))
        copy_rows(db, "ledger_chain", 1000 // REAL, id=renamed("id"))
        copy_rows(db, "ledger_link", 1000 // REAL, chain=renamed("chain"))
    db.execute("VACUUM ANALYZE")


def milliseconds(ask: Callable[[], object]) -> float:
    started = time.perf_counter()
    ask()
    return (time.perf_counter() - started) * 1000


def figures() -> Iterator[Figure]:
    with ExitStack() as stack:
        postgres = servers.Postgres("fsync=off").start()
        stack.callback(postgres.close)
        url = postgres.new_database()
        server = servers.Kirto(stack.enter_context(tempfile.TemporaryDirectory()), env={"DATABASE_URL": url})
        stack.callback(server.close)
        server.start()
        _run_real_cases(stack, server)
        db = stack.enter_context(psycopg.connect(url, autocommit=True))
        _multiply(db)
        server.user("operator", "operator"), server.user("newcomer", "participant")

        def ask(who: str, path: str) -> None:
            server.user(who).get(path).raise_for_status()

        sides = {name: partial(milliseconds, partial(ask, *asked)) for name, asked in QUESTIONS.items()}
        samples = interleave(ROUNDS, peer=partial(milliseconds, lambda: db.execute(PEER).fetchall()), **sides)
    peer = samples.pop("peer")
    for name, times in samples.items():
        yield Figure(f"lists: {name}", spread(times, "ms"))
    slowest = max(samples, key=lambda name: median(samples[name]))
    text = f"Slowest ({slowest}) {spread(samples[slowest], 'ms')}, a bare count by day {spread(peer, 'ms')}"
    yield Figure("lists", text, median(peer) / median(samples[slowest]))
