"""A backfill on PostgreSQL, while its worker dies and its cases are stepped and erased."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.fields import as_process
from tests.support.servers import until

CASES = 230


@pytest.mark.long
def test_every_case_ends_up_with_its_current_values_or_with_none(start_server, production):
    server = start_server(env=production)
    server.deploy(as_process([]))
    values = {"supplier": "Globex", "amount": 1, "currency": "EUR"}
    cases = [server.start_case("p", values) for _ in range(CASES)]
    changed, erased = cases[20:80:2], cases[21:80:4]

    def act(case, action, **body):
        reply = server.api.post(f"/cases/{case}/{action}", json={"why": "A test", **body})
        assert reply.is_success, reply.text

    for case in erased:
        act(case, "cancel")
    url = production["DATABASE_URL"]
    with psycopg.connect(url, autocommit=True) as database, psycopg.connect(url) as holder:

        def amounts():
            rows = database.execute("SELECT case_id, number FROM fields_fieldvalue WHERE name = 'amount'")
            return {str(case): number for case, number in rows}

        # The worker is killed while it waits for this case.
        holder.execute("SELECT 1 FROM ledger_chain WHERE id = %s FOR UPDATE", [cases[10]])
        doomed = server.add_worker()
        server.deploy(as_process())
        until(lambda: len(amounts()) == 10)
        doomed.kill()
        assert all(each["filling"] for each in server.api.get("/fields").json()["results"])

        server.add_worker()
        waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND xact_start > %s"
        (killed_at,) = database.execute("SELECT now()").fetchone()
        until(lambda: database.execute(waiting, [killed_at]).fetchone())
        with ThreadPoolExecutor(4) as pool:
            holder.commit()
            steps = pool.map(lambda case: act(case, "variables", variables={"amount": 2}), changed[::2])
            erasures = pool.map(lambda case: act(case, "erase"), erased)
            later = pool.map(lambda case: act(case, "variables", variables={"amount": 2}), changed[1::2])
            list(steps), list(erasures), list(later)
        expected = {case: 1 + (case in changed) for case in cases if case not in erased}
        until(lambda: not any(each["filling"] for each in server.api.get("/fields").json()["results"]))
        until(lambda: amounts() == expected)
        assert database.execute("SELECT count(*) FROM fields_fieldvalue").fetchone() == (2 * len(expected),)
