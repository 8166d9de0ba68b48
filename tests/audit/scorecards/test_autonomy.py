import json
from decimal import Decimal

import pytest

from audit.scorecards.models import Score
from kirto.accounts import workspaces
from kirto.events.models import Event
from kirto.notices.models import Notice
from tests.audit.test_erasure import tables_holding
from tests.support.inbox import Person, process_file
from tests.support.reviews import (
    FORM,
    LOW,
    agent_step,
    invoice_case,
    invoice_process,
    reader,
    reply,
    review_task,
)
from tests.support.workspaces import Department

both = pytest.mark.parametrize("model", [invoice_process, invoice_case])


def events():
    told = Event.objects.filter(type__startswith="autonomy").order_by("id")
    return [(each.type, json.loads(each.data).get("cause")) for each in told]


@both
def test_agreements_earn_autonomy_and_a_reported_mistake_takes_it_away(desk, runtime, model):
    desk.publish(model(LOW))
    desk.earn(3)
    assert events() == []
    desk.earn(1)
    assert events() == [("autonomy.earned", "reviews")]

    case = desk.start()
    passed = runtime.case(case)
    assert (passed["status"], passed["variables"]["approved"]) == ("completed", True)
    assert desk.entries(case, "TaskOpened") == []
    inputs = [link["input"] for link in runtime.get(f"cases/{case}/links")["results"]]
    (given,) = [each for each in inputs if each["kind"] == "GiveTrackRecord"]
    assert (given["reviewed"], given["agreed"], given["low"], given["high"]) == (4, 4, Decimal("0.510109"), 1)
    assert desk.get()["reviewed"] == 4

    runtime.post(f"cases/{case}/mistakes", {"why": "It is 205", "corrections": {"amount": 205}}, expect=201)

    fields = {"amount": {"reviewed": 5, "agreed": 4}, "due": {"reviewed": 4, "agreed": 4}}
    assert desk.get() == {"reviewed": 5, "agreed": 4, "fields": fields}
    assert desk.why() == "unproven"
    assert events()[1:] == [("autonomy.lost", "reviews")]
    assert Notice.objects.filter(kind="autonomy.lost").get().text == "The agent reader has lost its autonomy"
    assert runtime.replays(case)
    assert runtime.case(case)["variables"]["amount"] == 250


@pytest.mark.long
def test_35_agreements_earn_nine_tenths_and_one_correction_among_36_loses_it(desk):
    desk.publish(invoice_process({"agreement": "0.9", "sample": "0"}))
    desk.earn(34)
    last, spare = desk.start(), desk.start()
    desk.complete(last)
    assert desk.why() == "earned"
    desk.complete(spare, amount=205)
    assert desk.why() == "unproven"


def test_each_segment_has_its_own_record_and_a_null_or_a_failing_when_asks(desk):
    desk.publish(invoice_process(LOW | {"segment": "=supplier", "when": "=amount < limit"}))
    desk.earn(supplier="Acme", limit=100)

    assert desk.why(supplier="Acme", limit=500) == "earned"
    assert desk.why(supplier="Borealis", limit=500) == "unproven"
    assert desk.why(supplier="Acme", limit=100) == "when"
    assert desk.why(supplier="Acme") == "when"
    assert desk.why(supplier=None, limit=500) == desk.why(limit=500) == "segment"
    assert desk.get(more="segment=Borealis")["reviewed"] == 0


@pytest.mark.long
def test_a_change_to_the_agent_its_inputs_or_the_model_that_answered_starts_from_nothing(desk):
    desk.publish(invoice_process(LOW))
    desk.earn()

    assert desk.why(reply(model="scripted-2030-02")) == "unproven"
    assert events()[-1] == ("autonomy.lost", "change")
    desk.publish(invoice_process(LOW), instruction="Hurry.")
    assert desk.why() == "unproven"
    assert desk.get("/report")["segments"][0]["needed"] == 4
    desk.publish(invoice_process(LOW, prompt="Skim it."))
    assert desk.why() == "unproven"
    desk.publish(invoice_process(LOW, priority="70"), description="Reads invoices.")
    assert desk.why() == desk.why() == "earned"
    assert events()[1:] == [("autonomy.lost", "change"), ("autonomy.earned", "change")]


@pytest.mark.long
def test_a_program_or_an_operator_who_skips_gives_no_review(desk, runtime):
    desk.publish(process_file("assess > check", agent_step(), review_task(LOW, form="")))
    robot, case = Person(runtime, "robot", service=True), desk.start()
    robot.complete(robot.tasks()[0]["id"], amount=250)
    assert runtime.case(case)["status"] == "completed"
    case = desk.start()
    node = desk.entries(case, "TaskOpened")[0]["node"]
    runtime.post(f"cases/{case}/skip", {"node": node, "variables": {"approved": True}, "why": "Late"})

    assert desk.get()["reviewed"] == 0


def test_the_draw_is_not_a_function_of_anything_that_the_starter_gives(desk, monkeypatch):
    desk.publish(invoice_process({"agreement": "0.5"}))
    desk.earn()
    assert len(set(Score.objects.values_list("review__draw", flat=True))) > 1

    for number, reason in ((99_999, "sampled"), (100_000, "earned")):
        monkeypatch.setattr("secrets.randbelow", lambda _, number=number: number)
        assert desk.why() == reason


@pytest.mark.parametrize(
    ("target", "other"),
    [
        ({"agent": "reader"}, "stopped"),
        ({"definition": "p", "element": "assess"}, "stopped"),
        ({"definition": "p", "element": "assess", "segment": "Acme"}, "unproven"),
    ],
)
def test_a_stop_switch_returns_to_full_review_until_it_is_released(desk, runtime, target, other):
    desk.publish(invoice_process(LOW | {"segment": "=supplier"}))
    desk.earn(supplier="Acme")

    stop = runtime.post("scorecards/stops", {**target, "why": "Odd totals"}, expect=201)
    assert (desk.why(supplier="Acme"), desk.why(supplier="Borealis")) == ("stopped", other)

    runtime.post("scorecards/stops/release", {"id": stop["id"], "why": "Checked"}, expect=204)
    assert desk.why(supplier="Acme") == "earned"
    assert [kind for kind, _ in events()[1:]] == ["autonomy.stopped", "autonomy.resumed"]


@pytest.mark.long
def test_a_misspelt_stop_or_mistake_is_refused(desk, runtime):
    desk.publish(invoice_process(LOW | {"segment": "=supplier"}))
    case, open_case = desk.review(variables={"supplier": "Acme"}), desk.start()
    step = {"definition": "p", "element": "assess", "why": "x"}

    runtime.post("scorecards/stops", {"agent": "raeder", "why": "x"}, expect=404)
    for body in (step | {"element": "check"}, step | {"segment": "Acne"}, step | {"agent": "reader"}):
        runtime.post("scorecards/stops", body, expect=400)
    refusal = runtime.post(f"cases/{case}/mistakes", {"why": "x", "corrections": {"amuont": 1}}, expect=400)
    assert "did you mean 'amount'" in str(refusal)
    runtime.post(f"cases/{open_case}/mistakes", {"why": "x"}, expect=409)
    runtime.post(f"cases/{case}/mistakes", {"why": "x"}, user=Person(runtime, "kim").user, expect=404)


def test_erasing_a_case_removes_its_values_and_keeps_its_disagreement(desk, runtime):
    desk.publish(invoice_process(LOW | {"segment": "=supplier"}))
    case = desk.review(reply(due="Quillon day"), {"supplier": "Quillon Ltd"}, due="Quillon night")
    runtime.post(f"cases/{case}/mistakes", {"why": "Quillon said so"})
    step = {"definition": "p", "element": "assess"}
    runtime.post("scorecards/stops", {**step, "segment": "Quillon Ltd", "why": "Odd"})
    assert {"scorecards_review", "scorecards_score"} <= tables_holding("Quillon")

    runtime.post(f"cases/{case}/erase", {"why": "They asked"}, expect=204)

    assert tables_holding("Quillon") == set()
    assert (desk.get()["reviewed"], desk.get()["agreed"]) == (1, 0)
    assert desk.get("/disagreements")["results"][0]["erased"]
    assert desk.get("/report")["segments"][0]["name"] is None
    runtime.post(f"cases/{case}/mistakes", {"why": "Again"}, expect=410)


@pytest.mark.long
def test_another_workspace_starts_from_nothing(desk, runtime):
    workspaces.add("hr", None)
    hr = Department(runtime, "hr")
    desk.publish(invoice_process(LOW))
    desk.earn()
    hr.publish(invoice_process(LOW), FORM, reader(desk.model.url))
    desk.model.will(reply())
    case = hr.person("hanna").start()
    desk.runtime.work()

    assert hr.get(f"cases/{case}")["status"] == "running"
    assert hr.get("scorecards?definition=p&element=assess")["reviewed"] == 0
