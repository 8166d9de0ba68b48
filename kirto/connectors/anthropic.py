"""The `anthropic` provider: the Messages API.

Replies are echoed block for block. Newer models bind a thinking block to the tools that were offered
when it was written, so once case mode changes the tools, the thinking of earlier turns is left out.
"""

from __future__ import annotations

import json
from typing import Any

import anthropic
import anthropic.resources.messages
import msgspec
from msgspec import Struct

from kirto.connectors.encoding import for_sdk
from kirto.connectors.turns import NO_KEY, Reply, Turn
from kirto.connectors.wire import Wire, provider_error
from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import Finish, Message, Proposal, TurnCompleted

MAX_TOKENS = 8192
FINISHED = ("end_turn", "stop_sequence", "tool_use")
THINKING = ("thinking", "redacted_thinking")


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: msgspec.Raw = msgspec.Raw(b"{}")


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None


class _Message(Struct):
    content: list[_Block]
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: _Usage | None = None


async def send(agent: Agent, turn: Turn, wire: Wire) -> bytes:
    request: dict[str, Any] = {
        "model": agent.model,
        "max_tokens": turn.output_limit(agent.max_output_tokens or MAX_TOKENS),
        "messages": _messages(turn),
    }
    if turn.instruction:
        request["system"] = turn.instruction
    if turn.tools:
        request["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": for_sdk(tool.schema)}
            for tool in turn.tools
        ]
    async with wire.client() as http:
        client = anthropic.AsyncAnthropic(
            api_key=wire.secret or NO_KEY,
            # The SDK adds /v1 itself, and people write it as they do for OpenAI.
            base_url=agent.url.rstrip("/").removesuffix("/v1"),
            max_retries=0,
            timeout=wire.timeout + 1,
            http_client=http,
        )
        try:
            response = await client.messages.with_raw_response.create(**request)
        except anthropic.APIStatusError as error:
            raise provider_error(error.response) from None
        return bytes(await response.http_response.aread())


def _messages(turn: Turn) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    for said in turn.conversation:
        if isinstance(said, TurnCompleted):
            blocks = json.loads(said.raw)["content"]
            if said.turn < turn.tools_changed:
                blocks = [block for block in blocks if block["type"] not in THINKING]
            messages.append({"role": "assistant", "content": blocks})
        elif messages and messages[-1]["role"] == "user":
            messages[-1]["content"].append(_block(said))
        else:
            messages.append({"role": "user", "content": [_block(said)]})
    return messages


def _block(message: Message) -> dict[str, Any]:
    if message.role == "user":
        return {"type": "text", "text": message.text}
    return {
        "type": "tool_result",
        "tool_use_id": message.call_id,
        "content": message.text,
        "is_error": message.error,
    }


def read(raw: str, turn: int) -> Reply:
    message = msgspec.json.decode(raw, type=_Message)
    uses = [block for block in message.content if block.type == "tool_use"]
    calls = [Proposal(block.id, block.name, bytes(block.input).decode()) for block in uses]
    text = "".join(block.text for block in message.content if block.type == "text")
    finish: Finish = "tool_calls" if calls else "answer"
    if message.stop_reason not in FINISHED:
        finish = "refusal" if message.stop_reason == "refusal" else "cut_off"
    usage = message.usage or _Usage()
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    counts = {
        "input_tokens": None if usage.input_tokens is None else usage.input_tokens + cached,
        "output_tokens": usage.output_tokens,
        "cache_read.input_tokens": usage.cache_read_input_tokens,
        "cache_write.input_tokens": usage.cache_creation_input_tokens,
    }
    return Reply(message.id, message.model, finish, message.stop_reason, text, calls, counts)
