from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from audit.insights import figures
from audit.insights.period import Period
from cases.models import Case
from tests.support.bpmn import each, flows, model, tag
from tests.support.inbox import user_task
from tests.support.runtime import Runtime


@pytest.fixture
def runtime(db, monkeypatch):
    """Four cases: one done in an hour, one done in three after rework, one waiting, one with an incident."""
    runtime = Runtime(monkeypatch)
    nodes = each("startEvent", "start") + each("endEvent", "end") + tag("exclusiveGateway", "done")
    paths = flows("start > review > done >[ok] end", "done >[not(ok)] review")
    runtime.publish(("p.bpmn", model(nodes, user_task("review", "Review it", dueIn="PT2H"), paths)))
    quick, reworked, _, stuck = (runtime.start("p") for _ in range(4))
    runtime.wait(hours=1)
    runtime.complete(quick, ok=True), runtime.complete(reworked, ok=False), runtime.complete(stuck)
    runtime.wait(hours=2)
    runtime.complete(reworked, ok=True)
    return runtime


def hours(seconds):
    return round(float(seconds) / 3600, 2)


def test_the_heat_map_counts_visits_and_their_time(runtime):
    heat = runtime.get("insights/p/heat")
    rows = {row["element"]: row for row in heat["elements"]}
    assert (rows["review"]["cases"], rows["review"]["visits"], rows["end"]["visits"]) == (4, 5, 2)
    assert hours(rows["review"]["seconds"]) == 1.25
    assert heat["sampled"] == 4
    assert 'id="review"' in heat["xml"]


PLAN = b"""<definitions xmlns="http://www.omg.org/spec/CMMN/20151109/MODEL">
<case id="c"><casePlanModel id="plan">
  <planItem id="first" definitionRef="work"/>
  <planItem id="second" definitionRef="work" name="Later"><entryCriterion id="e" sentryRef="s"/></planItem>
  <sentry id="s">
    <planItemOnPart sourceRef="first"><standardEvent>complete</standardEvent></planItemOnPart>
  </sentry>
  <humanTask id="work" name="Work"/>
</casePlanModel></case></definitions>"""


def test_a_plan_item_is_visited_from_when_it_starts_and_not_while_it_is_only_available(runtime):
    runtime.publish(("c.cmmn", PLAN))
    finished, cancelled = runtime.start("c"), runtime.start("c")
    runtime.wait(hours=5)
    runtime.complete(finished)
    runtime.post(f"cases/{cancelled}/cancel", {"why": "Withdrawn"})
    runtime.wait(hours=1)
    runtime.complete(finished)
    rows = {row["element"]: row for row in runtime.get("insights/c/heat")["elements"]}
    assert [(rows[id]["visits"], hours(rows[id]["seconds"])) for id in ("first", "second")] == [
        (2, 5),
        (1, 1),
    ]
    assert [each["name"] for each in runtime.get("insights/c/elements")["results"]] == ["Work", "Later"]


def test_volume_duration_incidents_and_waiting_work(runtime):
    volume = runtime.get("insights/p/volume")
    assert (volume["unit"], volume["started"], volume["completed"], volume["running"]) == ("hour", 4, 2, 1)
    assert (volume["incident"], volume["suspended"]) == (1, 0)
    assert hours(volume["mean"]) == 2
    (cause,) = runtime.get("insights/p/incidents")["causes"]
    assert (cause["element"], cause["raised"], cause["open"]) == ("done", 1, 1)
    (waiting,) = runtime.get("insights/p/waiting")["results"]
    assert (waiting["name"], waiting["open"], waiting["overdue"]) == ("Review it", 1, 1)
    (activity,) = runtime.get("insights")["results"]
    assert (activity["started"], activity["running"], activity["incidents"]) == (4, 1, 1)
    assert runtime.get("insights/p/verdicts")["results"] == []


def test_a_period_or_a_version_leaves_other_cases_out(runtime):
    assert runtime.get("insights/p/volume?version=2")["started"] == 0
    runtime.wait(days=2)
    assert [runtime.get(f"insights/p/volume?days={days}")["started"] for days in (1, 3)] == [0, 4]
    (activity,) = runtime.get("insights?days=1")["results"]
    assert (activity["started"], activity["running"], activity["incidents"]) == (0, 1, 1)


def test_elements_are_named_as_in_the_diagram(runtime):
    named = runtime.get("insights/p/elements")["results"]
    assert [(each["id"], each["name"]) for each in named if each["waits"]] == [("review", "Review it")]


def test_a_bad_question_names_its_fault(runtime):
    assert "time zone" in runtime.get("insights/p/volume?zone=../Mars", expect=400)["detail"]
    assert "unknown" in runtime.get("insights/unknown/heat", expect=404)["detail"]


@pytest.mark.parametrize("days", [0.05, 2, 60, 300])
@pytest.mark.parametrize(
    ("zone", "now"),
    [
        ("Europe/Berlin", datetime(2030, 10, 27, 1, 20, tzinfo=UTC)),
        ("America/Santiago", datetime(2030, 9, 9, tzinfo=UTC)),
    ],
    ids=["an hour repeats", "midnight is skipped"],
)
def test_no_case_falls_between_steps_when_clocks_change(db, zone, days, now):
    starts = [now - timedelta(days=days) * number / 100 for number in range(100)]
    row = {
        "kind": "process",
        "definition": "p",
        "version": 1,
        "name": "P",
        "starter": "",
        "status": "running",
    }
    Case.objects.bulk_create(Case(id=f"{n:032x}", started_at=at, **row) for n, at in enumerate(starts))
    assert figures.volume(Period("p", None, 365, ZoneInfo(zone), now))["started"] == 100


def test_a_week_shows_no_day_from_before_it(runtime):
    runtime.wait(days=5)
    assert len(runtime.get("insights/p/volume?days=7")["steps"]) == 8
