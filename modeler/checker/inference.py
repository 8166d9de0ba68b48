"""The shape of an expression, and what is wrong with it. Both spellings parse to the tree that is read here.

An expression that is at fault has the shape Any, so that one mistake is reported once.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from kirto.engine.feel import tree
from kirto.engine.feel.functions import FUNCTIONS
from kirto.engine.feel.guards import PROBES, is_null_guard
from modeler.checker import functions, operators
from modeler.checker.findings import Finding, Severity, Source, Word, listed, slip_for
from modeler.checker.operators import ORDERINGS, Fault, Operand
from modeler.checker.shapes import (
    ANY,
    BOOLEAN,
    PLAIN,
    STRING,
    Shape,
    context,
    either,
    list_of,
    of_type,
    of_value,
)


class Inference:
    """A subclass says what the names from outside the expression are."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.source = Source(None)
        # The names that the expression binds itself.
        self.bound: dict[str, Shape] = {}
        # Whether a name may be unset here, and whether it may be a field of the items that are filtered.
        self.is_guarded = self.is_filtering = False

    def variable(self, name: str) -> Shape | None:
        raise NotImplementedError

    def unknown(self, name: str) -> None:
        raise NotImplementedError

    def callables(self) -> Collection[str]:
        """The names from outside that may be functions."""
        return ()

    def say(
        self, severity: Severity, message: str, word: Word | None = None, meant: str | None = None
    ) -> None:
        self.findings.append(self.source.finding(severity, message, word, meant))

    def refuse(self, fault: Fault | None) -> Shape:
        if fault:
            self.say(fault.severity, fault.message, fault.word, fault.replacement)
        return ANY

    @contextmanager
    def binding(
        self, names: dict[str, Shape], guarded: bool = False, filtering: bool = False
    ) -> Iterator[None]:
        outer = self.bound, self.is_guarded, self.is_filtering
        self.bound = self.bound | names
        self.is_guarded |= guarded
        self.is_filtering |= filtering
        yield
        self.bound, self.is_guarded, self.is_filtering = outer

    def operand(self, node: tree.Node) -> Operand:
        return Operand(node, self.shape(node))

    def condition(self, node: tree.Node, coerced: bool = False) -> None:
        found = self.operand(node)
        if found.shape.is_known and found.shape.kind not in ("boolean", "string" if coerced else ""):
            message = f"{found}, where true or false is needed"
            self.refuse(Fault(message, found.word, found.written_as("boolean")))

    def shape(self, node: tree.Node) -> Shape:
        match node:
            case tree.Literal(value):
                return of_value(value)
            case tree.Name(name):
                return self._name(name)
            case tree.Path(target, name):
                return self.field(self.operand(target), name)
            case tree.Operation():
                return self._operation(node)
            case tree.Call():
                return self._call(node)
            case tree.Filter():
                return self._filter(node)
            case tree.Loop():
                return self._loop(node)
            case tree.ContextOf():
                return self._context(node)
            case tree.If(condition, then, otherwise):
                self.condition(condition)
                branches = self.operand(then), self.operand(otherwise)
                self.refuse(operators.stray_quotes(*branches))
                return either(each.shape for each in branches)
            case tree.Between(value, low, high):
                subject = self.operand(value)
                for end in (low, high):
                    self.compare(subject, self.operand(end), orders=True)
                return BOOLEAN
            case tree.In(value, tests):
                subject = self.operand(value)
                for test in tests.tests:
                    self.test(subject, test)
                return BOOLEAN
            case tree.Prefix(operator, operand):
                with self.binding({}, guarded=operator in ("empty", "set")):
                    found = self.shape(operand)
                return BOOLEAN if operator != "-" else found if found.kind in ("number", "duration") else ANY
            case tree.ListOf(items):
                return list_of(either([self.shape(item) for item in items]))
            case tree.FunctionOf(parameters, body):
                with self.binding({name: of_type(kind) for name, kind in parameters.items()}):
                    self.shape(body)
                return Shape("function")
            case tree.Typed(value, kind):
                return self.typed(self.operand(value), of_type(kind))
            case tree.Fact():
                return ANY
        for child in node.children():
            self.shape(child)
        kinds = {tree.Template: STRING, tree.InstanceOf: BOOLEAN, tree.Relation: list_of(ANY)}
        return (
            Shape("range")
            if isinstance(node, tree.Interval | tree.Comparison)
            else kinds.get(type(node), ANY)
        )

    def typed(self, value: Operand, declared: Shape) -> Shape:
        kinds = value.shape.kind, declared.kind
        if kinds[0] != kinds[1] and all(kind in PLAIN for kind in kinds):
            self.say(
                "error", f"the result is {value.shape.words} but is typed as {kinds[1]}, so it becomes null"
            )
        return declared if declared.is_known else value.shape

    def test(self, subject: Operand, test: tree.Node) -> None:
        """One of the unary tests that `subject` is put to."""
        ends = (
            list(test.children()) if isinstance(test, tree.Interval | tree.Comparison | tree.ListOf) else []
        )
        orders = isinstance(test, tree.Interval) or (
            isinstance(test, tree.Comparison) and test.operator in ORDERINGS
        )
        with self.binding({"?": subject.shape}):
            for each in map(self.operand, ends or [test]):
                if ends and isinstance(each.node, tree.Comparison) and isinstance(test, tree.Comparison):
                    self.refuse(
                        operators.doubled(tree.Operation(test.operator, test, each.node), subject.shape)
                    )
                # A condition stands for itself, and a list or a range for what is in it.
                is_value = isinstance(each.node, tree.Literal) or each.shape.kind not in (
                    "boolean",
                    "list",
                    "range",
                )
                if is_value and subject.shape.kind != "list":
                    self.compare(subject, each, orders)

    def compare(self, subject: Operand, other: Operand, orders: bool) -> None:
        self.refuse(operators.comparison(subject, other, orders))

    def field(self, target: Operand, name: str) -> Shape:
        shape = target.shape
        if shape.kind == "list":
            return list_of(self.field(Operand(target.node, shape.each), name))
        if shape.kind in PLAIN:
            return self.refuse(Fault(f"{target}, and has no field '{name}'", Word(name, "field")))
        if name in shape.fields or shape.kind != "context":
            return shape.fields.get(name, ANY)
        near = slip_for(name, shape.fields)
        if near or (shape.others != "maybe" and not self.is_guarded):
            has = "" if near or not shape.fields else f"; it has {listed(shape.fields)}"
            severity: Severity = "error" if shape.others == "never" and not self.is_guarded else "warning"
            self.say(severity, f"{target.label} has no field '{name}'{has}", Word(name, "field"), near)
        return ANY

    def _name(self, name: str) -> Shape:
        found = self.bound.get(name) or self.variable(name)
        if found is None and not self.is_filtering:
            self.unknown(name)
        # In a filter, a field of the items hides a variable of its name.
        return ANY if found is None or (self.is_filtering and name not in self.bound) else found

    def _operation(self, node: tree.Operation) -> Shape:
        operator = node.operator.removeprefix("$")
        if operator in ("and", "or"):
            self.condition(node.left, node.coerced)
            self.condition(node.right, node.coerced)
            return BOOLEAN
        with self.binding({}, guarded=is_null_guard(tree.Operation(operator, node.left, node.right))):
            left, right = self.operand(node.left), self.operand(node.right)
        if operator in ("=", "!=", *ORDERINGS):
            fault = operators.doubled(node, left.shape)
            self.refuse(fault or operators.comparison(left, right, operator in ORDERINGS, node.coerced))
            return BOOLEAN
        if operator == "[]":
            return (
                self.field(left, right.text)
                if right.text and left.shape.kind == "context"
                else left.shape.each
            )
        found = (operators.coerced_arithmetic if node.coerced else operators.arithmetic)(
            operator, left, right
        )
        return found if isinstance(found, Shape) else self.refuse(found)

    def _call(self, node: tree.Call) -> Shape:
        name = node.target.name if isinstance(node.target, tree.Name) else None
        with self.binding({}, guarded=name in PROBES):
            arguments = [self.shape(each) for each in node.arguments]
        own = [
            *self.callables(),
            *(each for each, shape in self.bound.items() if shape.kind in ("function", "Any")),
        ]
        if name is None or name in own:
            self.shape(node.target)
            return ANY
        word = Word(name, "function")
        if name not in FUNCTIONS:
            fault = Fault(f"there is no function '{name}'", word, functions.meant_by(name, own))
            return self.refuse(fault._replace(severity="warning") if self.is_filtering else fault)
        expected = f"expected {FUNCTIONS[name].usage()}"
        if not FUNCTIONS[name].takes(len(arguments), node.names):
            count = f"{len(arguments)} argument{'' if len(arguments) == 1 else 's'}"
            return self.refuse(Fault(f"{expected}; found {', '.join(node.names or [count])}", word))
        if not node.names and not functions.accepts(name, arguments):
            return self.refuse(
                Fault(f"{expected}; found ({', '.join(each.kind for each in arguments)})", word)
            )
        return functions.result_of(name)

    def _filter(self, node: tree.Filter) -> Shape:
        target = self.shape(node.target)
        item = target.each if target.kind == "list" else target
        has_others = item.kind not in PLAIN and item.others == "maybe"
        with self.binding({"item": item} | item.fields, filtering=has_others):
            chosen = self.shape(node.condition)
        return {"number": item, "boolean": list_of(item)}.get(chosen.kind, ANY)

    def _loop(self, node: tree.Loop) -> Shape:
        with self.binding({"partial": ANY} if node.keyword == "for" else {}):
            for iteration in node.iterations:
                source = self.shape(iteration.source)
                if iteration.end:
                    self.shape(iteration.end)
                self.bound[iteration.name] = source.each
            if node.keyword == "for":
                return list_of(self.shape(node.body))
            self.condition(node.body)
            return BOOLEAN

    def _context(self, node: tree.ContextOf) -> Shape:
        fields: dict[str, Shape] = {}
        with self.binding({}):
            for key, value in zip(node.keys, node.values, strict=True):
                if key in fields:
                    self.say("error", f"the context has two entries named '{key}'", Word(key))
                # A function looks its names up when it is called, by which time the context is whole.
                later = dict.fromkeys(node.keys, ANY) | fields if isinstance(value, tree.FunctionOf) else {}
                with self.binding(later):
                    fields[key] = self.shape(value)
                self.bound[key] = fields[key]
            return self.shape(node.result) if node.result else context(fields)
