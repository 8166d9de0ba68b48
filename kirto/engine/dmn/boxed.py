"""Boxed expressions, read into the tree that FEEL text parses to."""

from __future__ import annotations

from collections.abc import Callable

from kirto.engine.dmn.columns import conversion_of, input_variable
from kirto.engine.dmn.reading import Reading
from kirto.engine.dmn.source import child, children, name_of, text_of
from kirto.engine.dmn.table import AGGREGATIONS, POLICIES, Input, Output, Rule, Table
from kirto.engine.feel import tree
from kirto.engine.feel.parser import external_function
from kirto.engine.feel.types import ANY, FunctionType, Type
from kirto.engine.xml import Element, local_name


def typed(node: tree.Node, kind: Type) -> tree.Node:
    return node if kind is ANY else tree.Typed(node, kind)


def logic_in(holder: Element | None, reading: Reading) -> tree.Node:
    """The one expression that an element holds; null if it has none."""
    found = [] if holder is None else _all_in(holder, reading)
    return found[0] if found else tree.Literal(None)


def _all_in(holder: Element, reading: Reading) -> list[tree.Node]:
    return [
        typed(
            _READERS[name](element, reading), ANY if name == "functionDefinition" else reading.type(element)
        )
        for element in holder
        if (name := local_name(element)) in _READERS
    ]


def _context(element: Element, reading: Reading) -> tree.Node:
    keys, values, result = [], [], None
    with reading.scope():
        for entry in children(element, "contextEntry"):
            if (variable := child(entry, "variable")) is None:
                result = logic_in(entry, reading)
                continue
            keys.append(name_of(variable))
            if child(entry, "functionDefinition") is not None:  # which may call itself
                reading.names.add(keys[-1])
            values.append(declared(logic_in(entry, reading), reading.type(variable)))
            reading.names.add(keys[-1])
    return tree.ContextOf(tuple(keys), tuple(values), result)


def declared(node: tree.Node, kind: Type) -> tree.Node:
    """A variable's logic under its type. For a function, tools declare either its type or its result's."""
    if not isinstance(node, tree.FunctionOf):
        return typed(node, kind)
    structure = kind.structure()
    result = structure.result if isinstance(structure, FunctionType) else kind
    return tree.FunctionOf(node.parameters, typed(node.body, result))


def function_of(element: Element, reading: Reading) -> tree.Node:
    parameters = {name_of(each): reading.type(each) for each in children(element, "formalParameter")}
    with reading.scope(parameters):
        body = logic_in(element, reading)
    # DMN 1.1 has no attribute for this, and tools put one in their own namespace.
    kind = next((str(value) for key, value in element.items() if str(key).endswith("kind")), "FEEL")
    if language := {"J": "Java", "P": "PMML"}.get(kind[:1].upper()):
        body = external_function(body, language)
    return declared(tree.FunctionOf(parameters, body), reading.type(element))


def _invocation(element: Element, reading: Reading) -> tree.Node:
    bindings = [(child(each, "parameter"), logic_in(each, reading)) for each in children(element, "binding")]
    if any(parameter is None for parameter, _ in bindings):
        return reading.refuse(element, "a binding of the invocation names no parameter")
    names = tuple(name_of(parameter) for parameter, _ in bindings if parameter is not None)
    target = logic_in(element, reading)
    # A type on the name of the function is that of the function, which the call itself checks.
    target = target.value if isinstance(target, tree.Typed) else target
    return tree.Call(target, tuple(value for _, value in bindings), names or None)


def _relation(element: Element, reading: Reading) -> tree.Node:
    columns = children(element, "column")
    kinds, rows = [reading.type(column) for column in columns], []
    for number, row in enumerate(children(element, "row"), 1):
        if len(cells := _all_in(row, reading)) != len(columns):
            return reading.refuse(row, f"row {number} has {len(cells)} cells for {len(columns)} columns")
        rows.append(tree.ListOf(tuple(map(typed, cells, kinds))))
    return tree.Relation(tuple(map(name_of, columns)), tuple(rows))


def _part(element: Element, name: str, reading: Reading) -> tree.Node:
    part = child(element, name)
    return typed(logic_in(part, reading), reading.type(part))


def _conditional(element: Element, reading: Reading) -> tree.Node:
    condition, then, otherwise = (_part(element, name, reading) for name in ("if", "then", "else"))
    return tree.If(condition, then, otherwise, boxed=True)


def _filter(element: Element, reading: Reading) -> tree.Node:
    return tree.Filter(_part(element, "in", reading), _part(element, "match", reading), boxed=True)


def _loop(element: Element, reading: Reading) -> tree.Node:
    keyword, name = local_name(element), " ".join(element.get("iteratorVariable", "").split())
    iteration = tree.Iteration(name, _part(element, "in", reading))
    with reading.scope([name]):
        body = _part(element, "return" if keyword == "for" else "satisfies", reading)
    return tree.Loop(keyword, (iteration,), body, boxed=True)


def table_of(element: Element, reading: Reading) -> tree.Node:
    policy, aggregation = element.get("hitPolicy", "UNIQUE"), element.get("aggregation") or None
    if policy not in POLICIES:
        return reading.refuse(element, f"expected a hit policy of {', '.join(POLICIES)}; found '{policy}'")
    inputs = tuple(_input(each, reading) for each in children(element, "input"))
    outputs = tuple(_output(each, reading) for each in children(element, "output"))
    names = {output.name for output in outputs}
    if not outputs or (len(outputs) > 1 and (len(names) < len(outputs) or "" in names)):
        return reading.refuse(element, "a table needs one output, or several with a different name each")
    if policy != "COLLECT":
        aggregation = None
    if aggregation and (aggregation not in AGGREGATIONS or len(outputs) > 1):
        return reading.refuse(element, f"an aggregation is one of {', '.join(AGGREGATIONS)}, over one output")
    if policy in ("PRIORITY", "OUTPUT ORDER") and not any(output.allowed.tests for output in outputs):
        reading.report(
            element, f"the hit policy {policy} needs an output's values, in order of priority", "warning"
        )
    rules, variables = [], [input_variable(each) for each in children(element, "input")]
    for number, rule in enumerate(children(element, "rule"), 1):
        when, then = children(rule, "inputEntry"), children(rule, "outputEntry")
        if (len(when), len(then)) != (len(inputs), len(outputs)):
            found = f"{len(when)} and {len(then)}"
            return reading.refuse(
                rule,
                f"rule {number} needs {len(inputs)} input and {len(outputs)} output entries; found {found}",
            )
        place = f"rule {number}"
        tests = tuple(map(_naming, variables, (reading.tests(entry, place) for entry in when)))
        rules.append(Rule(tests, tuple(reading.expression(entry, place) for entry in then)))
    return Table(reading.owner, policy, aggregation, inputs, outputs, tuple(rules))


def _naming(variable: str | None, entry: tree.Tests) -> tree.Tests:
    """The entry, in which `variable` stands for the column's value as `?` does."""
    if variable is None:
        return entry
    tests = (
        tree.ContextOf((variable,), (tree.Name("?"),), test) if variable in tree.free_names(test) else test
        for test in entry.tests
    )
    return tree.Tests(tuple(tests), entry.negated)


def _input(element: Element, reading: Reading) -> Input:
    expression = child(element, "inputExpression")
    label = element.get("label") or text_of(expression)
    return Input(
        label,
        reading.expression(expression, f"the input '{label}'"),
        reading.type(expression),
        reading.tests(child(element, "inputValues"), f"the values of '{label}'"),
        whole=expression is not None and expression.get("typeRef") in ("integer", "long"),
        conversion=conversion_of(expression),
    )


def _output(element: Element, reading: Reading) -> Output:
    name, default = name_of(element), child(element, "defaultOutputEntry")
    return Output(
        name,
        reading.tests(child(element, "outputValues"), f"the values of '{name}'"),
        reading.expression(default, f"the default of '{name}'") if text_of(default) else None,
        conversion_of(element),
        reading.type(element),
    )


_READERS: dict[str, Callable[[Element, Reading], tree.Node]] = {
    "literalExpression": lambda element, reading: reading.expression(element),
    "decisionTable": table_of,
    "context": _context,
    "invocation": _invocation,
    "functionDefinition": function_of,
    "relation": _relation,
    "list": lambda element, reading: tree.ListOf(tuple(_all_in(element, reading))),
    "conditional": _conditional,
    "filter": _filter,
    "for": _loop,
    "some": _loop,
    "every": _loop,
}
