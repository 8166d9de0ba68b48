"""`a2a:send`: a message to a peer agent, in A2A 1.0 or 0.3, waiting for its answer.

The peer's card only tells the protocol version. Messages go to the connection's endpoint whatever
address the card advertises.
"""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from kirto.connectors.calls import Call, CallError, Connector, Inputs, describe, take
from kirto.connectors.encoding import for_sdk
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.values import Value

if TYPE_CHECKING:
    import httpx2

    from kirto.connectors.wire import Wire

POLL_SECONDS = 0.5
RUNNING = ("TASK_STATE_SUBMITTED", "TASK_STATE_WORKING")
FAILED = ("TASK_STATE_FAILED", "TASK_STATE_REJECTED", "TASK_STATE_CANCELED", "TASK_STATE_AUTH_REQUIRED")


def expand(_connection: Connection, _tool: ToolSpec, arguments: Inputs) -> Inputs:
    """The argument `message` is the text; any others go along as a data part."""
    data = {name: value for name, value in arguments.items() if name != "message"}
    return {"message": arguments.get("message"), "data": data or None}


async def _card(http: httpx2.AsyncClient, endpoint: str) -> dict[str, Any]:
    from kirto.connectors.wire import status_error

    response = await http.get(f"{endpoint.rstrip('/')}/.well-known/agent-card.json")
    if response.status_code in (404, 405):
        return {}
    if not response.is_success:
        raise status_error(response, response.text)
    return dict(response.json())


def _version(call: Call, card: dict[str, Any]) -> str:
    assert call.connection is not None
    offered = [str(one.get("protocolVersion")) for one in card.get("supportedInterfaces", ())]
    legacy = bool(card) and not any(version.startswith("1.") for version in offered)
    return str(call.connection.settings.get("protocolVersion") or ("0.3" if legacy else "1.0"))


async def run(call: Call, wire: Wire) -> Value:
    from a2a.client import ClientConfig, ClientFactory
    from a2a.helpers import new_data_part, new_text_part
    from a2a.types import AgentCard, AgentInterface, GetTaskRequest, Message, Role, SendMessageRequest
    from a2a.utils.errors import A2AError
    from google.protobuf.json_format import MessageToDict

    text, data = take(call.inputs, "message", str, ""), call.inputs.get("data")
    parts = [
        *([new_text_part(text)] if text else []),
        *([] if data is None else [new_data_part(for_sdk(data))]),
    ]
    if not parts:
        raise CallError("INVALID_INPUT", "The input 'message' or 'data' is required.")
    message = Message(
        message_id=call.idempotency_key if call.case_id else str(uuid4()),
        role=Role.ROLE_USER,
        parts=parts,
        context_id=take(call.inputs, "contextId", str, ""),
        task_id=take(call.inputs, "taskId", str, ""),
    )
    async with wire.client() as http:
        version = http.headers["A2A-Version"] = _version(call, await _card(http, call.endpoint))
        interface = AgentInterface(url=call.endpoint, protocol_binding="JSONRPC", protocol_version=version)
        factory = ClientFactory(ClientConfig(streaming=False, httpx_client=http))
        client = factory.create(AgentCard(supported_interfaces=[interface]))
        task: dict[str, Any] = {}
        try:
            reply = [
                MessageToDict(one) async for one in client.send_message(SendMessageRequest(message=message))
            ][-1]
            task = reply.get("task", {})
            while task.get("status", {}).get("state") in RUNNING:
                await asyncio.sleep(POLL_SECONDS)
                task = MessageToDict(await client.get_task(GetTaskRequest(id=task["id"])))
        except A2AError as error:
            raise _failure(error, wire, accepted=bool(task)) from None
    return _result(reply.get("message", {}), task)


def _failure(error: Exception, wire: Wire, accepted: bool) -> Exception:
    from a2a.client.errors import A2AClientError
    from a2a.utils.errors import InternalError

    from kirto.connectors.wire import status_error

    if accepted:
        return CallError("A2A_ERROR", f"The peer took the task, then: {error}", retryable=True, doubtful=True)
    if wire.reply is not None and wire.reply.request.method == "POST" and not wire.reply.is_success:
        return status_error(wire.reply, "")
    if isinstance(error, A2AClientError) and error.__cause__ is not None:
        return CallError("CONNECTION_FAILED", str(error), retryable=True, doubtful=True)
    internal = isinstance(error, InternalError)
    return CallError("A2A_ERROR", str(error), retryable=internal, doubtful=internal)


def _result(message: dict[str, Any], task: dict[str, Any]) -> Value:
    status = task.get("status", {})
    state = status.get("state", "TASK_STATE_COMPLETED")
    produced = [part for artifact in task.get("artifacts", ()) for part in artifact.get("parts", ())]
    said = (message or status.get("message", {})).get("parts", [])
    parts = (produced or said) if state == "TASK_STATE_COMPLETED" else said
    text = "\n".join(part["text"] for part in parts if "text" in part)
    word = state.removeprefix("TASK_STATE_").lower()
    if state in FAILED:
        raise CallError("TOOL_ERROR", f"The peer's task ended as {word}" + (f": {text}" if text else "."))
    return {
        "text": text,
        "data": next((part["data"] for part in parts if "data" in part), None),
        "state": word,
        "taskId": task.get("id"),
        "contextId": (message or task).get("contextId"),
    }


async def probe(call: Call, wire: Wire) -> Value:
    async with wire.client() as http:
        card = await _card(http, call.endpoint)
    if not card:
        return {"summary": "The server answers, but has no agent card under the endpoint."}
    return {"summary": f"The agent '{card.get('name')}' speaks A2A {_version(call, card)}."}


CONNECTOR = Connector(
    task_type="a2a:send",
    title="Message to a peer agent",
    description="Sends a message to an A2A agent and waits for its answer.",
    inputs={
        "properties": {
            "message": describe("string", "Message", format="multiline"),
            "data": describe("object", "Data", "Sent beside the text as a data part."),
            "contextId": describe("string", "Context id", "Continues an earlier conversation."),
            "taskId": describe("string", "Task id", "Answers a task that asked for input."),
        },
    },
    result=("text", "data", "state", "taskId", "contextId"),
    run=run,
    expand=expand,
    probe=probe,
    timeout=120,
    modules=("a2a.client", "a2a.helpers"),
)
