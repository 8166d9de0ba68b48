"""Play takes an answer as the inbox would."""

import pytest

from kirto.engine import Library
from kirto.engine.scenarios import parse, run
from tests.modeler.test_replacing import imported, upload
from tests.support.bpmn import each, flows
from tests.support.inbox import form_file, process_file, user_task

FORM = form_file(
    "address",
    {"type": "textfield", "key": "customer.town", "validate": {"required": True}},
    {"type": "number", "key": "amount", "readonly": True},
)
ORDER = process_file(
    "fill > note > approve >[approved] paid",
    user_task("fill", form="address"),
    user_task("note"),
    user_task("approve", "Approve", notBy="starter"),
    each("task", "paid"),
    flows("approve >[not(approved)] end"),
)
FILLED = {"complete": "fill", "variables": {"customer": {"town": "Ghent"}}}


@pytest.fixture
def play(client_of):
    client = client_of("mo", "modeler")
    upload(client, FORM)
    id = imported(client, ORDER)

    def play(*steps, to="play", **more):
        body = {"variables": {"amount": 5, "customer": {"name": "Ann"}}, "steps": steps, **more}
        return client.post(f"/api/v1/models/{id}/{to}", body, "json").json()

    return play


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([{"complete": "fill"}], "customer.town: "),
        ([FILLED | {"variables": FILLED["variables"] | {"amount": 9}}], "amount: The form has no editable"),
        ([FILLED, {"complete": "note", "variables": {"amount": 9}}], "Another step set this variable"),
        ([FILLED, {"complete": "note", "variables": {"approved": True}, "by": "sam"}], "set by 'Approve'"),
    ],
)
def test_what_the_inbox_refuses_is_refused_unless_a_scenario_says_so(play, steps, said):
    assert said in play(*steps, by="sam")["detail"]
    assert play(*steps, by="sam", scripted=len(steps))["status"] == "running"


def test_a_starter_cannot_bring_the_approval(play):
    assert "someone other than you" in play(variables={"approved": True})["detail"]


def test_a_field_sets_its_part_of_a_variable_and_the_saved_scenario_does_the_same(play):
    text = play(FILLED, to="scenarios", name="Filled in")["text"]
    played = run(parse(text)[0], Library([FORM, ORDER]))
    assert (played.failure, played.play.variables["customer"]) == (None, {"name": "Ann", "town": "Ghent"})
