"""The `anthropic` provider: the Messages API.

Replies are echoed block for block. Newer models bind a thinking block to the tools and the messages that went
before it, so once those or the model change, the thinking of earlier turns is left out.
"""

from __future__ import annotations

import json
from typing import Any

import anthropic
import httpx2

from kirto.connectors.providers.request import Body, client_options, key_headers
from kirto.connectors.providers.tool_schemas import fitted
from kirto.connectors.providers.turn import Part, Turn
from kirto.connectors.wire import Wire
from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import Message, TurnCompleted

LIMIT, DEFAULT_LIMIT = "max_tokens", 8192
THINKING = ("thinking", "redacted_thinking")
LEAST_THINKING = 1024
CACHED = {"cache_control": {"type": "ephemeral"}}


def body(agent: Agent, turn: Turn) -> Body:
    request: Body = {"model": agent.model, "messages": _messages(turn)}
    if turn.instruction:
        request["system"] = [{"type": "text", "text": turn.instruction}]
    if turn.tools:
        request["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": fitted(tool)}
            for tool in turn.tools
        ]
    if agent.reasoning_effort:
        request["output_config"] = {"effort": agent.reasoning_effort}
    if "cache_control" not in agent.extra_body:
        _ask_for_caching(request)
    return request


def held_to(schema: Body) -> Body:
    format = {"type": "json_schema", "schema": schema}
    return {"tool_choice": {"type": "none"}, "output_config": {"format": format}}


async def post(agent: Agent, body: Body, wire: Wire) -> httpx2.Response:
    body = _with_room_to_answer(body)
    headers = key_headers(agent, wire, anthropic.omit)
    if betas := body.pop("betas", None):
        headers["anthropic-beta"] = ",".join(betas) if isinstance(betas, list) else str(betas)
    async with wire.client() as http:
        options = client_options(agent, wire, "/v1(/messages)?")
        client = anthropic.AsyncAnthropic(**options, http_client=http)
        try:
            return await client.post(
                "/v1/messages", body=body, cast_to=httpx2.Response, options={"headers": headers}
            )
        except anthropic.APIStatusError as error:
            return error.response


def _ask_for_caching(request: Body) -> None:
    """Cases share the tools, often the instruction too, and each turn repeats the one before.

    Writing to the cache costs extra, so the messages of an agent with no tools, which has one turn, stay out.
    """
    if "system" in request:
        request["system"][-1] |= CACHED
    if "tools" in request:
        request["tools"][-1] |= CACHED
        # The provider looks back only 20 blocks for the last turn's mark, which many calls at once exceed.
        for message in [each for each in request["messages"] if each["role"] == "user"][-2:]:
            message["content"][-1] |= CACHED


def _with_room_to_answer(body: Body) -> Body:
    """A budget for thinking must stay below the reply's bound, which the token budget may have lowered."""
    thinking, room = body.get("thinking"), body[LIMIT] - 1
    asked = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    if not isinstance(asked, int) or asked <= room:
        return dict(body)
    less = {**body["thinking"], "budget_tokens": room} if room >= LEAST_THINKING else {"type": "disabled"}
    return {**body, "thinking": less}


def _messages(turn: Turn) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    for said in turn.conversation:
        if isinstance(said, TurnCompleted):
            blocks = json.loads(said.raw)["content"]
            if said.turn < max(turn.prefix_changed, turn.model_changed):
                blocks = [block for block in blocks if block["type"] not in THINKING]
            for block in blocks:
                if block["type"] == "tool_use" and not isinstance(block.get("input"), dict):
                    block["input"] = {}
            messages.append({"role": "assistant", "content": blocks})
        elif messages and messages[-1]["role"] == "user":
            messages[-1]["content"].extend(_blocks(said, turn))
        else:
            messages.append({"role": "user", "content": _blocks(said, turn)})
    return messages


def _blocks(message: Message, turn: Turn) -> list[dict[str, Any]]:
    blocks = [_block(part) for part in turn.parts(message)]
    if message.role == "user":
        return blocks
    content = blocks if message.files else message.text
    return [
        {"type": "tool_result", "tool_use_id": message.call_id, "content": content, "is_error": message.error}
    ]


def _block(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": part.type, "data": part.base64}
    return {"type": "image" if part.is_picture else "document", "source": source}
