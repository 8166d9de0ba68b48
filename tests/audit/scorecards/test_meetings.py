"""Autonomy beside timers, cancelling, migration, the evidence, back-tests and several workers."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import html

from kirto.engine import Library
from kirto.engine.scenarios import parse, run
from modeler.models import Draft
from tests.support.bpmn import boundary, flows, timer
from tests.support.far_ends import FarEnd
from tests.support.inbox import process_file
from tests.support.reviews import FORM, LOW, agent_step, invoice_process, reader, reply, review_task


def test_a_task_that_a_timer_or_a_cancel_ends_is_no_review(desk, runtime):
    late = boundary("late", "check", timer("PT1H")), flows("late > end")
    desk.publish(process_file("assess > check", agent_step(), review_task(LOW), *late))
    timed, cancelled = desk.start(), desk.start()
    runtime.post(f"cases/{cancelled}/cancel", {"why": "A duplicate"})
    runtime.wait(hours=2)

    assert runtime.case(timed)["status"] == "completed"
    assert desk.get()["reviewed"] == 0


@pytest.mark.long
def test_a_migrated_review_counts_for_the_version_that_answered(desk, runtime):
    desk.publish(invoice_process(LOW, prompt="Skim it."))
    answered, midway = desk.start(), runtime.start("p")
    runtime.lose_queue()
    desk.publish(invoice_process(LOW, priority="70"))
    runtime.post(f"cases/{answered}/migrate", {"why": "New"})
    runtime.post(f"cases/{midway}/migrate", {"why": "New"})
    desk.model.will(reply())
    runtime.wait(minutes=5)
    desk.complete(answered), desk.complete(midway)

    versions = desk.get("/report")["versions"]
    assert [(row["reviewed"], row["published"]) for row in versions] == [(1, False), (1, False)]
    assert runtime.replays(answered) and runtime.replays(midway)


def test_the_evidence_says_why_nobody_was_asked_and_who_found_the_mistake(desk, runtime):
    def page(case):
        return html.fromstring(runtime.client.get(f"/api/v1/cases/{case}/evidence/page").getvalue())

    desk.publish(invoice_process(LOW))
    desk.earn()
    case = desk.start()
    runtime.post(f"cases/{case}/mistakes", {"why": "It is 205", "corrections": {"amount": 205}})

    text = page(case).text_content()
    assert "Left to an agent“Check the invoice” was passed without a person" in text
    assert (
        "in 4 of the last 4 reviews of this agent version, which shows an agreement of at least 51%" in text
    )
    assert "ada reported a mistake in the answer of “Read the invoice”" in text
    assert "asked to" not in text
    assert "The review corrected the agent's answer" in page(desk.review(amount=9)).text_content()


@pytest.mark.long
def test_a_back_test_and_a_scenario_reuse_the_record_that_the_case_read(desk, runtime):
    def tried(autonomy):
        draft = Draft.objects.get(filename="p.bpmn")
        edit = {"content": invoice_process(autonomy, priority="70")[1].decode(), "revision": draft.revision}
        runtime.request("PUT", f"models/{draft.id}", edit)
        id = runtime.post(f"models/{draft.id}/backtests")["id"]
        runtime.work()
        report = runtime.get(f"backtests/{id}")["report"]
        told = [each["difference"] for each in runtime.get(f"backtests/{id}/cases")["results"]]
        return report["same"], report["changed"], report["undetermined"], *filter(None, told)

    desk.publish(invoice_process(LOW))
    desk.earn()
    case = desk.start()

    assert tried(LOW) == (5, 0, 0)
    assert tried(LOW | {"agreement": "0.4"}) == (
        4,
        1,
        0,
        "'Check the invoice' is now passed without a person",
    )
    assert tried(LOW | {"agreement": "0.9"})[:3] == (4, 0, 1)
    text = runtime.post(f"cases/{case}/scenario", {"name": "Alone"})["text"]
    (scenario,) = parse(text)
    assert scenario.steps[0] == {"track_record": "check", "agreed": 4, "reviewed": 4}
    assert run(scenario, Library([invoice_process(LOW), FORM, reader()])).failure is None


@pytest.mark.long
def test_reviews_that_end_at_once_all_count_and_outlast_a_crash(start_server, production):
    def complete(task):
        body = {"variables": {"approved": True}}
        return server.approver.post(f"/tasks/{task['id']}/complete", json=body).status_code

    def start(count):
        cases = [server.start_case("p") for _ in range(count)]
        settled = lambda case: case["waiting"] == ["check"] or case["status"] == "completed"  # noqa: E731
        return [server.case_when(case, settled) for case in cases]

    server = start_server(env=production)
    workers = server.add_worker(), server.add_worker()
    with FarEnd(lambda request: reply()) as model:
        server.deploy(invoice_process({"agreement": "0.75", "sample": "0"}), FORM, reader(model.url))
        start(12)
        with ThreadPoolExecutor(12) as pool:
            assert set(pool.map(complete, server.approver.get("/tasks").json()["results"])) == {200}
        card = server.api.get("/scorecards", params={"definition": "p", "element": "assess"}).json()
        assert (card["reviewed"], card["agreed"]) == (12, 12)
        events = server.api.get("/events", params={"limit": 200}).json()["results"]
        assert [each["type"] for each in events].count("autonomy.earned") == 1

        workers[0].kill(), server.kill()
        server.start()
        passed = start(6)

    assert {case["status"] for case in passed} == {"completed"}
    assert server.api.post(f"/cases/{passed[0]['id']}/replay").json()["matches"]
    step = {"definition": "p", "element": "assess"}
    assert server.api.get("/scorecards/report", params=step).json()["total"]["alone"] == 6
    assert server.api.get("/scorecards/steps").json()["results"][0]["answers"] == 18
