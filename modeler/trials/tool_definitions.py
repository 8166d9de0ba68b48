"""Writes an MCP server's tool definitions into a connection's file as it is published.

A definition that the previous version pinned is kept, so that deploying again never adopts a changed server
unseen: that takes an approval in the editor, or a file with its own `toolDefinitions`. A tool with no
definition from the file, the previous version or the server stops the deployment.
"""

import json
from decimal import Decimal
from typing import Any

import msgspec

from kirto.accounts import secrets
from kirto.accounts.models import User
from kirto.calls.authority import ServerAuthority
from kirto.connectors import Succeeded
from kirto.engine.agent import Connection
from kirto.engine.agent.schemas import schema_fault
from kirto.engine.models import content_hash
from kirto.engine.values import dumps
from modeler.checking import FileProblem
from modeler.files import ModelFile, type_of
from modeler.pinning import latest_pins
from modeler.trials import published
from modeler.trials.connection_probe import reach

SECONDS = 5


def pin_tools(file: ModelFile, by: User | None) -> tuple[ModelFile, list[FileProblem]]:
    """The file with a definition for each MCP tool that it lists, and a problem for those that have none."""
    if file.document.errors or type_of(file.name) != "connection":
        return file, []
    connection = file.document.definitions[0].model
    wanted = [name for name in connection.tool_names if connection.spec(name) is None]
    if connection.type != "mcp" or not wanted:
        return file, []
    found, faults = _previous(connection), list[str]()
    if unknown := [name for name in wanted if name not in found]:
        served, faults = _ask_server(connection, unknown, by)
        found |= served
    if added := [found[name] for name in wanted if name in found]:
        written = json.loads(file.content, parse_float=Decimal)
        written["toolDefinitions"] = [*(written.get("toolDefinitions") or ()), *added]
        file = ModelFile.read(file.name, msgspec.json.format(dumps(written)) + b"\n", file.draft)
    # An earlier release published tools unpinned. The same file again makes no new version.
    unchanged = any(pin.hash == content_hash(file.content) for pin in latest_pins("connection"))
    severity = "warning" if unchanged else "error"
    return file, [FileProblem(file.name, severity, "tools", None, fault) for fault in faults]


def _previous(connection: Connection) -> dict[str, Any]:
    return {
        tool.name: {"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}
        | ({"outputSchema": tool.output_schema} if tool.output_schema else {})
        for earlier in published.connections()
        if (earlier.name, earlier.endpoint) == (connection.name, connection.endpoint)
        for tool in earlier.tool_definitions
    }


def _ask_server(
    connection: Connection, names: list[str], by: User | None
) -> tuple[dict[str, Any], list[str]]:
    """The server's definitions of these tools, and why the others have none."""
    publishing = all(secrets.may_pair(name, by) for name in connection.secret_refs)
    outcome = reach(connection, ServerAuthority(publishing=publishing), SECONDS)
    if not isinstance(outcome, Succeeded):
        return {}, [
            f"{', '.join(map(repr, names))} cannot be pinned, as the server could not be asked: "
            f"{outcome.message.rstrip('.')}. Try again, or put the definitions in toolDefinitions."
        ]
    served = {tool["name"]: tool for tool in outcome.result["tools"]}
    found, faults = {}, []
    for name in names:
        if name not in served:
            has = ", ".join(list(served)[:20]) or "none"
            faults.append(f"'{name}' cannot be pinned, as the server has no such tool; it has {has}")
        elif fault := schema_fault(served[name]["inputSchema"]):
            faults.append(f"'{name}' cannot be pinned, as its inputSchema is not a JSON Schema: {fault}")
        else:
            found[name] = served[name]
    return found, faults
