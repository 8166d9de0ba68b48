"""Play, a scenario and a real start take the same variables."""

import pytest

from kirto.engine import Library
from kirto.engine.scenarios import Play, StepFailed, parse
from tests.modeler.test_replacing import imported, upload
from tests.support.bpmn import extend, flows, model, tag, users
from tests.support.inbox import form_file, process_file, user_task

INPUTS = "amount: number, due: date, order: context<lines: list<number>>, note"
DECLARING = (
    "p.bpmn",
    model(
        extend(tag("kirto:caseSettings", inputs=INPUTS)),
        tag("startEvent", "start"),
        users("late"),
        tag("endEvent", "end"),
        flows('start >[due < date("2031-01-01")] late', 'start >[due >= date("2031-01-01")] end'),
    ),
)
WRONG = {"amount": "500", "due": "soon", "order": {"lines": [1, "2"]}, "note": 1, "other": 1}


def test_play_holds_the_start_to_its_form_and_saves_what_the_form_set(client_of):
    client = client_of("mo", "modeler")
    amount = {"type": "number", "key": "amount", "validate": {"required": True}}
    upload(client, form_file("ask", amount, {"type": "textfield", "key": "unit", "defaultValue": "EUR"}))
    id = imported(client, process_file("t", user_task("t"), start_form="ask"))

    def play(variables, to="play", **more):
        return client.post(f"/api/v1/models/{id}/{to}", {"variables": variables, **more}, "json").json()

    for wrong, field in (({}, "amount"), ({"amount": "many"}, "amount"), ({"amount": 1, "vip": True}, "vip")):
        assert [each["field"] for each in play(wrong)["errors"]] == [field]
    assert play({}, scripted=0)["status"] == "running"
    (saved,) = parse(play({"amount": 5}, "scenarios", name="Five")["text"])
    assert saved.variables == {"amount": 5, "unit": "EUR"}


def test_a_real_start_is_held_to_the_declared_types(client_of):
    client = client_of("mo", "modeler", "operator")
    upload(client, DECLARING)

    def start(variables):
        return client.post("/api/v1/cases", {"definition": "p", "variables": variables}, "json")

    refused = start(WRONG)
    assert refused.status_code == 400
    assert [each["field"] for each in refused.json()["errors"]] == ["amount", "due", "order.lines.1"]
    assert start({"due": "2032-01-31", "amount": None}).json()["status"] == "completed"


def test_a_scenario_is_held_to_them_too():
    library = Library([DECLARING])
    with pytest.raises(StepFailed, match="amount: The model declares this input as number; found string"):
        Play(library, "p", WRONG)
    assert [each.element for each in Play(library, "p", {"due": "2030-01-31"}, checked=True).waiting()] == [
        "late"
    ]
