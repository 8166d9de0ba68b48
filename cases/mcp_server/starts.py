"""A tool for each definition that the user can start. Whatever their role, it keeps to the start form."""

import re
from functools import partial
from hashlib import sha256
from typing import Any

from msgspec.structs import replace

from cases.inbox import start_forms
from cases.mcp_server.lookups import status_of
from cases.mcp_server.tool import Tool
from cases.models import Case
from cases.refusals import refusals
from cases.stepping.new_case import start_case
from kirto.accounts.models import User
from kirto.api.fields import ExactText, Variables
from kirto.api.requests import TypedRequest, field, validated
from kirto.engine import Definition, Models, Reference
from kirto.engine.extensions.case_settings import declared_inputs
from kirto.engine.inputs import StartCase
from kirto.engine.verdicts import APPROVED
from kirto.forms import submissions
from kirto.forms.json_schema import Schema, schema_of
from modeler.pinning import pins_for, source

# The longest name that every model provider takes.
MAX_NAME = 64
THROUGH_MCP = "Started by an assistant, through MCP."

_TYPES = {"string": "string", "number": "number", "boolean": "boolean", "list": "array", "context": "object"}
_BUSINESS_KEY = {"type": "string", "description": "A reference to find the case by, such as an order number."}
_IDEMPOTENCY_KEY = {
    "type": "string",
    "description": "Any new random text. Repeating the call with the same one starts no second case.",
}


class _Start(TypedRequest):
    variables: Variables
    business_key: ExactText | None = field(default=None, allow_null=True, allow_blank=True)
    idempotency_key: ExactText | None = field(default=None, allow_null=True, allow_blank=True)


def start_tools(user: User) -> list[Tool]:
    tools = []
    for each in start_forms.startable(user):
        reference, pins = pins_for(each["key"], each["kind"])
        name = _name_of(reference, reference.kind == "case" and pins_for(reference.key)[0] != reference)
        tools.append(_tool(name, user, Models(pins, source), reference))
    return tools


def _name_of(reference: Reference, is_shadowed: bool) -> str:
    """A key that cannot be a name as it is, or that a process has too, gets a digest to tell it apart."""
    name = f"start_{reference.key}"
    fitted = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if fitted == name and len(name) <= MAX_NAME and not is_shadowed:
        return name
    return f"{fitted[: MAX_NAME - 9]}_{sha256(str(reference).encode()).hexdigest()[:8]}"


def _tool(name: str, user: User, models: Models, reference: Reference) -> Tool:
    definition = models.definition(reference.kind, reference.key)
    form = submissions.start_form(models, definition)
    schema = schema_of(form) if form else _declared(definition)
    schema["properties"].pop(APPROVED, None)
    own = {"idempotency_key": _IDEMPOTENCY_KEY}
    own |= {} if definition.settings.key else {"business_key": _BUSINESS_KEY}
    own = {name: each for name, each in own.items() if name not in schema["properties"]}
    required = [each for each in schema.pop("required", ()) if each != APPROVED]
    required += ["business_key"] if definition.settings.unique and "business_key" in own else []
    schema |= {"properties": schema["properties"] | own} | ({"required": required} if required else {})
    title = definition.name or reference.key
    description = f"Start a new case of '{title}'. It goes on by itself, and asks people for any approval."
    description += "" if form else " Each argument becomes a variable of the case."
    return Tool(name, f"Start {title}", description, schema, partial(_start, user, reference, own), True)


def _declared(definition: Definition) -> Schema:
    properties = {
        name: {"type": _TYPES[kind]}
        if (kind := str(type).partition("<")[0]) in _TYPES
        else {"description": f"Of the type {type}."}
        for name, type in declared_inputs(definition.settings.inputs).items()
    }
    return {"type": "object", "properties": properties, "additionalProperties": True}


def _start(user: User, reference: Reference, own: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
    variables = {name: value for name, value in sent.items() if name not in own}
    asked = validated(_Start, {name: sent[name] for name in own if name in sent} | {"variables": variables})

    def screen(start: StartCase) -> StartCase:
        start = start_forms.admitted(user, start, bypass=False)
        start_forms.refuse_approval(start)
        return replace(start, why=THROUGH_MCP)

    with refusals():
        id = start_case(
            reference,
            asked.variables,
            user.username,
            asked.business_key or None,
            idempotency_key=asked.idempotency_key or None,
            screen=screen,
        )
    return status_of(Case.objects.get(id=id), user)
