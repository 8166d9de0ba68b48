"""`a2a:send`: a message to a peer agent, in A2A 1.0 or 0.3, waiting for its answer.

The peer's card only tells the protocol version. Messages go to the connection's endpoint whatever
address the card advertises.
"""

from __future__ import annotations

import asyncio
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from kirto.connectors import jsonrpc
from kirto.connectors.calls import Call, CallError, Connector, Inputs, describe, take
from kirto.connectors.encoding import for_sdk
from kirto.connectors.files import CallFiles, files_among, listed, media_type_of
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.values import Value, normalize, with_numbers
from kirto.files.media_types import TEXTUAL

if TYPE_CHECKING:
    import httpx2
    from a2a.client import Client

    from kirto.connectors.wire import Wire

POLL_SECONDS = 0.5
RUNNING = ("TASK_STATE_SUBMITTED", "TASK_STATE_WORKING")
ANSWERED = ("TASK_STATE_COMPLETED", "TASK_STATE_INPUT_REQUIRED")
# The peer says that it has not done it. After any other ending, it may have.
REFUSED = ("TASK_STATE_FAILED", "TASK_STATE_REJECTED", "TASK_STATE_CANCELED", "TASK_STATE_AUTH_REQUIRED")
CARD = "/.well-known/agent-card.json"
# A text file up to this size also has its `text` in the result.
MAX_QUOTED_BYTES = 100_000
# So many polls in a row may fail before the task is given up.
MAX_FAILED_POLLS = 3
# With no such task, and with push notifications, an operation, content, extension or version unsupported.
NEVER_RUN = (*jsonrpc.NEVER_RUN, -32001, -32003, -32004, -32005, -32008, -32009)


def expand(_connection: Connection, _tool: ToolSpec, arguments: Inputs) -> Inputs:
    """The argument `message` is the text, files are file parts, and any others go along as a data part."""
    rest = {name: value for name, value in arguments.items() if name != "message"}
    files = [file.value for value in rest.values() for file in files_among(value)]
    data = {
        name: value
        for name, value in rest.items()
        if not value or len(files_among(value)) < len(listed(value))
    }
    return {"message": arguments.get("message"), "data": data or None, **({"files": files} if files else {})}


async def _card(http: httpx2.AsyncClient, wire: Wire) -> dict[str, Any]:
    """From under the endpoint, or else from the root of its origin. A peer need not show one."""
    import httpx2

    from kirto.connectors.wire import status_error

    endpoint = httpx2.URL(wire.call.endpoint)
    own, root = (str(endpoint.copy_with(path=path + CARD)) for path in (endpoint.path.rstrip("/"), ""))
    wire.also_reads.append(root)
    for url in dict.fromkeys((own, root)):
        response = await http.get(url)
        if response.is_success:
            with suppress(ValueError):
                if isinstance(card := response.json(), dict):
                    return card
        elif url == own and response.status_code not in (403, 404, 405):
            raise status_error(response, response.text)
    return {}


def _named_version(call: Call) -> str:
    assert call.connection is not None
    return str(call.connection.settings.get("protocolVersion") or "")


def _version(call: Call, card: dict[str, Any]) -> str:
    offered = [str(one.get("protocolVersion")) for one in card.get("supportedInterfaces", ())]
    legacy = bool(card) and not any(version.startswith("1.") for version in offered)
    return _named_version(call) or ("0.3" if legacy else "1.0")


def _as_float(number: Decimal) -> Decimal:
    """What is left of the number after a trip through a float."""
    return Decimal(repr(float(number)))


def _unchanged(number: Decimal) -> Decimal:
    if _as_float(number) != number:
        message = f"A2A holds numbers as floats, which would change {number}. Round it, or send it as text."
        raise CallError("INVALID_INPUT", message)
    return number


async def run(call: Call, wire: Wire) -> Value:
    from a2a.client import ClientConfig, ClientFactory
    from a2a.helpers import new_data_part, new_text_part
    from a2a.types import AgentCard, AgentInterface, Message, Part, Role, SendMessageRequest
    from a2a.utils.errors import A2AError
    from google.protobuf.json_format import MessageToDict

    from kirto.connectors.wire import MAX_MESSAGE_BYTES, within_limit

    wire.reply_limit = MAX_MESSAGE_BYTES
    wire.sent, wire.is_write = False, jsonrpc.one_of("SendMessage", "message/send")
    text, data = take(call.inputs, "message", str, ""), call.inputs.get("data")
    parts = [
        *([new_text_part(text)] if text else []),
        *([] if data is None else [new_data_part(for_sdk(with_numbers(data, _unchanged)))]),
        *(
            Part(raw=content, filename=file.name, media_type=media_type_of(file))
            for file, content in await wire.files.whole(listed(call.inputs.get("files")))
        ),
    ]
    if not parts:
        raise CallError("INVALID_INPUT", "The input 'message', 'data' or 'files' is required.")
    message = Message(
        message_id=call.idempotency_key if call.case_id else str(uuid4()),
        role=Role.ROLE_USER,
        parts=parts,
        context_id=take(call.inputs, "contextId", str, ""),
        task_id=take(call.inputs, "taskId", str, ""),
    )
    async with wire.client() as http:
        version = http.headers["A2A-Version"] = _named_version(call) or _version(
            call, await _card(http, wire)
        )
        interface = AgentInterface(url=call.endpoint, protocol_binding="JSONRPC", protocol_version=version)
        factory = ClientFactory(ClientConfig(streaming=False, httpx_client=http))
        client = factory.create(AgentCard(supported_interfaces=[interface]))
        try:
            reply = [
                MessageToDict(one) async for one in client.send_message(SendMessageRequest(message=message))
            ][-1]
        except A2AError as error:
            raise _failure(error, wire) from None
        task = await _ended(client, reply.get("task", {}))
    return within_limit(_result(reply.get("message", {}), task, jsonrpc.result_in(wire.latest), wire.files))


def _failure(error: Exception, wire: Wire) -> CallError:
    if said := jsonrpc.failure(wire, "A2A_ERROR", NEVER_RUN):
        return said
    if error.__cause__ is not None:
        return CallError("CONNECTION_FAILED", str(error), retryable=True)
    return CallError("A2A_ERROR", str(error), doubtful=True)


async def _ended(client: Client, task: dict[str, Any]) -> dict[str, Any]:
    """Polls the task. The peer has taken it, so no answer to a poll shows that it did nothing."""
    from a2a.types import GetTaskRequest
    from a2a.utils.errors import A2AError
    from google.protobuf.json_format import MessageToDict

    failed = 0
    while task.get("status", {}).get("state") in RUNNING:
        await asyncio.sleep(POLL_SECONDS)
        try:
            task, failed = MessageToDict(await client.get_task(GetTaskRequest(id=task["id"]))), 0
        except A2AError as error:
            if (failed := failed + 1) == MAX_FAILED_POLLS:
                message = f"The peer took the task {task['id']}, then: {error}"
                raise CallError("A2A_ERROR", message, retryable=True, doubtful=True) from None
    return task


def _result(message: dict[str, Any], task: dict[str, Any], written: Value, kept: CallFiles) -> Value:
    """`written` is the peer's last answer as it came."""
    status = task.get("status", {})
    state = status.get("state", "TASK_STATE_COMPLETED" if message else "TASK_STATE_UNKNOWN")
    produced = [part for artifact in task.get("artifacts", ()) for part in artifact.get("parts", ())]
    said = (message or status.get("message", {})).get("parts", [])
    parts = (produced or said) if state == "TASK_STATE_COMPLETED" else said
    text = "\n".join(part["text"] for part in parts if "text" in part)
    word = state.removeprefix("TASK_STATE_").lower()
    if state not in ANSWERED:
        ending = f"The peer's task ended as {word}" + (f": {text}" if text else ".")
        raise CallError("TOOL_ERROR", ending, doubtful=state not in REFUSED)
    data = [_exact(part["data"], written) for part in parts if "data" in part]
    files = [_file(part, kept) for part in parts if "url" in part or "raw" in part]
    return {
        "text": text,
        "data": data[0] if data else None,
        **({"moreData": data[1:]} if data[1:] else {}),
        **({"files": files} if files else {}),
        "state": word,
        "taskId": task.get("id"),
        "contextId": (message or task).get("contextId"),
    }


def _exact(data: Any, written: Value) -> Value:
    """The data of the part, among those that the peer wrote, from which the SDK made this."""
    rounded = with_numbers(normalize(data), _as_float)
    return next((each for each in _data_in(written) if with_numbers(each, _as_float) == rounded), data)


def _data_in(written: Value) -> Iterator[Value]:
    """A task's history repeats what was sent, so it is left out."""
    if isinstance(written, list):
        yield from (data for item in written for data in _data_in(item))
    elif isinstance(written, dict):
        yield from [written["data"]] if "data" in written else ()
        for name in ("task", "artifacts", "status", "message", "parts"):
            yield from _data_in(written.get(name))


def _file(part: dict[str, Any], files: CallFiles) -> dict[str, Value]:
    """An address is not followed, as a connection reaches only its endpoint."""
    name, media_type = part.get("filename"), part.get("mediaType")
    if "url" in part:
        return {"name": name, "type": media_type, "url": part["url"]}
    content = b64decode(part["raw"])
    file: dict[str, Value] = files.add(name or "", content, media_type or "")
    if TEXTUAL.match(file["type"]) and len(content) <= MAX_QUOTED_BYTES:
        with suppress(UnicodeDecodeError):
            return file | {"text": content.decode()}
    return file


async def probe(call: Call, wire: Wire) -> Value:
    async with wire.client() as http:
        card = await _card(http, wire)
    if not card:
        return {"summary": "The server answers, but shows no agent card.", "unconfirmed": True}
    return {"summary": f"The agent '{card.get('name')}' speaks A2A {_version(call, card)}."}


CONNECTOR = Connector(
    task_type="a2a:send",
    title="Message to a peer agent",
    description="Sends a message to an A2A agent and waits for its answer.",
    inputs={
        "properties": {
            "message": describe("string", "Message", format="multiline"),
            "data": describe("object", "Data", "Sent beside the text as a data part."),
            "files": describe(None, "Files", "A file or a list of files, sent as file parts."),
            "contextId": describe("string", "Context id", "Continues an earlier conversation."),
            "taskId": describe("string", "Task id", "Answers a task that asked for input."),
        },
    },
    result=("text", "data", "moreData", "files", "state", "taskId", "contextId"),
    run=run,
    expand=expand,
    probe=probe,
    timeout=120,
    modules=("a2a.client", "a2a.helpers"),
)
