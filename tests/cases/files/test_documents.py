"""A table is uploaded and read, and the PDF that is made from it is posted."""

import json
from io import BytesIO

from pypdf import PdfReader

from tests.support.bpmn import extend, tag
from tests.support.far_ends import FarEnd
from tests.support.files import fetch, is_stored, upload
from tests.support.inbox import case_file, incidents, process_file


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
