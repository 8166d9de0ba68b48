"""A step stands whole or is discarded, and stays within its budget."""

import pytest

from kirto.engine import Case, Library, Reference, Refused
from kirto.engine.bpmn import language
from kirto.engine.entries import MessageThrown
from kirto.engine.inputs import CancelCase, CompleteTask, FireTimer, StartCase
from kirto.engine.scenarios.files import DEFAULT_START
from tests.support.bpmn import each, extend, flows, model, play, tag, text, users, waiting


def incidents(played):
    return list(played.runs[0].case.state.incidents.values())


def looping(id, count, *inner, kind="task", **attributes):
    loop = tag("multiInstanceLoopCharacteristics", None, text("loopCardinality", str(count)), **attributes)
    return tag(kind, id, loop, *inner)


def test_an_endless_loop_is_an_incident_that_a_retry_can_get_past():
    played = play(
        model(
            users("a b"), each("task", "spin"), flows("a > spin >[forever] spin", "spin >[not(forever)] b")
        ),
        forever=True,
    )
    played.do({"complete": "a"})
    (incident,) = incidents(played)
    assert (incident.code, incident.element) == ("ENDLESS_LOOP", "a")
    assert "'spin'" in incident.message
    assert len(played.runs[0].steps[-1][1]) == 2
    played.do({"set": {"forever": False}})
    played.do({"retry": "a"})
    assert waiting(played) == ["b"]


def test_a_loop_that_multiplies_its_tokens_is_stopped_and_can_be_cancelled():
    again = [tag("sequenceFlow", sourceRef="spin", targetRef="spin")] * 200
    played = play(model(each("task", "a spin"), flows("a > spin"), *again))
    assert [incident.code for incident in incidents(played)] == ["ENDLESS_LOOP"]
    played.runs[0].take(CancelCase(at=played.now))
    assert (played.status, incidents(played)) == ("cancelled", [])


def test_a_process_that_calls_itself_without_end_is_an_incident():
    played = play(model(tag("callActivity", "again", calledElement="p")))
    assert [incident.code for incident in incidents(played)] == ["CALL_TOO_DEEP"]


def test_a_value_that_grows_past_the_limit_is_an_incident():
    double = extend(tag("kirto:ioMapping", None, tag("kirto:output", name="s", value="=[s, s]")))
    played = play(model(users("a"), tag("task", "grow", double), flows("a > grow > grow")), s="x" * 100_000)
    played.do({"complete": "a"})
    assert [incident.code for incident in incidents(played)] == ["VALUE_TOO_LARGE"]
    assert played.variables["s"] == "x" * 100_000


def test_a_fault_in_the_engine_discards_the_step(monkeypatch):
    played = play(model(users("a b"), each("task", "broken"), flows("a > broken > b")))
    with monkeypatch.context() as patch:
        patch.setitem(language.PROCESSORS, "task", None)
        played.do({"complete": "a", "variables": {"x": 1}})
    assert ([incident.code for incident in incidents(played)], played.variables) == (["ENGINE_ERROR"], {})
    played.do({"retry": "a"})
    assert (waiting(played), played.variables) == (["b"], {"x": 1})


@pytest.mark.parametrize(
    "loop",
    [
        looping("x", 6_000),
        looping("x", 6_000, isSequential="true"),
        looping("outer", 30, looping("x", 200), kind="subProcess"),
    ],
    ids=["parallel", "sequential", "nested"],
)
def test_a_large_loop_goes_on_through_recorded_inputs(loop):
    played = play(model(loop))
    played.do({"expect": {"status": "completed", "completed": {"x": 6_000}}})
    assert any(isinstance(input, FireTimer) for input, _ in played.runs[0].steps)


def test_a_task_is_completed_once():
    played = play(model(users("a b")))
    completion = CompleteTask(played.waiting()[0].id, at=played.now)
    played.runs[0].take(completion)
    with pytest.raises(Refused, match="not open"):
        played.runs[0].take(completion)


def test_outside_a_simulation_send_and_script_tasks_do_not_wait():
    script = tag(
        "scriptTask", "sum", text("script", "0.1 + 0.2"), scriptFormat="feel", kirto_resultVariable="n"
    )
    send = tag("sendTask", "tell", messageRef="total", kirto_correlationKey="=n")
    library, process = (
        Library([("m.bpmn", model(script, send, flows("sum > tell")))]),
        Reference("process", "p"),
    )
    case = Case(library.source)
    entries = case.take(StartCase("c", process, library.pins(process), at=DEFAULT_START))
    assert [(e.name, e.key) for e in entries if isinstance(e, MessageThrown)] == [("total", "0.3")]
    assert case.state.status == "completed"


def test_a_completion_past_the_size_limit_is_refused_and_the_task_stays_open():
    played = play(model(users("a")))
    played.do({"complete": "a", "variables": {"text": "x" * 4_000_001}, "refused": True})
    assert waiting(played) == ["a"]


def test_a_costly_expression_uses_up_the_budget_sooner(monkeypatch):
    monkeypatch.setattr("kirto.engine.step.MAX_OPERATIONS", 200)

    def status(work):
        condition = text("completionCondition", f"some i in 1..{work} satisfies i = 0")
        loop = tag("multiInstanceLoopCharacteristics", None, text("loopCardinality", "20"), condition)
        return play(model(tag("task", "x", loop))).status

    assert (status(2), status(20_000)) == ("completed", "incident")
