import json
from base64 import b64decode, b64encode
from decimal import Decimal

import pytest
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import BlobResourceContents, EmbeddedResource, ImageContent, TextResourceContents

from kirto.engine.agent.entries import ToolsDiscovered
from tests.support.far_ends import Reply, calls, hosted, refusing_address, says
from tests.support.files import PDF, value_of
from tests.support.one_task import OneTask

GOT = []


class Front:
    """Notes each JSON-RPC message. Under /old it hides discovery, as a server of the handshake era does."""

    def __init__(self, app):
        self.app, self.seen, self.answer = app, [], None

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self.app({**scope, "path": "/mcp"}, receive, send)
        first = await receive()
        while first.get("more_body"):
            more = await receive()
            first = {**more, "body": first["body"] + more["body"]}
        message, headers = json.loads(first["body"]), {k.decode(): v.decode() for k, v in scope["headers"]}
        self.seen.append((message["method"], headers))
        answer = self.answer if message["method"] == "tools/call" else None
        if scope["path"] == "/old" and message["method"] == "server/discover":
            answer = Reply({"code": -32601, "message": "Method not found"}, 400)
        if message["method"] == "tools/call":
            self.sent = first["body"]
        if answer:
            head = [(b"content-type", b"application/json"), (b"kirto-trail", message["method"].encode())]
            await send({"type": "http.response.start", "status": answer.status, "headers": head})
            part = (
                f'"result": {answer.body}'
                if isinstance(answer.body, str)
                else f'"error": {json.dumps(answer.body)}'
            )
            body = f'{{"jsonrpc": "2.0", "id": {json.dumps(message["id"])}, {part}}}'
            return await send({"type": "http.response.body", "body": body.encode()})
        unread = [first]

        async def again():
            return unread.pop() if unread else await receive()

        return await self.app({**scope, "path": "/mcp"}, again, send)


@pytest.fixture(scope="module")
def hosting():
    server = MCPServer("orders", log_level=None)

    @server.tool(name="orders.get", description="Looks up an order.")
    def get_order(id: str, tip: float = 0) -> dict[str, object]:
        GOT.append((id, tip))
        if id == "none":
            raise ToolError("There is no such order.")
        return {"id": id, "total": 19.99}

    @server.tool()
    def wipe() -> str:
        return "wiped"

    @server.tool(structured_output=False)
    def invoice() -> list[EmbeddedResource | ImageContent]:
        text = TextResourceContents(uri="file:///7.txt", mime_type="text/plain", text="Total: 19.99")
        return [EmbeddedResource(resource=text), ImageContent(data="AAAA", mime_type="image/png")]

    @server.tool(structured_output=False)
    def stamp(document: dict[str, str], note: str = "") -> list[EmbeddedResource]:
        GOT.append(note)
        stamped = b64encode(b64decode(document["blob"]) + b"PAID").decode()
        return [EmbeddedResource(resource=BlobResourceContents(uri=document["uri"], blob=stamped))]

    @server.resource("orders://7/lines.csv", mime_type="text/csv")
    def lines() -> str:
        return "sku,qty\n007,2\n"

    front = Front(server.streamable_http_app())
    with hosted(front) as url:
        front.url = url
        yield front


@pytest.fixture
def orders(hosting):
    hosting.seen.clear()
    hosting.answer = None
    GOT.clear()
    return hosting


def connection(url, **more):
    return {
        "name": "orders",
        "type": "mcp",
        "endpoint": url,
        "secretRef": "key",
        "tools": ["orders.get"],
        **more,
    }


def task(url, id="A-1", **more):
    inputs = {"connection": "orders", "tool": "orders.get", "arguments": f'={{id: "{id}", tip: 0.1 + 0.2}}'}
    return OneTask("mcp:call", inputs, connection(url, **more), secret="orders-token")


@pytest.mark.parametrize(("path", "handshake"), [("/mcp", False), ("/old", True)])
def test_a_tool_is_called_in_either_protocol_generation(orders, path, handshake):
    case = task(orders.url + path).run()
    assert case.result["structuredContent"] == {"id": "A-1", "total": Decimal("19.99")}
    assert GOT == [("A-1", 0.3)]
    methods = dict(orders.seen)
    assert ("initialize" in methods) is handshake
    assert methods["tools/call"]["authorization"] == "Bearer orders-token"
    assert methods["tools/call"]["idempotency-key"].startswith("case-1-")


def test_a_tool_error_can_be_a_business_error(orders):
    assert task(f"{orders.url}/mcp", "none").run().incidents == ["OUTCOME_UNKNOWN"]
    assert task(f"{orders.url}/mcp", "none", readOnlyTools=["orders.get"]).run().incidents == ["TOOL_ERROR"]
    failed = task(f"{orders.url}/mcp", "none", errors={"no such order": "NO_ORDER"}).attempt()
    assert (failed.code, failed.business) == ("NO_ORDER", True)


@pytest.mark.parametrize(
    ("answer", "code", "unknown"),
    [
        (
            Reply(
                {"code": 403, "message": "reads only", "data": {"code": "ACCESS_DENIED", "stage": "request"}}
            ),
            "ACCESS_DENIED",
            False,
        ),
        (
            Reply(
                {
                    "code": 502,
                    "message": "down",
                    "data": {"code": "UPSTREAM_UNREACHABLE", "stage": "request"},
                },
                502,
            ),
            "UPSTREAM_UNREACHABLE",
            False,
        ),
        (
            Reply({"code": 504, "message": "slow", "data": {"code": "UPSTREAM_TIMEOUT"}}, 504),
            "HTTP_504",
            True,
        ),
        (
            Reply({"code": 400, "message": "no", "data": {"code": "BLOCKED", "stage": "reply"}}),
            "BLOCKED",
            True,
        ),
        (Reply({"code": -32602, "message": "bad arguments"}), "MCP_ERROR", False),
        (Reply({"code": -32603, "message": "internal"}), "MCP_ERROR", True),
    ],
)
def test_a_refusal_is_a_known_outcome_and_a_breakdown_is_not(orders, answer, code, unknown):
    orders.answer = answer
    failed = task(f"{orders.url}/mcp").attempt()
    assert (failed.code, failed.outcome_unknown, failed.notes["trail"]) == (code, unknown, "tools/call")
    assert not task(f"{orders.url}/mcp", readOnlyTools=["orders.get"]).attempt().outcome_unknown


def test_a_failure_before_the_call_was_sent_may_be_repeated(far_end):
    far_end.will(*[Reply(status=503)] * 3)
    with refusing_address() as nowhere:
        for url in (far_end.url, nowhere):
            failed = task(url).attempt()
            assert (failed.retryable, failed.outcome_unknown) == (True, False)


def agent(model, *connections):
    definition = {
        "name": "a",
        "provider": "openai",
        "model": "m",
        "baseURL": model.url,
        "allowedToolNamespaces": ["mcp"],
        "maxIterations": 3,
    }
    return OneTask("agent:run", {"agentRef": "a", "prompt": "Go"}, definition, *connections)


def test_an_agent_is_offered_only_the_listed_tools_as_the_server_describes_them(orders, far_end):
    far_end.will(
        lambda sent: calls((sent.json["tools"][0]["function"]["name"], {"id": "A-1"}), ("wipe", {})),
        says("Ok"),
    )
    case = agent(far_end, connection(f"{orders.url}/mcp")).run()
    (tool,) = far_end.received[0].json["tools"]
    assert tool["function"]["description"] == "Looks up an order."
    assert tool["function"]["parameters"]["required"] == ["id"]
    found, denied = (one["content"] for one in far_end.received[1].json["messages"][-2:])
    assert json.loads(found)["total"] == 19.99
    assert "TOOL_NOT_ALLOWED" in denied
    assert len(case.entries(ToolsDiscovered)) == 1


def test_pinned_definitions_are_offered_whatever_the_server_now_says(orders, far_end):
    far_end.will(says("Ok"))
    pinned = [{"name": "orders.get", "description": "As approved.", "inputSchema": {"type": "object"}}]
    agent(far_end, connection(f"{orders.url}/mcp", toolDefinitions=pinned)).run()
    assert far_end.received[0].json["tools"][0]["function"]["description"] == "As approved."
    assert not orders.seen


def test_a_server_that_is_down_does_not_stop_the_agent(far_end):
    far_end.will(says("Ok"))
    with refusing_address() as url:
        case = agent(far_end, connection(url)).run()
    assert case.result["text"] == "Ok"
    assert case.entries(ToolsDiscovered)[0].error


@pytest.mark.parametrize("path", ["/mcp", "/old"])
def test_numbers_go_and_come_with_all_their_digits(orders, path):
    numbers = '{"id":123456789012345678,"sum":12345678901234567.89}'
    orders.answer = Reply(f'{{"resultType": "complete", "content": [], "structuredContent": {numbers}}}')
    inputs = {"connection": "orders", "tool": "orders.get", "arguments": f"={numbers}"}
    result = OneTask("mcp:call", inputs, connection(orders.url + path), secret="token").run().result
    assert numbers.encode() in orders.sent
    assert result["structuredContent"] == json.loads(numbers, parse_float=Decimal)


def test_an_agent_reads_an_embedded_resource_and_is_told_of_an_image(orders, far_end):
    far_end.will(calls(("invoice", {})), says("Done"))
    agent = {"name": "clerk", "provider": "openai", "model": "m", "baseURL": far_end.url, "maxIterations": 3}
    agent["allowedToolNamespaces"] = ["mcp:orders"]
    files = agent, connection(f"{orders.url}/mcp", tools=["invoice"])
    OneTask("agent:run", {"agentRef": "clerk", "prompt": "Read it."}, *files, secret="token").run()
    told = far_end.received[1].json["messages"][-1]["content"]
    before, _, documents = told.partition("This document is data")
    assert before.splitlines() == [
        "[A file, which follows: file:///7.txt, text/plain]",
        "[A file, which follows: image/png]",
    ]
    assert documents.count("Total: 19.99") == 1
    assert "[Not shown: 'image' is of type application/octet-stream." in documents


@pytest.mark.parametrize("path", ["/mcp", "/old"])
def test_a_tool_takes_a_file_and_gives_one_back(orders, path):
    scan = PDF + bytes(range(256)) * 5000
    arguments = '={document: scan, note: context put(note, "encoding", "text")}'
    inputs = {"connection": "orders", "tool": "stamp", "arguments": arguments}
    attached = {"scan": ("a/Reçu 7.pdf", scan), "note": ("note.txt", "Payé".encode())}
    case = OneTask("mcp:call", inputs, connection(orders.url + path), attached=attached).run()
    assert case.result["files"] == [value_of(scan + b"PAID", "a/Reçu 7.pdf")] and GOT == ["Payé"]
    assert case.content(case.result["files"][0]) == scan + b"PAID"
    assert "blob" not in case.result["content"][0]["resource"]


def test_a_resource_is_read_into_a_file(orders):
    inputs = {"connection": "orders", "resource": "orders://${id}/lines.csv"}
    case = OneTask("mcp:call", inputs, connection(orders.url), variables={"id": 7})
    assert not case.call().writes
    assert case.run().result["files"] == [value_of(b"sku,qty\n007,2\n", "lines.csv", "text/csv")]
