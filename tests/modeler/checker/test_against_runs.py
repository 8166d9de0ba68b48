"""What the checker says of an expression is held to what a case does with it."""

from datetime import UTC, datetime
from itertools import product

import pytest

from kirto.engine.expressions import ExpressionError, value_expression
from kirto.engine.feel.functions import FUNCTIONS
from modeler.checker.inference import Inference
from modeler.checker.shapes import of_value
from tests.modeler.checker.test_processes import SHOP, branching, job, script
from tests.support.bpmn import boundary, flows, on, play, tag
from tests.support.checking import marked, problems

NOW = datetime(2030, 1, 1, tzinfo=UTC)
WRITTEN = {
    "n": "2",
    "t": '"ab"',
    "digits": '"12"',
    "b": "true",
    "l": "[3]",
    "c": "{a: 1}",
    "day": 'date("2030-01-02")',
    "at": 'date and time("2030-01-02T10:00:00Z")',
    "span": 'duration("P1D")',
}
VALUES = {name: value_expression(f"={text}").evaluate({}, NOW) for name, text in WRITTEN.items()}


class Sample(Inference):
    def variable(self, name):
        return self.shape(value_expression(f"={WRITTEN[name]}").tree)


def expressions():
    for left, right in product(WRITTEN, repeat=2):
        yield from (
            f"={left} {symbol} {right}" for symbol in ["+", "-", "*", "/", "**", "=", "!=", "<", "in"]
        )
        yield from (f"${{{left} {symbol} {right}}}" for symbol in ["+", "-", "*", "/", "%", "==", "<"])
    for (name, function), count in product(FUNCTIONS.items(), (1, 2)):
        if function.takes(count, None):
            yield from (f"={name}({', '.join(each)})" for each in product(WRITTEN, repeat=count))


def test_what_gives_a_value_has_no_error_and_is_of_the_type_that_was_foretold():
    ran = 0
    for expression in map(value_expression, expressions()):
        try:
            value = expression.evaluate(VALUES, NOW)
        except ExpressionError:
            continue
        if value is not None:
            ran, checked = ran + 1, Sample()
            shape = checked.shape(expression.tree)
            assert [each for each in checked.findings if each.severity == "error"] == [], expression
            kind = of_value(value).kind.partition("<")[0]
            assert shape.kind in ("Any", kind), expression
    assert ran > 500


@pytest.mark.parametrize(
    "condition",
    ["round(amount, 2) > 5", 'amount > "500"', "amount >> 5", "amount", "amout > 5", 'customer.nmae = "Ann"'],
)
def test_a_mistake_that_is_published_anyway_is_an_incident(condition):
    files = branching(condition)
    assert len(problems(files)) == 1
    content = files["p.bpmn"].replace(b' kirto:form="order"', b"")
    assert len(play(content, amount=600, customer={"name": "Ann"}).runs[0].case.state.incidents) == 1


def test_texts_that_a_template_joins_are_text():
    mapping = tag("kirto:ioMapping", None, tag("kirto:output", name="label", value="${customer.name + tier}"))
    step = tag("task", "m", tag("extensionElements", None, mapping))
    assert problems(branching('starts with(label, "A")', step, before="start > m")) == []


def test_a_worker_may_fill_in_what_a_script_began():
    begun = script("s", "{id: 1}", "order")
    assert marked(branching("order.total > 5", begun, before="start > s"))[0][0] == "error"
    filled = branching("order.total > 5", begun, job("worker:price"), before="start > s > job")
    assert marked(filled) == [("warning", "total", None)]


@pytest.mark.parametrize(("method", "count"), [("GET", 0), ("POST", 1)])
def test_a_server_error_on_a_write_takes_no_error_path(method, count):
    call = job("http:request", connection="shop", method=method, path="/", errors='={"500": "DOWN"}')
    caught = boundary("down", "job", on("error")), flows("down > end")
    files = branching("true", call, *caught, before="start > job") | {"shop.connection.json": SHOP}
    assert ["no failure" in each.message for each in problems(files)] == [True] * count
