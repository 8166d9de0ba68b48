"""Decides whether a reply with no tool calls is the agent's answer."""

import re

from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import TurnCompleted
from kirto.engine.agent.schemas import violations
from kirto.engine.values import Value, dumps, loads

FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class NotAnAnswer(Exception):
    """The text is said to the model, which may try again."""


def schema_instruction(agent: Agent) -> str:
    if agent.output_schema is None:
        return ""
    schema = dumps(agent.output_schema).decode()
    return f"Give your final answer as JSON alone, with no other text, that fits this JSON Schema: {schema}"


def read_answer(agent: Agent, reply: TurnCompleted) -> dict[str, Value]:
    if reply.finish == "cut_off":
        raise NotAnAnswer("The reply was cut off before its end, and was discarded. It must be shorter.")
    text = reply.text.strip()
    if not text:
        raise NotAnAnswer("The reply was empty.")
    if agent.output_schema is None:
        return {"text": reply.text}
    try:
        output = loads(fenced[1] if (fenced := FENCED.fullmatch(text)) else text)
    except ValueError:
        raise NotAnAnswer("The answer is not JSON. It must be JSON alone, with no other text.") from None
    if found := violations(output, agent.output_schema):
        raise NotAnAnswer(f"The answer does not satisfy the JSON Schema: {'; '.join(found)}.")
    return {"text": reply.text, "output": output}
