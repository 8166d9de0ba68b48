"""The task after a citing agent shows where each of its fields came from."""

import json

import pytest

from modeler.models import Draft
from tests.support import diagrams
from tests.support.bpmn import definitions, each, extend, flows, process, tag
from tests.support.documents import text_pdf
from tests.support.far_ends import FarEnd, says
from tests.support.files import fetch, upload
from tests.support.inbox import Person, case_file, form_file, human_task, process_file, user_task

INVOICE = text_pdf("Example Supplies", "Total due 120.00 EUR")
FIELDS = {"total": {"type": "number"}, "iban": {"type": "string"}, "currency": {"type": "string"}}
ZEEBE = "http://camunda.org/schema/zeebe/1.0"


@pytest.fixture
def model():
    with FarEnd() as server:
        yield server


def reader(model, /, **more):
    schema = {"type": "object", "properties": FIELDS}
    return diagrams.agent("reader", model.url, citations=True, outputSchema=schema, **more)


def answer(total=120, iban="DE02", words="Total due {}.00 EUR"):
    cited = [{"field": name, "page": 2, "words": words.format(total)} for name in ("total", "currency")]
    cited.append({"field": "iban", "page": 1, "words": f"<b>Pay to</b> {iban}"})
    return says(json.dumps({"total": total, "currency": "EUR", "iban": iban, "_citations": cited}))


def reading(*more, **outputs):
    inputs = (
        tag("kirto:input", name="agentRef", value="reader"),
        tag("kirto:input", name="files", value="=pdf"),
    )
    kept = (tag("kirto:output", name=name, source=source) for name, source in outputs.items())
    return extend(tag("kirto:taskDefinition", None, *inputs, *kept, type="agent:run"), *more)


def mapping(direction, target, source):
    return tag("ioMapping", None, tag(direction, target=target, source=source), xmlns=ZEEBE)


def form(*keys):
    return form_file(
        "f", *({"type": "number" if "total" in key else "textfield", "key": key} for key in keys)
    )


def cited(person, task):
    return {
        each["field"]: (each["verdict"], each["file"] and each["file"]["name"], each["page"])
        for each in person.get(f"tasks/{task}")["citations"]
    }


def test_a_marked_field_sends_the_case_to_a_person_who_sees_each_source_as_does_the_evidence(runtime, model):
    inner = (
        each("startEvent", "start"),
        tag("serviceTask", "read", reading(invoice="output", doubts="unverified")),
        tag("exclusiveGateway", "sure", default="sure-end"),
        *(user_task(id, assignee="bob", form="f") for id in ("check", "again")),
        each("endEvent", "end"),
        flows("start > read > sure >[count(doubts) > 0] check > again > end", "sure > end"),
    )
    runtime.publish(
        reader(model), form("invoice.total", "invoice.iban"), ("p.bpmn", definitions(process("p", *inner)))
    )
    ann, bob = Person(runtime, "ann"), Person(runtime, "bob")
    model.will(answer())
    case = ann.start(pdf=(pdf := upload(ann.user, INVOICE)))
    runtime.work()

    detail = bob.get(f"tasks/{(first := bob.task())}")
    assert detail["citations"][0] == {
        "field": "invoice.total",
        "path": ["invoice", "total"],
        "value": 120,
        "verdict": "found",
        "file": pdf,
        "page": 2,
        "words": "Total due 120.00 EUR",
    }
    both = {"invoice.total": ("found", "invoice.pdf", 2), "invoice.iban": ("not_found", "invoice.pdf", 1)}
    assert cited(bob, first) == both and detail["conclusions"][0]["output"].keys() == FIELDS.keys()
    bob.complete(first, invoice={"total": 120, "iban": "DE89"})
    assert cited(bob, first) == both and list(cited(bob, second := bob.task())) == ["invoice.total"]
    runtime.post(
        f"cases/{case}/variables", {"variables": {"invoice": {"total": 5}}, "why": "A credit"}, expect=200
    )
    assert cited(bob, second) == {}

    page = runtime.client.get(f"/api/v1/cases/{case}/evidence/page").content.decode()
    assert "“check” came with the sources of its fields" in page and runtime.replays(case)
    assert "“&lt;b&gt;Pay to&lt;/b&gt; DE02” in invoice.pdf, page 1. These words are NOT in the file." in page


def test_each_instance_of_a_loop_carries_its_own_documents_citations_through_mappings(runtime, model):
    loop = tag("multiInstanceLoopCharacteristics", kirto_collection="=pdfs", kirto_elementVariable="pdf")
    read = tag("serviceTask", "read", reading(mapping("output", "bill", "=got.output"), got=""))
    given = mapping("input", "money", "=bill.currency")
    check = tag("userTask", "check", extend(tag("kirto:userTask", assignee="bob", form="f"), given))
    inner = each("startEvent", "in"), read, check, flows("in > read > check")
    runtime.publish(reader(model), form("money"), process_file("all", tag("subProcess", "all", loop, *inner)))
    ann, bob = Person(runtime, "ann"), Person(runtime, "bob")
    model.will(answer(), answer())
    other = upload(ann.user, text_pdf("Nothing is due"), "other.pdf")
    case = ann.start(pdfs=[upload(ann.user, INVOICE), other])
    runtime.work()
    found = {
        bob.get(f"tasks/{task['id']}")["variables"]["pdf"]["name"]: cited(bob, task["id"])
        for task in bob.tasks()
    }
    assert found == {
        "invoice.pdf": {"money": ("found", "invoice.pdf", 2)},
        "other.pdf": {"money": ("not_found", "other.pdf", 2)},
    }
    assert runtime.replays(case)


def test_a_list_of_answers_carries_citations_row_by_row_even_where_two_are_the_same(runtime, model):
    gathered = {"kirto_outputCollection": "bills", "kirto_outputElement": "=bill"}
    loop = tag(
        "multiInstanceLoopCharacteristics",
        isSequential="true",
        kirto_collection="=pdfs",
        kirto_elementVariable="pdf",
        **gathered,
    )
    rows = {"type": "dynamiclist", "path": "bills", "components": [{"type": "number", "key": "total"}]}
    steps = (
        tag("serviceTask", "read", reading(bill="output"), loop),
        user_task("check", assignee="bob", form="f"),
    )
    runtime.publish(reader(model), form_file("f", rows), process_file("read > check", *steps))
    ann, bob = Person(runtime, "ann"), Person(runtime, "bob")
    model.will(answer(), answer(7), answer())
    others = (upload(ann.user, text_pdf("Total due 7.00 EUR"), name) for name in ("small.pdf", "copy.pdf"))
    ann.start(pdfs=[upload(ann.user, INVOICE), *others])
    runtime.work()
    assert cited(bob, bob.task()) == {
        "bills.0.total": ("found", "invoice.pdf", 2),
        "bills.1.total": ("found", "small.pdf", 1),
        "bills.2.total": ("not_found", "copy.pdf", 2),
    }


def test_in_a_case_a_citation_tells_nothing_of_a_file_that_the_person_may_not_see(runtime, model):
    read = tag("planItem", "read", definitionRef="read_task") + tag(
        "task", "read_task", reading(total="output.total")
    )
    name, content = case_file(read, human_task("check", "read", assignee="bob", form="f"))
    private = extend(tag("kirto:caseSettings", participants="tasks")).encode()
    runtime.publish(
        reader(model), form("total"), (name, content.replace(b"<casePlanModel", private + b"<casePlanModel"))
    )
    ann, bob = Person(runtime, "ann"), Person(runtime, "bob")
    model.will(answer())
    case = ann.start(pdf=(pdf := upload(ann.user, INVOICE)))
    runtime.work()
    (seen,) = bob.get(f"tasks/{(task := bob.task())}")["citations"]
    assert (seen["verdict"], seen["file"], seen["words"], fetch(bob.user, case, pdf)) == (
        "found",
        None,
        "",
        404,
    )
    assert runtime.get(f"tasks/{task}")["citations"][0]["file"] == pdf


def test_a_back_test_reuses_the_check_and_makes_a_new_one_for_a_live_answer(runtime, model):
    read = tag("serviceTask", "read", reading(doubts="unverified"))
    runtime.publish(reader(model), process_file("read", read))
    ann = Person(runtime, "ann")
    model.will(answer(), answer(words="Grand total {}"))
    ann.start(pdf=upload(ann.user, INVOICE))
    runtime.work()

    def backtest(changes, **options):
        draft = Draft.objects.get(filename="reader.agent.json")
        edited = {"content": reader(model, **changes)[1].decode(), "revision": draft.revision}
        runtime.request("PUT", f"models/{draft.id}", edited)
        id = runtime.post(f"models/{draft.id}/backtests", options)["id"]
        runtime.work()
        return runtime.get(f"backtests/{id}")["report"], runtime.get(f"backtests/{id}/cases")["results"]

    assert backtest({"maxIterations": 3})[0]["same"] == 1
    _, (tried,) = backtest({"model": "other"}, token_cap=10)
    assert "'doubts'" in tried["difference"] and "currency" in tried["difference"]
    assert "Total due 120.00" in model.received[1].json["messages"][1]["content"]
