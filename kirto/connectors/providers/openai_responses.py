"""The `openai-responses` provider: OpenAI's Responses API.

The provider is asked to store nothing, so each request holds the whole conversation, and the model's
reasoning goes back to it as the encrypted items that it sent. Only the model that wrote those can read them.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import httpx2

from kirto.connectors.providers import openai
from kirto.connectors.providers.request import Body
from kirto.connectors.providers.turn import Part, Turn, echoed_arguments
from kirto.connectors.wire import Wire
from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import Message, TurnCompleted

LIMIT, DEFAULT_LIMIT = "max_output_tokens", None


def body(agent: Agent, turn: Turn) -> Body:
    request: Body = {
        "model": agent.model,
        "input": [item for said in turn.conversation for item in _items(said, turn)],
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if turn.instruction:
        request["instructions"] = turn.instruction
    if turn.tools:
        # Strict, which is the default here, would make every optional parameter a required one.
        request["tools"] = [
            {"type": "function", "parameters": None, **openai.function(agent, tool), "strict": False}
            for tool in turn.tools
        ]
    if agent.temperature is not None:
        request["temperature"] = agent.temperature
    if agent.reasoning_effort:
        request["reasoning"] = {"effort": agent.reasoning_effort}
    return request


def held_to(schema: Body) -> Body:
    format = {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}
    return {"tool_choice": "none", "text": {"format": format}}


async def post(agent: Agent, body: Body, wire: Wire) -> httpx2.Response:
    return await openai.post(agent, body, wire, "/responses")


def _part(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if part.is_picture:
        return {"type": "input_image", "image_url": part.url, "detail": "auto"}
    return {"type": "input_file", "filename": openai.PDF_NAME, "file_data": part.url}


def _items(said: Message | TurnCompleted, turn: Turn) -> Iterator[dict[str, Any]]:
    if isinstance(said, Message):
        parts = turn.parts(said)
        content = [_part(each) for each in parts] if parts[1:] else parts[0]
        if said.role == "tool":
            yield {"type": "function_call_output", "call_id": said.call_id, "output": content}
        else:
            yield {"role": "user", "content": content}
        return
    output, calls = json.loads(said.raw)["output"], iter(said.calls)
    # A reasoning item with only an id refers to something that the provider has not stored.
    whole = said.turn >= turn.model_changed and all(
        item.get("encrypted_content") or item.get("content") for item in output if item["type"] == "reasoning"
    )
    for item in output:
        echo = {name: value for name, value in item.items() if value is not None}
        if item["type"] == "function_call":
            call = next(calls)
            echo |= {"call_id": call.id, "arguments": echoed_arguments(call)}
        if whole:
            yield echo
        # An item that has its id is refused without the reasoning that went before it.
        elif item["type"] == "function_call":
            yield {name: value for name, value in echo.items() if name != "id"}
        elif item["type"] == "message":
            text = "".join(part.get("text", "") for part in item.get("content") or ())
            yield {"role": "assistant", "content": text} | (
                {"phase": echo["phase"]} if "phase" in echo else {}
            )
