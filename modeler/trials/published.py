"""The connections that are published, at their latest versions."""

from typing import Any

from kirto.connectors.registry import connectors
from kirto.engine.agent import Connection
from kirto.engine.agent.openapi import operations
from kirto.engine.models import definition_of
from modeler.pinning import latest_pins, source


def connections() -> list[Connection]:
    return [definition_of(pin, source).model for pin in latest_pins("connection")]


def connection_files() -> list[tuple[str, bytes]]:
    return [(pin.filename, source(pin.hash)) for pin in latest_pins("connection")]


def summary(connection: Connection) -> dict[str, Any]:
    described = operations(connection.document or {}) if connection.type == "openapi" else {}
    connector = connectors().get(connection.type)
    tools = []
    for name in connection.tool_names:
        known = described.get(name) or connection.spec(name)
        writes = connector is None or connector.writes({"method": known and known.method})
        description = known.description if known else ""
        writes = writes and name not in connection.read_only_tools
        tools.append({"name": name, "description": description, "writes": writes})
    return {
        "name": connection.name,
        "type": connection.type,
        "description": connection.description,
        "tools": tools,
    }
