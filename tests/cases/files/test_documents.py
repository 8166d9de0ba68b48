"""A table is uploaded and read, and the PDF that is made from it is posted."""

import json
from io import BytesIO

from pypdf import PdfReader

from kirto.files.stores import Folder
from modeler.models import Draft
from tests.support.bpmn import extend, tag
from tests.support.diagrams import agent
from tests.support.documents import text_pdf
from tests.support.far_ends import FarEnd, says
from tests.support.files import fetch, is_stored, upload
from tests.support.inbox import Person, case_file, incidents, process_file


def work(type, outputs, **inputs):
    settings = [tag("kirto:input", name=name, value=value) for name, value in inputs.items()]
    settings += [tag("kirto:output", name=name, source=source) for name, source in outputs.items()]
    return extend(tag("kirto:taskDefinition", None, *settings, type=type))


READ = work("document:read", {"rows": "content"}, file="=table")


def test_a_pdf_that_a_case_makes_is_sent_fetched_and_erased(runtime):
    template = "{% for row in rows %}{{ row.id }}: {{ row.amount }}{% endfor %}"
    render = work("document:render", {"advice": "file"}, template=template, data="={rows: rows}")
    send = work("http:request", {}, connection="archive", method="PUT", body="=advice")
    tasks = (
        tag("serviceTask", id, each) for id, each in {"read": READ, "render": render, "send": send}.items()
    )
    with FarEnd() as archive:
        connection = json.dumps({"name": "archive", "type": "http", "endpoint": archive.url}).encode()
        runtime.publish(("archive.connection.json", connection), process_file("read > render > send", *tasks))
        case = runtime.start("p", table=upload(runtime.admin, b"id;amount\n007;12,50", "paid.csv"))
        runtime.work()
    advice = runtime.case(case)["variables"]["advice"]
    (sent,) = archive.received
    assert sent.body == fetch(runtime.admin, case, advice) and runtime.replays(case)
    assert PdfReader(BytesIO(sent.body)).pages[0].extract_text() == "007: 12.50"
    runtime.post(f"cases/{case}/erase", {"why": "Asked to"})
    assert not is_stored(advice)


def test_a_cmmn_task_reads_a_file_and_an_error_that_nothing_catches_is_an_incident(runtime):
    runtime.publish(case_file(tag("planItem", "read", definitionRef="task"), tag("task", "task", READ)))
    good = runtime.start("p", table=upload(runtime.admin, b'{"a": 1}', "a.json"))
    runtime.start("p", table=upload(runtime.admin, b"Dear Sir", "a.txt"))
    runtime.work()
    assert runtime.case(good)["variables"]["rows"] == {"a": 1}
    assert incidents(runtime) == [("read", "FILE_UNSUPPORTED")]


def test_play_and_back_tests_stand_in_for_document_tasks_and_need_no_bytes(runtime, monkeypatch):
    def letter(template):
        render = work("document:render", {"advice": "file"}, template=template, data="={rows: rows}")
        return process_file(
            "read > render", tag("serviceTask", "read", READ), tag("serviceTask", "render", render)
        )

    runtime.publish(letter("{{ rows | length }} rows"))
    table = upload(runtime.admin, "id;amount\r\n007;12,50".encode("utf-16"), "PAID.CSV")
    case = runtime.start("p", table=table)
    runtime.work()
    variables, draft = runtime.case(case)["variables"], Draft.objects.get()
    assert variables["rows"] == [{"id": "007", "amount": 12.5}]
    monkeypatch.delattr(Folder, "_fetch")

    steps = [
        {"complete": "read", "result": {"content": variables["rows"]}},
        {"complete": "render", "result": {"file": variables["advice"]}},
        {"expect": {"variables": variables}},
    ]
    played = runtime.post(f"models/{draft.id}/play", {"variables": {"table": table}, "steps": steps})
    assert played["status"] == "completed"

    def backtest():
        id = runtime.post(f"models/{draft.id}/backtests", expect=202)["id"]
        runtime.work()
        report = runtime.get(f"backtests/{id}")["report"]
        return report["same"], report["undetermined"]

    assert backtest() == (1, 0)
    runtime.request(
        "PUT", f"models/{draft.id}", {"content": letter("Other")[1].decode(), "revision": draft.revision}
    )
    assert backtest() == (0, 1)


def test_trying_an_agent_reads_ones_own_upload_and_nobody_elses(runtime):
    invoice, other = upload(runtime.admin, text_pdf("Total due 120.00")), Person(runtime, "mo", "modeler")
    with FarEnd() as model:
        model.will(says("It is 120."))
        body = {"content": agent("clerk", model.url)[1].decode(), "prompt": "How much?", "files": [invoice]}
        assert runtime.post("agents/try", body)["result"]["text"] == "It is 120."
        assert runtime.post("agents/try", body, user=other.user)["failure"]["code"] == "FILE_NOT_AVAILABLE"
    (asked,) = model.received
    assert b"Total due 120.00" in asked.body
