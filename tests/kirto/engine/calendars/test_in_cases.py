"""Timers, due times, reminders and FEEL count in a case's calendars, in BPMN and in CMMN."""

from datetime import datetime
from xml.sax.saxutils import escape

import pytest

from kirto.engine import Case, Library, Reference, read_document
from kirto.engine.entries import TimerSet
from kirto.engine.expressions import value_expression
from kirto.engine.inputs import StartCase
from kirto.engine.scenarios import Play, parse, run
from kirto.engine.semantics import FIRST, under
from tests.support.bpmn import tag, text
from tests.support.calendars import calendar_file, timer, with_settings
from tests.support.diagrams import catch, feel_script, process, user_task
from tests.support.inbox import case_file, human_task

# A Friday, with New Year's Day on the Tuesday after it.
NEXT_DAY = '=add working time(today(), "P1D", "office")'
FRIDAY = datetime.fromisoformat("2029-12-28T10:00+01:00")


def play(*files, **variables):
    library = Library([calendar_file()])
    for file in files:
        assert not library.add(*file).errors
    return Play(library, "p", variables, FRIDAY, checked=True)


def berlin(instant):
    return instant.astimezone(FRIDAY.tzinfo).strftime("%m-%d %H:%M")


def timers(played):
    return [berlin(wait.due) for _, wait in played.waits() if isinstance(wait, TimerSet)]


def firings(played):
    played.do({"advance": "P12D"})
    return [berlin(each.due) for _, step in played.runs[0].steps for each in step if type(each) is TimerSet]


def bpmn_timer(when, calendar):
    event = tag("boundaryEvent", "b", timer(when, calendar), attachedToRef="a", cancelActivity="false")
    return process("p", user_task("a"), beside=event)


def cmmn_timer(when, calendar):
    named = {"kirto_calendar": calendar} if calendar else {}
    listener = tag("timerEventListener", "t", text("timerExpression", when), **named)
    return case_file(tag("planItem", "b", definitionRef="t"), listener, human_task("a"))


def bpmn_task(**settings):
    return process("p", user_task("a", **settings), user_task("b"))


def cmmn_task(**settings):
    return case_file(human_task("a", **settings), human_task("b", after="a"))


@pytest.mark.parametrize("model", [bpmn_timer, cmmn_timer])
@pytest.mark.parametrize(
    ("when", "own", "default", "expected"),
    [
        ("P3D", "office", None, ["01-03 10:00"]),
        ("PT8H", None, "office", ["12-31 10:00"]),
        ("P1D", "none", "office", ["12-29 10:00"]),
        ("R3/P1D", None, "office", ["12-31 10:00", "01-02 10:00", "01-03 10:00"]),
        ("2030-01-01T12:00:00+01:00", None, "office", ["01-01 12:00"]),
        ("0 8 * * 2", "office", None, ["01-08 09:00", "01-15 09:00"]),
        ("0 8 * * 2", None, "office", ["01-01 09:00", "01-08 09:00", "01-15 09:00"]),
    ],
)
def test_a_timer_counts_in_its_own_calendar_or_the_default(model, when, own, default, expected):
    file = with_settings(model(when, own), calendar=default) if default else model(when, own)
    assert firings(play(file)) == expected
    uses = [use.target for use in read_document(*file).definitions[0].uses]
    assert uses == [Reference("calendar", "office")]


@pytest.mark.parametrize("model", [bpmn_task, cmmn_task])
def test_a_task_is_due_reminds_and_escalates_and_all_that_ends_with_it(model):
    settings = {"dueIn": "P4D", "remindAfter": "R/P1D", "escalateAfter": "P3D", "escalateToGroups": "heads"}
    file = with_settings(model(candidateGroups="clerks", **settings), calendar="office", dueIn="P5D")
    (scenario,) = parse(
        """
        start: p
        at: 2029-12-28T10:00:00+01:00
        steps:
          - expect: {due: {a: "2030-01-04T10:00:00+01:00", p: "2030-01-07T10:00:00+01:00"}}
          - advance: "2030-01-03T09:59:00+01:00"
          - expect: {reminded: {a: 2}, escalated: {a: 0}}
          - advance: PT1M
          - expect: {reminded: {a: 3}, escalated: {a: 1}, waiting: [a]}
        """
    )
    result = run(scenario, Library([calendar_file(), file]))
    assert result.failure is None
    (task,) = result.play.waiting()
    assert (task.candidate_groups, berlin(task.at_risk)) == (("clerks", "heads"), "01-03 10:00")
    result.play.do({"complete": "a"})
    assert timers(result.play) == []


@pytest.mark.parametrize(
    "expectation",
    ["due: {a: '2030-01-02T00:00:01Z'}", "due: {p: P1D}", "reminded: {a: 1}", "escalated: {a: 1}"],
)
def test_a_scenario_fails_on_a_wrong_time_or_count(expectation):
    (scenario,) = parse(f"start: p\nsteps: [{{expect: {{{expectation}}}}}]")
    assert "found" in run(scenario, Library([bpmn_task(dueIn="P1D")])).failure


@pytest.mark.parametrize(
    ("people", "audience"), [({}, "anyone"), ({"assignee": "ann", "notBy": "=nobody"}, "nobody")]
)
def test_an_escalation_neither_narrows_an_open_task_nor_opens_a_closed_one(people, audience):
    played = play(bpmn_task(escalateAfter="PT1H", escalateToUsers="max", **people))
    played.do({"advance": "PT1H"})
    played.do({"expect": {"escalated": {"a": 1}}})
    (task,) = played.waiting()
    assert (task.candidate_users, task.audience) == ((), audience)


def test_a_null_sets_no_target_and_no_reminder():
    file = with_settings(bpmn_task(dueIn="=soon", remindAfter="=soon", escalateAfter="=soon"), dueIn="=soon")
    played = play(file, soon=None)
    assert (played.status, timers(played), played.runs[0].case.state.due) == ("running", [], None)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('add working time(now(), "PT40H", "office")', "2030-01-07T10:00:00+01:00"),
        ('add working time(today(), @"P3D", "office")', "2030-01-03"),
        ('add working time(today(), -@"P2D", "office")', "2029-12-24"),
        ('add working time(@"2030-03-29T16:00:00", @"PT2H", "office")', "2030-04-01T10:00:00"),
        (
            'add working time(calendar: "office", time: "PT1H", from: @"2030-01-01")',
            "2030-01-02T10:00:00+01:00",
        ),
        ('working time between(now(), @"2030-01-02T08:30:00Z", "office")', "PT15H30M"),
        ('working days between(today(), @"2030-01-03", "office")', "3"),
        ('is working day(@"2029-12-31T23:30:00Z", "office")', "False"),
    ],
)
def test_feel_counts_working_time(expression, expected):
    file = process("p", feel_script("s", "result", escape(expression)))
    played = play(file)
    played.do({"complete": "s"})
    assert str(played.variables["result"]) == expected
    assert Library([calendar_file(), file]).pins(Reference("process", "p"))[1].key == "office"


@pytest.mark.parametrize(
    ("element", "code"),
    [
        (catch("a", timer('=duration("PT40H")', "office")), "TIMER_INVALID"),
        (feel_script("a", "x", 'add working time(now(), @"PT40H", "office")'), "EXPRESSION_FAILED"),
        (feel_script("a", "x", 'is working day(@"2300-01-01", "office")'), "CALENDAR_ENDED"),
        (user_task("a", dueIn="P200Y", calendar="office"), "CALENDAR_ENDED"),
    ],
)
def test_what_cannot_be_counted_is_an_incident(element, code):
    played = play(process("p", element))
    if played.waiting():
        played.do({"complete": "a"})
    played.do({"expect": {"incidents": {"a": code}}})


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (process("p", feel_script("a", "x", "is working day(today(), name)")), "name in quotes"),
        (bpmn_task(dueIn="P1D", calendar="=name"), "expected the calendar's name"),
        (bpmn_task(escalateToGroups="heads"), "no escalateAfter"),
        (bpmn_task(escalateAfter="2 days"), "escalateAfter takes a duration"),
        (bpmn_task(remindAfter="daily"), "the timer cannot be read"),
        (cmmn_task(atRiskAfter="P1D"), "needs a dueIn"),
        (with_settings(cmmn_task(), dueIn="soon"), "dueIn takes a duration"),
        (with_settings(cmmn_task(), key=escape(NEXT_DAY, {'"': "&quot;"})), "cannot count working time"),
        (process("p", start=f'<startEvent id="start">{timer(NEXT_DAY)}</startEvent>'), "before the case"),
        (
            process("p", start=f'<startEvent id="start">{timer("P1D", "office")}</startEvent>'),
            "cycle or cron",
        ),
    ],
)
def test_a_mistaken_setting_is_named(file, cause):
    (error,) = read_document(*file).errors
    assert cause in error.message


def test_a_variable_may_still_be_called_working_time():
    assert value_expression('=working time between "a" and "c"').evaluate({"working time": "b"}, FRIDAY)


def test_the_first_semantics_reads_none_of_it():
    file = with_settings(bpmn_task(dueIn="P1D", remindAfter="PT1H"), calendar="office", dueIn="P1D")
    with under(FIRST):
        assert read_document(*file).definitions[0].uses == ()
    library = Library([file])
    case = Case(library.source, semantics=FIRST)
    case.take(StartCase("c", Reference("process", "p"), tuple(library.latest.values()), at=FRIDAY))
    (task,) = case.state.waits.values()
    assert (berlin(task.due), task.at_risk, case.state.due) == ("12-29 10:00", None, None)
