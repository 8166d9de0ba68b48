import json

import pytest

from tests.support.far_ends import FarEnd, says
from tests.support.mplp import assert_conforms, claude_says, events, prompt_of, proposes


@pytest.fixture
def flow(corpora):
    def read(prefix):
        (folder,) = (corpora / "mplp/flows").glob(f"{prefix}*")
        return folder.name, *(
            json.loads((folder / f"input/{n}.json").read_bytes()) for n in ("context", "plan")
        )

    return read


@pytest.mark.parametrize("prefix", [*(f"flow-0{n}" for n in range(1, 6)), "sa-flow-01", "sa-flow-02"])
def test_a_golden_flow_completes_on_predetermined_results(prefix, flow, run, corpora):
    name, context, plan = flow(prefix)
    outputs = {step["step_id"]: {"number": number} for number, step in enumerate(plan["steps"])}

    ran = run(plan, context, outputs=outputs)

    assert ran.status == 0, ran.said
    assert_conforms(corpora, ran.documents, name)
    assert ran.documents["context"] == context
    assert ran.documents["plan"]["steps"] == [step | {"status": "completed"} for step in plan["steps"]]
    assert (ran.documents["plan"]["status"], ran.documents["trace"]["status"]) == ("completed", "completed")
    assert [each["decided_by_role"] for each in ran.documents["confirm"]["decisions"]] == ["agent-self"]
    assert ran.documents["trace"]["root_span"]["attributes"]["total_duration_ms"] >= 0
    assert {done["step_id"]: done["result"] for done in events(ran.documents, "step.completed")} == outputs
    order = [(e["event_type"], e["data"].get("step_id")) for e in ran.documents["trace"]["events"]]
    for step in plan["steps"]:
        before = [
            ("confirm.approved", None),
            *(("step.completed", id) for id in step.get("dependencies", ())),
        ]
        assert max(map(order.index, before)) < order.index(("step.started", step["step_id"]))
    tools = {s["step_id"] for s in plan["steps"] if s.get("agent_role") in ("curl_executor", "jq_processor")}
    assert {call["step_id"] for call in events(ran.documents, "tool.call")} == tools
    assert {r["step_id"]: r["result"] for r in events(ran.documents, "tool.result")} == {
        t: outputs[t] for t in tools
    }


def test_flow_01_runs_from_its_context_alone(flow, run, model, corpora):
    name, context, _ = flow("flow-01")
    model.will(proposes(a="agent", b="agent a"), says("first"), says("second"))

    ran = run(context=context)

    assert ran.status == 0, ran.said
    assert_conforms(corpora, ran.documents, name)
    assert prompt_of(model.received[0])["context"] == context
    assert prompt_of(model.received[2])["inputs"] == {"step_a_1": "first"}
    assert [step["status"] for step in ran.documents["plan"]["steps"]] == ["completed", "completed"]


def test_flow_03_calls_http_and_jq(flow, run, model, shop, corpora):
    name, context, plan = flow("flow-03")
    ids = [step["step_id"] for step in plan["steps"]]
    shop.will([{"name": "a/da"}, {"name": "bo"}], {"emails": ["ada@example.com"]})

    def answer(request):
        writes_jq = "jq program" in request.json["messages"][0]["content"]
        return says('{"program": ".emails"}' if writes_jq else f"Did: {prompt_of(request)['task']}")

    model.will(*[answer] * 5)
    given = {
        ids[0]: {"path": "/users"},
        ids[1]: {"program": "map(.name)"},
        ids[3]: {"path": "/users/${input[0]}"},
    }

    ran = run(plan, context, {"steps": given})

    assert ran.status == 0, ran.said
    assert_conforms(corpora, ran.documents, name)
    assert [request.target for request in shop.received] == ["/users", "/users/a%2Fda"]
    results = {done["step_id"]: done["result"] for done in events(ran.documents, "step.completed")}
    assert (results[ids[1]], results[ids[4]]) == (["a/da", "bo"], ["ada@example.com"])
    assert events(ran.documents, "tool.call")[-1]["arguments"]["program"] == ".emails"
    assert len(events(ran.documents, "tool.result")) == 4


def test_flow_04_calls_both_providers(flow, run, model, shop, corpora, monkeypatch):
    name, context, plan = flow("flow-04")
    shop.will({"text": "A long article."})
    model.will(says('{"method": "GET", "path": "/article"}'), says("Fine."), says("- short"), says("Report."))
    with FarEnd() as claude:
        claude.will(claude_says("Short."))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "a-made-up-key")

        ran = run(plan, context, {"steps": {plan["steps"][1]["step_id"]: {"program": ".text"}}})

    assert ran.status == 0, ran.said
    assert_conforms(corpora, ran.documents, name)
    (asked,) = claude.received
    assert asked.target == "/v1/messages"
    assert asked.headers["user-agent"].startswith("AsyncAnthropic") and "a-made-up-key" in str(asked.headers)
    assert list(prompt_of(asked)["inputs"].values()) == ["A long article."]
    assert all(request.headers["user-agent"].startswith("AsyncOpenAI") for request in model.received)
    assert list(prompt_of(model.received[1])["inputs"].values()) == ["Short."]
    assert "a-made-up-key" not in json.dumps(ran.documents)


def test_flow_05_is_revised_after_a_rejection(flow, run, model, corpora):
    name, context, plan = flow("flow-05")
    rollback = {"step_id": "r", "description": "Prepare a rollback", "agent_role": "agent"}
    model.will(says(json.dumps(plan | {"steps": [*plan["steps"], rollback]})), *[says("Done.")] * 4)

    ran = run(plan, context, {"confirm": {"groups": ["dba"]}}, typed="n\nIt has no rollback\ny\n")

    assert ran.status == 0, ran.said
    assert_conforms(corpora, ran.documents, name)
    assert prompt_of(model.received[0])["rejected_because"] == "It has no rollback"
    decisions = [(each["status"], each["decided_by_role"]) for each in ran.documents["confirm"]["decisions"]]
    assert decisions == [("rejected", "dba"), ("approved", "dba")]
    revised = ran.documents["plan"]
    assert revised["plan_id"] == plan["plan_id"]
    assert [step["step_id"] for step in revised["steps"][:3]] == [step["step_id"] for step in plan["steps"]]
    assert revised["steps"][3]["description"] == "Prepare a rollback"
