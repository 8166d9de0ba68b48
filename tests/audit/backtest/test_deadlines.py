"""Back-tests, saved scenarios and evidence of cases that count in a calendar."""

from datetime import datetime

import pytest

from audit.backtest.comparison import Comparison
from audit.backtest.drafts import Draft
from audit.backtest.original import Original
from audit.backtest.rerun import Rerun
from kirto.engine import Library
from kirto.engine.scenarios import Play
from tests.support.bpmn import tag
from tests.support.calendars import calendar_file, timer
from tests.support.diagrams import process
from tests.support.inbox import user_task

FRIDAY = datetime.fromisoformat("2029-12-28T10:00+01:00")


def model(**settings):
    too_late = tag("boundaryEvent", "late", timer("P3D", "office"), attachedToRef="check")
    return process("p", user_task("check", **settings), user_task("pay"), beside=too_late)


def tried(*draft):
    played = Play(Library([calendar_file(), model(remindAfter="R2/P1D")]), "p", {}, FRIDAY)
    for step in ({"advance": "P5D"}, {"complete": "check"}, {"complete": "pay"}):
        played.do(step)
    original = Original(played.runs[0].steps, played.library.source)
    return Comparison(Rerun(original, Draft(list(draft)))).result()


@pytest.mark.parametrize("settings", [{}, {"remindAfter": "R2/P1D"}, {"escalateAfter": "PT1H"}])
def test_reminders_and_escalations_change_no_outcome(settings):
    assert tried(model(**settings)).outcome == "same"


def test_a_draft_calendar_shows_the_cases_whose_time_would_have_run_out():
    result = tried(calendar_file(open=["2029-12-29/2029-12-30"]))
    assert result.outcome != "same" and "late" in [part.element for part in result.gained]
