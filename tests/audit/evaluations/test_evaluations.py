from fractions import Fraction

import pytest

from audit.erasure import erase
from audit.evaluations import runner
from audit.scorecards.models import Score
from kirto.accounts import sign_off
from kirto_web.cli.evaluate import verdict_of
from tests.audit.test_erasure import tables_holding
from tests.support.bpmn import tag
from tests.support.diagrams import agent, connection
from tests.support.evaluations import PROMPT, agreed, reads
from tests.support.far_ends import FarEnd, Reply, calls, says
from tests.support.inbox import process_file
from tests.support.proposals import deploy, on_record
from tests.support.reviews import agent_step, invoice_case, invoice_process, reply, review_task

long = pytest.mark.long


@pytest.mark.parametrize("bench", [invoice_process, pytest.param(invoice_case, marks=long)], indirect=True)
def test_a_draft_is_compared_with_today_and_changes_nothing(bench, runtime):
    cases = bench.reviewed(1, 2, 3, wrong=[3])
    before = [runtime.get(f"cases/{case}/links") for case in cases], list(Score.objects.values())
    bench.other.will(*[reads(wrong=[1])] * 3)

    run = bench.evaluate()

    found = run["comparison"]
    assert (run["status"], run["tokens_used"], agreed(run)) == ("done", 45, [(2, 3), (2, 3)])
    assert [(each["name"], each["draft"]["agreed"]) for each in found["fields"]] == [
        ("amount", 2),
        ("due", 3),
    ]
    assert (found["newly_wrong"], found["newly_right"], found["draft"]["models"]) == (1, 1, ["small-2030"])
    (wrong,) = bench.cases(run["id"])
    assert wrong["case"] == cases[0]
    assert wrong["draft"]["differences"] == [{"name": "amount", "proposed": 1, "left": 100}]
    assert ([runtime.get(f"cases/{case}/links") for case in cases], list(Score.objects.values())) == before
    assert not any("kirto-case" in each.headers for each in bench.other.received)
    assert on_record("evaluation.started")[0]["facts"]["origin"] == bench.other.url


def test_running_a_version_again_gives_its_first_answers(bench):
    bench.reviewed(1, 2)
    bench.other.will(reads(wrong=[1, 2]))
    assert agreed(bench.evaluate())[1] == (1, 2)
    assert agreed(bench.evaluate(fresh=True))[1] == (2, 2)

    again = bench.evaluate()
    assert (agreed(again)[1], again["tokens_used"], len(bench.other.received)) == ((1, 2), 0, 4)


def test_a_draft_that_reads_the_answers_variable_sees_neither_the_live_answer_nor_the_review(bench):
    case = bench.invoice(4, wrong=True, amount=0)
    bench.complete(case, amount=400)
    bench.evaluate(bench.draft(instruction="The amount is ${amount}."))
    assert "The amount is 0." in bench.other.received[0].json["messages"][0]["content"]


def test_tools_are_answered_from_the_record_and_never_called(bench, runtime):
    with FarEnd(lambda request: {"rate": 19}) as erp:
        tools = [{"name": "book", "method": "POST", "path": "/book/{id}"}]
        allowed = {"allowedToolNamespaces": ["http:erp:book"]}
        runtime.publish(connection("erp", erp.url, tools=tools))
        bench.publish(invoice_process(None, PROMPT), **allowed)
        for n in (1, 2):
            bench.model.will(calls(("book", {"id": "A"})))
            bench.reviewed(n)
        bench.other.will(calls(("book", {"id": "A"})), reply(200), calls(("book", {"id": "B"})))

        run = bench.evaluate(bench.draft(**allowed, confirmNamespaces=["http:erp:book"]))

        assert "19" in bench.other.received[1].json["messages"][-1]["content"]
        assert (agreed(run)[1], run["comparison"]["draft"]["undetermined"]) == ((1, 2), 1)
        assert "the record has no result" in bench.cases(run["id"])[0]["draft"]["reason"]

        bench.other.will(calls(("book", {"id": "A"})))
        moved = bench.evaluate(
            bench.draft(**allowed), connection("erp", f"{erp.url}/v2", tools=tools), limit=1
        )
        assert "connection is not the one" in bench.cases(moved["id"])[0]["draft"]["reason"]
        assert len(erp.received) == 2


def test_the_cap_stops_it_and_a_later_run_goes_on_from_there(bench):
    bench.reviewed(1, 2, 3)
    run = bench.evaluate(token_cap=20)
    assert (run["status"], run["tokens_used"], run["progress"]["pending"]) == ("capped", 30, 1)
    assert [verdict_of(run, Fraction(share)) for share in ("0.6", "0.9")] == [0, 2]

    run = bench.evaluate(token_cap=20)
    assert (run["status"], run["tokens_used"], agreed(run)[1]) == ("done", 15, (3, 3))


def test_erasing_a_case_removes_the_drafts_answers_even_one_that_is_under_way(bench, runtime, monkeypatch):
    first, second = bench.reviewed(1, 2)
    bench.other.will(reply(due="Quillon Private"), reply(due="Quillon Private"))
    spend = runner._Lease._spend

    def erase_meanwhile(lease, tokens):
        if str(lease.review.case_id) == first:
            erase(first, "ada", "Asked")
        spend(lease, tokens)

    monkeypatch.setattr(runner._Lease, "_spend", erase_meanwhile)
    run = bench.evaluate()
    assert [each["case"] for each in bench.cases(run["id"])] == [second]

    erase(second, "ada", "Asked")
    assert tables_holding("Quillon Private") == set()
    assert (bench.cases(run["id"]), bench.report(run["id"])["progress"]["erased"]) == ([], 2)


def test_with_sign_off_a_draft_takes_no_case_to_an_address_that_nobody_signed(bench, runtime, client_of):
    bench.reviewed(1)
    sign_off.change(None, True)
    run = bench.evaluate()
    id = deploy(client_of("mo", "modeler"), bench.draft())["id"]
    runtime.work()
    assert bench.other.received == []
    assert f"none uses {bench.other.url}" in run["error"]
    assert client_of("sue", "modeler").post(f"/api/v1/proposals/{id}/approve").status_code == 200


def test_a_proposal_carries_the_evaluation_and_is_not_signed_before_it_ends(bench, runtime, client_of):
    bench.reviewed(1, 2)
    runtime.publish(agent("another", bench.other.url))
    sign_off.change(None, True)
    bench.other.will(reads(wrong=[1, 2]))
    id = deploy(client_of("mo", "modeler"), bench.draft())["id"]
    signer = client_of("sue", "modeler")

    def finding():
        return next(
            each for each in runtime.get(f"proposals/{id}")["findings"] if each["name"] == "evaluation"
        )

    assert "evaluation is still running" in signer.post(f"/api/v1/proposals/{id}/approve").json()["detail"]
    runtime.work()
    first = finding()
    assert "Newly wrong: 1 case. Newly right: 0." in first["lines"]
    assert "agrees with 1 of 2 (50%)" in first["loosenings"][0]["message"]

    runtime.post(f"proposals/{id}/trials")
    runtime.work()
    assert signer.post(f"/api/v1/proposals/{id}/approve").status_code == 200
    assert finding()["lines"] == first["lines"]


@long
def test_today_is_the_published_version_where_an_earlier_one_answered(bench):
    bench.reviewed(1, wrong=[1])
    bench.publish(invoice_process(None, PROMPT), instruction="Take care.")
    bench.model.will(reads())
    assert agreed(bench.evaluate()) == [(1, 1), (1, 1)]
    assert "Take care." in bench.model.received[-1].body.decode()


@long
def test_another_model_is_tried_without_a_file(bench, runtime):
    bench.reviewed(1)
    bench.model.will(reads())
    (run,) = runtime.post("evaluations", {"definition": "p", "model": "cheap"})["results"]
    runtime.work()
    assert (bench.model.received[-1].json["model"], agreed(bench.report(run["id"]))[1]) == ("cheap", (1, 1))


@long
def test_a_changed_input_mapping_is_worked_out_again(bench):
    def process(source):
        mapping = tag("zeebe:ioMapping", None, tag("zeebe:input", source=source, target="n"))
        return process_file("assess > check", agent_step(mapping, prompt=PROMPT), review_task())

    bench.publish(process("=n + 10"))
    bench.reviewed(1)
    bench.evaluate(bench.draft(), process("=n + 20"))
    assert "Read invoice 21." in bench.other.received[0].body.decode()


@long
def test_a_failure_of_the_agent_is_wrong_and_one_of_the_provider_is_unknown(bench):
    bench.reviewed(1, 2, 3)
    bench.other.will(says("No idea."), Reply({"error": {"message": "Bad key"}}, 401))
    run = bench.evaluate(bench.draft(outputRetries=0))
    assert (agreed(run)[1], run["comparison"]["draft"]["failed"], run["progress"]["errors"]) == ((1, 2), 1, 1)
    assert "Bad key" in run["error"]
    assert [verdict_of(run, share) for share in (None, Fraction(1, 2), Fraction(1, 3))] == [2, 2, 0]
    assert agreed(bench.evaluate(bench.draft(outputRetries=0)))[1] == (2, 3)


@long
def test_a_stop_switch_holds_and_a_run_whose_calls_all_fail_ends(bench, runtime):
    bench.publish(invoice_process(None, PROMPT))
    bench.reviewed(*range(1, 14))
    runtime.post("holds", {"kind": "agent", "key": "reader", "why": "A test"})
    run = bench.evaluate()
    assert (run["status"], bench.other.received) == ("failed", [])
    assert run["progress"]["pending"] > 0
    assert "Nothing was sent" in run["error"]


@long
def test_lost_and_repeated_wake_ups_and_a_crash_in_mid_call_lose_and_double_nothing(
    bench, runtime, monkeypatch
):
    bench.reviewed(1, 2, 3)
    id = bench.begin()
    runtime.lose_queue()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(runner._Lease, "_spend", lambda *_: 1 / 0)
        runtime.wait(seconds=11)
    runtime.lose_queue()
    runtime.wait(times=2, seconds=11)
    assert bench.report(id)["progress"]["pending"] == 1

    runtime.wait(times=2, minutes=7)
    assert (bench.report(id)["status"], agreed(bench.report(id))[1]) == ("done", (3, 3))
    assert len(bench.other.received) == 4


@long
def test_a_cancelled_run_calls_no_more(bench, runtime):
    bench.reviewed(1, 2)
    id = bench.begin()
    runtime.post(f"evaluations/{id}/cancel", expect=204)
    runtime.wait(minutes=1)
    assert (bench.report(id)["status"], bench.other.received) == ("cancelled", [])
    runtime.post(f"evaluations/{id}/cancel", expect=409)


@long
def test_what_cannot_be_evaluated_is_refused_with_its_cause(bench, runtime):
    assert "Nobody has reviewed" in bench.begin(expect=409)
    bench.reviewed(1)
    assert "problem to mend" in bench.begin(("reader.agent.json", b"{"), expect=409)
    assert "uses these files" in bench.begin(connection("x", "http://127.0.0.1:9"), expect=409)
    assert "reviewed steps are p:assess" in bench.begin(element="asess", expect=409)
    assert "no task reviews" in bench.begin(process_file("assess", agent_step()), expect=409)
    assert "limit" in bench.begin(limit=1001, expect=400)
    run = bench.evaluate(bench.draft(secretRef="unpaired"))
    assert ("unpaired" in run["error"], bench.other.received) == (True, [])
