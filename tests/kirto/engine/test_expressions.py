from datetime import UTC, datetime

import pytest

from kirto.engine.expressions import (
    EvaluationError,
    ExpressionSyntaxError,
    UnsetVariable,
    condition_expression,
    value_expression,
)
from kirto.engine.values import normalize, plain

NOW = datetime(2030, 1, 31, 9, tzinfo=UTC)
VARIABLES = normalize(
    {
        "amount": 19.99,
        "count": 3,
        "name": "Ada",
        "nothing": None,
        "trap": "${name}",
        "order": {"lines": [{"sku": "a", "off": 5}, {"sku": "b"}], "ship to": "Oslo"},
    }
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("plain text", "plain text"),
        ("= amount * 2", 39.98),
        ("=count(order.lines) + count", 5),
        ("=order.lines[off > 0].sku", ["a"]),
        ("=today()", "2030-01-31"),
        ("=is defined(absent) or get or else(absent.field, true)", True),
        ("${amount}", 19.99),
        (" #{order.lines[0].sku}\n", "a"),
        ("${order['ship to']}", "Oslo"),
        ("Dear ${name}, you owe ${amount}${nothing}.", "Dear Ada, you owe 19.99."),
        ("Once: ${trap}", "Once: ${name}"),
        (r"\${name} is ${name}", "${name} is Ada"),
        ("${name == 'Ada' && !(count ge 4) ? \"}\" : 'no'}", "}"),
        ("${count ne 3 or not false}", True),
        ("${count-1}", 2),
        ("${7 mod 4 + 6 div 4 * -2}", 0),
        ("${empty absent and empty nothing and not empty order.lines and not empty 0}", True),
        ("${upper case(name)}", "ADA"),
        ("${}", ""),
        ("${'250' > 100 && 3.0 == '3' && !('9' < '10')}", True),
        ('=("250" > 100) = null', True),
    ],
)
def test_both_spellings(text, expected):
    assert plain(value_expression(text).evaluate(VARIABLES, NOW)) == normalize(expected)


@pytest.mark.parametrize("text", ["count > 2", "= count > 2", "${count > 2}", 'name != "${x}"'])
def test_a_condition_without_a_marker_is_feel(text):
    assert condition_expression(text).evaluate(VARIABLES, NOW) is True


@pytest.mark.parametrize(
    "text", ["=limit", "=1 < limit", "${!limit}", "a ${limit.x}", "=order.lines[off > limit]"]
)
def test_an_unset_variable_is_named(text):
    with pytest.raises(UnsetVariable) as raised:
        value_expression(text).evaluate(VARIABLES, NOW)
    assert raised.value.name == "limit"


def test_a_template_does_not_pass_over_words_compared_with_a_number():
    with pytest.raises(EvaluationError, match="text that is not a number"):
        condition_expression("${name > 100}").evaluate(VARIABLES, NOW)


def test_an_expression_knows_its_variables_and_whether_it_is_text():
    assert value_expression("={a: sum(xs), b: for x in ys return x + a + z}").names == {"xs", "ys", "z"}
    assert [value_expression(text).literal for text in ("orders", '="orders"', "${a}")] == [
        "orders",
        "orders",
        None,
    ]


@pytest.mark.parametrize(
    ("text", "reason", "position"),
    [
        ("=a == 1", "compares with '='", 3),
        ("=tier = 'gold'", "double quotes", 8),
        ("=if a then b", "expected 'else', found the end", 12),
        ("${a = 1}", "compare with '=='", 4),
        ("${a > 1", "expected an operator or '}'", 7),
        ("${bean.run(x)}", "Java methods", 10),
    ],
)
def test_a_syntax_error_says_what_and_where(text, reason, position):
    with pytest.raises(ExpressionSyntaxError, match=reason) as raised:
        value_expression(text)
    assert raised.value.position == position


def test_a_function_cannot_become_a_variable():
    with pytest.raises(EvaluationError, match="function"):
        value_expression("={f: function(x) x}").evaluate({}, NOW)
