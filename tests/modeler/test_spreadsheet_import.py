"""A spreadsheet of steps becomes a process that runs."""

import pytest

from kirto.engine import Library
from kirto.engine.scenarios import Play
from modeler.decisions.grid import SheetError, read_grid
from modeler.spreadsheet_import.conditions import feel_of
from modeler.spreadsheet_import.drawing import draw
from modeler.spreadsheet_import.reading import TEMPLATE, read_steps


def steps_in(text, encoding="utf-8"):
    return read_steps(read_grid("steps.csv", text.encode(encoding)))


def walk(content, **variables):
    """The names and groups of the tasks, round by round."""
    library = Library()
    assert library.add("p.bpmn", content).problems == ()
    play, rounds = Play(library, "p", variables), []
    while waiting := play.waiting():
        rounds.append(sorted((task.name, *task.candidate_groups) for task in waiting))
        for task in waiting:
            play.do({"complete": task.element, "variables": {"again": len(rounds) < 3}})
    assert play.status == "completed"
    return rounds


def test_the_template_branches_on_its_condition_and_who_is_the_candidate_group():
    content = draw(steps_in(TEMPLATE), "p", "Invoices")
    assert walk(content, amount=5000) == [
        [("Check the invoice", "accounts")],
        [("Approve a large invoice", "finance")],
        [("Pay the invoice", "treasury")],
    ]
    assert walk(content, amount=5)[1] == [("Approve a small invoice", "accounts")]


def test_branches_without_conditions_run_side_by_side_and_a_jump_loops():
    sheet = "Order,Activity,Condition\n10a1,Left,\n10a2,Left again,\n10b,Right,\n"
    sheet += "20,Check,\n30a,Go to 20,again\n30b,End,else\n"
    assert walk(draw(steps_in(sheet), "p", "p")) == [[("Left",), ("Right",)], [("Left again",)], [("Check",)]]
    loop = "Order,Activity,Condition\n1,Check,\n2a,goto 1,again\n2b,Ship,else\n"
    assert walk(draw(steps_in(loop), "p", "p")) == [[("Check",)]] * 3 + [[("Ship",)]]


def test_a_sheet_as_a_spreadsheet_program_saves_it_reads_like_a_clean_one():
    saved = TEMPLATE.replace(",", ";").replace("Order", " ORDER ").replace("\n3;", "\n3.0;") + ";;;\r\n"
    assert steps_in(saved, "utf-8-sig") == steps_in(TEMPLATE)


def test_decisions_may_follow_one_another_under_the_headings_and_numbers_that_people_use():
    sheet = """Step;Task;Conditions;Role;Hint
        0;Start
        1a);Large;amount ≥ 1000,50;finance;Ask first
        1b1;Small;else;-
        1b3a;Tiny;amount < 1
        1b3b;Usual;otherwise
        2a;Back to 1;again = TRUE
        2b;Pay;else
    """
    content = draw(steps_in(sheet), "p", "p")
    assert walk(content, amount=1000.5) == [[("Large", "finance")]] * 3 + [[("Pay",)]]
    assert walk(content, amount=1000) == [[("Small",)], [("Usual",)]] * 2 + [[("Pay",)]]
    assert b"Hint: Ask first" in content


@pytest.mark.parametrize(
    ("typed", "feel"),
    [
        ('tier = "gold" AND due > 2030-01-31', 'tier = "gold" and due > date("2030-01-31")'),
        ("tier = “gold” and amount => 1.000,50", 'tier = "gold" and amount >= 1000.50'),
        ('note == "a==b OR over 5"', 'note = "a==b OR over 5"'),
        ("amount > 100 and < 500", "amount > 100 and amount < 500"),
        (
            'get value(fees, "a") > 1 and < 5 and tier = "b"',
            'get value(fees, "a") > 1 and get value(fees, "a") < 5 and tier = "b"',
        ),
        ("x and (y or fee < 2,5)", "x and (y or fee < 2.5)"),
        ("due between 2030-01-01 and 31/01/2030", 'due between date("2030-01-01") and date("2030-01-31")'),
        ('tier = "gold"\nor "silver"', 'tier = "gold" or tier = "silver"'),
        ("100 <= amount < 500", "amount >= 100 and amount < 500"),
        ("amount is over $1,000.50", "amount > 1000.50"),
        ("amount > limit or owner = null", "amount > limit or owner = null"),
        ("every x in xs satisfies x > 1", "every x in xs satisfies x > 1"),
        ("feel: tier = wanted", "tier = wanted"),
        ("Approved?", "approved"),
        ("Rejected", "not(approved)"),
        ("rejected", "rejected"),
        ("All other cases", ""),
    ],
)
def test_a_condition_as_people_type_it(typed, feel):
    assert feel_of(typed, 2, decimal_comma=True) == feel


def test_a_title_above_the_headings_is_passed_over():
    steps = steps_in(f"Invoice steps\n\n{TEMPLATE.replace(',', ';')}")
    assert [step.row for step in steps.values() if step.activity] == [4, 5, 6, 7]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("Step,Name\n1,A\n", "it has no Order"),
        ("Order,Activity\n1,A\n1,B\n", "Rows 2 and 3 both"),
        ("Order,Activity\n1,A\x1b\n", "Row 2 holds a control character"),
        ("Order,Activity\nfirst,A\n", "Row 2: expected an order"),
        ("Order,Activity\n1,A\n2,goto 9\n", "goes to step 9"),
        ("Order,Activity,Condition\n1,A,x > 1\n", "only a branch's first step"),
        ("Order,Activity,Condition\n1a,A,x > 1\n1b,B,\n", "Row 3 has no condition"),
        ('Order,Activity,Condition\n1a,A,"x > 1,000"\n1b,B,else\n', "Row 2: .* is not clear"),
        ("Order,Activity,Condition\n1a,A,tier = gold\n1b,B,else\n", "may be text or a variable"),
        ("Order,Activity,Condition\n1a,A,tier is gold\n1b,B,else\n", "write it with a sign"),
        ("Order,Activity,Condition\n1a,A,> 1000\n1b,B,else\n", "does not say what to compare"),
        ("Order,Activity,Condition\n1a,A,code = 007\n1b,B,else\n", 'write "007"'),
        pytest.param(
            f"Order,Activity,Condition\n1a,A,{'a' * 2001}\n1b,B,else\n", "more than 2,000", id="long"
        ),
        ("Order,Activity,Next\n1,A,3\n2,B,\n3,C,2\n", "'Next' would not be followed"),
        ("Order,Activity\n1,Check, then pay\n", "Row 2 has more cells"),
    ],
)
def test_a_sheet_that_makes_no_process_is_refused_with_its_row(sheet, cause):
    with pytest.raises(SheetError, match=cause):
        draw(steps_in(sheet), "p", "p")
