import json
from datetime import datetime

import pytest
from asgiref.sync import async_to_sync
from lxml import etree

from audit.insights import journeys
from cases import clock
from cases.journeys.models import Backlog
from kirto.gate.models import TrailEntry
from kirto.gate.trail.writer import least_id
from tests.cases.fields.test_spreadsheets import get
from tests.support.bpmn import definitions, each, flows, model, process, tag
from tests.support.fields import as_case, case_settings
from tests.support.inbox import user_task
from tests.support.trail import put_on_trail


@pytest.fixture
def cases(runtime):
    """Three that pass by themselves, one that is reviewed twice, one that is cancelled and one that waits."""
    nodes = each("startEvent", "start") + each("endEvent", "end") + each("exclusiveGateway", "size done")
    ways = flows(
        "start > size >[small] end", "size >[not(small)] review > done >[ok] end", "done >[not(ok)] review"
    )
    runtime.publish(("p.bpmn", model(case_settings(), nodes, user_task("review", "Review <it>"), ways)))
    found = {f"small{number}": runtime.start("p", small=True) for number in range(3)}
    for name in ("reworked", "cancelled", "waiting"):
        found[name] = runtime.start(
            "p", name, small=False, supplier="A\x01&", amount="812.40", due="2030-01-31"
        )
    runtime.post(f"cases/{found['cancelled']}/cancel", {"why": "Sent twice"})
    for ok in (False, True):
        runtime.wait(hours=1)
        runtime.complete(found["reworked"], ok=ok)
    return found


def ranked(runtime, rank, key="p"):
    paths = runtime.get(f"insights/{key}/paths?rank={rank}")["paths"]
    return [(" ".join(step["id"] for step in path["steps"]), path["status"], path["cases"]) for path in paths]


def test_paths_are_ranked_by_count_time_and_cost_and_open_their_cases(runtime, cases):
    call = put_on_trail(id=least_id(clock.now()))
    TrailEntry.objects.filter(call=call).update(case=cases["cancelled"], cost=250_000_000)
    assert [ranked(runtime, rank)[0] for rank in ("count", "time", "cost")] == [
        ("start end", "completed", 3),
        ("start review end", "completed", 1),
        ("start review", "cancelled", 1),
    ]
    found = runtime.get("insights/p/paths?rank=cost")
    assert (found["ended"], found["finished"], found["unattended"], found["paths"][0]["cost"]) == (
        5,
        4,
        3,
        0.25,
    )
    listed = runtime.get(f"cases?definition=p&row={found['paths'][0]['row']}")["results"]
    assert [case["id"] for case in listed] == [cases["cancelled"]]

    runtime.complete(cases["waiting"], ok=True)
    runtime.post(f"cases/{cases['waiting']}/erase", {"why": "Asked"})
    assert ranked(runtime, "time")[0] == ("start review end", "completed", 2)


def test_a_called_models_steps_do_not_count_for_the_callers_of_the_same_id(runtime):
    ends = each("startEvent", "start") + each("endEvent", "end")
    called = definitions(process("inner", ends, flows("start > end")))
    caller = model(ends, tag("callActivity", "call", calledElement="inner"), flows("start > call > end"))
    runtime.publish(("inner.bpmn", called), ("p.bpmn", caller))
    runtime.start("p")
    assert ranked(runtime, "count") == [("start call end", "completed", 1)]
    visits = {each["element"]: each["visits"] for each in runtime.get("insights/p/heat")["elements"]}
    assert (visits["start"], visits["call"], visits["end"]) == (1, 1, 1)


def test_the_heat_map_of_a_long_period_is_finished_in_the_background(runtime, cases, monkeypatch):
    def heat():
        found = runtime.get("insights/p/heat")
        visits = {row["element"]: row["visits"] for row in found["elements"]}
        return found["counting"], found["sampled"], visits.get("review"), visits.get("end")

    monkeypatch.setattr(journeys, "PAGE_CASES", 2)
    assert heat() == (True, 2, 2, None)
    journeys.wake_for_due()
    runtime.lose_queue()
    runtime.wait(times=2, minutes=1)
    assert heat() == (False, 6, 4, 4) and not Backlog.objects.exists()
    runtime.complete(cases["waiting"], ok=False)
    assert heat() == (False, 6, 5, 4)


def log(runtime, key, suffix):
    async def read(response):
        return b"".join([part async for part in response.streaming_content])

    return async_to_sync(read)(get(runtime.admin, f"insights/{key}/log.{suffix}"))


def attributes(element):
    return {child.get("key"): child.get("value") for child in element if child.get("key")}


def test_the_event_log_has_each_completed_step_with_its_person_and_its_cases_fields(runtime, cases):
    runtime.post(f"cases/{cases['small0']}/erase", {"why": "Asked"})
    traces = etree.fromstring(log(runtime, "p", "xes")).findall("{*}trace")
    assert [attributes(trace)["concept:name"] for trace in traces] == list(cases.values())[1:]
    assert (attributes(traces[2])["field.supplier"], attributes(traces[2])["field.amount"]) == (
        "A\ufffd&",
        "812.40",
    )
    events = [attributes(event) for event in traces[2].findall("{*}event")]
    expected = [("start", None), ("Review <it>", "ada"), ("Review <it>", "ada"), ("end", None)]
    assert [(event["concept:name"], event.get("org:resource")) for event in events] == expected

    ocel = json.loads(log(runtime, "p", "jsonocel"))
    assert [each["id"] for each in ocel["objects"]] == [*list(cases.values())[1:], "person:ada"]
    own = [each for each in ocel["events"] if each["relationships"][0]["objectId"] == cases["reworked"]]
    assert [(each["type"], each["time"]) for each in own] == [
        (event["concept:name"], event["time:timestamp"]) for event in events
    ]
    assert [each["name"] for each in ocel["eventTypes"]] == ["Review <it>", "end", "start"]


def test_a_plan_items_event_begins_when_it_starts(runtime):
    runtime.publish(as_case(key="c"))
    assert json.loads(log(runtime, "c", "jsonocel"))["events"] == []
    case = runtime.start("c")
    for hours in (5, 1):
        runtime.wait(hours=hours)
        runtime.complete(case)
    assert ranked(runtime, "count", "c") == [("a b", "completed", 1)]
    events = [attributes(each) for each in etree.fromstring(log(runtime, "c", "xes")).iter("{*}event")]
    times = [
        [datetime.fromisoformat(each[key]) for key in ("start_timestamp", "time:timestamp")]
        for each in events
    ]
    assert [round((end - start).total_seconds() / 3600) for start, end in times] == [5, 1]
    assert [(each["concept:name"], each["org:resource"]) for each in events] == [("a", "ada"), ("b", "ada")]
