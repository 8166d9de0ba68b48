"""`mcp:call`: a tool of an MCP server, over streamable HTTP, in either protocol generation."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from kirto.connectors import jsonrpc
from kirto.connectors.calls import Call, CallError, Connector, describe, take
from kirto.connectors.encoding import for_sdk
from kirto.engine.values import Value, dumps, loads, normalize

if TYPE_CHECKING:
    import httpx2
    from mcp import Client, MCPError

    from kirto.connectors.wire import Wire

MAX_PAGES = 50
# With a header that contradicts the body, a capability that the client lacks, and an unknown revision.
NEVER_RUN = (*jsonrpc.NEVER_RUN, -32020, -32021, -32022)
# A lost connection and a time-out.
TRANSIENT = (-32000, -32001)


@asynccontextmanager
async def _session(call: Call, wire: Wire) -> AsyncIterator[Client]:
    from mcp import Client, MCPError
    from mcp.client.streamable_http import streamable_http_client

    wire.is_write = jsonrpc.one_of("tools/call")
    async with wire.client() as http:
        http.event_hooks["request"].insert(0, partial(_with_exact_arguments, wire))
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


async def _with_exact_arguments(wire: Wire, request: httpx2.Request) -> None:
    """The SDK has written the arguments' numbers as floats."""
    import httpx2

    if wire.is_write(request):
        message = loads(request.content)
        message["params"]["arguments"] = take(wire.call.inputs, "arguments", dict, {})
        del request.headers["Content-Length"]
        exact = httpx2.Request(
            request.method,
            request.url,
            headers=request.headers,
            content=dumps(message),
            extensions=request.extensions,
        )
        vars(request).update(vars(exact))


def _failure(error: MCPError, wire: Wire) -> CallError:
    if said := jsonrpc.failure(wire, "MCP_ERROR", NEVER_RUN, TRANSIENT):
        return said
    retryable = error.code in (*TRANSIENT, jsonrpc.INTERNAL, -32700)
    return CallError("MCP_ERROR", f"{error.message} ({error.code})", retryable=retryable, doubtful=True)


async def run(call: Call, wire: Wire) -> Value:
    wire.sent = False
    tool = take(call.inputs, "tool", str)
    arguments = for_sdk(take(call.inputs, "arguments", dict, {}))
    async with _session(call, wire) as client:
        reply = await client.call_tool(tool, arguments)
    content = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in reply.content]
    text = "\n".join(block["text"] for block in content if block["type"] == "text")
    exact = jsonrpc.result_in(wire.writes[-1] if wire.writes else None) or {}
    structured = exact.get("structuredContent", normalize(reply.structured_content))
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
            | ({"outputSchema": tool.output_schema} if tool.output_schema else {})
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
