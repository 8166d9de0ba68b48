"""What is played is what is published, and a scenario saved from Play notices when that changes."""

import json

import pytest

from kirto.engine import Library
from kirto.engine.scenarios import parse, run
from tests.modeler.test_identity import change, live
from tests.modeler.test_replacing import FINANCE, imported, opened, publish_draft, upload
from tests.support.bpmn import definitions, extend, flows, on, process, tag
from tests.support.inbox import agent_files, agent_task, case_file, human_task, process_file, user_task

PAY, PAID, FAILED = "Activity_0tx4cag", "Event_1paid00", "Event_1fail00"
BANK = {"name": "bank", "type": "http", "endpoint": "https://bank.example"}
BANK = "bank.connection.json", json.dumps(BANK | {"errors": {"402": "DECLINED", "500": "DOWN"}}).encode()
INPUTS = {"connection": "bank", "method": "POST", "path": "/pay", "body": "={amount: amount}"}
CALL = extend(
    tag(
        "kirto:taskDefinition",
        None,
        *(tag("kirto:input", name=k, value=v) for k, v in INPUTS.items()),
        type="http:request",
    )
)
PAYMENT = (
    "payment.bpmn",
    definitions(
        process(
            "payment",
            tag("startEvent", "s"),
            tag("serviceTask", PAY, CALL, name="Pay"),
            tag("boundaryEvent", "declined", on("error"), attachedToRef=PAY, name="Declined"),
            tag("endEvent", PAID, name="Paid"),
            tag("endEvent", FAILED, name="Not paid"),
            flows(f"s > {PAY} > {PAID}", f"declined > {FAILED}"),
        )
    ),
)
DECLINE = {"fail": PAY, "code": "DECLINED"}


@pytest.fixture
def mo(client_of):
    return client_of("mo", "modeler")


def play(client, id, *steps, to="play", **more):
    body = {"variables": {"amount": 250}, "steps": steps, **more}
    return client.post(f"/api/v1/models/{id}/{to}", body, "json").json()


def preview(client, id, query=""):
    return client.get(f"/api/v1/models/{id}/publish?{query}").json()


def failures(client, id, query=""):
    return [each["failure"] for each in preview(client, id, query)["scenarios"]]


@pytest.fixture
def payment(mo):
    upload(mo, BANK)
    id = imported(mo, PAYMENT)
    saved = play(mo, id, DECLINE, to="scenarios", name="It is declined")
    assert run(parse(saved["text"])[0], Library([BANK, PAYMENT])).failure is None
    assert failures(mo, id) == [None]
    return id


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (f'targetRef="{FAILED}"', f'targetRef="{PAID}"', "expected ends: [Not paid], found [Paid]"),
        (f'targetRef="{FAILED}"', f'targetRef="{PAID}"', "have 'Not paid' after 'Declined', found 'Paid'"),
        ("amount: amount", "amount: amount * 100", "expected 'Pay' to send body.amount as 250, found 25000"),
        ("amount: amount", "amount: amount, to: 1", "send body.to as nothing, found 1"),
        ("serviceTask", "manualTask", "'Pay' is not waiting"),
        (PAY, "Activity_1other0", "'Pay' is not waiting"),
    ],
)
def test_a_saved_run_notices_another_path_end_or_call_and_says_so_by_name(mo, payment, old, new, said):
    change(mo, payment, old, new)
    (failure,) = failures(mo, payment)
    assert said in failure
    assert "Activity_" not in failure and "Event_" not in failure


@pytest.mark.parametrize(("old", "new"), [('name="Pay"', 'name="Send the money"'), ('"payment"', '"payout"')])
def test_a_new_name_or_id_breaks_no_scenario(mo, payment, old, new):
    change(mo, payment, old, new)
    assert failures(mo, payment) == [None]


def test_play_offers_and_takes_only_the_failures_of_a_real_case(mo, payment):
    (move,) = play(mo, payment)["moves"]
    assert move["failures"] == [
        {"code": "DECLINED", "technical": False},
        {"code": "CONNECTION_FAILED", "technical": True},
    ]
    assert "it can end with DECLINED" in play(mo, payment, {"fail": PAY, "code": "DOWN"})["detail"]
    assert (
        play(mo, payment, {"fail": PAY, "code": "CONNECTION_FAILED", "technical": True})["status"]
        == "incident"
    )

    upload(mo, *agent_files("https://model.example", "https://bank.example", tokenBudget=100))
    id = imported(mo, process_file("a > b", user_task("a"), agent_task("b", "clerk")))
    assert play(mo, id)["moves"][0]["failures"] == []
    assert "cannot end with the error X" in play(mo, id, {"fail": "a", "code": "X"})["detail"]
    codes = {each["code"] for each in play(mo, id, {"complete": "a"})["moves"][0]["failures"]}
    assert codes & {"AGENT_TOKEN_BUDGET_EXCEEDED", "AGENT_REJECTED"} == {"AGENT_TOKEN_BUDGET_EXCEEDED"}


def test_publish_offers_the_changed_drafts_that_were_played_and_tests_what_is_chosen(mo, payment):
    publish_draft(mo, payment)
    bank = next(each["id"] for each in mo.get("/api/v1/models").json()["results"] if each["name"] == "bank")
    revision = change(mo, bank, "DECLINED", "REFUSED")["revision"]
    assert "cannot end with the error DECLINED" in failures(mo, bank)[0]
    play(mo, payment, {"fail": PAY, "code": "REFUSED"}, to="scenarios", name="It is refused")

    assert opened(mo, payment)["others_changed"]
    assert [each["id"] for each in preview(mo, payment)["together"]] == [bank]
    assert [bool(each) for each in failures(mo, payment)] == [True, False]
    assert [bool(each) for each in failures(mo, payment, f"without={bank}")] == [False, True]
    assert failures(mo, imported(mo, FINANCE)) == []
    publish_draft(mo, payment, along=[{"id": bank, "revision": revision}])
    assert live(mo) == {"bank": 2, "payment": 1}


def test_play_uses_the_published_model_whose_draft_has_another_id_now(mo):
    form, id = imported(mo, FINANCE), imported(mo, process_file("a", user_task("a", form="approval")))
    publish_draft(mo, id)
    change(mo, form, '"approval"', '"other"')
    assert play(mo, id)["moves"][0]["form"]["id"] == "approval"
    assert preview(mo, id)["changed"] == []


@pytest.mark.parametrize("overrules", [False, True])
@pytest.mark.parametrize("language", ["bpmn", "cmmn"])
def test_a_yes_does_not_erase_a_no_that_nothing_has_read(mo, language, overrules):
    second = {"form": "approval", "overrules": str(overrules).lower()}
    file = (
        process_file("a > b", user_task("a", form="approval"), user_task("b", **second))
        if language == "bpmn"
        else case_file(human_task("a", form="approval"), human_task("b", **second))
    )
    upload(mo, FINANCE)
    id, no = imported(mo, file), {"complete": "a", "variables": {"approved": False}, "by": "ann"}
    played = play(mo, id, no, {"complete": "b", "variables": {"approved": True}})
    refusal = "Ann has rejected “a”, and a yes here would erase that."
    assert played.get("detail") == (None if overrules else refusal)
    steps = no, {"complete": "b", "variables": {"approved": False}}
    play(mo, id, *steps, to="scenarios", name="Both say no")
    assert failures(mo, id) == [None]
