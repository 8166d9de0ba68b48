import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kirto.engine import read_document
from kirto.engine.feel import EvaluationError, ExpressionError, ExpressionSyntaxError, evaluate, run
from kirto.engine.feel.functions import FUNCTIONS
from kirto.engine.feel.host import with_calendars
from tests.support.calendars import calendar_file

DOUBLED = "for i in 1..60 return if i = 1 then [1] else [partial[-1], partial[-1]]"


@pytest.mark.parametrize(
    "expression",
    [
        "for i in 1..10 ** 30 return i",
        'some d in @"0001-01-01"..@"999999-01-01" satisfies false',
        "for a in 1..999, b in 1..999, c in 1..999 return 1",
        "{f: function(n) f(n + 1), r: f(0)}",
        "{f: function(n) if n = 0 then 0 else f(n - 1) + f(n - 1), r: f(60)}.r",
        '{f: function(s, n) if n = 0 then s else f(s + s, n - 1), r: f("a", 60)}.r',
        "{f: function(l, n) if n = 0 then l else f(concatenate(l, l), n - 1), r: f([1], 60)}.r",
        'matches(string join(for i in 1..5000 return "a"), "(a{1,999})*(.{999}b)")',
        'for i in 1..1000 return matches("a", string(i))',
        DOUBLED,
        f"{{a: {DOUBLED}, b: a = a}}.b",
        f"count(flatten({DOUBLED}))",
        f"string({DOUBLED})",
        r'matches("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", "^(a+)+\1$")',
        r'matches("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", "^(a)a*a*a*a*a*a*a*a*a*a*a*a*\1$")',
    ],
)
def test_runaway_work_is_an_error(expression, monkeypatch):
    monkeypatch.setattr(run, "BUDGET", 100_000)
    with pytest.raises(EvaluationError):
        evaluate(expression)


def test_a_pattern_that_would_backtrack_for_ever_is_simply_answered():
    assert evaluate('matches(text, "^(a+)+$")', {"text": "a" * 5000 + "!"}) is False


def test_ordinary_large_work_fits():
    before = run.spent()
    assert evaluate("sum(for i in 1..100000 return i * 2)") == 10_000_100_000
    assert 100_000 < run.spent() - before < run.BUDGET


@pytest.mark.parametrize(
    "text", ["(" * 5000, "-" * 5000 + "1", "1" + "+1" * 5000, "a" * 100_001, "a" + ".b" * 5000]
)
def test_text_past_the_limits_is_refused(text):
    with pytest.raises(ExpressionSyntaxError, match="at most"):
        evaluate(text)


def test_the_clock_is_never_the_machines():
    with pytest.raises(EvaluationError, match="need the time"):
        evaluate("now()")


AWKWARD = [
    *(
        "null",
        "true",
        "0",
        "-1",
        "2.5",
        "1e6000",
        "1e-6000",
        '""',
        '"a"',
        '"("',
        "[]",
        "[null]",
        "[1, [2]]",
        "{}",
    ),
    *(
        '@"999999999-12-31"',
        '@"10:00:00@Asia/Tokyo"',
        '@"-999999999-01-01T00:00:00@Asia/Tokyo"',
        '@"P9D"',
        '@"P9Y"',
    ),
    *("[1..2]", "(< null)", "(!= [1])", "(null..1]", "abs", "(function(a, b) a)"),
]


def test_no_function_or_operator_lets_a_python_error_out():
    values = "[" + ", ".join(AWKWARD) + "]"
    calls = [
        f"{name}({arguments})" for name in FUNCTIONS for arguments in ("a", "a, b", "a, b, b", "a, a, b")
    ]
    calls += [f"a {operator} b" for operator in ("+", "-", "*", "/", "**", "<", "=", "in")] + [
        "a[b]",
        "[a..b]",
    ]
    for call in calls:
        if not call.startswith(("now", "today", "assert")):
            assert evaluate(f"count(for a in {values}, b in {values} return {call})") == len(AWKWARD) ** 2


def test_no_function_of_working_time_lets_a_python_error_out():
    values = "[" + ", ".join([*AWKWARD, '"P99999999999Y"', '"-PT9H"']) + "]"
    calendar = read_document(*calendar_file(country="", subdivision="")).definitions[0].model
    for name in ("add working time", "working time between", "working days between"):
        for start in ('@"0001-01-01"', '@"9999-12-31T23:00:00-12:00"', '@"999999999-12-31"'):
            with with_calendars(lambda _: calendar):
                results = evaluate(f'for b in {values} return {name}({start}, b, "office")')
            assert None in results


TOKENS = [
    *'()[]{},:.+-*<>=@?"`',
    "..",
    " a ",
    "1",
    '"s"',
    " in ",
    " if ",
    " then ",
    " else ",
    " for ",
    " return ",
]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*TOKENS, " function", " instance of ", "list"]), max_size=12))
def test_any_text_gives_a_value_or_a_located_error(tokens):
    text = "".join(tokens)
    try:
        evaluate(text)
    except ExpressionError as error:
        assert 0 <= getattr(error, "position", 0) <= len(text)
