"""Tasks with autonomy in scenarios, which are rebuilt from their record after each step."""

import pytest

from kirto.engine import Library
from kirto.engine.reviews.entries import AnswerReviewed, AutonomyDecided
from kirto.engine.scenarios import Play, StepFailed
from tests.support.approvals import approve, over, pay
from tests.support.bpmn import flows, tag
from tests.support.inbox import process_file
from tests.support.reviews import FORM, agent_step, invoice_case, invoice_process, reader, review_task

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
