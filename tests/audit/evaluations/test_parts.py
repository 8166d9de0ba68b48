"""What counts as part of a step, and what a build's log is told of one."""

from pathlib import Path

from audit.evaluations.candidates import parts_of
from audit.scorecards.steps import Step
from kirto.engine import Reference, read_document
from kirto_web.cli import evaluate
from tests.support.diagrams import agent, connection

ASSISTED = Path(__file__).parents[2] / "kirto/engine/cmmn/models/assisted.cmmn"


def test_the_connection_of_a_task_that_the_agent_may_plan_can_be_evaluated(runtime):
    case, nowhere = (ASSISTED.name, ASSISTED.read_bytes()), "http://127.0.0.1:9"
    runtime.publish(case, agent("helper", nowhere, caseMode=True), connection("bank", nowhere))
    key = read_document(*case).definitions[0].reference.key

    assert Reference("connection", "bank") in parts_of(Step(key, "", "", "", "helper"))


def test_a_builds_log_names_the_field_and_none_of_the_keys_inside_it(monkeypatch):
    monkeypatch.setattr("audit.evaluations.wording.sentences", lambda run: ["A heading"])
    run = {"error": None, "comparison": {"fields": [{"name": "share"}, {"name": "shares"}]}}
    wrong = {"case": "c", "draft": {"outcome": "answered", "differences": [{"name": "shares.Quillon Ltd"}]}}

    assert list(evaluate._lines(run, [wrong])) == ["A heading", "  Newly wrong in c: shares"]
