import json
from decimal import Decimal

import pytest

from kirto.engine import Refused
from kirto.engine.agent.entries import ToolReviewed, TurnCompleted, TurnRequested
from kirto.engine.inputs import CancelCase, CompleteJob, RetryIncident
from kirto.engine.operations import ResumeCase, SuspendCase
from tests.support.far_ends import FarEnd, Reply, calls, says
from tests.support.one_task import OneTask

PAY = {
    "name": "pay",
    "description": "Pays a refund.",
    "method": "POST",
    "path": "/refunds",
    "inputSchema": {
        "type": "object",
        "properties": {"amount": {"type": "number", "multipleOf": 0.01}, "cents": {"type": "integer"}},
        "required": ["amount"],
    },
}
VERDICT = {"type": "object", "properties": {"limit": {"type": "number"}}, "required": ["limit"]}
LOOKUP = ("getOrder", {"id": "A-1"})


@pytest.fixture
def model():
    with FarEnd() as far_end:
        yield far_end


@pytest.fixture
def shop():
    with FarEnd() as far_end:
        yield far_end


@pytest.fixture
def start(model, shop):
    def start(catches=None, **settings):
        agent = {
            "name": "assessor",
            "provider": "openai",
            "model": "scripted",
            "baseURL": f"{model.url}/v1",
            "instruction": "Assess order ${orderId}.",
            "allowedToolNamespaces": ["http"],
            "maxIterations": 6,
            **settings,
        }
        tools = [{"name": "getOrder", "path": "/orders/{id}"}, PAY]
        connections = (
            {"name": "shop", "type": "http", "endpoint": shop.url, "tools": tools},
            {"name": "vault", "type": "http", "endpoint": shop.url},
        )
        inputs = {"agentRef": "assessor", "prompt": "${claim}"}
        variables = {"orderId": "A-1", "claim": "Broken ${orderId} \u0000 💥"}
        return OneTask("agent:run", inputs, agent, *connections, variables=variables, catches=catches)

    return start


def told(model):
    """The tool results in the model's latest request."""
    return [one["content"] for one in model.received[-1].json["messages"] if one["role"] == "tool"]


def was_caught(case):
    return [task.element for task in case.tasks] == ["handle"] and not case.jobs and not case.incidents


def test_an_agent_looks_something_up_and_answers(start, model, shop):
    model.will(calls(LOOKUP), says("Refund it."))
    shop.will(Reply(b'{"total": 19.99}'))
    case = start().run()

    assert case.result["text"] == "Refund it."
    assert case.result["usage"] == {"input_tokens": 20, "output_tokens": 10, "total_tokens": 30, "turns": 2}
    first = model.received[0]
    assert [one["content"] for one in first.json["messages"]] == [
        "Assess order A-1.",
        "Broken ${orderId} \u0000 💥",
    ]
    assert [tool["function"]["name"] for tool in first.json["tools"]] == ["getOrder", "pay"]
    assert (first.headers["kirto-case"], first.headers["kirto-step"]) == ("case-1", "work")
    assert shop.received[0].target == "/orders/A-1"
    assert told(model) == ['{"status":200,"body":{"total":19.99}}']


def test_a_turn_records_its_raw_reply_and_only_its_new_messages(start, model):
    model.will(Reply(calls(LOOKUP), headers={"Kirto-Trail": "trail-7"}), says("Done"))
    case = start().run()

    turn = case.entries(TurnCompleted)[0]
    assert turn.raw == json.dumps(calls(LOOKUP))
    assert turn.notes["trail"] == "trail-7"
    assert turn.model == turn.attributes["gen_ai.response.model"] == "scripted-2030-01"
    assert turn.attributes["gen_ai.request.model"] == "scripted"
    assert turn.attributes["gen_ai.usage.input_tokens"] == 10
    second = case.entries(TurnRequested)[1]
    assert [message.role for message in second.messages] == ["tool"]
    assert (second.offered, second.tools) == (("getOrder", "pay"), ())


def test_the_last_allowed_turn_runs_no_tools_and_ends_with_max_iterations(start, model, shop):
    model.will(*[calls(LOOKUP)] * 3)
    case = start(maxIterations=2, catches="AGENT_MAX_ITERATIONS").run()
    assert was_caught(case)
    assert (len(model.received), len(shop.received)) == (2, 1)


def test_an_uncaught_bound_is_an_incident_and_a_retry_starts_afresh(start, model):
    model.will(calls(LOOKUP), says("Second time lucky"))
    case = start(maxIterations=1, deadlineSeconds=60).run()
    assert case.incidents == ["AGENT_MAX_ITERATIONS"]
    assert not case.case.state.waits

    case.take(RetryIncident, *case.case.state.incidents)
    assert case.run().result["text"] == "Second time lucky"
    assert len(model.received[1].json["messages"]) == 2


@pytest.mark.parametrize("usage", [{"prompt_tokens": 90, "completion_tokens": 10}, None])
def test_the_token_budget_ends_the_step_even_when_the_server_reports_no_usage(start, model, shop, usage):
    model.will({**calls(("pay", {"amount": 1})), "usage": usage})
    assert was_caught(start(tokenBudget=100, catches="AGENT_TOKEN_BUDGET_EXCEEDED").run())
    assert not shop.received


def test_the_deadline_ends_a_call_in_flight_and_its_late_reply_is_refused(start, model):
    model.will(says("Too late"))
    case = start(deadlineSeconds=30, catches="AGENT_DEADLINE_EXCEEDED")
    job, late = case.jobs[0], case.attempt()
    case.advance(30)
    assert was_caught(case)
    with pytest.raises(Refused):
        case.take(CompleteJob, job.id, late.result)


def test_an_answer_after_the_deadline_does_not_count_though_the_timer_is_late(start, model):
    model.will(says("Too late"))
    case = start(deadlineSeconds=30, catches="AGENT_DEADLINE_EXCEEDED")
    case.now = case.now.replace(year=case.now.year + 4)
    assert was_caught(case.run())


def test_cancelling_the_case_stops_the_loop(start, model):
    model.will(calls(LOOKUP))
    case = start(deadlineSeconds=30)
    job, late = case.jobs[0], case.attempt()
    case.take(CancelCase)
    assert not case.case.state.waits
    with pytest.raises(Refused):
        case.take(CompleteJob, job.id, late.result)


def test_a_reply_that_was_cut_off_is_neither_an_answer_nor_a_call(start, model, shop):
    model.will(
        says("Refund ev", "length"), calls(("pay", {"amount": 1}), finish="length"), says("No.", "length")
    )
    assert was_caught(start(catches="AGENT_OUTPUT_INVALID").run())
    assert not shop.received


def test_a_refusal_is_not_an_answer(start, model):
    model.will(says(None, refusal="I cannot help with that."))
    assert start().run().incidents == ["AGENT_OUTPUT_INVALID"]


@pytest.mark.parametrize("allowed", [["http:shop:getOrder"], ["http:shop:pa"], ["mcp"], []])
def test_a_call_outside_the_allowlist_reaches_nothing(start, model, shop, allowed):
    model.will(calls(("pay", {"amount": 5}), ("vault", {})), says("I may not."))
    assert start(allowedToolNamespaces=allowed).run().result["text"] == "I may not."
    assert [json.loads(text)["error"] for text in told(model)] == ["TOOL_NOT_ALLOWED"] * 2
    assert not shop.received


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ('{"amount": ', "one JSON object"),
        ("[1]", "one JSON object"),
        ('{"amount": NaN}', "one JSON object"),
        ("", "lacks amount"),
        ({"amount": "5"}, "$.amount must satisfy type"),
        ({"amount": 5, "cents": 1.5}, "$.cents must satisfy type"),
    ],
)
def test_bad_arguments_go_back_to_the_model(start, model, shop, arguments, hint):
    model.will(calls(("pay", arguments)), says("Sorry"))
    start().run()
    assert hint in json.loads(told(model)[0])["message"]
    assert not shop.received


def test_a_tool_error_goes_back_to_the_model(start, model, shop):
    model.will(calls(LOOKUP), says("No such order"))
    shop.will(Reply({"detail": "unknown order"}, 404))
    assert start().run().result["text"] == "No such order"
    assert "unknown order" in told(model)[0]


def test_a_write_with_an_unknown_outcome_pauses_the_loop_and_is_repeated_under_the_same_key(
    start, model, shop
):
    model.will(calls(("pay", {"amount": 19.99, "cents": 1999})), says("Paid"))
    shop.will(Reply(drop=True), {"id": 1})
    case = start().run()
    assert case.incidents == ["OUTCOME_UNKNOWN"]
    assert len(model.received) == 1

    case.take(RetryIncident, *case.case.state.incidents)
    assert case.run().result["text"] == "Paid"
    assert [request.body for request in shop.received] == [b'{"amount":19.99,"cents":1999}'] * 2
    assert len({request.headers["idempotency-key"] for request in shop.received}) == 1


def test_calls_of_one_turn_wait_side_by_side_and_are_answered_in_the_models_order(start, model, shop):
    model.will(calls(("getOrder", {"id": "1"}), ("getOrder", {"id": "2"})), says("Both"))
    shop.will(*[lambda request: request.target] * 2)
    case = start()
    case.settle(case.jobs[0])
    first, second = case.jobs
    case.settle(second)
    case.settle(first)
    case.run()
    assert [json.loads(text)["body"] for text in told(model)] == ["/orders/1", "/orders/2"]


def test_a_model_that_fails_is_an_incident_and_a_retry_keeps_the_conversation(start, model, shop):
    model.will(calls(LOOKUP), Reply({"error": {"message": "no such model"}}, 404), says("Back"))
    case = start().run()
    assert case.incidents == ["HTTP_404"]
    case.take(RetryIncident, *case.case.state.incidents)
    assert case.run().result["usage"]["turns"] == 2
    assert model.received[1].body == model.received[2].body
    assert len(shop.received) == 1


@pytest.mark.parametrize("approved", [True, False])
def test_an_approval_holds_the_next_turn_after_the_tool_ran(start, model, shop, approved):
    model.will(calls(LOOKUP), calls(("pay", {"amount": 5})), says("Paid"))
    case = start(approvalNamespaces=["http:shop:pay"], catches="AGENT_REJECTED").run()
    (task,) = case.tasks
    assert (task.purpose, task.details["calls"][0]["arguments"]) == ("approval", {"amount": 5})
    assert (len(model.received), len(shop.received)) == (2, 2)

    case.decide(task, approved).run()
    assert case.result["text"] == "Paid" if approved else was_caught(case)
    assert len(model.received) == 2 + approved


def test_each_confirmation_reaches_its_own_call_and_a_rejected_call_is_not_asked_again(start, model, shop):
    again = '{"cents": 1, "amount": 900.00}'
    model.will(
        calls(("pay", {"amount": 900, "cents": 1}), ("pay", {"amount": 19.99})),
        calls(("pay", again)),
        says("Ok"),
    )
    case = start(confirmNamespaces=["http:shop:pay"]).run()
    large, small = case.tasks
    assert small.details["arguments"] == {"amount": Decimal("19.99")}
    assert not shop.received

    case.decide(small, True).run()
    case.decide(large, False, "Far too much").run()
    assert [request.body for request in shop.received] == [b'{"amount":19.99}']
    assert ["Far too much" in text for text in told(model)] == [True, False, True]
    assert [review.approved for review in case.entries(ToolReviewed)] == [True, False]
    assert case.result["text"] == "Ok"


def test_the_definition_says_who_may_confirm(start, model):
    model.will(calls(("pay", {"amount": 5})))
    case = start(confirmNamespaces=["http"], approvers={"groups": ["finance"], "notBy": ["starter"]}).run()
    assert case.tasks[0].candidate_groups == ("finance",)
    with pytest.raises(Refused, match="someone other"):
        case.decide(case.tasks[0], True, by="starter")


def test_the_deadline_withdraws_a_pending_confirmation(start, model, shop):
    model.will(calls(("pay", {"amount": 5})))
    case = start(confirmNamespaces=["http"], deadlineSeconds=60, catches="AGENT_DEADLINE_EXCEEDED").run()
    case.advance(60)
    assert was_caught(case)
    assert not shop.received


def test_the_model_may_mend_its_answer_and_the_process_gets_typed_data(start, model):
    model.will(says("About twenty"), says('{"limit": "20"}'), says('```json\n{"limit": 19.99}\n```'))
    assert start(outputSchema=VERDICT).run().result["output"] == {"limit": Decimal("19.99")}
    assert "$.limit must satisfy type" in model.received[2].json["messages"][-1]["content"]


def test_an_answer_that_is_never_mended_ends_with_output_invalid(start, model):
    model.will(*[says("{}")] * 6)
    assert was_caught(start(outputSchema=VERDICT, catches="AGENT_OUTPUT_INVALID").run())
    assert len(model.received) == 3


def test_what_was_held_while_a_case_was_suspended_cannot_revive_an_ended_loop(start, model, shop):
    model.will(calls(LOOKUP))
    case = start(deadlineSeconds=60, catches="AGENT_DEADLINE_EXCEEDED")
    case.settle(case.jobs[0])
    lookup = case.jobs[0]
    case.take(SuspendCase)
    case.settle(lookup)
    case.advance(60)
    case.take(ResumeCase)
    assert was_caught(case)


def test_a_deadline_names_the_write_whose_outcome_it_leaves_unknown(start, model, shop):
    model.will(calls(("pay", {"amount": 5})))
    shop.will(Reply(drop=True))
    case = start(deadlineSeconds=60).run()
    case.advance(60)
    (incident,) = case.case.state.incidents.values()
    assert incident.message.endswith("it had no outcome of pay")


def test_a_schema_is_never_fetched(start, model, shop):
    model.will(says("{}"))
    case = start(outputSchema={"$ref": f"{shop.url}/schema"}, outputRetries=0).run()
    assert case.incidents == ["AGENT_OUTPUT_INVALID"]
    assert not shop.received


def test_an_unset_variable_in_the_instruction_is_an_incident_before_any_call(start):
    case = start(instruction="Mind ${customer}.")
    assert (case.incidents, case.jobs) == (["VARIABLE_UNSET"], [])
