"""Opt-in: set KIRTO_TEST_MODEL_URL to any OpenAI-compatible base URL, and KIRTO_TEST_MODEL to its model.

It checks the protocol, not the model's judgement: a tool call arrives, and the server takes its result back.
"""

import os

import pytest

from kirto.engine.agent.entries import ToolAnswered, TurnCompleted
from tests.support.one_task import OneTask

URL = os.environ.get("KIRTO_TEST_MODEL_URL")


@pytest.mark.skipif(not URL, reason="set KIRTO_TEST_MODEL_URL to try a real model")
def test_a_real_model_calls_a_tool_and_reads_its_result(far_end):
    far_end.will(*[{"status": "delivered"}] * 4)
    agent = {
        "name": "clerk",
        "provider": "openai",
        "model": os.environ.get("KIRTO_TEST_MODEL", "local"),
        "baseURL": URL,
        "secretRef": "key",
        "instruction": "You answer questions about orders. Call get_order to look an order up.",
        "allowedToolNamespaces": ["http:shop"],
        "maxIterations": 4,
        "maxOutputTokens": 200,
        "temperature": 0,
    }
    tool = {"name": "get_order", "description": "Get the status of an order.", "path": "/orders/{order_id}"}
    shop = {"name": "shop", "type": "http", "endpoint": far_end.url, "tools": [tool]}
    inputs = {"agentRef": "clerk", "prompt": "What is the status of order A-1001?"}
    case = OneTask("agent:run", inputs, agent, shop, secret=os.environ.get("KIRTO_TEST_MODEL_KEY")).run()

    turns = case.entries(TurnCompleted)
    for turn in turns:
        print(
            turn.turn,
            turn.model,
            turn.input_tokens,
            turn.output_tokens,
            turn.notes,
            repr(turn.text),
            turn.calls,
        )
    print(case.case.state.status, case.incidents)
    assert far_end.received[0].target == "/orders/A-1001"
    assert case.entries(ToolAnswered)[0].error is None
    assert len(turns) >= 2
    assert "kirto.usage.estimated" not in turns[0].attributes
    assert case.result or case.incidents == ["AGENT_MAX_ITERATIONS"]
