import json
from pathlib import Path

import pytest

from cases.plans.mplp.export import documents_of, traced
from kirto.accounts.people import add_user
from kirto.engine import scenarios
from kirto.engine.values import dumps
from modeler.models import Source
from tests.support.far_ends import Reply, says
from tests.support.mplp import CONTEXT, assert_conforms, events, id_of, plan_of, prompt_of, proposes, statuses

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def kirto(runtime, model, bank):
    agent = {
        "name": "plan-agent",
        "provider": "openai",
        "model": "m",
        "baseURL": model.url,
        "maxIterations": 3,
    }
    connection = {"name": "plan-http", "type": "http", "endpoint": bank.url}
    runtime.publish(("a.agent.json", dumps(agent)), ("c.connection.json", dumps(connection)))
    return runtime


def start(kirto, **body):
    case = kirto.post("plans", body, expect=201)["id"]
    kirto.work()
    return case


def exported(kirto, case):
    return json.loads(dumps(kirto.get(f"cases/{case}/mplp")))


def test_a_goal_is_planned_rejected_revised_approved_and_run(kirto, model, corpora):
    model.will(proposes(a="agent", b="agent a"), proposes(a="agent", c="agent a"), says("one"), says("two"))
    case = start(kirto, goal="Tidy the catalogue")
    first = kirto.get(f"plans/{case}")
    assert (first["stage"], exported(kirto, case)["confirm"]["status"]) == ("confirming", "pending")

    kirto.complete(case, approved=False, reason="Do c, not b")
    kirto.work()
    second = kirto.get(f"plans/{case}")
    assert [step["changed"] for step in second["steps"]] == [False, True] and second["removed"] == ["Step b"]
    assert kirto.get(f"plans/{case}?task={first['task']}")["process"] == first["process"] != second["process"]
    assert len(model.received) == 2

    kirto.complete(case, approved=True)
    kirto.work()
    documents = exported(kirto, case)
    assert_conforms(corpora, documents)
    assert statuses(documents) == {"a": "completed", "c": "completed"}
    decisions = [(each["status"], each["reason"]) for each in documents["confirm"]["decisions"]]
    assert decisions == [("rejected", "Do c, not b"), ("approved", "Approved with no reason given.")]
    assert [step["result"] for step in kirto.get(f"plans/{case}")["steps"]] == ["one", "two"]
    assert documents == exported(kirto, case) and kirto.replays(case)


def test_an_approval_outside_variables_is_refused_and_does_not_reject_the_plan(kirto):
    case = start(kirto, context=CONTEXT, plan=plan_of(a="agent"))
    task = kirto.get(f"plans/{case}")["task"]

    refusal = kirto.post(f"tasks/{task}/complete", {"approved": True}, expect=400)

    assert refusal["errors"] == [
        {"field": "approved", "message": 'There is no such field. Put a variable inside "variables".'}
    ]
    assert kirto.get(f"plans/{case}")["stage"] == "confirming"


def test_a_rejection_with_no_reason_ends_the_plan(kirto, model):
    case = start(kirto, context=CONTEXT, plan=plan_of(a="agent"))

    kirto.complete(case, approved=False, reason=" ")
    kirto.work()

    assert (kirto.get(f"plans/{case}")["stage"], model.received) == ("rejected", [])


def test_the_servers_bindings_say_who_confirms_and_who_does_a_step(kirto, model):
    olga, dee = add_user("olga", ["operator"]), add_user("dee", ["participant"], ["dba"])
    bindings = {"roles": {"dba": {"groups": ["dba"]}}, "confirm": {"groups": ["dba"]}}
    kirto.request("PUT", "plans/bindings", {"bindings": bindings}, user=olga, expect=403)
    kirto.request("PUT", "plans/bindings", {"bindings": bindings})
    body = {"context": CONTEXT, "plan": plan_of(a="dba", b="agent a")}
    kirto.post("plans", body | {"bindings": {"confirm": "agent"}}, user=olga, expect=403)
    kirto.post("plans", body, user=dee, expect=403)
    model.will(says("Done."))

    case = kirto.post("plans", body, user=olga)["id"]
    for variables in ({"approved": True}, {"result": "Checked"}):
        kirto.work()
        (task,) = kirto.get(f"tasks?case={case}", user=dee)["results"]
        kirto.post(f"tasks/{task['id']}/complete", {"variables": variables}, user=olga, expect=403)
        kirto.post(f"tasks/{task['id']}/complete", {"variables": {"context": 1}}, user=dee, expect=400)
        kirto.post(f"tasks/{task['id']}/complete", {"variables": variables}, user=dee)
    kirto.work()

    assert prompt_of(model.received[0])["inputs"] == {"step_a_1": "Checked"}
    assert events(exported(kirto, case), "confirm.approved")[0]["by"] == "dee"
    kirto.get(f"cases/{case}/mplp", user=add_user("pat", ["participant"]), expect=404)


def test_the_context_and_the_approved_steps_cannot_be_changed_through_variables(kirto, model):
    case = start(kirto, context=CONTEXT, plan=plan_of(a="agent"))
    swapped = {"context": {"title": "Other"}, "plan": plan_of(z="agent"), "outcome": "completed"}
    kirto.post(f"cases/{case}/variables", {"variables": swapped, "why": "A try"})
    model.will(says("Done."))

    kirto.complete(case, approved=True)
    kirto.work()

    assert prompt_of(model.received[0])["context"] == exported(kirto, case)["context"] == CONTEXT
    assert statuses(exported(kirto, case)) == {"a": "completed"}


def test_a_failed_call_fails_its_step_and_is_no_incident(kirto, bank, corpora):
    bank.will(Reply(status=404))
    roles = {"curl_executor": {"connection": "plan-http", "arguments": {"path": "/"}}}
    plan = plan_of(a="curl_executor", b="curl_executor", c="curl_executor a b")

    case = start(kirto, context=CONTEXT, plan=plan, bindings={"roles": roles, "confirm": "agent"})

    assert_conforms(corpora, exported(kirto, case))
    assert statuses(exported(kirto, case)) == {"a": "failed", "b": "completed", "c": "skipped"}
    assert (kirto.case(case)["incidents"], kirto.case(case)["variables"]["outcome"]) == ([], "failed")
    assert kirto.replays(case)


def test_a_write_of_unknown_outcome_blocks_its_step_for_an_operator(kirto, bank):
    bank.will(Reply(status=503))
    bindings = {"steps": {id_of("a"): {"method": "POST"}}, "confirm": "agent"}
    case = start(kirto, context=CONTEXT, plan=plan_of(a="curl_executor"), bindings=bindings)
    assert statuses(exported(kirto, case)) == {"a": "blocked"}

    kirto.post(f"cases/{case}/outcome", {"happened": True, "result": {"body": 7}, "why": "It is there"})
    kirto.work()

    assert exported(kirto, case)["plan"]["status"] == "completed"


def test_a_refusal_names_the_json_path_and_stores_nothing(kirto):
    before = Source.objects.count()

    refusal = kirto.post("plans", {"context": CONTEXT, "plan": plan_of(a="agent a")}, expect=400)

    assert [(each["document"], each["path"]) for each in refusal["problems"]] == [
        ("plan", "$.steps[0].dependencies[0]")
    ]
    assert (kirto.get("cases")["results"], Source.objects.count()) == ([], before)
    kirto.post("plans", {"plan": {}}, expect=400)


def test_a_plan_kept_as_a_draft_publishes_and_runs_as_a_process(kirto, model, bank):
    case = start(kirto, context=CONTEXT, plan=plan_of(a="curl_executor", b="agent a"))

    first, second = (kirto.post(f"plans/{case}/draft", expect=201)["id"] for _ in range(2))
    kirto.post(f"models/{first}/publish", {"revision": 1})
    model.will(says('{"method": "GET", "path": "/rows"}'), says("Seventeen."))
    bank.will([17])
    kept = kirto.start("a-plan")
    kirto.work()

    variables = kirto.case(kept)["variables"]
    assert (kirto.case(kept)["status"], variables["step_a_1"], variables["step_b_2"]) == (
        "completed",
        [17],
        "Seventeen.",
    )
    assert kirto.get(f"models/{second}")["filename"] == "a-plan-2.bpmn"


def test_erasing_a_plans_case_removes_the_processes_made_for_it(kirto):
    case = start(kirto, context=CONTEXT, plan=plan_of(a="agent"))
    kirto.complete(case, approved=False)

    def copies():
        return sum(CONTEXT["title"].encode() in bytes(each.content) for each in Source.objects.all())

    assert copies() == 2
    kirto.post(f"cases/{case}/erase", {"why": "Asked to"})
    assert copies() == 0
    kirto.get(f"cases/{case}/mplp", expect=410)


@pytest.mark.parametrize(
    ("example", "number", "status", "endings"),
    [
        ("refund", 0, "completed", {"completed"}),
        ("claim", 0, "completed", {"completed", "skipped"}),
        ("claim", 1, "cancelled", {"cancelled", "skipped"}),
    ],
)
def test_an_ordinary_case_exports_as_a_trace(example, number, status, endings, corpora):
    folder = EXAMPLES / example
    scenario = scenarios.parse((folder / f"{example}.scenario.yaml").read_bytes())[number]
    library, _ = scenarios.library_for(scenario, folder)
    steps = scenarios.run(scenario, library).play.runs[0].steps

    documents = json.loads(dumps(documents_of(traced(steps, library.source))))

    assert sorted(documents) == ["context", "trace"]
    assert_conforms(corpora, documents)
    assert documents["trace"]["status"] == status
    assert {segment["status"] for segment in documents["trace"]["segments"]} == endings
