import pytest

from modeler.renaming import scenario_files
from modeler.renaming.expressions import Renamer


@pytest.mark.parametrize(
    ("spelling", "text", "expected"),
    [
        ("condition", 'amount > 5 and note = "amount" // amount', 'total > 5 and note = "amount" // amount'),
        (
            "condition",
            "order.amount + amount + amounts + amount due",
            "order.amount + total + amounts + amount due",
        ),
        ("condition", "for amount in amount return amount", "for amount in total return amount"),
        ("condition", "{amount: amount, twice: amount * 2}", "{amount: total, twice: amount * 2}"),
        ("condition", "=lines[price > amount]", "=lines[price > total]"),
        ("condition", "`amount` > 1", "total > 1"),
        ("condition", "${execution.getVariable('amount') > 1}", "${execution.getVariable('total') > 1}"),
        (
            "value",
            "The amount is ${amount.net}, not \\${amount}",
            "The amount is ${total.net}, not \\${amount}",
        ),
        ("value", "amount", "amount"),
        ("tests", '< amount, "amount"', '< total, "amount"'),
        (
            "template",
            "amount: {{amount}}{{#if amount > 1}}!{{/if}}",
            "amount: {{total}}{{#if total > 1}}!{{/if}}",
        ),
    ],
)
def test_only_the_variable_is_renamed(spelling, text, expected):
    renamer = Renamer("amount", "total")
    assert (renamer.expression(text, spelling), renamer.doubts) == (expected, 0)


@pytest.mark.parametrize(
    ("new", "text"),
    [
        ("total", "lines[amount > 1]"),
        ("total", "amount >>"),
        ("total", "for total in [1] return total * amount"),
        ("net total", "${amount}"),
    ],
)
def test_what_is_uncertain_is_left_for_a_person(new, text):
    renamer = Renamer("amount", new)
    assert (renamer.expression(text, "condition"), renamer.doubts) == (text, 1)


def test_a_name_that_would_read_as_an_operation_is_quoted():
    assert Renamer("Base rate", "Base-rate").expression("Base  rate * 2", "logic") == "`Base-rate` * 2"


def test_a_scenario_keeps_its_comments_and_its_values():
    text = "# pay\nvariables: {pay: pay}\nsteps:\n  - complete: pay\n  - expect: {waiting: [pay]}\n"
    assert scenario_files.renamed(text, "element", "pay", "Pay, at last") == (
        '# pay\nvariables: {pay: pay}\nsteps:\n  - complete: "Pay, at last"\n'
        '  - expect: {waiting: ["Pay, at last"]}\n'
    )
    assert scenario_files.renamed(text, "variable", "pay", "wage") == text.replace("{pay:", "{wage:")
