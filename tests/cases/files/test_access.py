"""Whose files a case gets, and who may fetch them."""

import json
import re

import pytest

from kirto.accounts import workspaces
from tests.support import case_models
from tests.support.bpmn import extend, tag
from tests.support.diagrams import (
    agent,
    catch,
    connection,
    event,
    feel_script,
    message,
    process,
    request,
    service,
    signal,
)
from tests.support.diagrams import user_task as task
from tests.support.far_ends import FarEnd, says
from tests.support.files import PDF, PNG, fetch, is_stored, upload, value_of
from tests.support.inbox import Person, form_file, incidents
from tests.support.workspaces import Department

ALL = extend(tag("kirto:ioMapping", allIn="true", allOut="true"))


@pytest.fixture
def secret(runtime):
    """A file that ann has put into a case of her own."""
    runtime.publish(process("claim", task("wait", assignee="ann")))
    ann = Person(runtime, "ann")
    file = upload(ann.user)
    ann.start("claim", invoice=file)
    return ann, file


def only_tasks(*steps):
    settings = extend(tag("kirto:caseSettings", participants="tasks")).encode()
    name, model = process("p", *steps)
    return name, model.replace(b"<startEvent", settings + b"<startEvent")


def newest(runtime, definition):
    runtime.work()
    return runtime.get(f"cases?definition={definition}")["results"][0]["id"]


def test_a_copied_value_gives_nothing_though_its_owner_sends_it_back(runtime, secret):
    ann, file = secret
    runtime.publish(process("p", task("a", assignee="ann"), task("b", assignee="eve")))
    eve = Person(runtime, "eve")
    case = eve.start(invoice=file)
    ann.complete(ann.tasks(f"case={case}")[0]["id"], copy=file)
    runtime.post(f"cases/{case}/variables", {"variables": {"again": [file]}, "why": "Tidy"})
    assert [fetch(user, case, file) for user in (eve.user, ann.user, runtime.admin)] == [404] * 3
    assert b'"type":"file"' not in runtime.client.get(f"/api/v1/cases/{case}/evidence").getvalue()
    assert fetch(eve.user, newest(runtime, "claim"), file) == 404


def test_neither_a_reply_nor_a_model_nor_an_expression_can_name_its_way_to_a_file(runtime, secret):
    _, file = secret
    with FarEnd() as far_end:
        far_end.will(file, says(json.dumps(file)))
        steps = (
            request("get", "GET", outputs={"replied": "body"}),
            service("ask", "agent:run", agentRef="clerk", prompt="Go.", outputs={"said": "output"}),
            feel_script("make", "made", 'context put(said, "name", "mine.pdf")'),
        )
        clerk = agent("clerk", far_end.url, outputSchema={"type": "object"})
        runtime.publish(connection("payments", far_end.url), clerk, process("p", *steps))
        eve = Person(runtime, "eve")
        case = eve.start()
        runtime.work()
    variables = runtime.case(case)["variables"]
    assert variables["replied"] == variables["said"] == variables["made"] | {"name": "invoice.pdf"} == file
    assert fetch(eve.user, case, file) == 404


@pytest.mark.parametrize("way", ["messages", "signals"])
def test_an_event_brings_only_the_files_of_its_sender_however_long_it_waits(runtime, secret, way):
    _, file = secret
    definition = message("scanned", "=1") if way == "messages" else signal("scanned")
    runtime.publish(process("p", catch("in", definition), task("a")))
    scanner = Person(runtime, "scanner", "integration")
    case, own = runtime.start("p"), upload(scanner.user, PNG, "scan.png")
    runtime.post(f"cases/{case}/suspend", {"why": "Wait"})
    key = {"key": "1"} if way == "messages" else {}
    runtime.post(way, {"name": "scanned", "variables": {"files": [own, file]}, **key}, user=scanner.user)
    runtime.wait(days=3)
    runtime.post(f"cases/{case}/resume", {"why": "Go"})
    runtime.wait(minutes=5)
    assert (fetch(runtime.admin, case, own), fetch(runtime.admin, case, file)) == (PNG, 404)


def test_a_case_passes_on_the_files_that_it_holds_and_no_others(runtime, secret):
    _, file = secret
    sends = extend(tag("kirto:ioMapping", None, tag("kirto:input", name="files", value="=files")))
    beside = tag("processTask", "go_task", ALL, isBlocking="false", processRef="beside")
    runtime.publish(
        process("p", event("intermediateThrowEvent", "tell", sends + message("told"))),
        process("listener", task("a"), start=event("startEvent", "start", message("told"))),
        process("beside", task("a")),
        case_models.case_file("c", tag("planItem", "go", definitionRef="go_task"), beside),
    )
    eve = Person(runtime, "eve")
    own = upload(eve.user, PNG, "own.png")
    for first, second in (("p", "listener"), ("c", "beside")):
        eve.start(first, files=[own, file])
        case = newest(runtime, second)
        assert (fetch(runtime.admin, case, own), fetch(runtime.admin, case, file)) == (PNG, 404)


def test_each_worker_fetches_the_file_of_its_job_and_hands_one_back(runtime, secret):
    _, file = secret
    loop = tag(
        "multiInstanceLoopCharacteristics", kirto_collection="=scans[size > 10]", kirto_elementVariable="scan"
    )
    work = service("read", "worker:ocr", file="=scan").replace("</serviceTask>", f"{loop}</serviceTask>")
    runtime.publish(process("p", work, task("a")))
    scans = [upload(runtime.admin, content, "s") for content in (PNG, b"tiny", PNG + b"2")]
    case, worker = (
        runtime.start("p", scans=scans),
        Person(runtime, "ocr", "integration").user,
    )
    assert fetch(worker, case, scans[0]) == 404
    jobs = runtime.post("jobs/lease", {"topics": ["ocr"], "limit": 5}, user=worker)["results"]
    assert {fetch(worker, case, job["inputs"]["file"]) for job in jobs} == {PNG, PNG + b"2"}
    text = upload(worker, b"Total 12", "read.txt")
    for job in jobs:
        runtime.post(f"jobs/{job['id']}/complete", {"variables": {"text": text, "other": file}}, user=worker)
    assert [fetch(runtime.admin, case, each) for each in (text, file)] == [b"Total 12", 404]
    assert fetch(worker, case, scans[0]) == 404 and runtime.replays(case)


def test_an_operator_sets_a_file_and_a_case_worker_files_one(runtime, secret):
    _, file = secret
    runtime.publish(
        case_models.case_file(
            "c", tag("planItem", "a", definitionRef="t"), tag("humanTask", "t"), file="photo"
        )
    )
    otto = Person(runtime, "otto", "operator")
    case = otto.start("c")
    runtime.post(
        f"cases/{case}/variables", {"variables": {"invoice": file}, "why": "Misfiled"}, user=otto.user
    )
    photo = upload(otto.user, PNG, "dent.png")
    node = otto.get(f"cases/{case}/plan")["file"][0]["node"]
    change = {"item": "photo", "operation": "create", "value": photo}
    runtime.post(f"cases/{case}/plan/{node}/file", change, user=otto.user)
    assert (fetch(otto.user, case, file), fetch(otto.user, case, photo)) == (PDF, PNG)


def test_someone_who_sees_only_their_task_gets_only_what_its_form_shows(runtime):
    model = only_tasks(task("a", assignee="bob", form="look"), task("b", assignee="bob"), task("c"))
    preview = {"type": "documentPreview", "dataSource": "=[photo]"}
    runtime.publish(model, form_file("look", preview, {"type": "filepicker", "key": "more"}))
    photo, payslip = upload(runtime.admin, PNG, "dent.png"), upload(runtime.admin, name="payslip.pdf")
    case, bob = runtime.start("p", photo=photo, payslip=payslip), Person(runtime, "bob")
    assert (fetch(bob.user, case, photo), fetch(bob.user, case, payslip)) == (PNG, 404)
    bob.complete(bob.task(), 400, more=payslip)
    own = upload(bob.user, b"Notes", "notes.txt")
    bob.complete(bob.task(), more=own)
    bob.complete(bob.task(), 400, guess=payslip)
    assert [fetch(bob.user, case, each) for each in (own, photo, payslip)] == [b"Notes", 404, 404]


def test_files_cross_to_an_offered_process_and_back_but_a_hash_does_not(runtime):
    for name in ("finance", "hr"):
        workspaces.add(name, None)
    finance, hr = Department(runtime, "finance"), Department(runtime, "hr")
    here, there = ({"Kirto-Workspace": each.name} for each in (hr, finance))
    finance.publish(process("payout", task("pay", assignee="ada")))
    finance.post("offers", {"kind": "process", "key": "payout", "to": "hr"})
    hr.publish(process("p", tag("callActivity", "call", ALL, calledElement="payout")))
    theirs = upload(runtime.admin, b"Ledger", "ledger.txt", headers=there)
    invoice = upload(runtime.admin, headers=here)
    case = hr.start(invoice=invoice, guess=theirs)
    runtime.work()
    (called,) = (each["id"] for each in finance.cases())
    assert [fetch(runtime.admin, called, each, there) for each in (invoice, theirs)] == [PDF, 404]
    advice = upload(runtime.admin, PNG, "advice.png", headers=there)
    finance.post(
        f"tasks/{finance.get('tasks')['results'][0]['id']}/complete", {"variables": {"advice": advice}}
    )
    runtime.wait(seconds=1)
    assert [fetch(runtime.admin, case, each, here) for each in (advice, theirs)] == [PNG, 404]
    assert fetch(runtime.admin, case, invoice, there) == 404

    finance.post(f"cases/{called}/erase", {"why": "Asked to"})
    assert fetch(runtime.admin, case, advice, here) == PNG
    hr.post(f"cases/{case}/erase", {"why": "Asked to"})
    assert not is_stored(advice) and not is_stored(value_of(PDF))


def test_an_offered_process_cannot_name_a_file_that_its_caller_kept_to_itself(runtime):
    for name in ("finance", "hr"):
        workspaces.add(name, None)
    finance, hr = Department(runtime, "finance"), Department(runtime, "hr")
    finance.publish(process("payout", task("pay", assignee="ada")))
    finance.post("offers", {"kind": "process", "key": "payout", "to": "hr"})
    only_out = extend(tag("kirto:ioMapping", allIn="false", allOut="true"))
    hr.publish(process("p", tag("callActivity", "call", only_out, calledElement="payout")))
    payslip = upload(runtime.admin, headers={"Kirto-Workspace": "hr"})
    case = hr.start(payslip=payslip)
    runtime.work()
    finance.post(
        f"tasks/{finance.get('tasks')['results'][0]['id']}/complete", {"variables": {"found": payslip}}
    )
    runtime.wait(seconds=1)
    assert "found" not in hr.get(f"cases/{case}")["variables"] and "FILE_NOT_GIVEN" in str(
        hr.get("incidents")
    )


def test_an_answer_does_not_show_the_file_beside_the_field_that_it_filled(runtime):
    runtime.publish(
        only_tasks(task("a", assignee="bob", form="note")),
        form_file("note", {"type": "textfield", "key": "claim.note"}),
    )
    payslip = upload(runtime.admin)
    case, bob = runtime.start("p", claim={"payslip": payslip}), Person(runtime, "bob")
    bob.complete(done := bob.task(), claim={"note": "Seen"})
    assert bob.get(f"tasks/{done}")["answer"] == {"claim": {"note": "Seen"}}
    assert fetch(bob.user, case, payslip) == 404


SHOWS = form_file("look", {"type": "documentPreview", "dataSource": "=[found]"})
LOOK = task("look", assignee="bob", form="look")
ASK = {"agentRef": "clerk", "prompt": "Go.", "outputs": {"found": "output"}}


@pytest.mark.parametrize("way", ["agent", "agent with escapes", "reply", "reply as text", "upload"])
def test_no_step_names_a_file_of_the_case_that_it_was_not_given(runtime, way):
    payslip, bob = upload(runtime.admin), Person(runtime, "bob")
    text = json.dumps(payslip)
    escaped = re.sub(r'(?<=")\w', lambda letter: rf"\u{ord(letter[0]):04x}", text)
    ask, get = service("get", "agent:run", **ASK), request("get", "GET", outputs={"found": "body"})
    step, reply = {
        "agent": (ask, says(text)),
        "agent with escapes": (ask, says(escaped)),
        "reply": (get, payslip),
        "reply as text": (get, {"note": text}),
        "upload": (service("get", "document:read", file="=note", outputs={"found": "content"}), {}),
    }[way]
    with FarEnd() as far_end:
        far_end.will(reply)
        clerk = agent("clerk", far_end.url, outputSchema={"type": "object"})
        runtime.publish(connection("payments", far_end.url), clerk, SHOWS, only_tasks(step, LOOK))
        case = runtime.start("p", payslip=payslip, note=upload(runtime.admin, text.encode(), "note.json"))
        runtime.work()
    assert incidents(runtime) == [("get", "FILE_NOT_GIVEN")] and fetch(bob.user, case, payslip) == 404


def test_an_agent_may_name_a_file_that_it_was_given_under_a_new_name(runtime):
    note, bob = upload(runtime.admin, b"Notes", "notes.txt"), Person(runtime, "bob")
    rename = feel_script("rename", "renamed", 'context put(note, "name", "Claim.txt")')
    with FarEnd() as far_end:
        far_end.will(says(json.dumps(note | {"name": "Checked.txt"})))
        steps = rename, service("ask", "agent:run", files="=renamed", **ASK), LOOK
        runtime.publish(
            agent("clerk", far_end.url, outputSchema={"type": "object"}), SHOWS, only_tasks(*steps)
        )
        case = runtime.start("p", note=note)
        runtime.work()
    assert fetch(bob.user, case, note) == b"Notes"


@pytest.mark.parametrize("way", ["messages", "signals"])
def test_an_event_that_names_a_file_of_the_case_without_having_it_waits_for_an_operator(runtime, way):
    definition = message("told", "=1") if way == "messages" else signal("told")
    runtime.publish(SHOWS, only_tasks(catch("in", definition), LOOK))
    payslip, bob = upload(runtime.admin), Person(runtime, "bob")
    case, key = runtime.start("p", payslip=payslip), {"key": "1"} if way == "messages" else {}
    sender = Person(runtime, "portal", "integration").user
    runtime.post(way, {"name": "told", "variables": {"found": payslip}, **key}, user=sender)
    runtime.work()
    assert [code for _, code in incidents(runtime)] == ["FILE_NOT_GIVEN"]
    assert "found" not in runtime.case(case)["variables"] and fetch(bob.user, case, payslip) == 404
    runtime.post(f"incidents/{runtime.get('incidents')['results'][0]['id']}/retry", {"why": "It is ours"})
    assert fetch(bob.user, case, payslip) == PDF and runtime.replays(case)


def test_an_answer_cannot_name_another_file_of_the_case_in_a_text(runtime):
    steps = task("a", assignee="bob", form="note"), feel_script("parse", "found", "from json(note)"), LOOK
    runtime.publish(SHOWS, form_file("note", {"type": "textarea", "key": "note"}), only_tasks(*steps))
    payslip, bob = upload(runtime.admin), Person(runtime, "bob")
    runtime.start("p", payslip=payslip)
    bob.complete(bob.task(), 400, note=json.dumps(payslip))
    bob.complete(bob.task(), note=json.dumps(value_of(PNG)))


def test_a_value_that_was_typed_before_the_case_had_the_bytes_never_gets_them(runtime):
    read = service("read", "document:read", file="=found")
    runtime.publish(SHOWS, only_tasks(LOOK, read))
    bob, table = Person(runtime, "bob"), upload(runtime.admin, b"pay\n9", "pay.csv")
    case = Person(runtime, "portal", "integration").start(found=table | {"name": "guess.csv"})
    runtime.post(f"cases/{case}/variables", {"variables": {"table": table}, "why": "It came"})
    assert (fetch(runtime.admin, case, table), fetch(bob.user, case, table)) == (b"pay\n9", 404)
    bob.complete(bob.task())
    runtime.work()
    assert incidents(runtime) == [("read", "FILE_NOT_AVAILABLE")]
