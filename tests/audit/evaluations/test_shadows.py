import pytest

from audit.erasure import erase
from audit.evaluations import runner
from audit.scorecards.models import Score
from kirto.accounts import sign_off
from tests.audit.test_erasure import tables_holding
from tests.support.evaluations import PROMPT, agreed, reads
from tests.support.far_ends import calls
from tests.support.proposals import deploy
from tests.support.reviews import LOW, invoice_case, invoice_process, reply

long = pytest.mark.long


def record(bench, id):
    return [(each["agreed"], each["reviewed"]) for each in bench.report(id)["record"]]


def earn(bench, **variables):
    """The live agent is wrong each time, and the shadow right."""
    for n in (1, 2, 3, 4):
        bench.complete(bench.shadowed(n, wrong=True, **variables), amount=100 * n)


@pytest.mark.parametrize("bench", [invoice_process, pytest.param(invoice_case, marks=long)], indirect=True)
def test_a_shadow_takes_over_with_the_record_that_it_earned(bench, runtime):
    id = bench.begin(shadow=True)
    earn(bench)

    assert (agreed(bench.report(id)), record(bench, id)) == ([(0, 4), (4, 4)], [(4, 4)])
    assert bench.get()["agreed"] == 0
    assert bench.why(n=5) == "unproven"

    runtime.publish(bench.draft())
    case = runtime.start("p", n=6)
    runtime.wait(seconds=3)
    assert (runtime.case(case)["status"], runtime.replays(case)) == ("completed", True)
    assert (bench.report(id)["status"], bench.report(id)["published"]) == ("done", True)


def test_neither_an_evaluation_nor_earlier_cases_earn_anything(bench, runtime):
    bench.reviewed(1, 2, 3, 4, wrong=[1, 2, 3, 4])
    waiting = bench.invoice(5)
    assert agreed(bench.evaluate())[1] == (4, 4)
    id = bench.begin(shadow=True)
    runtime.wait(seconds=3)
    bench.complete(waiting)

    assert (bench.report(id)["progress"]["total"], Score.objects.filter(live=False).count()) == (0, 0)


def test_an_answer_after_the_review_can_only_count_against_the_shadow(bench, runtime, monkeypatch):
    id = bench.begin(shadow=True)
    bench.reviewed(1)
    runtime.wait(seconds=3)
    assert bench.other.received == []

    monkeypatch.setattr(runner._Lease, "_spend", lambda lease, _: bench.complete(lease.review.case_id))
    bench.shadowed(2)
    bench.other.will(reads(wrong=[3]))
    bench.shadowed(3)
    assert (record(bench, id), bench.report(id)["progress"]["late"]) == ([(0, 1)], 2)


def test_its_answer_is_hidden_until_the_review_and_a_restart_does_not_ask_again(bench, runtime):
    id = bench.begin(shadow=True)
    assert "has a shadow already" in bench.begin(bench.draft(model="other"), shadow=True, expect=409)
    bench.other.will(reply(due="Quillon Private"))
    case = bench.shadowed(1)
    assert (bench.cases(id), bench.report(id)["progress"]["unreviewed"]) == ([], 1)

    runtime.post(f"evaluations/{id}/cancel")
    again = bench.begin(shadow=True)
    runtime.wait(seconds=3)
    bench.complete(case)
    assert (record(bench, again), len(bench.other.received), len(bench.cases(id))) == ([(0, 1)], 1, 1)

    erase(case, "ada", "Asked")
    assert (tables_holding("Quillon Private"), record(bench, again)) == (set(), [(0, 1)])


@long
def test_a_tool_call_that_the_record_lacks_counts_against_it(bench):
    id = bench.begin(bench.draft(asks={}), shadow=True)
    bench.other.will(calls(("askPerson", {"question": "What is the amount?"})))
    case = bench.shadowed(1)
    assert record(bench, id) == []
    bench.complete(case)
    assert record(bench, id) == [(0, 1)]


@long
def test_it_is_not_asked_for_a_passed_task_and_ends_at_its_cap(bench, runtime):
    bench.reviewed(1, 2, 3, 4)
    id = bench.begin(shadow=True, token_cap=10)
    bench.shadowed(5)
    assert (bench.report(id)["progress"]["passed"], bench.other.received) == (1, [])

    runtime.post("scorecards/stops", {"agent": "reader", "why": "A test"})
    bench.shadowed(6)
    bench.shadowed(7)
    assert (bench.report(id)["status"], len(bench.other.received)) == ("capped", 1)


@long
def test_a_cancelled_case_counts_for_nothing_and_a_later_mistake_counts_against_it(bench, runtime):
    id = bench.begin(shadow=True)
    runtime.post(f"cases/{bench.shadowed(1)}/cancel", {"why": "A duplicate"})
    bench.complete(case := bench.shadowed(2))
    assert record(bench, id) == [(1, 1)]
    runtime.post(f"cases/{case}/mistakes", {"why": "Misread", "corrections": {"amount": 9}})
    assert (record(bench, id), agreed(bench.report(id))) == ([(0, 1)], [(0, 1), (0, 1)])


@long
def test_a_proposal_says_that_the_version_will_act_alone_at_once(bench, runtime, client_of):
    bench.publish(invoice_process(LOW | {"segment": "=supplier"}, PROMPT))
    id = bench.begin(shadow=True)
    earn(bench, supplier="Acme")
    assert [(each["name"], each["needed"]) for each in bench.report(id)["record"]] == [("Acme", 0)]
    sign_off.change(None, True)
    proposal = deploy(client_of("mo", "modeler"), bench.draft())["id"]
    runtime.work()

    (finding,) = (e for e in runtime.get(f"proposals/{proposal}")["findings"] if e["name"] == "evaluation")
    assert "act alone at once in 1 segment" in finding["loosenings"][0]["message"]
    assert (len(bench.other.received), "Acme" in str(finding)) == (4, False)


@long
def test_a_shadow_of_a_draft_that_was_edited_since_says_so(bench, runtime):
    agent = next(each for each in runtime.get("models")["results"] if each["type"] == "agent")

    def edit(**settings):
        revision = runtime.get(f"models/{agent['id']}")["revision"]
        content = bench.draft(**settings)[1].decode()
        runtime.request("PUT", f"models/{agent['id']}", {"content": content, "revision": revision})

    edit()
    assert [each["id"] for each in runtime.get("evaluations/steps")["results"][0]["drafts"]] == [agent["id"]]
    (run,) = runtime.post("evaluations", {"drafts": [agent["id"]], "shadow": True})["results"]
    edit(description="Only words")
    assert not bench.report(run["id"])["outdated"]
    edit(instruction="Another")
    assert bench.report(run["id"])["outdated"]
