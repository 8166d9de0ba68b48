"""How quickly lists filter, sort and search by fields, and reports add them up, with 1,000,000 cases.

`KIRTO_BENCH_CASES` gives another size. A hundred invoices with five fields really start. The others are
copies of their rows, spread over a year, each with its own invoice number and one of 2,000 suppliers. A copy
has no state to load, so lists are asked for `brief`. Each answer is timed over HTTP against `kirto serve`.
The database is PostgreSQL, and the peer is that itself, counting the cases by day. A month has a twelfth of
the cases, so the report over all of them shows what a month would cost that had them all.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib import import_module
from statistics import median
from typing import Any

import psycopg

from benchmarks.harness import Figure, interleave, spread
from benchmarks.lists import PEER, REAL, ROUNDS, copy_rows, milliseconds

models: Any = import_module("tests.support.fields")
servers: Any = import_module("tests.support.servers")

CASES = int(os.environ.get("KIRTO_BENCH_CASES", 1_000_000))
FIELDS = (
    *models.INVOICE,
    {"name": "invoice", "value": "=invoice", "type": "text"},
    {"name": "team", "value": "=team", "type": "text"},
)
SUPPLIERS = (
    "Globex",
    "Initech",
    "Umbrella",
    "Hooli",
    "Vandelay",
    "Soylent",
    "Tyrell",
    "Wonka",
    "Acme",
    "Stark",
)
BRANCHES = 200

# Each with whether it finds something.
QUESTIONS = {
    "one supplier": ("field.supplier=Globex 7", True),
    "a supplier and an amount": ("field.supplier=Globex 7&field.amount.gte=500", True),
    "a wide range of amounts": ("field.amount.gte=100", True),
    "a range that none is in": ("field.amount.gte=1000000", False),
    "a week, running": ("field.due.gte=2030-01-07&field.due.lte=2030-01-13&status=running", True),
    "part of a name": ("field.supplier.contains=lobe", True),
    "a field that is empty": ("field.team.set=false", True),
    "sorted by amount": ("sort=-field.amount", True),
    "one supplier, by amount": ("field.supplier=Globex 7&sort=-field.amount", True),
    "a search for one invoice": ("search=INV-42-7x", True),
    "a search that a tenth match": ("search=globex", True),
    "a search for a name and an amount": ("search=globex 812.40", True),
    "a search that none matches": ("search=nothing", False),
}
DAYS = 365
# Each with the days that it goes back.
REPORTS = {
    "a month by supplier": ("group=supplier&sum=amount", 30),
    "a month by day": ("group=case.started&per=day&sum=amount", 30),
    "a month by outcome": ("group=case.outcome&sum=amount", 30),
    "a month by supplier, with durations": ("group=supplier&sum=amount&durations=true", 30),
    "all by supplier": ("group=supplier&sum=amount", DAYS + 1),
}


def invoice(number: int) -> dict[str, object]:
    return {
        "supplier": SUPPLIERS[number % len(SUPPLIERS)],
        "amount": f"{number * 10 + 12}.40",
        "currency": "EUR",
        "due": f"2030-01-{number % 28 + 1:02}",
        "invoice": f"INV-{number}",
        "team": f"Team {number % 7}" if number % 20 else None,
    }


def _multiply(db: psycopg.Connection[Any]) -> None:
    copies = CASES // REAL - 1
    branch = f"' ' || mod(n, {BRANCHES})"
    ending = f"CASE name WHEN 'supplier' THEN {branch} WHEN 'invoice' THEN '-' || n || 'x' ELSE '' END"
    with db.transaction():
        copy_rows(
            db,
            "cases_case",
            copies,
            DAYS,
            id="md5(id::text || n)::uuid",
            business_key="business_key || '-' || n",
        )
        texts = {column: f"{column} || {ending}" for column in ("text", "key")}
        copy_rows(db, "fields_fieldvalue", copies, DAYS, case_id="md5(case_id::text || n)::uuid", **texts)
    db.execute("VACUUM ANALYZE")


def figures() -> Iterator[Figure]:
    with ExitStack() as stack:
        postgres = servers.Postgres("fsync=off").start()
        stack.callback(postgres.close)
        url = postgres.new_database()
        server = servers.Kirto(stack.enter_context(tempfile.TemporaryDirectory()), env={"DATABASE_URL": url})
        stack.callback(server.close)
        server.start()
        server.deploy(models.as_process(FIELDS))
        for number in range(REAL):
            server.start_case("p", invoice(number), business_key=f"R-{number}")
        db = stack.enter_context(psycopg.connect(url, autocommit=True))
        _multiply(db)
        operator = server.user("operator", "operator")

        def ask(query: str, finds: bool) -> None:
            page = operator.get(f"/cases?brief=true&{query}").raise_for_status().json()
            assert bool(page["results"]) == finds, query

        def reporting(query: str, days: int) -> Callable[[], None]:
            today = datetime.now(UTC).date()
            first = today - timedelta(days=days)
            since = "SELECT count(*) FROM cases_case WHERE started_at >= %s"
            counts = [count for (count,) in db.execute(since, [f"{first}T00:00Z"])]

            def report() -> None:
                reply = operator.get(f"/reports?definition=p&period={first}..{today}&{query}")
                assert [total["count"] for total in reply.raise_for_status().json()["totals"]] == counts, (
                    query
                )

            return report

        sides = {name: partial(milliseconds, partial(ask, *asked)) for name, asked in QUESTIONS.items()}
        sides |= {name: partial(milliseconds, reporting(*asked)) for name, asked in REPORTS.items()}
        samples = interleave(ROUNDS, peer=partial(milliseconds, lambda: db.execute(PEER).fetchall()), **sides)
    peer, reports = samples.pop("peer"), {name: samples.pop(name) for name in REPORTS}
    for name, times in samples.items():
        yield Figure(f"field_lists: {name}", spread(times, "ms"))
    slowest = max(samples, key=lambda name: median(samples[name]))
    text = f"slowest ({slowest}) {spread(samples[slowest], 'ms')}, a bare count by day {spread(peer, 'ms')}"
    yield Figure("field_lists", f"Of {CASES:,} cases, {text}", median(peer) / median(samples[slowest]))
    for name, times in reports.items():
        yield Figure(f"field_reports: {name}", spread(times, "ms"))
    by_supplier = reports["a month by supplier"]
    text = f"Of {CASES:,} cases, a month by supplier {spread(by_supplier, 'ms')}"
    yield Figure("field_reports", text, median(peer) / median(by_supplier))
