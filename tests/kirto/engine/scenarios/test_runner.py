"""A scenario fails when it should, and says why."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from kirto.engine import Library, Reference
from kirto.engine.scenarios import ScenarioError, coverable, parse, run
from tests.support.bpmn import flows, model, play, tag, users

MODEL = model(tag("userTask", "a", name="First\nlook"), users("b"), flows("a > b"))


def outcome(steps):
    (scenario,) = parse(f"start: p\nvariables: {{n: 1}}\nsteps: [{steps}]")
    return run(scenario, Library([("m.bpmn", MODEL)]))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("{expect: {waiting: [a, a]}}", "waiting: [First look, First look], found [First look]"),
        ("{expect: {waiting: []}}", "found [First look]"),
        ("{expect: {status: completed}}", "found running"),
        ("{expect: {variables: {n: true}}}", "expected n to be true, found 1"),
        ("{expect: {variables: {m: 1}}}", "found it unset"),
        ("{expect: {completed: {a: 1}}}", "found 0"),
        ("{expect: {completed: {typo: 0}}}", "no element is named 'typo'"),
        ("{expect: {waits: [a]}}", "found 'waits'"),
        ("{expect: {waiting: a}}", "a list"),
        ("{expect: {}}", "nothing to check"),
        ("{complete: b}", "'b' is not waiting; what waits is: First look"),
        ("{expect: {path: [b]}}", "expected the path to have 'b' first, found nothing more"),
        ("{expect: {sent: [{from: a}]}}", "expected 'First look' to send next, found that nothing did"),
        ("{expect: {sent: [a]}}", "expected each of 'sent' to name its element"),
        ("{fail: a, code: X, technical: true}", "'First look' makes no call that could fail"),
        ("{complete: a, refused: true}", "but it was taken"),
        ("{complete: a, expect: {waiting: [b]}}", "its own dash"),
        ("{finish: a}", "found finish"),
        ("{finish: a, refused: true}", "found finish"),
        ("{fail: a}", "needs 'code'"),
        ("{message: hello}", "nothing waits for the message 'hello'"),
        ("{advance: soon}", "found 'soon'"),
        ("{set: 3}", "names and values"),
    ],
)
def test_a_failing_step_says_what_was_expected_and_found(step, cause):
    result = outcome("{expect: {waiting: [First look]}}, " + step)
    assert result.failed_step == 1
    assert cause in result.failure


def test_an_unknown_start_lists_what_there_is():
    (scenario,) = parse("start: q")
    assert "the models have: p" in run(scenario, Library([("m.bpmn", MODEL)])).failure


def test_values_are_read_as_people_mean_them():
    text = "\ufeffstart: p\r\nat: 2031-05-01 08:00:00\r\n"
    text += "variables: {price: 19.99, country: NO, zip: 01234, t: 12:30}"
    (scenario,) = parse(text.encode())
    assert scenario.variables == {"price": Decimal("19.99"), "country": "NO", "zip": "01234", "t": "12:30"}
    assert scenario.at == datetime(2031, 5, 1, 8, tzinfo=UTC)


ALIASES = "start: p\nsource:\n  - &a0 [x, x]\n" + "".join(
    f"  - &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no scenario"),
        ("- a", "expected keys"),
        ("name: x", "start"),
        ("start: p\nstep: []", "step"),
        ("start: p\nsteps: [", "line 2"),
        ("start: p\nsteps:\n  - complete: a\n    complete: b", "'complete' is given twice"),
        (ALIASES, "limit"),
    ],
)
def test_a_file_that_is_no_scenario_names_the_cause(text, cause):
    with pytest.raises(ScenarioError, match=cause):
        parse(text)


def test_coverage_lists_what_was_reached():
    played = play(MODEL)
    definition = played.runs[0].case.models.definition("process", "p")
    assert definition.reference == Reference("process", "p")
    assert set(coverable(definition)) - played.covered()["p"] == {"b", "a-b"}
    played.do({"complete": "a"})
    assert set(coverable(definition)) <= played.covered()["p"]


def test_a_state_that_its_record_does_not_rebuild_fails_the_step():
    played = play(MODEL)
    played.runs[0].case.state.variables["smuggled"] = True
    with pytest.raises(Exception, match="differs from the live state"):
        played.do({"complete": "a"})
