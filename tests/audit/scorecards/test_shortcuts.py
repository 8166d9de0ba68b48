"""Ways in which a record might be earned, or a spot check escaped, with no person looking."""

from decimal import Decimal

import pytest

from tests.support.bpmn import boundary, each, flows, timer
from tests.support.inbox import process_file
from tests.support.reviews import LOW, agent_step, invoice_case, invoice_process, reply, review_task


@pytest.mark.parametrize("model", [invoice_process, invoice_case])
def test_reviews_are_not_completed_in_bulk(desk, runtime, model):
    desk.publish(model(LOW))
    desk.start(), desk.start()
    ids = [each["id"] for each in desk.pat.tasks()]

    answer = runtime.post(
        "tasks/complete", {"tasks": ids, "variables": {"approved": True}}, user=desk.pat.user
    )

    assert [each["status"] for each in answer["results"]] == [403, 403]
    assert "reviews an agent's answer" in desk.pat.get(f"tasks/{ids[0]}")["alone"]
    assert desk.get()["reviewed"] == 0


def test_a_review_with_no_form_can_correct_the_agents_values_and_no_others(desk, runtime):
    desk.publish(process_file("assess > check", agent_step(), review_task(LOW, form="")))
    case = desk.start(supplier="Acme")

    desk.pat.complete(desk.pat.task(), 400, supplier="Borealis")
    desk.pat.complete(desk.pat.task(), amount=205, due="2030-03-01")

    assert runtime.case(case)["variables"]["amount"] == 205
    assert (desk.get()["reviewed"], desk.get()["agreed"]) == (1, 0)


def test_a_rejection_at_an_earlier_review_counts_in_its_segment(desk):
    first, check = review_task(id="first"), review_task(LOW | {"segment": "=supplier"})
    ways = each("exclusiveGateway", "ok"), each("endEvent", "refused"), flows("ok >[=not(approved)] refused")
    desk.publish(process_file("assess > first > ok >[=approved] check", agent_step(), first, check, *ways))

    desk.review(variables={"supplier": "Acme"}, approved=False)

    acme = desk.get(more="segment=Acme")
    assert (acme["reviewed"], acme["agreed"]) == (1, 0)


def test_a_spot_check_that_nobody_did_is_kept_when_the_agent_runs_again(desk, runtime, monkeypatch):
    again = boundary("late", "check", timer("PT1H")), flows("late > assess")
    desk.publish(process_file("assess > check", agent_step(), review_task({"agreement": "0.5"}), *again))
    desk.earn()
    draws = iter((0, 999_999, 999_999))
    monkeypatch.setattr("secrets.randbelow", lambda _: next(draws))
    case = desk.start()

    desk.model.will(reply())
    runtime.wait(minutes=61)

    assert [each["reason"] for each in desk.entries(case, "AutonomyDecided")] == ["sampled", "sampled"]
    assert runtime.replays(case)
    assert desk.why() == "earned"


def test_an_answer_has_one_draw_and_a_reported_mistake_stops_its_next_task(desk, runtime):
    hold = each("userTask", "hold")
    tasks = (review_task(LOW | {"agreement": "0.01"}, id) for id in ("check", "second", "third"))
    desk.publish(process_file("assess > check > second > hold > third", agent_step(), *tasks, hold))
    desk.earn(1)
    case = desk.start()
    inputs = [link["input"] for link in runtime.get(f"cases/{case}/links")["results"]]
    one, other = (Decimal(each["draw"]) for each in inputs if each["kind"] == "GiveTrackRecord")
    assert one == other

    runtime.post(f"cases/{case}/mistakes", {"why": "It is 205"})
    desk.complete(case)

    reasons = [each["reason"] for each in desk.entries(case, "AutonomyDecided")]
    assert reasons == ["earned", "earned", "rejected"]
    assert runtime.replays(case)
