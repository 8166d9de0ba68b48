"""What a rerun reuses, and where it stops."""

import os
from datetime import timedelta
from random import Random

import pytest

from audit.backtest.comparison import Comparison
from audit.backtest.drafts import Draft
from audit.backtest.original import Original
from audit.backtest.rerun import Rerun
from audit.backtest.to_scenario import scenario_of
from audit.backtest.what_if import recorded_values, what_if
from kirto.engine import Library, Refused
from kirto.engine.inputs import CompleteTask
from kirto.engine.scenarios import parse, run
from kirto.engine.values import normalize
from kirto.record import Record
from tests.support.bpmn import boundary, extend, flows, model, on, play, tag, text, timer, users
from tests.support.random_processes import Builder, walk


def recorded(content, *steps, **variables):
    played = play(content, **variables)
    for step in steps:
        played.do(step)
    return played


def tried(played, content, **options):
    original = Original(played.runs[0].steps, played.library.source)
    return Comparison(Rerun(original, Draft([("model.bpmn", content)]), **options)).result()


def elements(parts):
    return [part.element for part in parts]


def pay(amount="=amount"):
    inputs = tag("kirto:input", name="amount", value=amount) + tag("kirto:output", name="receipt")
    return tag("serviceTask", "pay", extend(tag("kirto:taskDefinition", None, inputs, type="worker:pay")))


def limited(limit, amount="=amount"):
    choice = tag("exclusiveGateway", "check", default="check-pay")
    return model(
        choice,
        users("approve"),
        pay(amount),
        flows(f"check >[amount > {limit}] approve > pay", "check > pay"),
    )


PAID = {"complete": "pay", "result": "r-1"}


def test_a_new_question_leaves_the_case_undetermined_and_what_may_still_follow_is_not_lost():
    result = tried(recorded(limited(200), PAID, amount=150), limited(100))
    assert (result.outcome, result.difference) == ("undetermined", "'approve' is now reached")
    assert result.waits_for == ["a person to do 'approve'"]
    assert (elements(result.gained), elements(result.lost)) == (["approve", "check-approve"], ["check-pay"])


def test_a_case_that_needs_fewer_answers_is_changed():
    result = tried(recorded(limited(100), {"complete": "approve"}, PAID, amount=150), limited(200))
    assert (result.outcome, result.waits_for) == ("changed", [])
    assert [part.element for part in result.lost if part.task] == ["approve"]


def test_a_change_that_the_case_does_not_meet_is_the_same():
    assert tried(recorded(limited(200), PAID, amount=50), limited(100)).outcome == "same"


def test_a_result_is_not_reused_for_a_call_with_other_inputs():
    result = tried(recorded(limited(200), PAID, amount=50), limited(200, "=amount - 5"))
    assert (result.outcome, result.element) == ("undetermined", "pay")
    assert result.waits_for == ["the result of worker:pay at 'pay'"]


def test_a_variable_that_ends_differently_is_a_change():
    def fee(share):
        output = tag("kirto:output", name="fee", value=f"=amount * {share}")
        return model(tag("userTask", "a", extend(tag("kirto:ioMapping", None, output))))

    result = tried(recorded(fee("0.10"), {"complete": "a"}, amount=30), fee("0.2"))
    assert (result.outcome, result.difference) == ("changed", "The variable 'fee' ends as 6 instead of 3")
    assert tried(recorded(fee("0.10"), {"complete": "a"}, amount=30), fee("0.1")).outcome == "same"


def test_each_instance_of_a_loop_gets_the_answer_about_its_own_item():
    def review(collection):
        loop = tag(
            "multiInstanceLoopCharacteristics", kirto_collection=collection, kirto_elementVariable="item"
        )
        return model(tag("userTask", "a", loop))

    played = recorded(review("items"), {"complete": "a"}, {"complete": "a"}, items=["x", "y"])
    assert tried(played, review("=items[1 = 1]")).outcome == "same"
    assert tried(played, review("=reverse(items)")).outcome == "undetermined"


def deadline(duration):
    return model(
        users("a"), boundary("late", "a", timer(duration)), tag("endEvent", "gaveUp"), flows("late > gaveUp")
    )


def test_a_shorter_timer_fires_before_the_recorded_answer():
    result = tried(recorded(deadline("P2D"), {"advance": "PT30H"}, {"complete": "a"}), deadline("P1D"))
    assert (result.outcome, result.difference) == ("changed", "'a' is now cancelled")


def test_a_longer_timer_leaves_a_task_open_of_which_the_record_knows_no_more():
    result = tried(recorded(deadline("P1D"), {"advance": "P1D"}), deadline("P2D"))
    assert (result.outcome, result.difference) == (
        "undetermined",
        "'a' waits for longer than the record can tell",
    )


def test_a_timer_that_the_server_was_late_with_is_as_late_again():
    played = recorded(deadline("PT1H"))
    played.runs[0].take(CompleteTask(played.waiting()[0].id, at=played.now + timedelta(hours=2)))
    assert tried(played, deadline("PT60M")).outcome == "same"


def test_a_running_case_is_tried_only_up_to_the_time_that_it_is_known():
    played = recorded(deadline("P2D"))
    assert tried(played, deadline("P1D")).outcome == "same"
    assert tried(played, deadline("P1D"), until=played.now + timedelta(hours=30)).outcome == "changed"


def paused(duration):
    wait = tag("intermediateCatchEvent", "pause", timer(duration))
    return model(
        wait,
        tag("intermediateCatchEvent", "reply", on("message", messageRef="m")),
        users("a"),
        flows("pause > reply > a"),
    )


def test_a_message_keeps_its_time_and_a_task_its_delay():
    steps = ({"advance": "PT3H"}, {"message": "m"}, {"advance": "PT1H"}, {"complete": "a"})
    played = recorded(paused("PT1H"), *steps)
    assert tried(played, paused("PT2H")).outcome == "same"
    missed = tried(played, paused("PT4H"))
    assert (missed.outcome, missed.waits_for) == ("undetermined", ["the message 'm'"])


def test_a_draft_that_fails_is_a_change_that_names_the_incident():
    result = tried(recorded(limited(200), PAID, amount=50), limited("ceiling_"))
    assert (result.outcome, result.difference) == ("changed", "'check' now has the incident VARIABLE_UNSET")


def test_a_cycle_without_end_does_not_hang_the_back_test(monkeypatch):
    monkeypatch.setattr("audit.backtest.rerun.MAX_NEW_TIMERS", 50)
    forever = model(
        users("a"), tag("intermediateCatchEvent", "tick", timer("PT1S")), flows("a > tick > tick")
    )
    assert tried(recorded(model(users("a")), {"complete": "a"}), forever).outcome == "undetermined"


def test_random_cases_with_operators_at_work_are_the_same_on_their_own_model():
    for seed in range(int(os.environ.get("KIRTO_SEEDS", "80"))):
        random = Random(seed)
        content = Builder(random, seed % 3 == 0).file()
        played = play(content, x=1, y=2, z=0)
        walk(random, played, 25, operator=seed % 2 == 0)
        result = tried(played, content + b"\n")
        assert result.outcome == "same", (seed, result)


def supposing(played, seq, path, value, same_answers=False):
    steps = played.runs[0].steps
    return Comparison(
        what_if(steps, played.library.source, seq, path, normalize(value), same_answers)
    ).result()


def test_what_if_does_not_reuse_the_decision_of_someone_who_saw_another_value():
    played = recorded(limited(100), {"complete": "approve"}, PAID, amount=150)
    values = recorded_values(Record(played.runs[0].steps, played.library.source))
    listed = [(each.seq, each.origin, each.path) for each in values]
    assert listed == [(1, None, ("variables", "amount")), (3, "pay", ("result",))]
    assert supposing(played, 1, ("variables", "amount"), 5000).waits_for == ["a person to do 'approve'"]
    assumed = supposing(played, 1, ("variables", "amount"), 50, same_answers=True)
    assert (assumed.outcome, assumed.after) == ("changed", {"amount": 50})


@pytest.mark.parametrize(
    ("seq", "path"), [(9, ("result",)), (1, ("variables", "typo")), (1, ("pins",)), (1, ())]
)
def test_what_if_refuses_a_value_that_the_record_lacks(seq, path):
    with pytest.raises(Refused, match="no such value"):
        supposing(recorded(limited(100), amount=1), seq, path, 1)


def test_a_case_retold_as_a_scenario_passes_on_its_model_and_fails_on_a_changed_one():
    def content(duration):
        script = tag(
            "scriptTask", "sum", text("script", "n + 0.1"), scriptFormat="feel", kirto_resultVariable="m"
        )
        return model(
            users("a chase"), boundary("late", "a", timer(duration)), script, flows("late > chase > sum")
        )

    steps = (
        {"advance": "P1DT2H"},
        {"complete": "chase", "variables": {"n": 19.99, "note": "1e3"}},
        {"complete": "sum"},
    )
    played = recorded(content("P1D"), *steps)
    (scenario,) = parse(scenario_of("Chased", played.runs[0].steps, played.library.source))
    assert run(scenario, played.library).failure is None
    assert scenario.steps[-1]["expect"]["variables"] == normalize({"n": 19.99, "note": "1e3", "m": 20.09})
    assert "'chase' is not waiting" in run(scenario, Library([("model.bpmn", content("P2D"))])).failure


def test_a_draft_whose_expression_fails_changes_the_case_to_an_incident():
    result = tried(recorded(limited(200), PAID, amount=150), limited(200, "=round(amount, 2)"))
    assert (result.outcome, result.difference) == ("changed", "'pay' now has the incident EXPRESSION_FAILED")
