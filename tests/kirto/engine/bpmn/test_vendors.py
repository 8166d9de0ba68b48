"""Settings that Camunda, Flowable and Activiti write."""

from datetime import UTC, datetime

import pytest

from kirto.engine import Reference, read_document
from tests.support.bpmn import definitions, extend, flows, model, on, play, process, tag, text, users, waiting

PEOPLE = {"assignee": "${boss}", "candidateGroups": "finance, audit", "dueDate": "2030-02-01T00:00:00Z"}


def prefixed(prefix, attributes):
    return {f"{prefix}_{name}": value for name, value in attributes.items()}


def performer(role, expression):
    return tag(role, None, tag("resourceAssignmentExpression", None, text("formalExpression", expression)))


@pytest.mark.parametrize(
    "task",
    [
        *(tag("userTask", "x", **prefixed(vendor, PEOPLE)) for vendor in ("camunda", "flowable", "activiti")),
        tag(
            "userTask",
            "x",
            extend(
                tag("zeebe:assignmentDefinition", assignee="=boss", candidateGroups='=["finance", "audit"]'),
                tag("zeebe:taskSchedule", dueDate='=date and time("2030-02-01T00:00:00Z")'),
            ),
        ),
        tag(
            "userTask",
            "x",
            extend(tag("kirto:userTask", dueIn="P1M")),
            performer("humanPerformer", "${boss}"),
            performer("potentialOwner", "group(finance), audit"),
        ),
    ],
)
def test_assignee_candidates_and_due_date(task):
    (opened,) = play(model(task), boss="ann").waiting()
    assert (opened.assignee, opened.candidate_groups) == ("ann", ("finance", "audit"))
    assert opened.due == datetime(2030, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "task",
    [
        tag("serviceTask", "x", extend(tag("zeebe:taskDefinition", type="charge"))),
        tag("serviceTask", "x", camunda_type="external", camunda_topic="charge"),
        tag("serviceTask", "x", flowable_type="external-worker", flowable_topic="charge"),
        tag("endEvent", "x", on("message", camunda_type="external", camunda_topic="charge")),
    ],
)
def test_a_job_type_or_topic_is_a_worker(task):
    assert read_document("m.bpmn", model(task)).errors == []
    assert [job.type for job in play(model(task)).waiting()] == ["worker:charge"]


@pytest.mark.parametrize(
    "task",
    [
        tag("businessRuleTask", "x", camunda_decisionRef="limit", camunda_resultVariable="r"),
        tag(
            "businessRuleTask",
            "x",
            extend(tag("zeebe:calledDecision", decisionId="limit", resultVariable="r")),
        ),
        tag(
            "serviceTask",
            "x",
            extend(
                tag(
                    "flowable:field", None, text("flowable:string", "limit"), name="decisionTableReferenceKey"
                )
            ),
            flowable_type="dmn",
        ),
    ],
)
def test_a_called_decision_is_pinned(task):
    document = read_document("m.bpmn", model(task))
    assert document.problems == ()
    assert [use.target for use in document.definitions[0].uses] == [Reference("decision", "limit")]


def test_camunda_8_keeps_a_result_local_when_outputs_are_mapped_and_counts_instances_from_one():
    mapping = tag(
        "zeebe:ioMapping", None, tag("zeebe:output", source="=[loopCounter, item, raw]", target="line")
    )
    settings = {"inputCollection": "=items", "inputElement": "item", "outputCollection": "lines"}
    loop = extend(tag("zeebe:loopCharacteristics", outputElement="=line", **settings))
    played = play(
        model(tag("userTask", "x", extend(mapping), tag("multiInstanceLoopCharacteristics", None, loop))),
        items=["a"],
    )
    played.do({"complete": "x", "variables": {"raw": True}})
    assert played.variables == {"items": ["a"], "lines": [[1, "a", True]]}


def test_camunda_7_parameters():
    parameters = tag(
        "camunda:inputOutput",
        None,
        tag("camunda:inputParameter", None, "${amount * 2}", name="double"),
        tag("camunda:outputParameter", None, "Paid ${double}", name="note"),
    )
    assert play(model(tag("task", "x", extend(parameters))), amount=4).variables == {
        "amount": 4,
        "note": "Paid 8",
    }


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (tag("callActivity", "x", calledElement="q"), {"a": 1}),
        (tag("callActivity", "x", extend(tag("zeebe:calledElement", processId="q"))), {"a": 1, "b": 2}),
        (
            tag("callActivity", "x", extend(tag("camunda:out", variables="all")), calledElement="q"),
            {"a": 1, "b": 2},
        ),
        (
            tag("callActivity", "x", extend(tag("activiti:out", source="b", target="c")), calledElement="q"),
            {"a": 1, "c": 2},
        ),
    ],
)
def test_a_call_shares_variables_as_its_vendor_does(call, expected):
    played = play(definitions(process("p", call), process("q", users("work"))), a=1)
    played.do({"complete": "work", "variables": {"b": 2}})
    assert played.variables == expected


def test_a_correlation_key_on_the_message():
    message = tag("message", "paid", extend(tag("zeebe:subscription", correlationKey="=order")), name="Paid")
    (wait,) = play(
        definitions(message, process("p", tag("receiveTask", "x", messageRef="paid"))), order=7
    ).waiting()
    assert (wait.name, wait.key) == ("Paid", "7")


def test_flowables_terminate_all_ends_the_caller_too():
    end = tag("endEvent", "stop", on("terminate", flowable_terminateAll="true"))
    caller = process("p", users("other"), tag("callActivity", "x", calledElement="q"))
    played = play(definitions(caller, process("q", users("work"), end, flows("work > stop"))))
    played.do({"complete": "work"})
    assert (played.status, waiting(played)) == ("completed", [])


def test_data_objects_are_variables_and_associations_copy_them():
    amount = tag(
        "dataObject", "d1", extend(text("flowable:value", "5")), name="amount", itemSubjectRef="xsd:int"
    )
    task = tag(
        "userTask",
        "x",
        tag("ioSpecification", None, tag("dataOutput", "o1", name="answer")),
        tag("dataOutputAssociation", None, text("sourceRef", "o1"), text("targetRef", "d2")),
    )
    played = play(model(amount, tag("dataObject", "d2", name="verdict"), task))
    played.do({"complete": "x", "variables": {"answer": "yes"}})
    assert (played.variables["amount"], played.variables["verdict"]) == (5, "yes")
