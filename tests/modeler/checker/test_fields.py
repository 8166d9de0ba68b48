"""Fields and titles in the checker and in scenarios."""

import pytest

from kirto.engine import Library
from kirto.engine.scenarios import parse, run
from tests.support.checking import marked, problems
from tests.support.fields import as_case, as_process

INPUTS = "supplier: string, amount: number, order: context<id: string>"


@pytest.mark.parametrize("model", [as_process, as_case])
def test_a_slip_in_a_field_a_currency_or_a_title_is_marked(model):
    fields = [{"name": "a", "value": "=amuont", "currency": "=order.idd"}]
    found = marked(dict([model(fields, {"title": "Pay ${suplier}"}, inputs=INPUTS)]))
    assert {(word, meant) for _, word, meant in found if word} >= {
        ("amuont", "amount"),
        ("suplier", "supplier"),
    }


@pytest.mark.parametrize(
    ("field", "words"),
    [({"name": "amount", "type": "date"}, "of the type date"), ({"name": "order"}, "shows one value")],
)
def test_a_value_that_cannot_fit_its_field_is_a_warning(field, words):
    (problem,) = problems(dict([as_process([field, {"name": "supplier", "type": "date"}], inputs=INPUTS)]))
    assert (problem.severity, words in problem.message) == ("warning", True)


@pytest.mark.parametrize(
    ("expected", "failure"),
    [
        ("{amount: 5.0, due: 2030-01-31, supplier: null}", None),
        ("{amount: 6}", "expected the field amount to be 6, found 5"),
        ("{total: null}", "the model has no field 'total'"),
    ],
)
def test_a_scenario_expects_fields(expected, failure):
    steps = f"[{{expect: {{fields: {expected}}}}}]"
    (scenario,) = parse(f"start: p\nvariables: {{amount: '5', due: 2030-01-31}}\nsteps: {steps}")
    found = run(scenario, Library([as_process()])).failure
    assert failure in found if failure else found is None
