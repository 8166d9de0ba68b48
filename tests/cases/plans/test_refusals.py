import json
from copy import deepcopy

import pytest

from cases.plans.documents import MAX_STEPS, Invalid, checked_context, checked_plan
from tests.support.mplp import CONTEXT, id_of, plan_of, schema_faults

A, B = id_of("a"), id_of("b")
GONE = object()


def changed(document, path, value):
    document = holder = deepcopy(document)
    *above, last = [int(part) if part.isdigit() else part for part in path.split(".")]
    for part in above:
        holder = holder[part]
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value
    return document


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        ("steps.0.dependencies", [B], "$.steps[0].dependencies[0]: the dependencies form a cycle"),
        ("steps.1.dependencies", [A, B], "$.steps[1].dependencies[1]: the dependencies form a cycle"),
        ("steps.1.dependencies", [A, id_of("c")], "$.steps[1].dependencies[1]: no step has the id"),
        ("steps.1.step_id", A, f"$.steps[1].step_id: {A} is repeated"),
        ("steps.1.step_id", "550e8400-e29b-11d4-a716-446655440000", "$.steps[1].step_id: expected a UUID v4"),
        ("plan_id", A + "\n", "$.plan_id: expected a UUID v4"),
        ("steps.1.description", "", "$.steps[1].description: must not be empty"),
        ("steps.1.description", " \n", "$.steps[1].description: must not be empty"),
        ("context_id", id_of("other"), "$.context_id: the plan is for"),
        ("steps.0.agent_role", "wizard", "$.steps[0].agent_role: 'wizard' is not bound"),
        ("steps.0.tool_name", "curl", "$.steps[0].tool_name: there is no such field"),
        ("steps.0.status", GONE, "$.steps[0].status: is required"),
        ("steps", [], "$.steps: expected array of length >= 1"),
        ("meta.protocol_version", "2.0.0", "$.meta.protocol_version: expected 1.0.0"),
    ],
)
def test_a_faulty_plan_is_refused_with_the_json_path(path, value, said, run):
    ran = run(changed(plan_of(a="agent", b="agent a"), path, value), outputs={A: 1, B: 2})

    assert (ran.status, ran.documents) == (1, {})
    assert f"plan.json: {said}" in ran.said


@pytest.mark.parametrize(
    ("bindings", "said"),
    [
        ({"roles": {"dba": {"agent": "x", "groups": ["y"]}}}, "$.roles.dba: expected exactly one of"),
        ({"roles": {"jq_processor": None}}, "'jq_processor' is not bound"),
        ({"steps": {B: {"program": "."}}}, f"$.steps.{B}: the plan has no such step"),
        ({"steps": {A: {"programme": "."}}}, "this step takes program, input; found 'programme'"),
        (
            {"steps": {A: {"program": ".", "input": "=1 +"}}},
            f"$.steps.{A}.input: the expression does not parse",
        ),
        ({"round": 2}, "$.round: there is no such field"),
        ({}, "no arguments, and there is no agent to write them"),
    ],
)
def test_faulty_bindings_are_refused(bindings, said, run):
    ran = run(plan_of(a="jq_processor"), bindings=bindings)

    assert ran.status == 1 and said in ran.said


def test_nothing_runs_when_a_later_step_has_no_agent(run, shop):
    ran = run(plan_of(a="curl_executor", b="llm_claude a"), bindings={"steps": {A: {"path": "/"}}})

    assert "$.steps[1].agent_role: 'llm_claude' is not bound: there is no agent 'plan-claude'" in ran.said
    assert "ANTHROPIC_API_KEY" in ran.said
    assert (ran.status, shop.received) == (1, [])


def test_a_context_alone_needs_a_model(run):
    assert "none can be written: there is no agent 'plan-agent'" in run().said
    assert "none can be written: results are predetermined" in run(outputs={}).said


def test_a_closed_context_is_refused_and_a_draft_becomes_active(run):
    plan = plan_of(a="agent")

    assert "context.json: $.status" in run(plan, CONTEXT | {"status": "closed"}, outputs={A: 1}).said
    assert run(plan, CONTEXT | {"status": "draft"}, outputs={A: 1}).documents["context"] == CONTEXT


@pytest.mark.parametrize("content", [b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000, b'{"a": NaN}'])
def test_a_file_that_is_no_json_object_is_a_wrong_call(content, run):
    ran = run(content)

    assert ran.status == 2 and "plan.json" in ran.said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding, run):
    assert (
        run(
            json.dumps(plan_of(a="agent"), indent=1).replace("\n", "\r\n").encode(encoding), outputs={A: 1}
        ).status
        == 0
    )


def test_a_plan_past_the_limit_is_refused(run):
    ran = run(plan_of(**{f"{n}": "agent" for n in range(MAX_STEPS + 1)}), outputs={})

    assert "$.steps: expected array of length <= 5000" in ran.said


def test_whatever_is_accepted_fits_the_official_schemas(corpora):
    span, time = {"trace_id": A, "span_id": B}, "2030-01-01T10:00:00Z"
    shared = {
        "trace": span,
        "events": [{"event_id": A, "event_type": "a.b", "source": "s", "timestamp": time}],
    }
    governance = {"locked": True, "lastConfirmRef": {"id": A, "module": "confirm"}}
    context = (
        CONTEXT | shared | {"governance": governance, "tags": ["t"], "constraints": {}, "created_at": time}
    )
    plan = changed(plan_of(a="agent") | shared, "steps.0.order_index", 1)
    checks = {
        "context": (context, checked_context),
        "plan": (plan, lambda each: checked_plan(each, CONTEXT["context_id"], ["agent"], {})),
    }

    def paths(value, prefix=""):
        inner = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        )
        for key, item in [*inner, *[("extra", None)] * isinstance(value, dict)]:
            yield f"{prefix}{key}"
            yield from paths(item, f"{prefix}{key}.")

    for name, (document, check) in checks.items():
        check(document)
        for path in paths(document):
            for value in (None, "", "x", -1, True, [], {}, *[GONE] * (not path.endswith("extra"))):
                mutant = changed(document, path, value)
                if schema_faults(corpora, name, mutant):
                    with pytest.raises(Invalid):
                        check(mutant)
