"""`http:request`: one request to a path under a connection's endpoint."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote

from msgspec import convert

from kirto.connectors import styles
from kirto.connectors.calls import Call, CallError, Connector, Inputs, describe, take
from kirto.connectors.encoding import as_text
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.agent.openapi import RESERVED, Encoding
from kirto.engine.values import Value, loads
from kirto.engine.values.files import File

if TYPE_CHECKING:
    import httpx2

    from kirto.connectors.wire import Wire

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
READS = ("GET", "HEAD")
MAX_REDIRECTS = 5
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
FIRST_PAGES = describe(
    "integer", "Only the first pages", "If the connection has paging: how many. Otherwise the whole list."
)
REPLIES = ("auto", "file")
REPLY = describe(
    "string",
    "Reply as",
    "With auto, only what is not text becomes a file.",
    enum=list(REPLIES),
    default="auto",
)


def escape(value: Value) -> str:
    """A value as one component of a URL, whatever it contains."""
    if value is None or value == "":
        raise CallError("INVALID_INPUT", "A value that goes into the path is empty.")
    return quote(as_text(value), safe="")


def fill(path: str, values: Inputs, write: Callable[[Value], str] = escape) -> str:
    def one(match: re.Match[str]) -> str:
        if match[1] not in values:
            raise CallError("INVALID_INPUT", f"The path {path} needs a value for '{match[1]}'.")
        return write(values[match[1]])

    return PLACEHOLDER.sub(one, path)


def expand(_connection: Connection, tool: ToolSpec, arguments: Inputs) -> Inputs:
    """Arguments fill the path's placeholders; the others are the query or, for a write, the body."""
    method, path = (tool.method or "GET").upper(), tool.path or ""
    used = PLACEHOLDER.findall(path)
    rest = {name: value for name, value in arguments.items() if name not in used}
    place = "query" if method in (*READS, "DELETE") else "body"
    return {"method": method, "path": path, "pathParameters": dict(arguments), place: rest}


def url_of(endpoint: str, inputs: Inputs) -> str:
    from kirto.connectors.wire import climbs

    template = take(inputs, "path", str, "")
    path, _, fixed = fill(template, take(inputs, "pathParameters", dict, {})).partition("?")
    if climbs(path) or re.match(r"//|[A-Za-z][A-Za-z0-9+.-]*://", path):
        raise CallError("OUTSIDE_ENDPOINT", f"The path {path} would leave the connection's endpoint.")
    base, _, own = endpoint.partition("?")
    if path:
        base = f"{base.rstrip('/')}/{quote(path.removeprefix('/'), safe='/%:@!$&()*+,;=')}"
    parts = (own, quote(fixed, safe="/%:@!$&()*+,;=?"), styles.plain_pairs(take(inputs, "query", dict, {})))
    query = "&".join(part for part in parts if part)
    return f"{base}?{query}" if query else base


def _headers(given: Inputs) -> dict[bytes, bytes]:
    headers = {}
    for name, value in given.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or RESERVED.fullmatch(name):
            raise CallError("INVALID_INPUT", f"A call may not set the header {name!r}.")
        text = as_text(value)
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text):
            raise CallError("INVALID_INPUT", f"The header {name} contains a line break or control character.")
        if value is not None:
            headers[name.lower().encode()] = text.strip().encode()
    return headers


async def run(call: Call, wire: Wire) -> Value:
    import httpx2

    from kirto.connectors import downloads
    from kirto.connectors.uploads import upload_of
    from kirto.connectors.wire import status_error

    wire.sent = False
    method = take(call.inputs, "method", str, "GET").upper()
    if method not in METHODS:
        raise CallError("INVALID_INPUT", f"The method must be one of {', '.join(METHODS)}, but is {method}.")
    url = call.page or url_of(call.endpoint, call.inputs)
    headers = _headers(take(call.inputs, "headers", dict, {}))
    body, upload = call.inputs.get("body"), None
    wanted = take(call.inputs, "reply", str, "") or REPLIES[0]
    if wanted not in REPLIES:
        raise CallError("INVALID_INPUT", f"The input 'reply' must be auto or file, but is {wanted[:80]}.")
    async with wire.client() as client, AsyncExitStack() as opened:
        if body is not None:
            own, usual = headers.get(b"content-type", b"").decode(), client.headers.get("content-type", "")
            fields = convert(call.inputs.get("fields", {}), dict[str, Encoding])
            upload = await upload_of(body, own, usual, fields, wire.files, opened)
            headers |= upload.headers
        request = client.build_request(method, url, headers=list(headers.items()))
        if upload:
            request = httpx2.Request(
                method, url, headers=request.headers, stream=upload, extensions=request.extensions
            )
        response = await client.send(request, stream=True)
        for _ in range(MAX_REDIRECTS):
            if method not in READS or response.next_request is None:
                break
            await response.aclose()
            response = await client.send(response.next_request, stream=True)
        if not response.is_success:
            text = await downloads.complaint_in(response, wire)
            raise _as_gates(status_error(response, text.strip()), response, text)
        got = await downloads.body_of(response, wire, wanted == "file")
    kept = {name: value for name, value in response.headers.items() if name != "set-cookie"}
    body = got.value if isinstance(got, File) else _body(response, got)
    return {"status": response.status_code, "headers": kept, "body": body}


def _body(response: httpx2.Response, text: str) -> Value:
    if not text:
        return None
    if "json" not in response.headers.get("content-type", ""):
        return text
    try:
        return loads(text)
    except ValueError as error:
        raise CallError("INVALID_REPLY", f"The reply is not the JSON it claims to be: {error}") from None


def _as_gates(error: CallError, response: httpx2.Response, text: str) -> CallError:
    """Gate's own refusal has Gate's code, so that `errors` does not take it for the service's answer."""
    code = response.headers.get("kirto-refusal", "")
    if re.fullmatch(r"[A-Z][A-Z0-9_]*", code) and response.headers.get("kirto-stage") == "request":
        with suppress(ValueError, KeyError, TypeError):
            message = f"Gate answered {response.status_code} {code}: {loads(text)['detail']}"
            error.failure = replace(error.failure, code=code, message=message)
    return error


async def probe(call: Call, wire: Wire) -> Value:
    from kirto.connectors.wire import status_error

    async with wire.client() as client, client.stream("GET", call.endpoint) as response:
        if response.status_code in (401, 403) or response.is_server_error:
            raise status_error(response, "")
        summary = f"The server answered {response.status_code} {response.reason_phrase} to a GET."
        return {"summary": summary, "unconfirmed": not response.is_success}


CONNECTOR = Connector(
    task_type="http:request",
    title="HTTP request",
    description="Sends one request to a path under a connection's endpoint.",
    inputs={
        "properties": {
            "method": describe("string", "Method", enum=list(METHODS), default="GET"),
            "path": describe("string", "Path", "Under the endpoint, such as /orders/${orderId}."),
            "query": describe("object", "Query", "A context, such as ={limit: 10}."),
            "headers": describe("object", "Headers", "A context of header names and values."),
            "body": describe(
                None,
                "Body",
                "A context goes as JSON, a file as it is, and a context with files as multipart."
                " In text, ${…} is escaped to suit.",
                format="multiline",
            ),
            "reply": REPLY,
            "firstPages": FIRST_PAGES,
        },
    },
    result=("status", "headers", "body"),
    run=run,
    writes=lambda inputs: str(inputs.get("method") or "GET").upper() not in READS,
    expand=expand,
    probe=probe,
)
