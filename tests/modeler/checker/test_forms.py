import pytest

from tests.support.checking import marked, problems
from tests.support.inbox import form_file, process_file, user_task

AMOUNT = {"id": "a", "type": "number", "key": "amount"}


def form(**settings):
    return dict([form_file("f", AMOUNT, {"id": "b", "type": "textfield", "key": "note", **settings})])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"conditional": {"hide": "=amout < 5"}}, ("warning", "amout", "amount")),
        ({"conditional": {"hide": "=amount"}}, ("warning", "amount", None)),
        ({"readonly": '=amount > "5"'}, ("error", '"5"', "5")),
        ({"type": "expression", "expression": "=round(amount, 2)"}, ("error", "round", "round half up")),
        ({"validate": {"minLength": "=amount +"}}, ("error", "=amount +", None)),
        ({"description": "Up to {{ amuont * 2 }} letters"}, ("warning", "amuont", "amount")),
    ],
)
def test_a_mistake_is_marked_on_its_field(settings, expected):
    assert marked(form(**settings)) == [expected]
    assert problems(form(**settings))[0].element == "b"


@pytest.mark.parametrize(
    "settings",
    [
        {"conditional": {"hide": '=amount = null or this.kind = "x" or parent.open or limit > i[1]'}},
        {"description": "{{#loop lines}}{{amounts}}{{/loop}} {{#if amount > 5}}Large{{/if}}"},
        {"label": "=", "readonly": "=locked"},
    ],
)
def test_a_form_may_read_what_a_case_has(settings):
    assert problems(form(**settings)) == []


def test_what_a_tasks_form_shows_is_held_to_the_cases_variables():
    shown = {"type": "number", "key": "amuont", "readonly": True}, {"type": "text", "text": "{{ history }}"}
    process = process_file("a", user_task("a", form="review"), start_form="f")
    (problem,) = problems(form() | dict([form_file("review", *shown), process]))
    assert problem.message == "the form 'review': nothing sets 'amuont'; did you mean 'amount'?"


@pytest.mark.parametrize(
    "settings",
    [
        {"description": 'Due on {{ add working time(today(), "P3D", "office") }}'},
        {"conditional": {"hide": '=is working day(today(), "office")'}},
    ],
)
def test_working_time_in_a_form_is_an_error(settings):
    (problem,) = problems(form(**settings))
    assert (problem.severity, problem.element) == ("error", "b")
    assert "a form cannot count working time" in problem.message
