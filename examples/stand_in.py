"""A rule-based stand-in for a language model, behind the chat completions protocol.

An example supplies the rules: a function from the conversation so far to an answer or to tool calls.
"""

import asyncio
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

MODEL = "rule-based-stand-in"
LABEL = "(Written by a rule-based stand-in, not by a language model.)"


@dataclass(frozen=True)
class Conversation:
    instruction: str
    prompt: str
    tools: list[str]
    # The calls made so far, oldest first: the tool's name and its result.
    results: list[tuple[str, Any]]

    def result(self, tool: str) -> Any:
        """The latest result of the tool, or None."""
        return next((result for name, result in reversed(self.results) if name.endswith(tool)), None)

    def offered(self, tool: str) -> str | None:
        return next((name for name in self.tools if name.endswith(tool)), None)


# Text is the answer; a list holds the tool calls, as name and arguments.
Reply = str | list[tuple[str, dict[str, Any]]]


def routes(rules: Callable[[Conversation], Reply]) -> list[Route]:
    async def complete(request: Request) -> JSONResponse:
        try:
            body = await request.json()
            reply = rules(_conversation(body))
        except (AttributeError, KeyError, TypeError, ValueError):
            error = {"message": "Expected a chat completion request.", "type": "invalid_request_error"}
            return JSONResponse({"error": error}, 400)
        # Long enough to watch a case move.
        await asyncio.sleep(float(os.environ.get("KIRTO_DEMO_THINKING_SECONDS", "0.4")))
        return JSONResponse(_completion(body, reply))

    return [Route("/v1/chat/completions", complete, methods=["POST"])]


def _conversation(body: dict[str, Any]) -> Conversation:
    def said(role: str) -> str:
        return "\n".join(str(message["content"]) for message in messages if message["role"] == role)

    messages = body["messages"]
    names = {call["id"]: call["function"]["name"] for one in messages for call in one.get("tool_calls", ())}
    results = [
        (names[one["tool_call_id"]], _parsed(one["content"])) for one in messages if one["role"] == "tool"
    ]
    tools = [tool["function"]["name"] for tool in body.get("tools", ())]
    return Conversation(said("system"), said("user"), tools, results)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _completion(body: dict[str, Any], reply: Reply) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply}
    if isinstance(reply, list):
        message["content"] = None
        message["tool_calls"] = [
            {
                "id": f"call_{uuid4().hex[:12]}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for name, arguments in reply
        ]
    # It has no tokenizer, so it counts four characters as a token.
    read, written = len(json.dumps(body)) // 4, len(json.dumps(message)) // 4
    finish = "tool_calls" if isinstance(reply, list) else "stop"
    return {
        "id": f"chatcmpl-{uuid4().hex[:12]}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": MODEL,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }
