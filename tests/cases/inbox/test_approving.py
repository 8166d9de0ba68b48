"""Approving values in the inbox, and what the lease of a job makes of it."""

from pathlib import Path
from uuid import UUID

import pytest
from django.conf import settings

from cases.clock import now
from cases.models import Task
from cases.stepping.transaction import submit
from kirto.engine.inputs import CompleteTask
from kirto.ledger.permits import PermitKeys
from kirto.ledger.store.chains import keyring
from tests.support.approvals import approve, pay
from tests.support.authenticator import Authenticator
from tests.support.diagrams import connection, request
from tests.support.far_ends import FarEnd, Reply, calls, says
from tests.support.gate.permits import Flow
from tests.support.inbox import Person, agent_files, agent_task, form_file, incidents, process_file

WHY = {"why": "A correction"}
TRANSFER = request("pay", body="={amount: amount}").replace(" retries=", ' approvals="1" retries=')


@pytest.fixture
def bank():
    with FarEnd() as server:
        yield server


@pytest.fixture
def ann(runtime):
    return Person(runtime, "ann", groups=["finance"])


@pytest.fixture
def olga(runtime):
    return Person(runtime, "olga", "operator", ["finance"])


def change(runtime, case, by=None, **variables):
    runtime.post(f"cases/{case}/variables", {"variables": variables, **WHY}, user=by and by.user)


def paying(runtime, bank, task=None, *files, **settings):
    payments = connection("payments", f"{bank.url}/http/bank", permits=True, **settings)
    runtime.publish(process_file("approve > pay", task or approve(), TRANSFER), payments, *files)
    return runtime.start("p", amount=250, note="Urgent")


def permit_of(received):
    return PermitKeys(keyring().jwks()["keys"]).read(received.headers["kirto-permit"])


def test_a_value_that_changed_while_the_page_was_open_is_a_409(runtime, bank, ann):
    case = paying(runtime, bank)
    shown = ann.get(f"tasks/{(task := ann.task())}")
    assert (shown["approves"]["values"], shown["verdicts"]) == ({"amount": 250}, ["approve", "reject"])
    change(runtime, case, amount=990)
    stale = ann.do(task, "complete", 409, variables={"approved": True}, seen={"amount": 250})
    assert "amount changed" in stale["detail"]
    ann.complete(task, 409, approved=True, amount=250)
    ann.do(task, "complete", variables={"approved": True, "amount": 990}, seen={"amount": 990.0})
    runtime.work()
    assert ann.get(f"tasks/{task}")["approved_values"] == {"amount": 990}
    permit = permit_of(*bank.received)
    assert (permit.service, permit.path, permit.approvers) == ("http/bank", "/refunds", ["ann"])
    assert (permit.approved, permit.idempotency_key) == ({"amount": 990}, f"{case}-{permit.call}")
    assert runtime.replays(case)


def test_a_rejection_needs_no_second_look(runtime, bank, ann):
    change(runtime, case := paying(runtime, bank), amount=990)
    ann.do(ann.task(), "complete", variables={"approved": False, "amount": 250}, seen={"amount": 250})
    assert runtime.case(case)["variables"]["amount"] == 990


def test_an_approver_may_correct_only_what_the_form_takes(runtime, bank, ann):
    form = form_file(
        "f", {"type": "number", "key": "amount"}, {"type": "textfield", "key": "note", "disabled": True}
    )
    paying(runtime, bank, approve(approves="amount, note", form="f"), form)
    task = ann.task()
    assert ann.get(f"tasks/{task}")["approves"]["editable"] == ["amount"]
    ann.complete(task, 400, amount=80)
    ann.complete(task, 409, approved=True, amount=80, note="Mine")
    ann.complete(task, approved=True, amount=80, note="Urgent", reason="Less the fee")
    runtime.work()
    assert permit_of(*bank.received).approved == {"amount": 80, "note": "Urgent"}


def test_an_operator_who_changes_a_value_loses_the_task(runtime, bank, ann, olga):
    case = paying(runtime, bank)
    olga.do(task := olga.task(), "claim")
    change(runtime, case, olga, amount=990)
    change(runtime, case, olga, amount=991)
    runtime.work()
    olga.complete(task, 403, approved=True)
    ann.complete(task, approved=True)


def test_an_operator_cannot_take_an_approval_that_is_for_others(runtime, bank, ann, olga):
    paying(runtime, bank, approve(candidateGroups="", assignee="ann"))
    olga.do(ann.task(), "reassign", 403, assignee="olga")


def test_an_approver_cannot_supply_a_value_or_hide_a_stale_one(runtime, bank, ann):
    hidden = form_file("f", {"type": "number", "key": "amount", "conditional": {"hide": "=true"}})
    change(runtime, paying(runtime, bank, approve(approves="amount, iban", form="f"), hidden), amount=990)
    ann.complete(ann.task(), 409, approved=True, amount=250)
    ann.complete(ann.task(), 409, approved=True, iban="MINE")


def test_a_field_that_is_left_empty_lapses_nothing(runtime, ann, olga):
    tasks = approve("a", "amount, memo"), approve("b", "amount, memo", form="f")
    form = form_file("f", {"type": "textfield", "key": "memo"})
    runtime.publish(process_file("a > b > pay", *tasks, pay(approvals="2")), form)
    runtime.start("p", amount=250)
    ann.complete(ann.task(), approved=True)
    olga.complete(olga.task(), approved=True, memo="")
    assert incidents(runtime) == []


def test_an_approval_that_lapses_while_its_payment_waits_pays_nothing_until_asked_again(runtime, bank, ann):
    case = paying(runtime, bank)
    ann.complete(ann.task(), approved=True)
    change(runtime, case, amount=990)
    runtime.work()
    assert (bank.received, incidents(runtime)) == ([], [("pay", "APPROVAL_MISSING")])

    runtime.post(f"cases/{case}/ask-again", WHY)
    runtime.post(f"cases/{case}/ask-again", WHY, expect=409)
    again = ann.get(f"tasks/{ann.task()}")["approves"]
    assert (again["values"], again["before"], again["approved_before_by"]) == (
        {"amount": 990},
        {"amount": 250},
        "ann",
    )
    ann.complete(ann.task(), approved=True, amount=990)
    runtime.work()
    assert [each.json for each in bank.received] == [{"amount": 990}]
    assert (runtime.case(case)["status"], runtime.replays(case)) == ("completed", True)


def test_a_retry_has_a_new_permit_and_the_same_key_and_stops_once_the_approval_lapses(runtime, bank, ann):
    bank.will(*[Reply({}, status=503)] * 2)
    case = paying(runtime, bank, idempotent=True)
    ann.complete(ann.task(), approved=True)
    runtime.work()
    runtime.wait(seconds=2)
    change(runtime, case, amount=990)
    runtime.wait(minutes=1)
    first, second = map(permit_of, bank.received)
    assert (first.jti != second.jti, first.idempotency_key) == (True, second.idempotency_key)
    assert incidents(runtime) == [("pay", "OUTCOME_UNKNOWN")]
    runtime.post(f"cases/{case}/outcome", {"happened": False, **WHY})
    runtime.wait(minutes=1)
    assert (len(bank.received), incidents(runtime)) == (2, [("pay", "APPROVAL_MISSING")])


@pytest.mark.parametrize(
    ("stage", "code"), [("request", "UPSTREAM_UNREACHABLE"), ("reply", "OUTCOME_UNKNOWN")]
)
def test_gate_says_whether_a_failed_payment_has_left(runtime, bank, ann, stage, code):
    said = {"kirto-refusal": "UPSTREAM_UNREACHABLE", "kirto-stage": stage}
    bank.will(*[Reply({"detail": "The bank is down"}, 502, said)] * 4)
    paying(runtime, bank)
    ann.complete(ann.task(), approved=True)
    for _ in range(5):
        runtime.wait(minutes=1)
    assert incidents(runtime) == [("pay", code)]


def test_an_outside_worker_is_not_given_a_job_whose_approval_has_lapsed(runtime, ann):
    runtime.publish(process_file("approve > pay", approve(), pay()))
    case = runtime.start("p", amount=250)
    ann.complete(ann.task(), approved=True)
    change(runtime, case, amount=990)
    assert runtime.post("jobs/lease", {"topics": ["pay"]})["results"] == []
    assert incidents(runtime) == [("pay", "APPROVAL_MISSING")]


def test_a_signed_approval_needs_the_approvers_own_passkey_over_these_values(runtime, bank, ann, olga):
    case = paying(runtime, bank, approve(signed="true"))
    task, yes = ann.task(), {"variables": {"approved": True}}
    assert "you have none" in ann.do(task, "challenge", 403, **yes)["detail"]
    key, other = Authenticator().enrol(ann.user), Authenticator().enrol(olga.user)
    ann.do(task, "complete", 403, **yes)
    options = ann.do(task, "challenge", **yes)["options"]
    ann.do(task, "complete", 400, assertion=other.get(options), **yes)
    for_less = key.get(options)
    change(runtime, case, amount=990)
    ann.do(task, "complete", 400, assertion=for_less, **yes)

    ann.do(task, "complete", assertion=key.get(ann.do(task, "challenge", **yes)["options"]), **yes)
    runtime.work()
    assert permit_of(*bank.received).signers == ["ann"]
    assert runtime.replays(case)


def test_a_signature_that_reached_the_record_unchecked_does_not_replay(runtime, bank, ann):
    case = paying(runtime, bank, approve(signed="true"))
    other_values = Flow(Path(settings.KIRTO_DATA_DIR)).signature("ann", amount=1)
    wait = Task.objects.get(case=case).wait
    submit(UUID(case), CompleteTask(wait, {"approved": True}, "", other_values, at=now(), by="ann"))
    verdict = runtime.post(f"cases/{case}/replay")
    assert (verdict["matches"], "ann's passkey did not sign" in verdict["message"]) == (False, True)


def test_a_large_value_is_in_the_permit_by_its_digest(runtime, bank, ann):
    change(runtime, paying(runtime, bank, approve(approves="amount, note", signed="true")), note="x" * 50_000)
    task, key, yes = ann.task(), Authenticator().enrol(ann.user), {"variables": {"approved": True}}
    ann.do(task, "complete", assertion=key.get(ann.do(task, "challenge", **yes)["options"]), **yes)
    runtime.work()
    permit = permit_of(*bank.received)
    assert (permit.approved, permit.signers) == ({"amount": 250}, ["ann"])


def test_a_confirmed_tool_call_is_an_approval_of_its_own_arguments(runtime, bank, ann):
    with FarEnd() as model:
        model.will(calls(("pay", {"amount": 5}), ("pay", {"amount": 7})), says("Done"))
        confirming = {"confirmNamespaces": ["http:clerk-bank"], "approvers": {"groups": ["finance"]}}
        (name, tools), agent = agent_files(model.url, bank.url, **confirming)
        permitting = name, tools.replace(b'"type": "http"', b'"type": "http", "permits": true')
        runtime.publish(permitting, agent, process_file("ask", agent_task("ask", "clerk")))
        case = runtime.start("p")
        runtime.work()
        for task in ann.tasks():
            ann.complete(task["id"], approved=True)
        runtime.work()
    assert [(each.json, permit_of(each).approvers) for each in bank.received] == [
        (permit_of(each).approved, ["ann"]) for each in bank.received
    ]
    assert (len(bank.received), runtime.replays(case)) == (2, True)


def test_an_agents_payment_whose_approval_lapses_is_an_incident_and_no_answer_to_the_model(
    runtime, bank, ann
):
    with FarEnd() as model:
        model.will(calls(("pay", {"amount": 250})), says("Done"))
        asking = {"confirmNamespaces": ["http"], "approvers": {"groups": ["finance"]}}
        task = agent_task("ask", "clerk").replace('"agent:run"', '"agent:run" approvals="1"')
        runtime.publish(
            process_file("approve > ask", approve(approves="total"), task),
            *agent_files(model.url, bank.url, **asking),
        )
        case = runtime.start("p", total=250)
        for _ in ("the total", "the call"):
            runtime.work()
            ann.complete(ann.task(), approved=True)
        change(runtime, case, total=260)
        runtime.work()
        assert (bank.received, incidents(runtime)) == ([], [("ask", "APPROVAL_MISSING")])
        runtime.post(f"cases/{case}/ask-again", WHY)
        ann.complete(ann.task(), approved=True)
        runtime.work()
    assert (len(bank.received), runtime.case(case)["status"], runtime.replays(case)) == (1, "completed", True)


def test_a_connection_test_has_no_permit(runtime, bank):
    content = connection("payments", f"{bank.url}/http/bank", permits=True)[1].decode()
    runtime.post("connections/test", {"content": content})
    assert [each.headers.get("kirto-permit") for each in bank.received] == [None]
