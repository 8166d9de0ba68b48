import json
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.far_ends import Reply, says
from tests.support.files import PDF, value_of
from tests.support.mplp import CONTEXT, assert_conforms, events, id_of, plan_of, prompt_of, proposes, statuses

EXAMPLE = Path(__file__).parents[3] / "examples/plan"


def paths(*names, **more):
    return {"steps": {id_of(name): {"path": f"/{name}", **more} for name in names}}


def test_independent_steps_run_at_the_same_time_and_a_join_gets_all_results(run, shop):
    both = threading.Barrier(2, timeout=60)
    shop.will(*[lambda request: (both.wait(), request.target)[1]] * 2)
    bindings = paths("a", "b")
    bindings["steps"][id_of("c")] = {"program": 'join("")'}

    ran = run(plan_of(a="curl_executor", b="curl_executor", c="jq_processor b a"), bindings=bindings)

    assert events(ran.documents, "step.completed")[-1]["result"] == "/b/a"


def test_a_failed_step_fails_the_plan_and_skips_only_what_depends_on_it(run, shop, corpora):
    shop.will(*[lambda request: Reply("no such page", 404) if request.target == "/a" else {}] * 3)
    http = "curl_executor"
    plan = plan_of(a=http, b=f"{http} a", c=http, d=f"{http} b c", e=f"{http} c")

    ran = run(plan, bindings=paths(*"abcde"))

    assert ran.status == 1 and "HTTP_404" in ran.said
    assert_conforms(corpora, ran.documents)
    assert statuses(ran.documents) == {
        "a": "failed",
        "b": "skipped",
        "c": "completed",
        "d": "skipped",
        "e": "completed",
    }
    assert (ran.documents["plan"]["status"], ran.documents["trace"]["status"]) == ("failed", "failed")
    assert [(each["step_id"], each["code"]) for each in events(ran.documents, "tool.error")] == [
        (id_of("a"), "HTTP_404")
    ]
    assert [each["because"] for each in events(ran.documents, "step.skipped")] == [id_of("a"), id_of("b")]
    assert events(ran.documents, "case.ended") == [{"status": "completed"}]


def test_a_read_is_retried_and_a_write_of_unknown_outcome_is_not(run, shop):
    shop.will(Reply(status=503), {}, Reply(status=503))
    bindings = paths("a", "c")
    bindings["steps"][id_of("b")] = {"method": "POST", "body": {"from": "=input", "note": "@home", "n": [1]}}

    ran = run(plan_of(a="curl_executor", b="curl_executor a", c="curl_executor b"), bindings=bindings)

    assert [request.method for request in shop.received] == ["GET", "GET", "POST"]
    assert shop.received[2].json == {"from": {}, "note": "@home", "n": [1]}
    assert statuses(ran.documents) == {"a": "completed", "b": "failed", "c": "skipped"}
    assert ran.documents["plan"]["status"] == "failed" and "OUTCOME_UNKNOWN" in ran.said


def test_a_model_that_refuses_the_key_fails_its_step(run, model):
    model.will(Reply({"error": {"message": "bad key"}}, 401))

    ran = run(plan_of(a="agent", b="agent a"))

    assert statuses(ran.documents) == {"a": "failed", "b": "skipped"}
    assert events(ran.documents, "llm.error")[0]["code"] == "HTTP_401"


def test_a_step_with_no_predetermined_result_fails_and_null_is_a_result(run, model):
    outputs = {id_of("a"): None, id_of("b"): None, id_of("c"): 1}

    ran = run(plan_of(a="agent", b="agent", c="jq_processor a b", d="curl_executor"), outputs=outputs)

    assert statuses(ran.documents) == {"a": "completed", "b": "completed", "c": "completed", "d": "failed"}
    assert model.received == []


def test_the_agent_that_writes_arguments_is_held_to_its_one_tool(run, model, shop):
    bindings = {"roles": {"lookup": {"connection": "plan-http", "tool": "getUser"}}}
    model.will(says('{"method": "DELETE", "path": "/users"}'), says('{"method": "GET", "path": "/users"}'))
    model.will(says('{"id": "../7"}'), says('{"id": "7"}'))

    ran = run(plan_of(a="curl_executor", b="lookup a"), bindings=bindings)

    assert [(request.method, request.target) for request in shop.received] == [("GET", "/users")]
    assert events(ran.documents, "tool.error")[0]["code"] == "OUTSIDE_ENDPOINT"
    assert not any("tools" in request.json for request in model.received)


def test_a_named_tool_takes_its_arguments_from_the_role(run, shop):
    lookup = {"connection": "plan-http", "tool": "getUser", "arguments": {"id": "${context.root.domain}"}}

    assert run(plan_of(a="lookup"), bindings={"roles": {"lookup": lookup}}).status == 0
    assert shop.received[0].target == "/users/shop"


def test_text_in_a_plan_stays_text(run, model):
    text = '="a" + ${secret} #{b} \\ \\u0041 <x> ]]> \x00 \x1b[2J \uffff 🙂\r\n'
    context = CONTEXT | {"title": text, "constraints": {text: [1.5, -2e15, None], "$date": "x", "": {}}}
    plan = plan_of(a="agent") | {"title": text, "objective": text}
    plan["steps"][0]["description"] = text
    model.will(says("Done."))

    ran = run(plan, context)

    assert prompt_of(model.received[0]) == {"task": text, "objective": text, "context": context}
    assert ran.documents["context"] == context
    assert "\x1b" not in ran.said


def test_an_invalid_plan_goes_back_to_the_agent(run, model, corpora):
    model.will(proposes(a="wizard"), proposes(a="agent b", b="agent a"), proposes(a="agent"), says("Done."))

    ran = run()

    assert ran.status == 0
    assert_conforms(corpora, ran.documents)
    assert "agent_role must satisfy enum" in model.received[1].json["messages"][-1]["content"]
    assert "form a cycle" in prompt_of(model.received[2])["problems"][0]
    offered = model.received[0].json["messages"][0]["content"]
    assert "jq_processor" in offered and "llm_claude" not in offered and "curl_executor" not in offered


def test_an_agent_that_never_writes_a_valid_plan_is_given_up_on(run, model, corpora):
    model.will(*[proposes(a="agent nowhere")] * 3)

    ran = run()

    assert (ran.status, len(model.received)) == (1, 3)
    assert "no step has the id nowhere" in ran.said
    assert sorted(ran.documents) == ["context", "trace"] and ran.documents["trace"]["status"] == "failed"
    assert_conforms(corpora, ran.documents)


def test_rejections_end_at_the_limit_with_nothing_run(run, model, corpora):
    model.will(proposes(a="agent"), proposes(b="agent"))

    ran = run(bindings={"confirm": {}, "rounds": 2}, typed="n\nToo vague\nn\nStill vague\n")

    assert (ran.status, len(model.received)) == (1, 2)
    assert_conforms(corpora, ran.documents)
    assert (ran.documents["confirm"]["status"], ran.documents["confirm"]["reason"]) == (
        "rejected",
        "Still vague",
    )
    assert (ran.documents["plan"]["status"], statuses(ran.documents)) == ("cancelled", {"b": "skipped"})


def test_with_nobody_at_the_terminal_no_step_runs(run, model):
    ran = run(plan_of(a="agent"), bindings={"confirm": {}})

    assert (ran.status, ran.documents["confirm"]["status"], model.received) == (1, "cancelled", [])
    assert "Nobody answered" in ran.said


def test_a_person_does_a_step_at_the_terminal(run, model):
    model.will(says("Seventeen rows."), says("Done."))

    ran = run(
        plan_of(a="agent", b="dba a", c="agent b"),
        bindings={"roles": {"dba": {"groups": ["dba"]}}},
        typed="Checked\n",
    )

    assert "Seventeen rows." in ran.said
    assert prompt_of(model.received[1])["inputs"] == {"step_b_2": "Checked"}


def test_a_providers_key_goes_only_to_that_provider(run, model, shop, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-made-up-key")
    other = {"name": "plan-http", "type": "http", "endpoint": shop.url, "secretRef": "openai-api-key"}
    (tmp_path / "shop.connection.json").write_text(json.dumps(other))

    ran = run(plan_of(a="curl_executor"), bindings=paths("a"))

    assert "KIRTO_SECRET_OPENAI_API_KEY" in ran.said and shop.received == []


def test_the_example_runs_from_the_real_command_without_django(tmp_path):
    script = "import sys; sys.modules['django'] = None; from kirto_web.cli import main; main()"
    files = [EXAMPLE / "context.json", EXAMPLE / "plan.json", "--outputs", EXAMPLE / "outputs.json"]

    subprocess.run([sys.executable, "-c", script, "plan", "run", *files, "--out", tmp_path], check=True)

    written = sorted(path.name for path in tmp_path.iterdir())
    assert written == ["confirm.json", "context.json", "plan.json", "record.jsonl", "trace.json"]


def test_an_agents_deadline_fails_its_step(run, model, tmp_path):
    agent = {
        "name": "plan-agent",
        "provider": "openai",
        "model": "m",
        "baseURL": model.url,
        "maxIterations": 1,
    }
    (tmp_path / "slow.agent.json").write_text(json.dumps(agent | {"deadlineSeconds": 0.05}))
    model.will(Reply(hang=True))

    ran = run(plan_of(a="agent"))

    assert events(ran.documents, "step.failed")[0]["code"] == "AGENT_DEADLINE_EXCEEDED"


def test_a_planner_that_cannot_be_reached_fails_the_run(run, model):
    model.will(Reply({"error": {"message": "bad key"}}, 401))

    ran = run()

    assert (ran.status, ran.documents["trace"]["status"]) == (1, "failed")
    assert "HTTP_401" in ran.said


def test_a_file_beside_the_outputs_becomes_a_value_and_is_among_the_results(run, model, tmp_path):
    (tmp_path / "Reçu.pdf").write_bytes(PDF)

    ran = run(plan_of(a="agent"), outputs={id_of("a"): {"$file": "Reçu.pdf"}})

    assert events(ran.documents, "step.completed")[0]["result"] == value_of(PDF, "Reçu.pdf")
    assert [path.read_bytes() for path in (tmp_path / "out/files").iterdir()] == [PDF]
    assert (
        "gone.pdf cannot be read" in run(plan_of(a="agent"), outputs={id_of("a"): {"$file": "gone.pdf"}}).said
    )
