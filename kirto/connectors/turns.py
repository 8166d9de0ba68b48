"""The loop's own jobs: a model turn, a check of citations, and asking an MCP server for its tools."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kirto.connectors import citing, mcp
from kirto.connectors.calls import Call, Connector
from kirto.connectors.providers.turn import Turn
from kirto.engine.agent.definitions import PROVIDER_URLS, Agent
from kirto.engine.agent.entries import Run, TurnCompleted
from kirto.engine.agent.replies import Reply, read_reply
from kirto.engine.agent.schemas import schema_fault
from kirto.engine.agent.tools import ANY_ARGUMENTS
from kirto.engine.semantics import under
from kirto.engine.values import Value

if TYPE_CHECKING:
    from kirto.connectors.wire import Wire

TURN, LISTING = "agent:turn", "agent:tools"
# Each module is a `providers.request.Provider`. Its namesake in kirto.engine.agent.replies reads the reply.
PROVIDERS = {name: f"kirto.connectors.providers.{name.replace('-', '_')}" for name in PROVIDER_URLS}


def turn_of(agent: Agent, run: Run, semantics: int) -> Turn:
    assert run.start is not None
    return Turn(
        number=run.turn,
        instruction=run.start.instruction,
        conversation=tuple(run.conversation),
        tools=tuple(run.tools[name] for name in run.offered),
        prefix_changed=run.prefix_changed,
        model_changed=run.model_changed,
        tokens_left=agent.token_budget and agent.token_budget - run.tokens,
        has_fallback=run.fallback < len(agent.fallback_models),
        is_last_try=_is_last_try(agent, run),
        semantics=semantics,
        files=tuple(run.files),
    )


def _is_last_try(agent: Agent, run: Run) -> bool:
    """A reply that was cut off may have been a tool call, so the model is left free to make it again."""
    last = next(iter(run.conversation[-2:]), None)
    mending = isinstance(last, TurnCompleted) and last.finish == "answer" and last.turn == run.turn - 1
    return mending and run.refused >= max(agent.output_retries, 1)


def request_attributes(call: Call) -> dict[str, Any]:
    assert call.agent is not None
    provider = call.agent.provider.removesuffix("-responses")
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        # The name that the conventions had for the provider, which many back ends still read.
        "gen_ai.system": provider,
        "gen_ai.request.model": call.agent.model,
        "gen_ai.agent.name": call.agent.name,
        "gen_ai.conversation.id": call.case_id,
    }


async def _take_turn(call: Call, wire: Wire) -> Value:
    from kirto.connectors.providers import errors, request

    agent, turn = call.agent, call.inputs["turn"]
    assert agent is not None
    if turn.files:
        from kirto.connectors.providers.documents import with_documents

        turn = await with_documents(agent, turn, wire)
    with under(turn.semantics):
        response, limit = await request.send(import_module(PROVIDERS[agent.provider]), agent, turn, wire)
        raw = response.content.decode(errors="replace")
        try:
            reply = read_reply(agent.provider, raw, turn.number)
        except ValueError as error:
            message = f"The reply is not one of the {agent.provider} API ({error}): {raw}"
            raise errors.of_unreadable(response, message, turn) from None

    result = reply.result(agent.model, _estimate(turn, reply))
    tools = [{"type": "function", "name": tool.name} for tool in turn.tools]
    attributes = {**request_attributes(call), **result.pop("attributes"), "gen_ai.tool.definitions": tools}
    if limit is not None:
        attributes["gen_ai.request.max_tokens"] = limit
    return {**result, "raw": raw, "attributes": attributes}


def _estimate(turn: Turn, reply: Reply) -> dict[str, int]:
    """Four characters to a token, so that a server that reports no usage still meets the budget."""
    received = len(reply.text) + sum(len(call.name) + len(call.arguments) for call in reply.calls)
    return {"input_tokens": turn.estimated_tokens, "output_tokens": received // 4 + 1}


async def _discover(call: Call, wire: Wire) -> Value:
    assert call.connection is not None
    return [
        {
            "name": tool["name"],
            "address": f"mcp:{call.connection.name}:{tool['name']}",
            "description": tool["description"],
            "schema": ANY_ARGUMENTS if schema_fault(tool["inputSchema"]) else tool["inputSchema"],
        }
        for tool in (await mcp.probe(call, wire))["tools"]
        if tool["name"] in call.inputs["tools"]
    ]


LOOP_CONNECTORS = {
    citing.CONNECTOR.task_type: citing.CONNECTOR,
    TURN: Connector(TURN, "Model turn", "", {}, _take_turn, writes=lambda inputs: False),
    LISTING: replace(
        mcp.CONNECTOR, task_type=LISTING, inputs={}, run=_discover, writes=lambda inputs: False, timeout=15
    ),
}
