"""Each line is an expression and its value, both in FEEL."""

# ruff: noqa: E501

import decimal

import pytest

from kirto.engine.feel import evaluate

EXAMPLES = r"""
0.1 + 0.2 => 0.3
1 / 3 => 0.3333333333333333333333333333333333
1 / 0 => null
-2 ** 2 + 2 ** -1 => 4.5
10 ** 7000 => null
"a" + 1 => null
null or true => true
null and true => null
if null then 1 else 2 => 2
1 /* one */ + 1 // two => 2
{Date of birth: 1, first-name: 2, a: Date of birth + first-name}.a => 3
{a: 5, b: 3, a-b: a - b, c: a-b * 10}.c => 20
{"a€": 1, b: `a€`}.b => 1
{f: function(n) if n < 2 then 1 else n * f(n - 1), r: f(20)}.r => 2432902008176640000
{f: function(n) if n = 0 then 0 else n + f(n - 1), r: f(300)}.r => 45150
(function(a, b) a - b)(b: 1, a: 3) => 2
(function(a: number) a)("x") => null
(function(a: list<number>) a)(1) => [1]
(function(a: date and time) a)(@"2030-01-31") => @"2030-01-31T00:00:00Z"
[1, 2, 3][-1] => 3
[][1] => null
[{a: 1}, {a: 2}][a > 1].a => [2]
[{item: 1}, {item: 2}][item = 2] => [{item: 2}]
for i in 3..1, j in [0, 10] return i + j => [3, 13, 2, 12, 1, 11]
for d in @"2032-02-28"..@"2032-03-01" return d.day => [28, 29, 1]
for i in [1..3) return i => [1, 2]
for i in 1..5 return if i < 3 then 1 else partial[-1] + partial[-2] => [1, 1, 2, 3, 5]
some x in [1, null] satisfies x > 1 => null
every x in [] satisfies false => true
5 in (< 3, [5..6[, 9) => true
5 in ]5..6] => false
5 in (? > 4 and ? < 6) => true
5 between 1 and 4 or true => true
[1] instance of list<number> and {a: 1} instance of context<a: number> => true
(function(a: Any) 1) instance of function<string> -> number => true
(function(a: number) 1) instance of function<string> -> Any => false
@"2030-01-31" + @"P1M" => @"2030-02-28"
@"2030-03-31T01:30:00@Europe/Paris" + @"PT1H" => @"2030-03-31T03:30:00@Europe/Paris"
@"2030-10-28T00:00:00@Europe/Paris" - @"2030-10-27T00:00:00@Europe/Paris" => @"P1DT1H"
@"2030-07-01T00:00:00@Europe/Paris".time offset => @"PT2H"
@"2030-01-01T00:00:00" < @"2031-01-01T00:00:00Z" => null
@"-P1DT2H".hours => -2
@"0001-01-01" - @"P1D" => @"0000-12-31"
time("10:00:00@../../etc/passwd") => null
decimal(2.5, 0) + round half up(-2.5, 0) + round up(1.01, 1) + floor(-1.5) => -1.9
modulo(-10.1, 4.5) => 3.4
[odd(-3), even(0), odd(1.5)] => [true, true, false]
[median(1, 2, 3, 10), mode(1, 2, 2, 1), stddev(1, 3, 5), product(2, 3), mean([])] => [2.5, [1, 2], 2, 6, null]
[min("b", "a"), max([@"2030-01-01", @"2031-01-01"]), min(1, "a"), count(7)] => ["a", @"2031-01-01", null, 1]
[sublist([1, 2, 3], -2, 1), insert before([1], 1, 0), remove([1, 2], 3)] => [[2], [0, 1], null]
[union([1, 2], [2.0, true]), flatten([[1, [2]], 3]), index of([1, true, 1], 1)] => [[1, 2, true], [1, 2, 3], [1, 3]]
[append([1], 2, [3]), concatenate([1], [2]), list contains([null], null)] => [[1, 2, [3]], [1, 2], true]
sort([{a: 2}, {a: 1}], function(x, y) x.a < y.a).a => [1, 2]
list replace([1, 2], function(item, newItem) item < 2, 0) => [0, 2]
context put({a: {b: 1}}, ["a", "c"], 2) => {a: {b: 1, c: 2}}
context(get entries(context merge([{a: 1}, {a: 2, b: 3}]))) => {a: 2, b: 3}
[substring("🐎ab", 2), substring before("a-b", "x"), substring after("a-b", "")] => ["ab", "", "a-b"]
string join(["a", null, "b"], ", ") => "a, b"
string([1.50, "a", {"b c": @"P1D"}]) => "[1.50, \"a\", {\"b c\": @\"P1D\"}]"
[number("1.000,5", ".", ","), number("1.5", null, ","), number("NaN")] => [1000.5, null, null]
replace("2030-01-31", "(\d+)-(\d+)-(\d+)", "$3.$2.$10 \$") => "31.01.20300 $"
[replace("a.b", ".", "$", "q"), replace("a", "x*", "y"), replace("a", "a", "$")] => ["a$b", null, null]
[matches("a\n", "a$"), matches("é", "^\w$"), matches("a-b.c", "^[a-z.-]+$"), matches("a", "(")] => [false, true, true, null]
[matches("go go", "(\w+) \1"), matches("E", "[a-z-[aeiou]]", "i"), matches("a#b", "a # b", "x")] => [true, false, true]
split("a, b;c", "[,;] ?") => ["a", "b", "c"]
[day of week(@"2030-01-01"), week of year(@"2027-01-01"), day of year(@"12032-12-31")] => ["Tuesday", 53, 366]
years and months duration(@"2030-03-15", @"2029-01-16") => @"-P1Y1M"
[before(1, (1..2]), meets([1..2), [2..3]), during(5, < 10), before(1, "a")] => [true, false, true, null]
[starts(1, [1..2]), finishes((1..2], [1..2]), includes([1..2), 2), after(range: (1..2], point: 1)] => [true, true, false, true]
[range("[1..)"), range("(\"a..\"..\"b\"]"), range("[x..2]")] => [>= 1, ("a.." .. "b"], null]
"""


@pytest.mark.parametrize("line", EXAMPLES.strip().splitlines())
def test_an_expression_has_the_value_that_the_standard_gives(line):
    expression, expected = line.split(" => ")
    assert evaluate(expression) == evaluate(expected)
    assert expected == "null" or evaluate(expected) is not None


def test_names_come_from_the_variables():
    variables = {"Terms and Conditions": {"signed-by": "Ada"}, "date": "2030-01-31"}
    assert evaluate("Terms and Conditions.signed-by + string(date(date).year)", variables) == "Ada2030"


def test_the_threads_decimal_context_does_not_matter():
    expression = "[1 / 3, -1.23456, abs(-1.23456), decimal(1234.567, 2), sum(1.111, 2.222), [1, 2][1.9999]]"
    expected = evaluate(expression)
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP):
        assert evaluate(expression) == expected
