"""A null that came from an error stops the case and says why; a null that was meant does not."""

import pytest

from kirto.engine import Library, dmn, feel, semantics
from kirto.engine.expressions import Faulty, LenientExpression, value_expression
from kirto.engine.scenarios import Play
from kirto.engine.values import normalize
from tests.support import bpmn
from tests.support.case_models import case_file, human_task, plan_item, sentry
from tests.support.dmn import decision, definitions, literal, table
from tests.support.one_task import OneTask

DATA = {"amount": 600, "text": "many", "none": None, "order": {"total": 5}, "lines": [{"price": 7}, {}]}


def decided(logic, extra=""):
    return dmn.load(definitions(decision("d", logic), extra=extra)).find("d").evaluate(normalize(DATA))


@pytest.mark.parametrize(
    ("text", "code", "reason"),
    [
        ("round(amount, 2)", "EXPRESSION_FAILED", "there is no function 'round'"),
        ("get or else(round(amount, 2), 0)", "EXPRESSION_FAILED", "there is no function 'round'"),
        ("decimal(amount)", "EXPRESSION_FAILED", "expected decimal(n: number, scale: number)"),
        ('if amount > "500" then 1 else 2', "EXPRESSION_FAILED", "cannot compare number with string"),
        ("if text then 1 else 2", "EXPRESSION_FAILED", "expected a boolean condition"),
        ("{price: text * 2}", "EXPRESSION_FAILED", "cannot compute string * number"),
        ("amount / 0", "EXPRESSION_FAILED", "division by zero"),
        ("number(text)", "EXPRESSION_FAILED", "expected a number"),
        ("amount - none", "VARIABLE_UNSET", "cannot compute number - "),
        ("order.totl > 3", "VARIABLE_UNSET", "no entry 'totl'"),
        ("order.toatl = 5", "VARIABLE_UNSET", "no entry 'toatl'; did you mean 'total'?"),
        ("order.Total != 5", "VARIABLE_UNSET", "did you mean 'total'?"),
        ("order.tottal", "VARIABLE_UNSET", "did you mean 'total'?"),
        ("decimal(order.totl, 2)", "VARIABLE_UNSET", "no entry 'totl'"),
        ("lines[item.prise > 1]", "VARIABLE_UNSET", "no entry 'prise'"),
        ("amount * Discont", "VARIABLE_UNSET", "Discont"),
    ],
)
def test_an_error_is_an_incident_in_a_process_and_in_a_decision(text, code, reason):
    script = bpmn.text("script", text)
    task = bpmn.tag("scriptTask", "t", script, scriptFormat="feel", kirto_resultVariable="price")
    played = bpmn.play(bpmn.model(bpmn.tag("startEvent", "s"), task, bpmn.flows("s > t")), **DATA)
    played.do({"complete": "t"})
    (incident,) = played.runs[0].case.state.incidents.values()
    (failure,) = decided(literal(text)).failures
    assert (incident.code, failure.code) == (code, code)
    assert reason in incident.message
    assert reason in failure.message


@pytest.mark.parametrize(
    "text",
    [
        "none",
        "order.coupon",
        'order.coupon = "x"',
        "order.totals = 5 or order.subtotal = 5 or {line1: 1}.line2 = 1 or {approver: 1}.approved = true",
        "order.Total = null",
        "none > 5",
        "upper case(none)",
        "sum([])",
        "lines[9]",
        "number(text) = null",
        "is defined(date(text))",
        "get or else(amount * none, 0)",
        "get or else(unset.total * 2, 0)",
        "{n: number(text), r: if n = null then 0 else n}.r",
        "order.totl > 3 or amount > 5",
        "lines[price > 5]",
        "lines[item.price > 5]",
        "some line in [{}, {price: 7}] satisfies line.price > 5",
        'text in (1, "many")',
    ],
)
def test_a_null_that_is_meant_or_handled_is_none(text):
    assert OneTask("worker:w", {"price": f"={text}"}, variables=DATA).incidents == []
    assert decided(literal(text)).failures == []


def test_an_operator_corrects_the_value_and_retries_and_a_sentry_waits_for_what_is_missing():
    library = Library()
    items = plan_item("review", entry="big"), sentry("big", condition="claim.amount * 2 > 500")
    name, content = case_file("c", *items, human_task("review"))
    library.add(name, content)
    play = Play(library, "c", {"claim": {}}, checked=True)
    assert (play.status, play.waiting()) == ("running", [])
    play.do({"set": {"claim": {"amount": "many"}}})
    (incident,) = play.runs[0].case.state.incidents.values()
    assert "cannot compute string * number" in incident.message
    play.do({"set": {"claim": {"amount": 300}}})
    for incident in list(play.runs[0].case.state.incidents.values()):
        play.do({"retry": incident.element})
    assert (play.status, len(play.waiting())) == ("running", 1)


@pytest.mark.parametrize(
    ("columns", "rules", "code", "reason"),
    [
        (
            "text: number -> r",
            ("> 5 -> 1", "- -> 2"),
            "DECISION_INPUT_INVALID",
            "'text' is \"many\", which rule 1",
        ),
        (
            "text: string -> r",
            ("gold -> 1",),
            "VARIABLE_UNSET",
            "rule 1, under 'text': nothing is named 'gold'",
        ),
        ("order.totl -> r", ("> 5 -> 1", "- -> 2"), "VARIABLE_UNSET", "no entry 'totl'"),
        ("amount -> r: number", ('- -> "free"',), "DECISION_OUTPUT_INVALID", 'rule 1 gives "free"'),
        ("amount -> r", ("- -> round(amount)",), "EXPRESSION_FAILED", "rule 1: there is no function"),
    ],
)
def test_a_table_names_the_rule(columns, rules, code, reason):
    (failure,) = decided(table(columns, *rules, policy="FIRST")).failures
    assert failure.code == code
    assert reason in failure.message


@pytest.mark.parametrize(
    ("column", "tests"),
    [("none", ("> 5", "-")), ("text", ("> 5", '"many"')), ("number(text)", ("> 5", "null"))],
)
def test_a_table_may_deal_with_null_and_with_several_types(column, tests):
    result = decided(table(f"{column} -> r", f"{tests[0]} -> 1", f"{tests[1]} -> 2", policy="FIRST"))
    assert (result.output, result.failures) == (2, [])


def test_a_decision_may_deal_with_the_null_of_one_that_it_requires():
    def failures(text):
        parts = decision("n", literal('number("many")')), decision("d", literal(text), decisions=["n"])
        return [each.decision for each in dmn.load(definitions(*parts)).find("d").evaluate({}).failures]

    assert (failures("get or else(n, 0)"), failures("n + 1")) == ([], ["n"])


def test_camundas_files_and_plain_feel_keep_their_nulls():
    for namespace in ("http://camunda.org/schema/zeebe/1.0", "http://camunda.org/schema/1.0/dmn"):
        result = decided(literal("text * 2"), f'xmlns:c="{namespace}"')
        assert (result.output, result.failures) == (None, [])
    assert feel.evaluate("text * 2", DATA) is None
    assert OneTask("worker:w", {}, mapped={"price": "=text * unset"}, variables=DATA).incidents == []
    with pytest.raises(Faulty):
        LenientExpression(value_expression("=text > 2"), is_condition=True).evaluate(DATA, None)


def test_a_case_of_the_first_semantics_goes_on_and_replays():
    task = OneTask("worker:w", {"price": "=text * 2"}, variables=DATA, semantics=1)
    assert (task.incidents, task.jobs[0].inputs) == ([], {"price": None})
    task.checked()
    with semantics.under(1):
        assert decided(literal("text * 2")).failures == []
