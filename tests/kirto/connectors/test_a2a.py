from decimal import Decimal

import pytest
from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from starlette.applications import Starlette

from tests.support.far_ends import FarEnd, Reply, hosted
from tests.support.files import PDF, value_of
from tests.support.one_task import OneTask


class Fraud(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        if text == "hello":
            await event_queue.enqueue_event(new_text_message("hello yourself"))
            return
        if text == "stamp":
            reply = new_text_message("Stamped")
            for part in context.message.parts[1:]:
                reply.parts.add(raw=part.raw + b"PAID", filename=part.filename, media_type=part.media_type)
            await event_queue.enqueue_event(reply)
            return
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        if text == "fail":
            await updater.failed(updater.new_agent_message([new_text_part("No such customer.")]))
        else:
            await updater.add_artifact([new_text_part(f"Checked: {text}"), new_data_part({"risk": 0.25})])
            await updater.complete()

    async def cancel(self, context, event_queue):
        pass


@pytest.fixture(scope="module")
def peer():
    with FarEnd() as advertised:
        interface = AgentInterface(url=advertised.url, protocol_binding="JSONRPC", protocol_version="1.0")
        card = AgentCard(name="fraud", supported_interfaces=[interface], capabilities=AgentCapabilities())
        handler = DefaultRequestHandler(
            agent_executor=Fraud(), task_store=InMemoryTaskStore(), agent_card=card
        )
        routes = [
            *create_agent_card_routes(card),
            *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
        ]
        with hosted(Starlette(routes=routes)) as url:
            yield url
        assert not advertised.received, "messages go to the endpoint, not to where the card points"


def send(url, message, **settings):
    connection = {"name": "fraud", "type": "a2a", "endpoint": url, "settings": settings}
    return OneTask("a2a:send", {"connection": "fraud", "message": message}, connection)


@pytest.mark.parametrize("settings", [{}, {"protocolVersion": "0.3"}])
def test_a_peer_answers_with_a_message_or_a_task(peer, settings):
    assert send(peer, "hello", **settings).run().result["text"] == "hello yourself"
    result = send(peer, "order 7", **settings).run().result
    assert (result["text"], result["data"], result["state"]) == (
        "Checked: order 7",
        {"risk": 0.25},
        "completed",
    )


@pytest.mark.parametrize("settings", [{}, {"protocolVersion": "0.3"}])
def test_files_go_to_a_peer_and_come_back_as_file_parts(peer, settings):
    scan = PDF + bytes(range(256)) * 5000
    connection = {"name": "fraud", "type": "a2a", "endpoint": peer, "settings": settings}
    inputs = {"connection": "fraud", "message": "stamp", "files": "=[scan, null]"}
    case = OneTask("a2a:send", inputs, connection, attached={"scan": ("Reçu 7.pdf", scan)}).run()
    assert case.result["files"] == [value_of(scan + b"PAID", "Reçu 7.pdf")]
    assert case.content(case.result["files"][0]) == scan + b"PAID"


def test_a_failed_task_is_a_tool_error(peer):
    failed = send(peer, "fail").attempt()
    assert (failed.code, failed.outcome_unknown) == ("TOOL_ERROR", True)
    assert "No such customer." in failed.message


def test_an_old_card_selects_the_old_protocol_and_a_lost_reply_is_an_unknown_outcome(far_end):
    far_end.will({"name": "old", "protocolVersion": "0.3.0"}, Reply(drop=True))
    assert send(far_end.url, "pay").attempt().outcome_unknown
    assert far_end.received[1].json["method"] == "message/send"


def test_a_task_that_is_still_working_is_polled(far_end):
    def answer(result):
        return lambda sent: {"jsonrpc": "2.0", "id": sent.json["id"], "result": result}

    done = {"state": "TASK_STATE_COMPLETED", "message": {"parts": [{"text": "Clean"}]}}
    working = {"task": {"id": "t", "status": {"state": "TASK_STATE_WORKING"}}}
    far_end.will(Reply(status=403), answer(working), answer({"id": "t", "status": done}))
    assert send(far_end.url, "check").run().result["text"] == "Clean"


def written(result):
    return lambda sent: f'{{"jsonrpc": "2.0", "id": "{sent.json["id"]}", "result": {result}}}'.encode()


def test_the_card_is_sought_at_the_origins_root_and_not_at_all_if_the_version_is_named(far_end):
    said = written(
        '{"kind": "message", "messageId": "m", "role": "agent", "parts": [{"kind": "text", "text": "Hi"}]}'
    )
    far_end.will(Reply(status=404), {"name": "old", "protocolVersion": "0.3.0"}, said, said)
    for settings in ({}, {"protocolVersion": "0.3"}):
        assert send(f"{far_end.url}/rpc", "hello", **settings).run().result["text"] == "Hi"
    card = "/.well-known/agent-card.json"
    assert [each.target for each in far_end.received] == [f"/rpc{card}", card, "/rpc", "/rpc"]


@pytest.mark.parametrize(
    ("version", "task"),
    [
        ("1.0", '{"task": {"id": "t", "status": {}}}'),
        ("1.0", '{"task": {"id": "t", "status": {"state": "TASK_STATE_UNSPECIFIED"}}}'),
        ("1.0", '{"task": {"id": "t", "status": {"state": "TASK_STATE_PAUSED"}}}'),
        ("0.3", '{"kind": "task", "id": "t", "contextId": "c", "status": {"state": "unknown"}}'),
    ],
)
def test_a_state_that_is_not_known_leaves_the_outcome_unknown(far_end, version, task):
    far_end.will(written(task))
    assert send(far_end.url, "pay", protocolVersion=version).attempt().outcome_unknown


@pytest.mark.parametrize(
    ("version", "message"),
    [
        (
            "1.0",
            '{"message": {"parts": [{"data": {"id": 123456789012345678}},'
            ' {"data": {"sum": 0.1234567890123456789}},'
            ' {"raw": "YSxi", "filename": "a.csv", "mediaType": "text/csv"}, {"url": "https://example.com/b"}]}}',
        ),
        (
            "0.3",
            '{"kind": "message", "messageId": "m", "role": "agent", "parts": ['
            '{"kind": "data", "data": {"id": 123456789012345678}},'
            ' {"kind": "data", "data": {"sum": 0.1234567890123456789}},'
            ' {"kind": "file", "file": {"bytes": "YSxi", "name": "a.csv", "mimeType": "text/csv"}},'
            ' {"kind": "file", "file": {"uri": "https://example.com/b"}}]}',
        ),
    ],
)
def test_every_part_of_an_answer_arrives_with_exact_numbers(far_end, version, message):
    far_end.will(written(message))
    result = send(far_end.url, "report", protocolVersion=version).run().result
    assert [result["data"], *result["moreData"]] == [
        {"id": 123456789012345678},
        {"sum": Decimal("0.1234567890123456789")},
    ]
    assert result["files"] == [
        {**value_of(b"a,b", "a.csv", "text/csv"), "text": "a,b"},
        {"name": None, "type": None, "url": "https://example.com/b"},
    ]


def test_a_number_that_the_protocol_would_change_is_not_sent(far_end):
    connection = {"name": "fraud", "type": "a2a", "endpoint": far_end.url}
    inputs = {"connection": "fraud", "data": "={id: 123456789012345678}"}
    assert (OneTask("a2a:send", inputs, connection).run().incidents, far_end.received) == (
        ["INVALID_INPUT"],
        [],
    )
