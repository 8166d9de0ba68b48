"""The built-in connectors, and those installed under the entry point `kirto.connectors`."""

from __future__ import annotations

import logging
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from kirto.connectors.calls import Connector, describe

logger = logging.getLogger(__name__)

BUILT_IN = ("http", "openapi", "mcp", "a2a", "email", "script", "jq")

_ERRORS = describe(
    "object", "Business errors", 'Failures that a boundary event may catch, such as ={"404": "NO_ORDER"}.'
)
_AGENT = {
    "type": "agent:run",
    "title": "Run an agent",
    "description": "A model works on a prompt with the tools and inside the bounds of an agent definition.",
    "connection_type": None,
    "inputs": {
        "type": "object",
        "properties": {
            "agentRef": describe("string", "Agent", "A published agent.", format="agent"),
            "prompt": describe("string", "Prompt", "What the agent is asked.", format="multiline"),
            "files": describe(None, "Files", "A file or a list of files for it to read, such as =invoice."),
        },
        "required": ["agentRef", "prompt"],
    },
    "result": ["text", "output", "usage", "citations", "unverified"],
}
_WORKER: dict[str, Any] = {
    "type": "worker:",
    "title": "Outside worker",
    "description": "A program of yours leases the job over the API. The topic follows the colon.",
    "connection_type": None,
    "inputs": {"type": "object", "properties": {}, "required": []},
    "result": [],
}


@cache
def connectors() -> dict[str, Connector]:
    """By the type of connection that each serves."""
    found = {name: import_module(f"kirto.connectors.{name}").CONNECTOR for name in BUILT_IN}
    for point in entry_points(group="kirto.connectors"):
        try:
            connector = point.load()
            found.setdefault(connector.namespace, connector)
        except Exception:
            logger.exception("The connector %s could not be loaded", point.value)
    return found


@cache
def _document_tasks() -> dict[str, Connector]:
    """By task type. No type of connection serves them."""
    from kirto.connectors.documents import READ, RENDER

    return {each.task_type: each for each in (READ, RENDER)}


def find(task_type: str) -> Connector | None:
    if task_type.startswith("agent:"):
        from kirto.connectors.turns import LOOP_CONNECTORS

        return LOOP_CONNECTORS.get(task_type)
    if task_type in _document_tasks():
        return _document_tasks()[task_type]
    namespace, _, verb = task_type.partition(":")
    connector = connectors().get(namespace)
    # The engine cannot know an installed connector's verb, so its tools arrive as `TYPE:call`.
    return connector if connector and (connector.task_type == task_type or verb == "call") else None


def for_call(type: str) -> Connector | None:
    """As `find`, and also the reader of mailboxes, which only the server itself calls."""
    if type == "mailbox:read":
        from kirto.connectors.mailbox import CONNECTOR

        return CONNECTOR
    return find(type)


def catalogue() -> list[dict[str, Any]]:
    """Every task type, with a JSON Schema of its inputs and the fields of its result."""
    return [_AGENT, *map(_entry, [*connectors().values(), *_document_tasks().values()]), _WORKER]


def _entry(connector: Connector) -> dict[str, Any]:
    properties = {**connector.inputs.get("properties", {}), "errors": _ERRORS}
    required = list(connector.inputs.get("required", ()))
    if connector.needs_connection:
        connection = describe("string", "Connection", "A published connection.", format="connection")
        properties = {"connection": connection, **properties}
        required.insert(0, "connection")
    return {
        "type": connector.task_type,
        "title": connector.title,
        "description": connector.description,
        "connection_type": connector.namespace if connector.needs_connection else None,
        "inputs": {"type": "object", "properties": properties, "required": required},
        "result": list(connector.result),
    }
