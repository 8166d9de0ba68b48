"""`mcp:call`: a tool of an MCP server, over streamable HTTP, in either protocol generation."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from kirto.connectors.calls import Call, CallError, Connector, describe, take
from kirto.connectors.encoding import for_sdk
from kirto.engine.values import Value, dumps, loads, normalize

if TYPE_CHECKING:
    from mcp import Client, MCPError

    from kirto.connectors.wire import Wire

MAX_PAGES = 50
# JSON-RPC errors that do not say whether the tool ran: an internal error, a lost connection, a time-out.
UNCERTAIN = (-32603, -32000, -32001)


@asynccontextmanager
async def _session(call: Call, wire: Wire) -> AsyncIterator[Client]:
    from mcp import Client, MCPError
    from mcp.client.streamable_http import streamable_http_client

    async with wire.client() as http:
        transport = streamable_http_client(call.endpoint, http_client=http)
        try:
            async with Client(transport, cache=None, validate_tool_results=False) as client:
                yield client
        except* MCPError as group:
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            assert isinstance(error, MCPError)
            raise _failure(error, wire) from None


def _failure(error: MCPError, wire: Wire) -> CallError:
    from kirto.connectors.wire import status_error

    data = error.data if isinstance(error.data, dict) else {}
    reason = data.get("code")
    if reason == "UPSTREAM_UNREACHABLE":  # Gate's word that the call never left it
        return CallError(reason, error.message, retryable=True)
    if wire.reply is not None and wire.reply.status_code >= 500:
        return status_error(wire.reply, error.message)
    if isinstance(reason, str) and reason.isidentifier() and reason.isupper() and error.code not in UNCERTAIN:
        # A refusal of Gate's at the stage "reply" withholds the result of a call that was made.
        return CallError(reason, error.message, doubtful=data.get("stage") == "reply")
    if wire.reply is not None and not wire.reply.is_success:
        return status_error(wire.reply, error.message)
    uncertain = error.code in UNCERTAIN or error.code == -32700
    return CallError("MCP_ERROR", f"{error.message} ({error.code})", retryable=uncertain, doubtful=uncertain)


async def run(call: Call, wire: Wire) -> Value:
    tool = take(call.inputs, "tool", str)
    arguments = for_sdk(take(call.inputs, "arguments", dict, {}))
    wire.handshaking = True
    async with _session(call, wire) as client:
        wire.handshaking = False
        reply = await client.call_tool(tool, arguments)
    content = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in reply.content]
    text = "\n".join(block["text"] for block in content if block["type"] == "text")
    structured = normalize(reply.structured_content)
    if reply.is_error:
        raise CallError("TOOL_ERROR", text or dumps(structured).decode())
    if structured is None:
        with suppress(ValueError):
            structured = loads(text)
    return {"text": text, "structuredContent": structured, "content": content}


async def probe(call: Call, wire: Wire) -> Value:
    """The server's tools as it describes them now."""
    tools, cursor = [], None
    async with _session(call, wire) as client:
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if (cursor := page.next_cursor) is None:
                break
        version = client.protocol_version
    return {
        "summary": f"The server speaks MCP {version} and offers {len(tools)} tool{'s' * (len(tools) != 1)}.",
        "tools": [
            {"name": tool.name, "description": tool.description or "", "inputSchema": tool.input_schema}
            for tool in tools
        ],
    }


CONNECTOR = Connector(
    task_type="mcp:call",
    title="MCP tool",
    description="Calls a tool of an MCP server.",
    inputs={
        "properties": {
            "tool": describe("string", "Tool", "The tool's name on the server.", format="tool"),
            "arguments": describe("object", "Arguments", "A context, such as ={orderId: orderId}."),
        },
        "required": ["tool"],
    },
    result=("text", "structuredContent", "content"),
    run=run,
    expand=lambda _, tool, arguments: {"tool": tool.name, "arguments": dict(arguments)},
    probe=probe,
    timeout=60,
    modules=("mcp", "mcp.client.streamable_http"),
)
