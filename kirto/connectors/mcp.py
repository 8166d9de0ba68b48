"""`mcp:call`: a tool or a resource of an MCP server, over streamable HTTP, in either protocol generation."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from kirto.connectors import jsonrpc
from kirto.connectors.calls import Call, CallError, Connector, Inputs, describe, take
from kirto.connectors.encoding import for_sdk
from kirto.connectors.files import CallFiles
from kirto.connectors.inlining import inlined, marked
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.values import Value, dumps, loads, normalize

if TYPE_CHECKING:
    import httpx2
    from mcp import Client, MCPError
    from pydantic import BaseModel

    from kirto.connectors.wire import Wire

MAX_PAGES = 50
# The text of a longer resource is only in its file.
MAX_QUOTED_BYTES = 1_000_000
# With a header that contradicts the body, a capability that the client lacks, and an unknown revision.
NEVER_RUN = (*jsonrpc.NEVER_RUN, -32020, -32021, -32022)
# A lost connection and a time-out.
TRANSIENT = (-32000, -32001)


@asynccontextmanager
async def _session(call: Call, wire: Wire, arguments: Value = None) -> AsyncIterator[Client]:
    from mcp import Client, MCPError
    from mcp.client.streamable_http import streamable_http_client

    wire.is_write = jsonrpc.one_of("tools/call")
    async with wire.client() as http:
        http.event_hooks["request"].insert(0, partial(_with_exact_arguments, wire, arguments))
        transport = streamable_http_client(call.endpoint, http_client=http, max_sse_event_size=None)
        try:
            async with Client(transport, cache=None, validate_tool_results=False) as client:
                yield client
        except* MCPError as group:
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            assert isinstance(error, MCPError)
            raise _failure(error, wire) from None


async def _with_exact_arguments(wire: Wire, arguments: Value, request: httpx2.Request) -> None:
    """The SDK has written the arguments' numbers as floats."""
    import httpx2

    if wire.is_write(request):
        message = loads(request.content)
        message["params"]["arguments"] = arguments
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
    from kirto.connectors.wire import MAX_MESSAGE_BYTES

    wire.sent, wire.reply_limit = False, MAX_MESSAGE_BYTES
    if _reads_resource(call.inputs):
        async with _session(call, wire) as client:
            read = await client.read_resource(take(call.inputs, "resource", str))
        content = [{"type": "resource", "resource": _as_json(each)} for each in read.contents]
        return _result(content, None, wire)
    tool = take(call.inputs, "tool", str)
    arguments = await inlined(take(call.inputs, "arguments", dict, {}), wire.files)
    async with _session(call, wire, arguments) as client:
        reply = await client.call_tool(tool, for_sdk(arguments))
    content = [_as_json(block) for block in reply.content]
    exact = jsonrpc.result_in(wire.writes[-1] if wire.writes else None) or {}
    structured = exact.get("structuredContent", normalize(reply.structured_content))
    if reply.is_error:
        raise CallError("TOOL_ERROR", _text(content) or dumps(structured).decode())
    return _result(content, structured, wire)


def _reads_resource(inputs: Inputs) -> bool:
    return inputs.get("tool") is None and inputs.get("resource") is not None


def _as_json(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _text(content: list[dict[str, Any]]) -> str:
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def _result(content: list[dict[str, Any]], structured: Value, wire: Wire) -> Value:
    from kirto.connectors.wire import within_limit

    files = [file for block in content if (file := _file_from(block, wire.files))]
    within_limit(content)
    if structured is None:
        with suppress(ValueError):
            structured = loads(_text(content))
    return {"text": _text(content), "structuredContent": structured, "content": content, "files": files}


def _file_from(block: dict[str, Any], files: CallFiles) -> Value:
    """Takes the bytes out of the block. The text of a resource stays there too, unless it is long."""
    part = block.get("resource", block)
    if (encoded := part.pop("blob", part.pop("data", None))) is not None:
        try:
            content = b64decode("".join(encoded.split()) + "==", altchars=b"-_")
        except ValueError:
            raise CallError("INVALID_REPLY", f"The reply's {block['type']} is not base64.") from None
    elif part is not block:
        content = part["text"].encode()
        if len(content) > MAX_QUOTED_BYTES:
            del part["text"]
    else:
        return None
    name = unquote(part.get("uri", "").partition("?")[0].rstrip("/").rpartition("/")[2]) or block["type"]
    block["file"] = files.add(name, content, part.get("mimeType", ""))
    return block["file"]


def expand(_connection: Connection, tool: ToolSpec, arguments: Inputs) -> Inputs:
    return {"tool": tool.name, "arguments": marked(dict(arguments), tool.input_schema or {}, "resource")}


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
    description="Calls a tool of an MCP server, or reads one of its resources.",
    inputs={
        "properties": {
            "tool": describe("string", "Tool", "The tool's name on the server.", format="tool"),
            "arguments": describe("object", "Arguments", "A context, such as ={orderId: orderId}."),
            "resource": describe("string", "Resource", "In place of a tool, the URI of a resource to read."),
        },
    },
    result=("text", "structuredContent", "content", "files"),
    run=run,
    writes=lambda inputs: not _reads_resource(inputs),
    expand=expand,
    probe=probe,
    timeout=60,
    modules=("mcp", "mcp.client.streamable_http"),
)
