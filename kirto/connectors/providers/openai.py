"""The `openai` provider: chat completions, so any compatible server."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import httpx2
import openai

from kirto.connectors.providers.gemini_schemas import for_gemini, is_gemini
from kirto.connectors.providers.request import Body, client_options, key_headers
from kirto.connectors.providers.tool_schemas import fitted
from kirto.connectors.providers.turn import Part, Turn, echoed_arguments
from kirto.connectors.wire import Wire
from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import Message, Tool, TurnCompleted

LIMIT, DEFAULT_LIMIT = "max_completion_tokens", None
# Fields of a reply that a request does not take back. All others, such as reasoning, are echoed.
NOT_ECHOED = ("annotations", "audio", "refusal", "function_call", "tool_calls")
# A PDF needs a name. Its own is in the tag around it, and need not end in `.pdf`.
PDF_NAME = "document.pdf"


def body(agent: Agent, turn: Turn) -> Body:
    system = [{"role": "system", "content": turn.instruction}] if turn.instruction else []
    request: Body = {"model": agent.model, "messages": [*system, *_messages(agent, turn)]}
    if turn.tools:
        request["tools"] = [{"type": "function", "function": function(agent, tool)} for tool in turn.tools]
    if agent.temperature is not None:
        request["temperature"] = agent.temperature
    if agent.reasoning_effort:
        request["reasoning_effort"] = agent.reasoning_effort
    return request


def held_to(schema: Body) -> Body:
    format = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    return {"tool_choice": "none", "response_format": format}


async def post(agent: Agent, body: Body, wire: Wire, path: str = "/chat/completions") -> httpx2.Response:
    headers = key_headers(agent, wire, openai.omit)
    async with wire.client() as http:
        options = client_options(agent, wire, "/chat/completions|/responses")
        client = openai.AsyncOpenAI(**options, http_client=http)
        try:
            return await client.post(path, body=body, cast_to=httpx2.Response, options={"headers": headers})
        except openai.APIStatusError as error:
            return error.response


def function(agent: Agent, tool: Tool) -> dict[str, Any]:
    named, schema = {"name": tool.name, "description": tool.description}, fitted(tool)
    if not is_gemini(agent):
        return {**named, "parameters": schema}
    # Gemini refuses parameters that have no properties.
    return {**named, "parameters": for_gemini(schema)} if schema["properties"] else named


def _messages(agent: Agent, turn: Turn) -> Iterator[dict[str, Any]]:
    """A tool's message can hold only text, so its PDFs and pictures follow the turn's last result."""
    waiting: list[Part] = []
    for said in turn.conversation:
        if isinstance(said, Message) and said.role == "tool":
            parts = turn.parts(said)
            if len(parts) > 1:
                waiting += turn.parts(
                    Message("user", f"That came with the call {said.call_id}.", files=said.files)
                )
            text = said.text if len(parts) > 1 else parts[0]
            yield {"role": "tool", "tool_call_id": said.call_id, "content": text}
            continue
        if waiting:
            yield _from_user(agent, waiting)
            waiting = []
        yield _from_user(agent, turn.parts(said)) if isinstance(said, Message) else _echo(said)
    if waiting:
        yield _from_user(agent, waiting)


def _from_user(agent: Agent, parts: list[Part]) -> dict[str, Any]:
    """Text alone goes as a string, which every compatible server takes."""
    return {"role": "user", "content": [_part(agent, each) for each in parts] if parts[1:] else parts[0]}


def _part(agent: Agent, part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    # Gemini knows no `file` part, and takes a PDF as it does a picture.
    if part.is_picture or is_gemini(agent):
        return {"type": "image_url", "image_url": {"url": part.url}}
    return {"type": "file", "file": {"filename": PDF_NAME, "file_data": part.url}}


def _echo(said: TurnCompleted) -> dict[str, Any]:
    original = json.loads(said.raw)["choices"][0]["message"]
    echo = {name: value for name, value in original.items() if value is not None and name not in NOT_ECHOED}
    if said.calls:
        echo["tool_calls"] = [
            {
                **raw,
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": echoed_arguments(call)},
            }
            for raw, call in zip(original["tool_calls"], said.calls, strict=True)
        ]
    return {"content": None, **echo, "role": "assistant"}
