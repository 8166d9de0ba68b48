import pytest

from kirto.engine import read_document
from tests.support.checking import problems
from tests.support.inbox import form_file, process_file
from tests.support.reviews import FORM, agent_step, invoice_case, invoice_process, reader, review_task


def said(file, form=FORM):
    return [each.message for each in problems(dict([file, form, reader()]))]


@pytest.mark.parametrize("model", [invoice_process, invoice_case])
@pytest.mark.parametrize(
    ("autonomy", "settings", "words"),
    [
        (None, {"reviews": "asses"}, "did you mean 'assess'"),
        ({}, {"reviews": ""}, "must name the agent step"),
        ({"agreement": "90%"}, {}, "a number from 0 to 1, such as 0.9; found '90%'"),
        ({"agreement": "0"}, {}, "nobody has reviewed"),
        ({"agreement": "0.99"}, {}, "can never be earned"),
        ({"sample": "0"}, {}, "nobody would notice"),
        ({"smaple": "0.5"}, {}, "sample"),
        ({"when": "=amout < 500"}, {}, "nothing sets 'amout'"),
        ({"segment": "=dues"}, {}, "nothing sets 'dues'"),
    ],
)
def test_a_slip_in_the_settings_is_named(model, autonomy, settings, words):
    file = model(autonomy, **settings)
    assert words in " ".join([*said(file), *(each.message for each in read_document(*file).problems)])


@pytest.mark.parametrize("model", [invoice_process, invoice_case])
def test_sound_settings_have_no_problem(model):
    assert said(model({"when": "=amount < 500", "segment": "=due"})) == []


def test_a_review_that_cannot_disagree_or_comes_too_early_is_marked():
    amount = form_file("check", {"type": "number", "key": "amount"})
    (message,) = said(process_file("assess > check", agent_step(), review_task()), amount)
    assert "can neither change due nor reject" in message
    (message,) = said(process_file("check > assess", agent_step(), review_task()))
    assert "cannot have run by then" in message


def test_autonomy_on_a_form_that_can_only_agree_is_an_error():
    note = form_file("check", {"type": "textfield", "key": "note"})
    for autonomy, severity in (({}, "error"), (None, "warning")):
        file = process_file("assess > check", agent_step(), review_task(autonomy))
        assert [each.severity for each in problems(dict([file, note, reader()]))] == [severity]
