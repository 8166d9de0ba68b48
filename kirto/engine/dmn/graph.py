"""The elements of a requirement graph, and how each gets its value."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import cast

from kirto.engine.dmn.entries import TableHit
from kirto.engine.dmn.items import adopt
from kirto.engine.dmn.table import Table
from kirto.engine.dmn.trace import Evaluated, Result, Trace
from kirto.engine.feel import storable, tree
from kirto.engine.feel.calls import Lambda
from kirto.engine.feel.run import MISSING, Closure, Scope, current, spend
from kirto.engine.feel.text import as_literal
from kirto.engine.feel.types import ANY, Function, Type
from kirto.engine.values import Range, Value, tidy

MAX_TABLE_HITS = 100


class Element:
    """`requires` pairs what the logic needs with the name it goes by: a path, when it is imported."""

    logic: tree.Node = tree.Literal(None)
    table: Table | None = None  # the logic, or the function's body, when that is a table
    compiled: Closure
    declared = True  # whether it has a <variable>
    errors_are_null = False
    guarded: set[str] = set()  # the names that its logic tests for null

    def __init__(self, id: str, name: str, variable: str) -> None:
        self.id, self.name, self.variable = id, name, variable
        self.type: Type = ANY
        self.requires: list[tuple[tuple[str, ...], Element]] = []

    def compute(self, graph: Graph) -> Value:
        raise NotImplementedError

    def answer(self, graph: Graph) -> Value:
        """What a caller from outside gets."""
        return graph.value_of(self)

    def evaluate(
        self,
        variables: Mapping[str, Value],
        now: datetime | None = None,
        given: dict[Element, Value] | None = None,
    ) -> Result:
        """Raises EvaluationError when the budget runs out or the logic is refused.

        `given` stands in for the values of elements, such as input data of an imported file.
        """
        with Trace(now) as trace:
            trace.decision = self.id, self.name
            output = storable(self.answer(Graph(variables, given or {}, trace)))
            trace.claim(0, self.errors_are_null)
            return trace.result(output)


class Graph:
    """One pass through the graph, in which each element is computed at most once."""

    __slots__ = ("nested", "trace", "values", "variables")

    def __init__(self, variables: Mapping[str, Value], given: dict[Element, Value], trace: Trace) -> None:
        self.variables, self.values, self.trace = variables, dict(given), trace
        self.nested = bool(given)

    def value_of(self, element: Element) -> Value:
        if (value := self.values.get(element, MISSING)) is MISSING:
            self.trace.descend(4)
            value = self.values[element] = element.compute(self)
            self.trace.frames -= 4
        return value

    def bind(self, element: Element, names: dict[str, Value]) -> None:
        for path, required in element.requires:
            holder = names
            for step in path[:-1]:
                holder = holder.setdefault(step, {})
            mark = len(self.trace.faults)
            holder[path[-1]] = self.value_of(required)
            if path[0] in element.guarded:
                self.trace.forgive(mark)

    def input(self, name: str, kind: Type) -> Value:
        if (value := self.variables.get(name, MISSING)) is MISSING:
            return self.trace.fail("VARIABLE_UNSET", f"the input '{name}' is not set")
        if kind is ANY or value is None:
            return value
        if (conforming := kind.coerce(adopt(value, kind))) is None:
            found = as_literal(value)[:80]
            self.trace.fail(
                "DECISION_INPUT_INVALID", f"the input '{name}' must be {kind.name}; found {found}"
            )
        return conforming


class InputData(Element):
    def compute(self, graph: Graph) -> Value:
        return graph.input(self.variable, self.type)


class Decision(Element):
    """Logic may also read variables that no input data declares, as Camunda's and Flowable's tables do.

    `undeclared` says of each whether it must be set: it must when a table's input column reads it.
    """

    undeclared: dict[str, bool] = {}
    # Camunda 7 makes a required table's outputs variables: their names, and the variable that holds each.
    borrowed: dict[str, tuple[Element, bool]] = {}
    cost = 0

    def compute(self, graph: Graph) -> Value:
        trace = graph.trace
        outer = trace.decision, trace.hits
        trace.decision, trace.hits = (self.id, self.name), []
        names: dict[str, Value] = {}
        if self.requires:
            graph.bind(self, names)
        for name, (required, whole) in self.borrowed.items():
            value = graph.value_of(required)
            names[name] = value.get(name) if type(value) is dict and not whole else value
        for name, needed in self.undeclared.items():
            if (value := graph.variables.get(name, MISSING)) is not MISSING:
                names[name] = value
            elif needed:
                graph.input(name, ANY)
        spend(self.cost)
        mark = len(trace.faults)
        output = self.compiled(Scope(names))
        trace.claim(mark, self.errors_are_null)
        # Only what another element computed can be or hold a function.
        inputs = _recordable(names) if self.requires or graph.nested else names
        trace.decisions.append(self._evaluated(inputs, output, trace.hits))
        trace.decision, trace.hits = outer
        return output

    def _evaluated(
        self, names: dict[str, Value], output: Value, hits: list[tuple[Table, list[int]]]
    ) -> Evaluated:
        matched = tuple([rule + 1 for rule in hits.pop()[1]]) if self.table and hits else None
        tables: tuple[TableHit, ...] = ()
        if hits:
            others = dict.fromkeys(
                TableHit(table.owner, tuple(r + 1 for r in rules)) for table, rules in hits
            )
            tables = tuple(others)[:MAX_TABLE_HITS]
        return Evaluated(self.id, self.name, names, _recordable(output), matched, tables)


def _recordable(value: Value) -> Value:
    """The value without the functions in it, which a record cannot hold."""
    kind = type(value)
    if kind is dict:
        spend(len(value))
        return {key: _recordable(item) for key, item in value.items() if not isinstance(item, Function)}
    if kind is list:
        spend(len(value))
        return [_recordable(item) for item in value]
    if kind is Decimal:
        return tidy(value)
    return None if isinstance(value, Function) else storable(value) if kind is Range else value


class Invocable(Element):
    """Called from outside, it takes its arguments from the variables."""

    def answer(self, graph: Graph) -> Value:
        function = graph.value_of(self)
        if not isinstance(function, Function):
            return None
        arguments = {name: graph.input(name, kind) for name, kind in function.parameters.items()}
        output = None if graph.trace.failures else function.call_named(arguments)
        hits = tuple(TableHit(table.owner, tuple(r + 1 for r in rules)) for table, rules in graph.trace.hits)
        graph.trace.decisions.append(
            Evaluated(self.id, self.name, arguments, _recordable(output), None, hits[:MAX_TABLE_HITS])
        )
        return output


class KnowledgeModel(Invocable):
    def compute(self, graph: Graph) -> Value:
        # The function exists before what it requires, so knowledge models can call themselves and each other.
        names: dict[str, Value] = {}
        names[self.variable] = graph.values[self] = self.compiled(Scope(names))
        graph.bind(self, names)
        return graph.values[self]


class Service(Invocable):
    """A function from its input data, then its input decisions, to its output decisions."""

    inputs: list[Element] = []
    outputs: list[Element] = []

    def compute(self, graph: Graph) -> Value:
        def body(scope: Scope) -> Value:
            self.compiled(scope)  # raises if something that it requires is not there
            given = {each: scope.names[each.variable] for each in self.inputs}
            inner = Graph(
                {each.variable: value for each, value in given.items()}, given, cast(Trace, current())
            )
            outputs = {each.variable: inner.value_of(each) for each in self.outputs}
            return self.type.coerce(next(iter(outputs.values())) if len(outputs) == 1 else outputs)

        return Lambda({each.variable: each.type for each in self.inputs}, self.type, body, Scope({}), 20, 6)
