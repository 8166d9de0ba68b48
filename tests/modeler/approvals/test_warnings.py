"""What saving a draft and publishing say about approvals."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.approval_cases import case, human, payment
from tests.support.approvals import approve, pay
from tests.support.bpmn import flows, model, tag

BANK = {"name": "bank", "type": "http", "endpoint": "https://gate.example/http/bank"}


@pytest.fixture
def client(client_of):
    return client_of("mo", "modeler", groups=["finance"])


def deploy(client, name, content):
    reply = client.post("/api/v1/deployments", {"files": [SimpleUploadedFile(name, content)]}, "multipart")
    assert reply.status_code == 201
    return [(each["element"], each["message"]) for each in reply.json()["problems"]]


def paying(needs="2", task="approve", step="pay", **settings):
    settings = {"approves": "amount, iban", "signed": "true"} | settings
    gateway = tag("exclusiveGateway", "ok", default="ok-end") + tag("endEvent", "end")
    loop = tag("standardLoopCharacteristics", loopMaximum="3")
    ways = flows(f"{task} > ok >[approved] {step}", "ok > end")
    return model(approve(task, loop=loop, **settings), gateway, pay(step, approvals=needs), ways)


def test_a_draft_carries_the_path(client):
    content = model(approve(), pay(), flows("approve > pay")).decode()
    made = client.post("/api/v1/models", {"type": "bpmn", "name": "P", "content": content}, "json").json()
    (problem,) = client.get(f"/api/v1/models/{made['id']}").json()["problems"]
    assert (problem["severity"], problem["element"]) == ("warning", "pay")
    assert problem["path"] == ["approve", "approve-pay", "pay"]


@pytest.mark.parametrize(
    ("changes", "element", "words"),
    [
        ({"approves": "amount"}, "approve", "no longer approves iban"),
        ({"signed": ""}, "approve", "no longer confirmed with a passkey"),
        ({"selfApproval": "true"}, "approve", "now allows self-approval"),
        ({"needs": ""}, "pay", "no longer needs approvals; it needed 2"),
        ({"needs": "1"}, "pay", "changed from 2 to 1"),
        ({"needs": "=if amount > 5 then 2 else 0"}, "pay", "changed from 2 to =if"),
        ({"needs": "", "step": "send"}, "send", "no longer needs approvals"),
        ({"task": "check", "signed": ""}, None, "'approve' is gone"),
    ],
)
def test_a_version_that_asks_for_less_is_published_with_a_warning(client, changes, element, words):
    assert deploy(client, "p.bpmn", paying()) == []
    ((marked, message),) = deploy(client, "p.bpmn", paying(**changes))
    assert marked == element
    assert words in message
    assert deploy(client, "p.bpmn", paying(**changes)) == []


def test_a_version_that_asks_for_more_or_renames_is_not_warned_of(client):
    deploy(client, "p.bpmn", paying(approves="invoice.iban"))
    assert deploy(client, "p.bpmn", paying("3", "check", "send", approves="invoice, amount")) == []


def test_a_case_and_a_connection_are_compared_too(client):
    deploy(client, "p.cmmn", case(human("approve"), payment(("approve", "approved"))))
    later = case(human("approve", approves=""), payment(("approve", "approved"), approvals=""))
    assert [element for element, _ in deploy(client, "p.cmmn", later)] == ["approve", "pay"]

    deploy(client, "bank.connection.json", json.dumps(BANK | {"permits": True}).encode())
    ((element, message),) = deploy(client, "bank.connection.json", json.dumps(BANK).encode())
    assert (element, "no longer sends a permit" in message) == ("permits", True)


@pytest.mark.parametrize("name", ["amout", "amuont", "Amount"])
def test_a_value_that_is_nearly_a_known_variable_is_warned_of(client, name):
    ((element, message),) = deploy(client, "p.bpmn", paying(approves=name))
    assert (element, message.endswith("did you mean 'amount'?")) == ("approve", True)


def test_a_value_that_only_the_starter_gives_is_not_warned_of(client):
    assert deploy(client, "p.bpmn", paying(approves="amount, amount2, amountDue, order.id, payee")) == []
