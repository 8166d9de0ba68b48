"""Tasks with autonomy in scenarios, which are rebuilt from their record after each step."""

from pathlib import Path

import pytest

from kirto.engine import Library, Models
from kirto.engine.approvals.entries import ApprovalGiven, ApprovalLapsed
from kirto.engine.entries import IncidentRaised, JobCreated, TaskOpened
from kirto.engine.reviews.entries import AnswerReviewed, AutonomyDecided
from kirto.engine.reviews.versions import agent_of, agent_version
from kirto.engine.scenarios import Play, StepFailed
from tests.support.approvals import approve, item, over, pay, paying
from tests.support.bpmn import boundary, extend, flows, tag, timer, users
from tests.support.diagrams import agent, connection
from tests.support.inbox import process_file
from tests.support.reviews import FORM, agent_step, invoice_case, invoice_process, reader, review_task

ASSISTED = Path(__file__).parents[1] / "cmmn/models/assisted.cmmn"
NINE = {"agreement": "0.9"}
EARNED = {"track_record": "check", "agreed": 35}
READ = {"complete": "assess", "variables": {"amount": 250, "due": "2030-03-01"}}
YES = {"complete": "check", "variables": {"approved": True}}


def played(file, *steps, **variables):
    play = Play(Library([file, FORM, reader()]), "p", variables, checked=True)
    for step in steps:
        play.do(step)
    return play


def entries(play, kind):
    return [each for _, entries in play.runs[0].steps for each in entries if isinstance(each, kind)]


def reasons(play):
    return [each.reason for each in entries(play, AutonomyDecided)]


@pytest.mark.parametrize("model", [invoice_process, invoice_case])
@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ({}, "earned"),
        ({"agreed": 34}, "unproven"),
        ({"reviewed": 36}, "unproven"),
        ({"sampled": True}, "sampled"),
        ({"stopped": True}, "stopped"),
    ],
)
def test_a_scenario_says_what_the_track_record_is(model, record, reason):
    play = played(model(NINE), EARNED | record, READ)
    assert reasons(play) == [reason]
    assert [each.element for each in play.waiting()] == ([] if reason == "earned" else ["check"])


def test_a_scenario_names_a_track_record_that_cannot_be():
    for step in ({"track_record": "assess"}, EARNED | {"reviewed": 3}, EARNED | {"agreed": "many"}):
        with pytest.raises(StepFailed, match=r"not a task with autonomy|whole numbers"):
            played(invoice_process(NINE), step)


def test_a_rejection_disagrees_though_no_field_changed():
    play = played(invoice_process(), READ, YES | {"variables": {"approved": False}})
    (review,) = entries(play, AnswerReviewed)
    assert (review.agreed, [field.agreed for field in review.fields]) == (False, [True, True])


def test_a_passed_task_is_no_approval():
    check = review_task(NINE, approves="amount", candidateGroups="finance")
    file = process_file("assess > check > pay", agent_step(), check, pay())

    passed = played(file, EARNED, READ)
    passed.do({"expect": {"incidents": {"pay": "APPROVAL_MISSING"}}})
    played(file, READ, YES).do({"expect": {"waiting": ["pay"], "incidents": {}}})


def test_a_record_vouches_for_no_other_value_and_overrules_no_person():
    file = process_file("assess > first > check", agent_step(), approve("first"), review_task(NINE))
    first = {"complete": "first", "variables": {"approved": True}}

    assert reasons(played(file, EARNED, READ, first)) == ["earned"]
    assert reasons(played(file, EARNED, READ, {"set": {"amount": 9000}}, first)) == ["changed"]
    assert reasons(played(file, EARNED, READ, first | {"variables": {"approved": False}})) == ["rejected"]


def test_each_instance_is_judged_on_its_own_answer():
    inner = agent_step(), review_task(NINE | {"when": "=item < 2"}), flows("assess > check")
    file = process_file("each", tag("subProcess", "each", over("items", "item"), *inner))

    play = played(file, EARNED, READ, READ, items=[1, 2])

    assert reasons(play) == ["earned", "when"]
    assert len({each.answer for each in entries(play, AutonomyDecided)}) == 2


APPROVING = review_task(NINE, approves="amount", candidateGroups="finance")
ASK = {"ask_again": "pay"}


def paying_case():
    _, content = invoice_case(NINE, approves="amount", candidateGroups="finance")
    more = item("pay", tag("task", "pay_def", extend(paying())), after="check")
    return "p.cmmn", content.replace(b"</casePlanModel>", more.encode() + b"</casePlanModel>")


@pytest.mark.parametrize(
    "file",
    [
        process_file("assess > check > pay", agent_step(), APPROVING, pay()),
        process_file(
            "inner > pay", tag("subProcess", "inner", agent_step(), APPROVING, flows("assess > check")), pay()
        ),
        paying_case(),
    ],
)
def test_the_people_of_a_passed_task_are_asked_for_the_approval_that_a_step_lacks(file):
    play = played(file, EARNED, READ)
    assert "'Check the invoice' was passed without a person" in entries(play, IncidentRaised)[0].message

    play.do({"set": {"amount": 205}})
    play.do(ASK)
    (task,) = entries(play, TaskOpened)
    assert (task.name, task.candidate_groups) == ("Check the invoice", ("finance",))
    play.do({"complete": "pay", "by": "ann", "variables": {"approved": True}})

    ((given,), job) = entries(play, ApprovalGiven), entries(play, JobCreated)[-1]
    assert (given.by, given.values, job.approvals) == ("ann", {"amount": 205}, (given.task,))
    assert entries(play, ApprovalLapsed) == []


def test_a_passed_task_neither_adds_to_other_approvals_nor_takes_from_them():
    def file(needed):
        check = review_task(NINE, approves="amount, due", candidateGroups="clerks")
        return process_file(
            "assess > check > boss > pay", agent_step(), check, approve("boss"), pay(**needed)
        )

    boss = {"complete": "boss", "by": "bo", "variables": {"approved": True}}
    played(file({}), EARNED, READ, boss).do({"expect": {"waiting": ["pay"], "incidents": {}}})

    play = played(file({"approvals": "2"}), EARNED, READ, boss, ASK)
    assert entries(play, TaskOpened)[-1].candidate_groups == ("clerks",)
    play.do({"complete": "pay", "by": "ann", "variables": {"approved": False}})
    play.do({"expect": {"incidents": {"pay": "APPROVAL_REFUSED"}}})


def test_a_task_that_comes_to_the_same_answer_again_asks_a_person():
    again = boundary("late", "hold", timer("PT1H")), flows("late > check")
    file = process_file("assess > check > hold", agent_step(), review_task(NINE), users("hold"), *again)
    assert reasons(played(file, EARNED, READ, {"advance": "PT2H"})) == ["earned", "again"]


def test_a_connection_of_a_task_that_the_agent_may_plan_is_part_of_the_agent():
    def version(endpoint):
        helper = agent("helper", "http://127.0.0.1:9", caseMode=True)
        library = Library([(ASSISTED.name, ASSISTED.read_bytes()), helper, connection("bank", endpoint)])
        (case,) = (each for each in library.latest if each.kind == "case")
        models = Models(library.pins(case), library.source)
        (step,) = (id for id, each in models.model("case", case.key).items.items() if agent_of(each.work))
        return agent_version(models, case, step)

    assert version("http://127.0.0.1:8") == version("http://127.0.0.1:8") != version("http://127.0.0.1:9")
