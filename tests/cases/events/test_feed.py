from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import psycopg
import pytest
from django.db import transaction

from cases.events.models import Feed
from kirto.accounts import workspaces
from kirto.events.models import Event
from kirto.events.recording import record_event
from tests.audit.test_erasure import tables_holding
from tests.support.far_ends import FarEnd
from tests.support.fields import as_case, as_process
from tests.support.inbox import Person, case_file, human_task, process_file, user_task
from tests.support.servers import until
from tests.support.workspaces import Department

LIFE = ["case.started", "task.opened", "task.completed", "case.ended"]


def types(reader, query=""):
    return [event["type"] for event in reader.get(f"events?{query}")["results"]]


@pytest.mark.parametrize("model", [process_file("a", user_task("a")), case_file(human_task("a"))])
def test_a_case_tells_its_life_in_ids_and_without_its_variables(runtime, model):
    runtime.publish(model)
    case = runtime.start("p", "order-7", salary="confidential")
    (task,) = runtime.get("tasks")["results"]
    runtime.complete(case, note="confidential")
    events = runtime.get("events")["results"]
    assert [(event["type"], event["case"]) for event in events] == [(type, case) for type in LIFE]
    of_case = {"definition": "p", "version": 1, "business_key": "order-7"}
    assert events[2]["data"] == of_case | {"task": task["id"], "element": task["element"], "by": "ada"}
    assert events[3]["data"] == of_case | {"status": "completed"}
    assert "confidential" not in repr(events) and len({event["id"] for event in events}) == 4


@pytest.mark.parametrize("model", [as_process, as_case])
def test_an_event_has_the_declared_fields_of_its_moment_until_the_case_is_erased(runtime, model):
    runtime.publish(model())
    amount = Decimal("12345678901234567.89")
    case = runtime.start("p", supplier="Quillon", amount=amount, currency="eur", salary="confidential")
    runtime.complete(case, amount=5, due="2030-01-02")
    runtime.complete(case)
    started, ended = runtime.get("events?type=case.*")["results"]
    assert started["fields"] == {"supplier": "Quillon", "amount": amount}
    assert ended["fields"] == {"supplier": "Quillon", "amount": 5, "due": "2030-01-02"}
    assert ended["currencies"] == {"amount": "EUR"} and "events_event" not in tables_holding("confidential")
    runtime.post(f"cases/{case}/erase", {"why": "Asked"}, expect=204)
    assert tables_holding("Quillon") == set()


def test_a_starter_who_sees_only_the_status_gets_no_fields_and_no_tasks(runtime):
    runtime.publish(as_process(participants="tasks"))
    (ann := Person(runtime, "ann")).start(supplier="Quillon")
    (event,) = ann.get("events")["results"]
    assert (event["type"], event["fields"], event["currencies"]) == ("case.started", {}, {})
    assert runtime.get("events")["results"][0]["fields"] == {"supplier": "Quillon"}


def test_a_cancel_withdraws_the_task_and_resolves_the_incident(runtime):
    runtime.publish(
        process_file("a", user_task("a")), process_file("a", user_task("a", assignee="=x"), key="q")
    )
    waiting, broken = runtime.start("p"), runtime.start("q")
    runtime.work()
    for case in (waiting, broken):
        runtime.post(f"cases/{case}/cancel", {"why": "A mistake"})
    assert types(runtime, f"case={waiting}") == [
        "case.started",
        "task.opened",
        "task.withdrawn",
        "case.ended",
    ]
    assert types(runtime, f"case={broken}&type=incident.*") == ["incident.raised", "incident.resolved"]
    assert {each["data"]["status"] for each in runtime.get("events?type=case.ended")["results"]} == {
        "cancelled"
    }


def test_a_task_that_a_retry_gives_to_someone_is_told_as_assigned(runtime):
    runtime.publish(process_file("a", user_task("a", assignee="=who")))
    runtime.start("p", who="ann")
    runtime.work()
    (incident,) = runtime.get("incidents")["results"]
    Person(runtime, "ann")
    runtime.post(f"incidents/{incident['id']}/retry", {"why": "She has joined."})
    assert [each["data"]["assignee"] for each in runtime.get("events?type=task.assigned")["results"]] == [
        "ann"
    ]


def test_the_cursor_goes_through_each_event_once_and_waits_at_the_end(runtime):
    runtime.publish(process_file("a", user_task("a")))
    runtime.complete(runtime.start("p"))
    first = runtime.get("events?limit=3")
    rest = runtime.get(f"events?after={first['next']}")
    assert [each["type"] for each in first["results"] + rest["results"]] == LIFE
    assert (first["more"], rest["more"]) == (True, False)
    assert (
        runtime.get(f"events?after={rest['next']}")
        == runtime.get("events?after=now")
        == rest | {"results": []}
    )
    runtime.start("p")
    assert types(runtime, f"after={rest['next']}") == LIFE[:2]


def test_a_cursor_from_before_a_restore_skips_nothing_that_happens_after_it(runtime):
    runtime.publish(process_file("a", user_task("a")))
    with transaction.atomic():
        runtime.complete(runtime.start("p"))
        cursor = runtime.get("events")["next"]
        transaction.set_rollback(True)
    assert not Feed.objects.exists()
    runtime.start("p")
    assert types(runtime, f"after={cursor}") == LIFE[:2]


@pytest.mark.parametrize(
    ("query", "said"), [("after=soon", "`next` of an earlier page"), ("type=case.endet", "'case.ended'")]
)
def test_a_bad_query_is_refused(runtime, query, said):
    assert said in runtime.get(f"events?{query}", expect=400)["detail"]


def test_a_reader_gets_the_events_of_the_cases_that_they_see_and_of_their_workspace(runtime):
    workspaces.add("hr", None)
    runtime.publish(process_file("a", user_task("a", assignee="ann")))
    ann, eve, erp = (
        Person(runtime, "ann"),
        Person(runtime, "eve"),
        Person(runtime, "erp", "integration", service=True),
    )
    erp.start()
    record_event("checkpoint.made")
    assert types(ann) == types(erp) == types(Person(runtime, "mo", "modeler")) == LIFE[:2]
    assert types(eve) == types(Department(runtime, "hr")) == []
    assert types(runtime) == [*LIFE[:2], "checkpoint.made"]


def test_erasing_a_case_leaves_one_event_that_says_so(runtime):
    runtime.publish(process_file("a", user_task("a")))
    runtime.complete(case := runtime.start("p", "Quillon"))
    runtime.post(f"cases/{case}/erase", {"why": "Asked"}, expect=204)
    (event,) = runtime.get("events")["results"]
    assert (event["type"], event["case"], event["data"]) == ("case.erased", None, {"case": case})


def test_an_event_goes_with_its_transaction_and_keeps_its_numbers_exact(runtime):
    with transaction.atomic():
        record_event("checkpoint.made")
        transaction.set_rollback(True)
    assert not Event.objects.exists()
    record_event("checkpoint.made", data={"n": Decimal("0.10000000000000000001"), "text": "\0\uffff"})
    assert runtime.get("events")["results"][0]["data"] == {
        "n": Decimal("0.10000000000000000001"),
        "text": "\0\uffff",
    }


@pytest.mark.long
def test_on_postgresql_an_event_that_commits_late_is_not_skipped(start_server, postgres):
    """A trigger holds one start open after its events have their row ids, while a later start commits."""
    server = start_server(env={"DATABASE_URL": (url := postgres.new_database())})
    server.deploy(process_file("a", user_task("a")))
    hold = """
        CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN NULL; END $$;
        CREATE TRIGGER hold AFTER INSERT ON events_event FOR EACH ROW
            WHEN (NEW.data LIKE '%"slow"%') EXECUTE FUNCTION hold();
        SELECT pg_advisory_lock(7)
    """
    with FarEnd() as subscriber, ThreadPoolExecutor() as pool, psycopg.connect(url, autocommit=True) as db:
        server.api.post("/subscriptions", json={"url": subscriber.url})
        db.execute(hold)
        slow = pool.submit(server.start_case, "p", business_key="slow")
        until(
            lambda: db.execute(
                "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            ).fetchone()
        )
        quick = server.start_case("p", business_key="quick")
        first = server.api.get("/events").json()
        db.execute("SELECT pg_advisory_unlock(7)")
        slow = slow.result()
        second = server.api.get("/events", params={"after": first["next"]}).json()
        by_row_id = [str(case) for (case,) in db.execute('SELECT "case" FROM events_event ORDER BY id')]
        until(lambda: len(subscriber.received) == 4)
    assert by_row_id == [slow, slow, quick, quick]
    assert [event["case"] for event in first["results"] + second["results"]] == [quick, quick, slow, slow]
    assert {each.json["id"] for each in subscriber.received} == {
        event["id"] for event in first["results"] + second["results"]
    }
