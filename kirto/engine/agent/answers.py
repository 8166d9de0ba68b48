"""Decides whether a reply with no tool calls is the agent's answer."""

import re

from kirto.engine.agent.definitions import Agent, Schema
from kirto.engine.agent.entries import TurnCompleted
from kirto.engine.agent.schemas import violations
from kirto.engine.values import Value, dumps, loads

FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
# The field that a citing answer has beside those of its schema.
CITATIONS = "_citations"
_CITED: Schema = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {
            "field": {"type": "string"},
            "file": {"type": ["string", "null"]},
            "page": {"type": ["integer", "null"], "minimum": 1, "maximum": 1_000_000},
            "words": {"type": ["string", "null"], "maxLength": 1000},
        },
        "required": ["field", "words"],
    },
}
_HOW_TO_CITE = (
    f'Add to that object the field "{CITATIONS}": a list that says where you read the value of each field,'
    ' such as [{"field": "total", "file": "file:1", "page": 2, "words": "Total due 120.00"}]. Name an inner'
    ' field like "lines.0.amount", and the document by its id. Count pages from 1. "words" is one short,'
    " unbroken passage that holds the value, copied exactly. Leave out a field that no document gives."
)


class NotAnAnswer(Exception):
    """The text is said to the model, which may try again."""


def schema_instruction(agent: Agent) -> str:
    if agent.output_schema is None:
        return ""
    schema = dumps(agent.output_schema).decode()
    asked = f"Give your final answer as JSON alone, with no other text, that fits this JSON Schema: {schema}"
    return f"{asked}\n\n{_HOW_TO_CITE}" if agent.citations else asked


def reply_schema(agent: Agent) -> Schema | None:
    """What a provider can hold the reply to."""
    schema = agent.output_schema
    if schema is None or not agent.citations:
        return schema
    types = {name: {"type": rule["type"]} for name, rule in _CITED["items"]["properties"].items()}
    closed = {"properties": types, "required": list(types), "additionalProperties": False}
    cited = {CITATIONS: _CITED | {"items": _CITED["items"] | closed}}
    required = [*schema.get("required", ()), CITATIONS]
    return schema | {"properties": schema.get("properties", {}) | cited, "required": required}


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
    cited = {}
    if agent.citations and isinstance(output, dict) and CITATIONS in output:
        cited[CITATIONS] = output.pop(CITATIONS)
    found = violations(output, agent.output_schema)
    if agent.citations:
        found += violations(cited, {"properties": {CITATIONS: _CITED}, "required": [CITATIONS]})
    if found:
        raise NotAnAnswer(f"The answer does not satisfy the JSON Schema: {'; '.join(found)}.")
    return {"text": reply.text, "output": output, **cited}
