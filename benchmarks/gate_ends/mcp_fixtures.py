"""An MCP server, on the official SDK, with the fixtures that the conformance suite asks for."""

import asyncio
import base64
import json
import warnings
from collections.abc import Callable
from typing import Annotated, Any

from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.streamable_http import EventCallback, EventMessage, EventStore
from mcp_types import (
    CallToolResult,
    Completion,
    EmptyResult,
    InputRequiredResult,
    SamplingMessage,
    SetLevelRequestParams,
    SubscribeRequestParams,
    TextContent,
    UnsubscribeRequestParams,
)
from pydantic import Field

# The suite covers features that the newest revision deprecates.
warnings.filterwarnings("ignore", message=".*deprecated.*")
server = MCPServer("fixtures", version="1", log_level="CRITICAL")
Ctx = Context[Any, Any]

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
WAV = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQAAAAA="
TEXT = {"type": "text", "text": "This is a simple text response for testing."}
IMAGE = {"type": "image", "data": PNG, "mimeType": "image/png"}


def tool(function: Callable[..., Any], name: str | None = None) -> None:
    server.add_tool(function, name, description="A fixture.", structured_output=False)


def embedded(uri: str) -> dict[str, Any]:
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Embedded."}}


def form(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def constant(name: str, *content: dict[str, Any]) -> None:
    def answer() -> CallToolResult:
        return CallToolResult.model_validate({"content": content})

    tool(answer, name)


constant("test_simple_text", TEXT)
constant("test_image_content", IMAGE)
constant("test_audio_content", {"type": "audio", "data": WAV, "mimeType": "audio/wav"})
constant("test_embedded_resource", embedded("test://embedded-resource"))
constant("test_multiple_content_types", TEXT, IMAGE, embedded("test://mixed-content-resource"))


@tool
def test_error_handling() -> str:
    raise ToolError("This tool always fails.")


@tool
def test_custom_headers(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return region


async def logs(ctx: Ctx) -> str:
    for message in ("Tool execution started", "Tool processing data", "Tool execution completed"):
        await ctx.info(message)
        await asyncio.sleep(0.05)
    return "Logged."


async def progresses(ctx: Ctx) -> str:
    for done in (0, 50, 100):
        await ctx.report_progress(done, 100)
        await asyncio.sleep(0.05)
    return "Done."


tool(logs, "test_tool_with_logging")
tool(logs, "test_logging_tool")
tool(progresses, "test_tool_with_progress")
tool(progresses, "test_streaming_elicitation")


@tool
async def test_trigger_tool_change(ctx: Ctx) -> str:
    await ctx.notify_tools_changed()
    return "Announced."


@tool
async def test_trigger_prompt_change(ctx: Ctx) -> str:
    await ctx.notify_prompts_changed()
    return "Announced."


@tool
def test_missing_capability(ctx: Ctx) -> str:
    if ctx.client_capabilities is None or ctx.client_capabilities.sampling is None:
        raise MCPError(-32021, "This tool needs sampling.", {"requiredCapabilities": {"sampling": {}}})
    return "The client can sample."


@tool
async def test_reconnection(ctx: Ctx) -> str:
    await ctx.close_sse_stream()
    await asyncio.sleep(0.2)
    return "Sent after the stream was closed."


# Requests from the server to the client, within a session.


@tool
async def test_sampling(prompt: str, ctx: Ctx) -> str:
    message = SamplingMessage(role="user", content=TextContent(text=prompt))
    reply = await ctx.session.create_message([message], max_tokens=100, related_request_id=ctx.request_id)
    return f"LLM response: {reply.content}"


async def elicit(ctx: Ctx, message: str, schema: dict[str, Any]) -> str:
    reply = await ctx.session.elicit_form(message, schema, related_request_id=ctx.request_id)
    return f"Elicitation completed: action={reply.action}, content={json.dumps(reply.content)}"


@tool
async def test_elicitation(message: str, ctx: Ctx) -> str:
    return await elicit(ctx, message, form(username={"type": "string"}, email={"type": "string"}))


@tool
async def test_elicitation_sep1034_defaults(ctx: Ctx) -> str:
    schema = form(
        name={"type": "string", "default": "John Doe"},
        age={"type": "integer", "default": 30},
        score={"type": "number", "default": 95.5},
        status={"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
        verified={"type": "boolean", "default": True},
    )
    return await elicit(ctx, "Confirm these.", schema)


@tool
async def test_elicitation_sep1330_enums(ctx: Ctx) -> str:
    plain = {"type": "string", "enum": ["option1", "option2", "option3"]}
    titled = [{"const": f"value{n}", "title": f"Value {n}"} for n in (1, 2, 3)]
    schema = form(
        untitledSingle=plain,
        titledSingle={"type": "string", "oneOf": titled},
        legacyEnum={"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
        untitledMulti={"type": "array", "items": plain},
        titledMulti={"type": "array", "items": {"anyOf": titled}},
    )
    return await elicit(ctx, "Choose.", schema)


# The same without a session: the result asks for input, and the client calls again.


def question(field: str, kind: str = "string") -> dict[str, Any]:
    schema = form(**{field: {"type": kind}}) | {"required": [field]}
    return {
        "method": "elicitation/create",
        "params": {"message": f"What is {field}?", "requestedSchema": schema},
    }


SAMPLE = {
    "method": "sampling/createMessage",
    "params": {"messages": [{"role": "user", "content": TEXT}], "maxTokens": 50},
}
ROOTS = {"method": "roots/list", "params": {}}


def rounds(ctx: Ctx, *asked: dict[str, Any]) -> str | InputRequiredResult:
    done = int(ctx.request_state or 0)
    done += asked[done].keys() <= (ctx.input_responses or {}).keys()
    if done == len(asked):
        return f"state-ok: {ctx.input_responses}"
    return InputRequiredResult.model_validate({"inputRequests": asked[done], "requestState": str(done)})


def asking(name: str, *asked: dict[str, Any]) -> None:
    def ask(ctx: Ctx) -> str | InputRequiredResult:
        return rounds(ctx, *asked)

    tool(ask, f"test_input_required_result_{name}")


asking("elicitation", {"user_name": question("name")})
asking("sampling", {"capital_question": SAMPLE})
asking("list_roots", {"client_roots": ROOTS})
asking("request_state", {"confirm": question("ok", "boolean")})
asking("tampered_state", {"confirm": question("ok", "boolean")})
asking("multiple_inputs", {"user_name": question("name"), "greeting": SAMPLE, "client_roots": ROOTS})
asking("multi_round", {"step1": question("name")}, {"step2": question("color")})


@tool
def test_input_required_result_capabilities(ctx: Ctx) -> str | InputRequiredResult:
    offers = {"sampling": SAMPLE, "elicitation": question("name")}
    return rounds(
        ctx, {name: ask for name, ask in offers.items() if getattr(ctx.client_capabilities, name, None)}
    )


@server.prompt(description="A fixture.")
def test_input_required_result_prompt(ctx: Ctx) -> str | InputRequiredResult:
    return rounds(ctx, {"user_context": question("context")})


@server.prompt(description="A fixture.")
def test_simple_prompt() -> str:
    return "This is a simple prompt for testing."


@server.prompt(description="A fixture.")
def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    return f"Prompt with arguments: arg1='{arg1}', arg2='{arg2}'"


@server.prompt(description="A fixture.")
def test_prompt_with_embedded_resource(resourceUri: str) -> list[dict[str, Any]]:
    return [{"role": "user", "content": content} for content in (embedded(resourceUri), TEXT)]


@server.prompt(description="A fixture.")
def test_prompt_with_image() -> list[dict[str, Any]]:
    return [{"role": "user", "content": content} for content in (IMAGE, TEXT)]


@server.resource("test://static-text", description="A fixture.", mime_type="text/plain")
def static_text() -> str:
    return "This is the content of the static text resource."


@server.resource("test://static-binary", description="A fixture.", mime_type="image/png")
def static_binary() -> bytes:
    return base64.b64decode(PNG)


@server.resource("test://template/{id}/data", description="A fixture.", mime_type="application/json")
def templated(id: str) -> str:
    return json.dumps({"id": id, "templateTest": True, "data": f"Data for ID: {id}"})


@server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
async def complete(reference: Any, argument: Any, context: Any) -> Completion:
    return Completion(values=["paris"])


async def accept(context: Any, params: Any) -> EmptyResult:
    return EmptyResult()


# MCPServer has no decorator for these methods of the older revisions.
server._lowlevel_server.add_request_handler("logging/setLevel", SetLevelRequestParams, accept)
server._lowlevel_server.add_request_handler("resources/subscribe", SubscribeRequestParams, accept)
server._lowlevel_server.add_request_handler("resources/unsubscribe", UnsubscribeRequestParams, accept)


class Events(EventStore):
    """Lets a client resume a stream with Last-Event-ID."""

    def __init__(self) -> None:
        self.kept: list[tuple[str, Any]] = []

    async def store_event(self, stream_id: str, message: Any) -> str:
        self.kept.append((stream_id, message))
        return str(len(self.kept))

    async def replay_events_after(self, last_event_id: str, send_callback: EventCallback) -> str:
        last = int(last_event_id)
        for id, (stream, message) in enumerate(self.kept[last:], last + 1):
            if stream == self.kept[last - 1][0] and message is not None:
                await send_callback(EventMessage(message, str(id)))
        return self.kept[last - 1][0]


app = server.streamable_http_app(event_store=Events(), retry_interval=100)
