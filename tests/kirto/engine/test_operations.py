"""Suspending and migrating. Retrying, skipping and moving tokens are told as scenarios."""

import pytest

from audit.replay import replay
from kirto.engine import Library, Reference, Refused
from kirto.engine.entries import TimerSet
from kirto.engine.migration import propose_mapping, verdict
from kirto.engine.models import definition_of
from kirto.engine.operations import MigrateCase, ResumeCase, SuspendCase
from kirto.engine.scenarios import Play, StepFailed
from kirto.ledger.steps import export_steps
from tests.support.bpmn import boundary, each, flows, model, on, play, tag, timer, users, waiting


def replays(played):
    run = played.runs[0]
    run.check()
    return replay(export_steps(run.case.state.id, run.steps, played.library.source)).matches


def test_what_arrives_while_a_case_is_suspended_is_handled_once_afterwards():
    played = play(
        model(
            users("open reminded answered shipped"),
            tag("serviceTask", "pay"),
            tag("receiveTask", "reply", messageRef="m"),
            boundary("late", "open", timer("PT1H"), interrupting=False),
            flows("late > reminded", "reply > answered", "pay > shipped"),
        )
    )
    played.runs[0].take(SuspendCase(at=played.now, by="olga", why="audit"))
    for step in ({"advance": "PT2H"}, {"message": "m"}, {"complete": "pay"}):
        played.do(step)
    with pytest.raises(StepFailed, match="suspended"):
        played.do({"complete": "open"})
    assert waiting(played) == ["open"]
    played.runs[0].take(ResumeCase(at=played.now))
    assert waiting(played) == ["answered", "open", "reminded", "shipped"]
    with pytest.raises(Refused, match="not suspended"):
        played.runs[0].take(ResumeCase(at=played.now))
    assert replays(played)


def publish(played, content, filename="model.bpmn"):
    played.library.add(filename, content)
    return played.library.pins(played.runs[0].case.state.definition)


def migrate(played, content, mapping=None):
    played.runs[0].take(MigrateCase(publish(played, content), mapping or {}, at=played.now))


def review(id, *others):
    task = tag("userTask", id, name="Review", camunda_assignee="=boss")
    return model(task, boundary("late", id, timer("P2D")), users("chase"), flows("late > chase"), *others)


def test_a_renamed_task_keeps_its_wait_assignee_and_timer_and_goes_on_in_the_new_version():
    played = play(review("review"), boss="ann")
    played.do({"advance": "P1D"})
    played.do({"set": {"boss": "bob"}})
    case, before = played.runs[0].case, list(played.runs[0].case.state.waits.values())
    pins = publish(played, review("check", users("file"), flows("check > file")))
    assert "'Review' is active and has no counterpart" in verdict(case, pins)[0]

    old = case.models.definition("process", "p")
    mapping = propose_mapping(old, definition_of(pins[0], played.library.source))
    assert (mapping["review"], verdict(case, pins, mapping)) == ("check", [])
    played.runs[0].take(MigrateCase(pins, mapping, at=played.now))
    kept_timer, kept_task = case.state.waits.values()
    assert kept_timer == before[0]
    assert (kept_task.id, kept_task.element, kept_task.assignee) == (before[1].id, "check", "ann")
    played.do({"complete": "check"})
    played.do({"expect": {"waiting": ["file"], "completed": {"check": 1}}})
    assert replays(played)


def test_a_removed_event_is_no_longer_awaited_and_an_added_one_is():
    played = play(review("review"), boss="ann")
    withdrawn = boundary("withdrawn", "review", on("message", messageRef="m"))
    migrate(played, model(users("review close"), withdrawn, flows("withdrawn > close")))
    assert not any(isinstance(wait, TimerSet) for wait in played.runs[0].case.state.waits.values())
    played.do({"message": "m"})
    assert waiting(played) == ["close"]
    assert replays(played)


def test_a_timer_that_has_fired_is_not_set_again():
    content = model(users("a b"), boundary("once", "a", timer("PT1H"), interrupting=False), flows("once > b"))
    played = play(content)
    played.do({"advance": "PT1H"})
    migrate(played, content + b" ")
    played.do({"advance": "P1D"})
    assert waiting(played) == ["a", "b"]


def joined(first):
    return model(
        users(f"{first} b after"),
        each("parallelGateway", "join"),
        flows(f"{first} > join > after", "b > join"),
    )


def test_a_token_at_a_join_follows_its_renamed_flow():
    played = play(joined("a"))
    played.do({"complete": "a"})
    with pytest.raises(Refused, match="on the flow 'a-join'"):
        migrate(played, joined("z"))
    migrate(played, joined("z"), {"a-join": "z-join"})
    played.do({"complete": "b"})
    assert waiting(played) == ["after"]


def test_a_mapping_is_proposed_for_a_flow_that_was_drawn_again():
    old, new = joined("a"), joined("a").replace(b'"a-join"', b'"redrawn"')
    definitions = [Library().add("m.bpmn", content).definitions[0] for content in (old, new)]
    assert propose_mapping(*definitions)["a-join"] == "redrawn"


@pytest.mark.parametrize(
    ("new", "mapping", "cause"),
    [
        (model(each("task", "a"), users("b")), {}, "from userTask to task"),
        (model(tag("subProcess", "inner", users("a")), users("b")), {}, "another sub-process"),
        (
            model(tag("userTask", "a", tag("standardLoopCharacteristics", loopMaximum=2)), users("b")),
            {},
            "loop",
        ),
        (model(users("b")), {"a": "b"}, "both become 'b'"),
    ],
)
def test_a_case_that_does_not_fit_is_refused_and_unchanged(new, mapping, cause):
    played = play(model(users("a b")))
    pins = played.runs[0].case.state.pins
    with pytest.raises(Refused, match=cause):
        migrate(played, new, mapping)
    assert (played.runs[0].case.state.pins, waiting(played)) == (pins, ["a", "b"])


def plan(*ids):
    items = "".join(f'<planItem id="{id}" definitionRef="{id}Task"/><humanTask id="{id}Task"/>' for id in ids)
    case = f'<case id="c"><casePlanModel id="plan">{items}</casePlanModel></case>'
    return f'<definitions xmlns="http://www.omg.org/spec/CMMN/20151109/MODEL">{case}</definitions>'.encode()


def test_a_cmmn_case_gains_the_new_plan_items_and_cannot_lose_an_open_one():
    played = Play(Library([("c.cmmn", plan("a"))]), "c", checked=True)
    case = played.runs[0].case
    assert case.state.definition == Reference("case", "c")
    assert "no plan item" in verdict(case, publish(played, plan("b"), "c.cmmn"))[0]
    played.runs[0].take(MigrateCase(publish(played, plan("a", "b"), "c.cmmn"), at=played.now))
    assert waiting(played) == ["a", "b"]
    played.do({"skip": "a"})
    played.do({"complete": "b"})
    assert played.status == "completed"
    assert replays(played)


def gated(*sources):
    """`a` and `b` are open, and `last` waits until each of the sources has completed."""
    parts = "".join(
        f'<planItemOnPart sourceRef="{id}"><standardEvent>complete</standardEvent></planItemOnPart>'
        for id in sources
    )
    gate = f'><entryCriterion id="go" sentryRef="s"/></planItem><sentry id="s">{parts}</sentry>'
    return plan("a", "b", "last").replace(b'Ref="lastTask"/>', b'Ref="lastTask"' + gate.encode())


def test_a_cmmn_case_does_not_move_to_sentries_that_would_strand_or_misread_it():
    played = Play(Library([("c.cmmn", gated("a", "b"))]), "c", checked=True)
    played.do({"complete": "a"})

    def reasons(content):
        return verdict(played.runs[0].case, publish(played, content, "c.cmmn"))

    assert "would have none to let it in" in reasons(plan("a", "b", "last"))[0]
    assert "'go' is partly satisfied" in reasons(gated("b", "a"))[0]
    assert "'go' is partly satisfied" in reasons(gated("b"))[0]
    assert reasons(gated("a")) == []
    played.runs[0].take(MigrateCase(publish(played, gated("a"), "c.cmmn"), at=played.now))
    assert waiting(played) == ["b", "last"] and replays(played)
