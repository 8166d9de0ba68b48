"""Decision tables: finding the rules that match, and the hit policies."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from functools import cache
from itertools import islice

from kirto.engine.dmn.columns import Conversion, converted
from kirto.engine.dmn.index import Column, members
from kirto.engine.dmn.items import adopt
from kirto.engine.dmn.trace import Trace
from kirto.engine.feel import tree
from kirto.engine.feel.comparison import identity
from kirto.engine.feel.compiler import Test, closure, compiles, unary_tests
from kirto.engine.feel.functions import FUNCTIONS
from kirto.engine.feel.guards import asks_for_null, forgiving
from kirto.engine.feel.run import Cause, Closure, Fault, Scope, current, null, spend
from kirto.engine.feel.text import as_literal
from kirto.engine.feel.types import ANY, Simple, Type
from kirto.engine.values import Temporal, Value

SINGLE_HIT = ("UNIQUE", "FIRST", "PRIORITY", "ANY")
POLICIES = (*SINGLE_HIT, "COLLECT", "RULE ORDER", "OUTPUT ORDER")
AGGREGATIONS = ("SUM", "COUNT", "MIN", "MAX")


class Input(tree.Node):
    label: str
    expression: tree.Node
    type: Type
    allowed: tree.Tests
    whole: bool = False  # declared as one of Camunda's integer types
    conversion: Conversion | None = None


class Output(tree.Node):
    name: str
    allowed: tree.Tests
    default: tree.Node | None
    conversion: Conversion | None = None
    type: Type = ANY


class Rule(tree.Node):
    tests: tuple[tree.Tests, ...]
    results: tuple[tree.Node, ...]


class Table(tree.Node):
    owner: str
    policy: str
    aggregation: str | None
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    rules: tuple[Rule, ...]

    def cost(self) -> int:
        """An input entry is paid for if it has to be evaluated, which the index makes rare."""
        results = [sum(result.cost() for result in rule.results) for rule in self.rules]
        columns = sum(column.cost() for column in (*self.inputs, *self.outputs))
        alone = self.policy in ("UNIQUE", "FIRST")
        return columns + (len(results) >> 6) + (max(results, default=0) if alone else sum(results))

    def entries(self, column: int) -> list[tree.Tests]:
        return [rule.tests[column] for rule in self.rules]

    def guarded_names(self) -> set[str]:
        """The variables that have a column in which a rule asks for null."""
        return {
            column.expression.name
            for index, column in enumerate(self.inputs)
            if isinstance(column.expression, tree.Name) and any(map(asks_for_null, self.entries(index)))
        }


class _Broken(Exception):
    def __init__(self, code: str, message: str, rules: list[int]) -> None:
        self.code, self.message, self.rules = code, message, rules


def _listed(rules: list[int]) -> str:
    numbers = [str(rule + 1) for rule in rules[:10]]
    last = f"{len(rules) - 10} more" if len(rules) > 10 else numbers.pop()
    return f"{', '.join(numbers)} and {last}"


def _converting(node: tree.Node, to: Conversion | None, label: str, code: str) -> Closure:
    evaluate = closure(node)
    if to is None:
        return evaluate

    def convert(scope: Scope) -> Value:
        value = evaluate(scope)
        try:
            return converted(value, to)
        except ValueError:
            raise _Broken(code, f"'{label}' must be {to}; found {as_literal(value)[:80]}", []) from None

    return convert


def _needed(evaluate: Closure) -> Closure:
    def read(scope: Scope) -> Value:
        run = current()
        run.gap = ""
        return null(run.gap, Cause.NO_VALUE) if (value := evaluate(scope)) is None and run.gap else value

    return read


def _reader(column: Input, entries: list[tree.Tests]) -> Closure:
    evaluate = _converting(column.expression, column.conversion, column.label, "DECISION_INPUT_INVALID")
    if not isinstance(column.expression, tree.Name) and any(map(asks_for_null, entries)):
        evaluate = forgiving(evaluate)
    elif isinstance(column.expression, tree.Path) and any(
        isinstance(test, tree.Comparison | tree.Interval) for entry in entries for test in entry.tests
    ):
        evaluate = _needed(evaluate)
    structure = column.type.structure()
    temporal = isinstance(structure, Simple) and issubclass(structure.python, Temporal)
    if not temporal and not column.allowed.tests:
        return evaluate
    allowed = unary_tests(column.allowed)

    def read(scope: Scope) -> Value:
        value = adopt(evaluate(scope), structure) if temporal else evaluate(scope)
        if value is not None and not allowed(value, scope):
            message = f"'{column.label}' is {as_literal(value)[:80]}, which is not among its allowed values"
            raise _Broken("DECISION_INPUT_INVALID", message, [])
        return value

    return read


def _matcher(table: Table) -> Callable[[Scope], list[int]]:
    indexes = [Column(table.entries(index)) for index in range(len(table.inputs))]
    columns = [
        (index, _reader(column, table.entries(index)), indexes[index].look_up)
        for index, column in enumerate(table.inputs)
    ]
    everything, limit = (1 << len(table.rules)) - 1, 1 if table.policy == "FIRST" else None

    @cache
    def entry(rule: int, column: int) -> tuple[Test, int]:
        tests = table.rules[rule].tests[column]
        return unary_tests(tests), tests.cost()

    def explained(fault: Fault, rule: int, column: int, value: Value) -> Fault | None:
        """An untyped column may have entries for text beside entries for numbers."""
        heading, index = table.inputs[column], indexes[column]
        if fault.cause is not Cause.BAD_VALUE:
            return fault._replace(reason=f"rule {rule + 1}, under '{heading.label}': {fault.reason}")
        if heading.type is ANY and index.has_constants_like(value) and index.is_constant(rule):
            return None
        reason = f"'{heading.label}' is {as_literal(value)[:80]}, which rule {rule + 1} cannot test"
        return fault._replace(reason=f"{reason}: {fault.reason}", code="DECISION_INPUT_INVALID")

    def passes(rule: int, doubts: list[tuple[int, Value, int]], scope: Scope) -> bool:
        faults = current().faults
        for column, value, unsure in doubts:
            if unsure >> rule & 1:
                test, cost = entry(rule, column)
                spend(cost)
                mark = len(faults)
                passed = test(value, scope)
                if len(faults) > mark:
                    faults[mark:] = filter(None, (explained(f, rule, column, value) for f in faults[mark:]))
                if not passed:
                    return False
        return True

    def match(scope: Scope) -> list[int]:
        candidates, doubts = everything, []
        for column, read, look_up in columns:
            possible, unsure = look_up(value := read(scope))
            candidates &= possible
            if unsure:
                doubts.append((column, value, unsure))
        if doubts:
            return list(islice((rule for rule in members(candidates) if passes(rule, doubts, scope)), limit))
        if limit or not candidates & (candidates - 1):
            return [(candidates & -candidates).bit_length() - 1] if candidates else []
        return list(members(candidates))

    return match


def _result(node: tree.Node, output: Output, rule: int) -> Closure:
    """Editors call any new column a string, so only the types that someone chose are held against a rule."""
    evaluate = _converting(node, output.conversion, output.name, "DECISION_OUTPUT_INVALID")
    kind = output.type.structure()
    python = kind.python if isinstance(kind, Simple) and kind.python in (Decimal, bool) else object
    if isinstance(node, tree.Literal) and (node.value is None or isinstance(node.value, python)):
        return evaluate

    def give(scope: Scope) -> Value:
        faults = current().faults
        mark, value = len(faults), evaluate(scope)
        faults[mark:] = [each._replace(reason=f"rule {rule + 1}: {each.reason}") for each in faults[mark:]]
        if not faults and value is not None and not isinstance(value, python | list):
            reason = f"rule {rule + 1} gives {as_literal(value)[:80]}, which is not a {kind.name}"
            faults.append(Fault(Cause.BAD_VALUE, reason, code="DECISION_OUTPUT_INVALID"))
        return value

    return give


@compiles(Table)
def _table(table: Table) -> Closure:
    match, policy = _matcher(table), table.policy
    names = [output.name for output in table.outputs]
    results = [
        [_result(result, output, number) for result, output in zip(rule.results, table.outputs, strict=True)]
        for number, rule in enumerate(table.rules)
    ]
    defaults = [closure(output.default or tree.Literal(None)) for output in table.outputs]
    has_default = any(output.default for output in table.outputs)
    aggregate = FUNCTIONS[table.aggregation.lower()] if table.aggregation else None
    # For each output that lists its values: its index, and one test for each value, the most important first.
    ranked = [
        (index, [unary_tests(tree.Tests((test,), output.allowed.negated)) for test in output.allowed.tests])
        for index, output in enumerate(table.outputs)
        if output.allowed.tests
    ]

    direct = policy in SINGLE_HIT and len(names) == 1 and not ranked

    def shape(row: list[Value]) -> Value:
        return row[0] if len(row) == 1 else dict(zip(names, row, strict=True))

    def priority(rule: int, row: list[Value], scope: Scope) -> list[int]:
        places, mark = [], len(current().faults)
        for index, tests in ranked:
            place = next((place for place, test in enumerate(tests) if test(row[index], scope)), len(tests))
            if place == len(tests) and row[index] is not None:
                message = (
                    f"rule {rule + 1} gives {as_literal(row[index])[:80]}, which is not an allowed output"
                )
                raise _Broken("DECISION_OUTPUT_INVALID", message, [rule])
            places.append(place)
        current().forgive(mark)  # the listed values may be of several types
        return places

    def decide(scope: Scope) -> tuple[list[int], Value]:
        rules = match(scope)
        if direct and len(rules) == 1:
            return rules, results[rules[0]][0](scope)
        if not rules and (has_default or policy in SINGLE_HIT):
            return rules, shape([default(scope) for default in defaults]) if has_default else None
        if len(rules) > 1 and policy == "UNIQUE":
            message = f"the hit policy UNIQUE allows one match, but rules {_listed(rules)} match"
            raise _Broken("DECISION_HIT_POLICY", message, rules)
        rows = {rule: [result(scope) for result in results[rule]] for rule in rules}
        if ranked:
            priorities = {rule: priority(rule, row, scope) for rule, row in rows.items()}
            if policy in ("PRIORITY", "OUTPUT ORDER"):
                rules = sorted(rules, key=priorities.__getitem__)
        if policy == "ANY" and len({identity(row) for row in rows.values()}) > 1:
            message = f"the hit policy ANY needs equal outputs, but rules {_listed(rules)} match and differ"
            raise _Broken("DECISION_HIT_POLICY", message, rules)
        if policy in SINGLE_HIT:
            return rules if policy == "ANY" else rules[:1], shape(rows[rules[0]])
        values = [shape(rows[rule]) for rule in rules]
        return rules, aggregate.call([values]) if aggregate else values

    def evaluate(scope: Scope) -> Value:
        trace: Trace = current()  # type: ignore[assignment]
        try:
            rules, value = decide(scope)
        except _Broken as broken:
            rules, value = broken.rules, trace.fail(broken.code, broken.message)
        trace.hits.append((table, rules))
        return value

    return evaluate
