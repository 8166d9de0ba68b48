"""The `openai` provider: chat completions, so any compatible server."""

from __future__ import annotations

import json
from typing import Any

import msgspec
import openai
import openai.resources.chat
from msgspec import Struct

from kirto.connectors.encoding import for_sdk
from kirto.connectors.turns import NO_KEY, Reply, Turn
from kirto.connectors.wire import Wire, provider_error
from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import Finish, Message, Proposal, TurnCompleted

STOPS: dict[str | None, Finish] = {
    "length": "cut_off",
    "abort": "cut_off",
    "error": "cut_off",
    "content_filter": "refusal",
}
# Fields of a reply that a request does not take back. All others, such as reasoning, are echoed.
NOT_ECHOED = ("annotations", "audio", "refusal", "function_call", "tool_calls")


class _Function(Struct):
    name: str
    # Some compatible servers send an object in place of its text.
    arguments: msgspec.Raw = msgspec.Raw(b'""')


class _ToolCall(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Completion(Struct):
    choices: list[_Choice]
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None


async def send(agent: Agent, turn: Turn, wire: Wire) -> bytes:
    system = [{"role": "system", "content": turn.instruction}] if turn.instruction else []
    request: dict[str, Any] = {"model": agent.model, "messages": [*system, *map(_message, turn.conversation)]}
    if turn.tools:
        request["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": for_sdk(tool.schema),
                },
            }
            for tool in turn.tools
        ]
    if agent.max_output_tokens:
        request["max_completion_tokens"] = turn.output_limit(agent.max_output_tokens)
    if agent.temperature is not None:
        request["temperature"] = agent.temperature
    async with wire.client() as http:
        client = openai.AsyncOpenAI(
            api_key=wire.secret or NO_KEY,
            base_url=agent.url,
            max_retries=0,
            timeout=wire.timeout + 1,
            http_client=http,
        )
        try:
            response = await client.chat.completions.with_raw_response.create(**request)
        except openai.APIStatusError as error:
            raise provider_error(error.response) from None
        return bytes(response.http_response.content)


def _message(said: Message | TurnCompleted) -> dict[str, Any]:
    if isinstance(said, Message):
        role = {"role": "tool", "tool_call_id": said.call_id} if said.role == "tool" else {"role": "user"}
        return {**role, "content": said.text}
    original = json.loads(said.raw)["choices"][0]["message"]
    echo = {name: value for name, value in original.items() if value is not None and name not in NOT_ECHOED}
    if said.calls:
        echo["tool_calls"] = [
            {
                **raw,
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for raw, call in zip(original["tool_calls"], said.calls, strict=True)
        ]
    return {"content": None, **echo, "role": "assistant"}


def read(raw: str, turn: int) -> Reply:
    completion = msgspec.json.decode(raw, type=_Completion)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    message, content = choice.message, choice.message.content
    calls: list[Proposal] = []
    for index, call in enumerate(message.tool_calls or ()):
        written = bytes(call.function.arguments).decode()
        arguments = msgspec.json.decode(written) if written.startswith('"') else written
        id = call.id if call.id and all(call.id != other.id for other in calls) else f"call_{turn}_{index}"
        calls.append(Proposal(id, call.function.name, arguments))
    text = "".join(part.text for part in content) if isinstance(content, list) else content or ""
    finish = (
        "refusal" if message.refusal else STOPS.get(choice.finish_reason, "tool_calls" if calls else "answer")
    )
    prompt, answer = usage.prompt_tokens_details or _Details(), usage.completion_tokens_details or _Details()
    counts = {
        "input_tokens": usage.prompt_tokens,
        "output_tokens": usage.completion_tokens,
        "cache_read.input_tokens": prompt.cached_tokens,
        "cache_write.input_tokens": prompt.cache_write_tokens,
        "reasoning.output_tokens": answer.reasoning_tokens,
    }
    return Reply(
        completion.id, completion.model, finish, choice.finish_reason, message.refusal or text, calls, counts
    )
