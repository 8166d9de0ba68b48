import pytest

from tests.support import dmn
from tests.support.checking import marked, problems

DATA = dmn.input_data("amount", "number"), dmn.input_data("tier", "string")


def file(logic, *others, **more):
    decision = dmn.decision("price", logic, inputs=("amount", "tier"), **more)
    return {"d.dmn": dmn.definitions(*DATA, *others, decision)}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('> 5 | "silver" -> amount * 2', []),
        ("> 5 | gold -> 1", [("error", "gold", '"gold"')]),
        ("> 5 | silver -> 1", [("warning", "silver", '"silver"')]),
        ('> "5" | - -> 1', [("error", '"5"', "5")]),
        (">> 5 | - -> 1", [("error", ">>", ">")]),
        ("- | - -> round(amount, 2)", [("error", "round", "round half up")]),
        ("is weekend(?) | - -> 1", [("error", "is weekend", None)]),
        ("- | - -> amout", [("error", "amout", "amount")]),
        ('- | - -> "1"', [("warning", '"1"', "1")]),
    ],
)
def test_a_cells_word_is_marked(rule, expected):
    files = file(dmn.table("amount | tier -> rate: number", '- | "gold" -> 0', rule))
    assert marked(files) == expected
    assert all(each.element == "price" and each.message.startswith("rule 2: ") for each in problems(files))


@pytest.mark.parametrize(("read", "name"), [("Discont", "Discount"), ("Discount", "Rebate")])
def test_a_required_decision_that_is_misspelt_or_was_renamed_is_suggested(read, name):
    required = dmn.decision("d", dmn.literal("5"), name)
    files = file(dmn.literal(f'if tier = "a" then amount - {read} else 0'), required, decisions=("d",))
    assert marked(files) == [("error", read, name)]


def test_a_column_needs_an_expression_once_a_rule_tests_it():
    assert problems(file(dmn.table("amount |  -> rate", "> 1 | - -> 0"))) == []
    (problem,) = problems(file(dmn.table("amount |  -> rate", "> 1 | > 2 -> 0")))
    assert problem.severity == "error" and "has no expression" in problem.message


def test_numbers_in_an_output_that_is_typed_as_text():
    assert marked(file(dmn.table("amount -> rate: string", "> 1 -> 10"))) == [("warning", "10", '"10"')]
    (problem,) = problems(file(dmn.table("amount -> rate", "> 1 -> 10"), type="string"))
    assert problem.severity == "error" and "typed as string, so it becomes null" in problem.message


def test_a_table_may_read_variables_that_nothing_declares():
    table = dmn.table("amount: string -> rate", "> limit -> 1")
    assert problems({"d.dmn": dmn.definitions(dmn.decision("d", table))}) == []
