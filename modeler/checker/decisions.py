"""The logic of a DMN file: its mistakes, what each decision gives, and what it reads from its caller."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from kirto.engine import xml
from kirto.engine.dmn.graph import Decision, Element, InputData, Invocable, Service
from kirto.engine.dmn.items import choices_of
from kirto.engine.dmn.model import Model
from kirto.engine.dmn.reading import Reading
from kirto.engine.dmn.source import children, text_of
from kirto.engine.dmn.table import SINGLE_HIT, Input, Table
from kirto.engine.expressions.engine_objects import OBJECTS
from kirto.engine.feel import tree
from kirto.engine.feel.functions import FUNCTIONS
from kirto.engine.work import DecisionWork
from modeler.checker import operators
from modeler.checker.findings import Finding, Severity, Source, Word, slip_for
from modeler.checker.inference import Inference
from modeler.checker.operators import Fault, Operand
from modeler.checker.shapes import (
    ANY,
    BOOLEAN,
    NUMBER,
    PLAIN,
    STRING,
    Shape,
    context,
    either,
    list_of,
    of_type,
)

_CONVERTED = {"text": STRING, "true or false": BOOLEAN, "a number": NUMBER, "a whole number": NUMBER}
_MAX_CHAIN = 30


class Need(NamedTuple):
    """A variable that a decision reads. `is_enforced`: a value of another type is an incident."""

    shape: Shape = ANY
    is_enforced: bool = False
    is_guarded: bool = False


class _Noting(Reading):
    """Remembers where each expression is written."""

    def __init__(self, root: xml.Element) -> None:
        super().__init__(root)
        # By the id of a node, which is kept so that the id is not used again.
        self.written: dict[int, tuple[tree.Node, xml.Element, Source]] = {}

    def expression(self, element: xml.Element | None, place: str = "") -> tree.Node:
        self._note(node := super().expression(element, place), element, place)
        return node

    def tests(self, element: xml.Element | None, place: str = "") -> tree.Tests:
        found = super().tests(element, place)
        for test in found.tests:
            self._note(test, element, place)
        return found

    def _note(self, node: tree.Node, element: xml.Element | None, place: str) -> None:
        if element is not None:
            source = Source(self.owner, element.sourceline, text_of(element), place, element.get("id"))
            self.written[id(node)] = node, element, source


class Decisions:
    """One file, with the files that it imports."""

    def __init__(self, root: xml.Element, imported: Mapping[str, Model]) -> None:
        self.reading = _Noting(root)
        self.model = Model(root, imported, self.reading)
        self.declares = any(
            isinstance(each, InputData) and each.declared for each in self.model.elements.values()
        )
        self._checked: dict[Element, _Logic] = {}
        self._depth = 0

    def findings(self) -> Iterator[Finding]:
        """Without an import's names, nothing can be told. What reads no data at all is the same in every
        case and shows at the first try, so its mistakes are warnings."""
        for element in () if self.reading.absent else self.model.elements.values():
            takes_data = isinstance(element, Invocable) or element.table or self.needs(element)
            for finding in self._logic(element).findings:
                yield finding if takes_data else replace(finding, severity="warning")

    def needs(self, element: Element) -> dict[str, Need]:
        """What a caller has to give it."""
        if isinstance(element, Service):
            return {each.variable: Need(of_type(each.type), True) for each in element.inputs}
        if isinstance(element, Invocable) and isinstance(element.logic, tree.FunctionOf):
            return {name: Need(of_type(kind), True) for name, kind in element.logic.parameters.items()}
        found: dict[str, Need] = {}
        graph, seen = [element], {element}
        for each in graph:
            if isinstance(each, InputData):
                found[each.variable] = Need(of_type(each.type), True)
            elif isinstance(each, Decision):
                found = self._logic(each).needs | found
                graph += (fresh := [required for _, required in each.requires if required not in seen])
                seen.update(fresh)
        return found

    def names_in(self, id: str, of_callers: dict[str, Shape]) -> dict[str, Shape]:
        """What an element's logic can name. A file that declares its input data takes no other variables."""
        if (element := self.model.elements.get(id)) is None:
            return {}
        names = {".".join(path): self.shape(each) for path, each in element.requires}
        if isinstance(element, Invocable):
            return names | {name: need.shape for name, need in self.needs(element).items()}
        known = {name: shape for name, shape in names.items() if shape.is_known or name not in of_callers}
        return {name: each for name, each in of_callers.items() if name in names or not self.declares} | known

    def shape(self, element: Element) -> Shape:
        if isinstance(element, Invocable):
            return Shape("function")
        if isinstance(element, InputData) or self._depth > _MAX_CHAIN:
            return of_type(element.type)
        return self._logic(element).result

    def variables_set(self, work: DecisionWork) -> dict[str, Shape] | None:
        """What a task that calls one of the decisions sets. None if the names cannot be told."""
        element = self.model.elements[work.decision]
        result = ANY if isinstance(element, Invocable) else self.shape(element)
        if work.result_variable:
            # Another engine's result is made of rows, however many outputs there are.
            return {work.result_variable: ANY if work.shape else result}
        if work.shape and element.table:
            return {work.decision: ANY} | {
                each.name or element.variable: ANY for each in element.table.outputs
            }
        if work.shape or not result.is_known or (result.kind == "context" and result.others == "maybe"):
            return None
        return result.fields if result.kind == "context" else {work.decision: result}

    def _logic(self, element: Element) -> "_Logic":
        if element not in self._checked:
            logic = self._checked[element] = _Logic(self, element)
            self._depth += 1
            logic.result = logic.shape(element.logic)
            self._depth -= 1
        return self._checked[element]


class _Logic(Inference):
    def __init__(self, file: Decisions, element: Element) -> None:
        super().__init__()
        self.file, self.element, self.result = file, element, ANY
        self.source = Source(element.id)
        self.needs: dict[str, Need] = {}
        self.required = {path[0]: each if len(path) == 1 else None for path, each in element.requires}
        if isinstance(element, Invocable):
            self.required[element.variable] = element
        # The texts of the column that is being read, if it is one of text.
        self.texts: set[str] | None = None
        # Whether the column's type is only what its heading says.
        self.is_assumed = False

    def shape(self, node: tree.Node) -> Shape:
        outer = self._move_to(node)
        found = self._table(node) if isinstance(node, Table) else super().shape(node)
        self.source = outer
        return found

    def field(self, target: Operand, name: str) -> Shape:
        """The caller's value has to have the fields that are read from it."""
        node = target.node
        if isinstance(node, tree.Name) and node.name in self.needs and node.name not in self.bound:
            need = self.needs[node.name]
            fields = need.shape.fields | ({} if self.is_guarded else {name: ANY})
            self.needs[node.name] = need._replace(shape=context(fields, "maybe"))
        return super().field(target, name)

    def compare(self, subject: Operand, other: Operand, orders: bool) -> None:
        fault = operators.comparison(subject, other, orders)
        self.refuse(fault._replace(severity="warning") if fault and self.is_assumed else fault)

    def _move_to(self, node: tree.Node) -> Source:
        outer = self.source
        if written := self.file.reading.written.get(id(node)):
            self.source = written[2]
        return outer

    def variable(self, name: str) -> Shape | None:
        if name in self.required:
            required = self.required[name]
            return self.file.shape(required) if required else ANY
        is_borrowed = isinstance(self.element, Decision) and name in self.element.borrowed
        return ANY if is_borrowed or name in OBJECTS else None

    def callables(self) -> Collection[str]:
        return self.required

    def unknown(self, name: str) -> None:
        """A decision may also read a case's variables that no input data declares."""
        if name in FUNCTIONS and self.texts is None and not self.element.table:
            return
        if self.texts is not None and self.source.text == name:
            severity: Severity = "error" if name in self.texts else "warning"
            message = f"without quotes, {name} is the name of a variable"
            self.say(severity, message, Word(name), f'"{name}"')
            return
        self.needs.setdefault(name, Need(is_guarded=self.is_guarded))
        read = tree.free_names(self.element.logic, calls=True) if self.required else set()
        borrowed = self.element.borrowed.values() if isinstance(self.element, Decision) else ()
        lenders = [self.element, *(each for each, _ in borrowed)]
        unread = [each for each, one in self.required.items() if each not in read and one not in lenders]
        if self._is_decision(name) or (self.file.declares and self.file.model.find(name)):
            self.say(
                "warning", f"'{name}' is not required here; connect it to '{self.element.name}'", Word(name)
            )
            return
        near = slip_for(name, unread)
        # A decision that is required and never read has probably been renamed.
        renamed = [each for each in unread if isinstance(self.required[each], Decision)]
        meant = (
            near
            or slip_for(name, [*self.required, *self.bound])
            or (renamed[0] if len(renamed) == 1 else None)
        )
        if meant or self.file.declares or not isinstance(self.element, Decision):
            is_certain = not self.is_guarded and (near or (meant and self.file.declares))
            message = f"'{self.element.name}' requires nothing named '{name}'"
            self.say("error" if is_certain else "warning", message, Word(name), meant)

    def _is_decision(self, name: str) -> bool:
        others = (each for each in self.file.model.elements.values() if each is not self.element)
        return any(each.variable == name and not isinstance(each, InputData) for each in others)

    def _table(self, table: Table) -> Shape:
        for index, column in enumerate(table.inputs):
            self._input(column, [test for rule in table.rules for test in rule.tests[index].tests])
        columns = {output.name: self._output(table, index) for index, output in enumerate(table.outputs)}
        row = context(columns) if len(columns) > 1 else either(columns.values())
        if table.aggregation:
            return NUMBER if table.aggregation in ("SUM", "COUNT") else row
        return (
            row
            if table.policy in SINGLE_HIT
            else ANY
            if any(o.default for o in table.outputs)
            else list_of(row)
        )

    def _input(self, column: Input, tests: list[tree.Node]) -> None:
        found, declared = self.shape(column.expression), of_type(column.type)
        outer = self._move_to(column.expression)
        values = [each for each in tests if isinstance(each, tree.Literal | tree.Comparison | tree.Interval)]
        if column.expression == tree.Literal(None) and not self.source.text and values:
            self.source = self.source._replace(place="")
            label = f"the input '{column.label}'" if column.label else "an input"
            self.findings.append(
                self.source.finding("error", f"{label} has no expression for its rules to test")
            )
        if column.conversion:
            found = found if found.kind == declared.kind else _CONVERTED.get(column.conversion, ANY)
        # The standard does not hold a value to its column's type, so a cell of another type may yet match.
        self.is_assumed = is_assumed = not found.is_known
        subject = declared if is_assumed else found
        allowed = tuple(each for each in choices_of(column.allowed) if isinstance(each, str))
        subject = replace(subject, choices=allowed) if allowed and subject.kind == "string" else subject
        texts = {
            each.value for each in values if isinstance(each, tree.Literal) and isinstance(each.value, str)
        }
        self.texts = {*texts, *subject.choices} if texts or subject.kind == "string" else None
        before = len(self.findings)
        for test in tests:
            self._move_to(test)
            self.test(Operand(column.expression, subject), test)
        name = column.expression.name if isinstance(column.expression, tree.Name) else None
        if name in self.needs and name and values and not column.conversion and len(self.findings) == before:
            self.needs[name] = Need(replace(subject, choices=tuple(sorted(texts))))
        self.source, self.texts, self.is_assumed = outer, None, False

    def _output(self, table: Table, index: int) -> Shape:
        output, outer = table.outputs[index], self.source
        cells = [rule.results[index] for rule in table.rules]
        declared = self._type_of_output(cells[0], index) if cells else ANY
        allowed = tuple(each for each in choices_of(output.allowed) if isinstance(each, str))
        texts = {
            each.value for each in cells if isinstance(each, tree.Literal) and isinstance(each.value, str)
        }
        self.texts = {*texts, *allowed} if texts or declared.kind == "string" else None
        shapes = []
        for cell in (*cells, *filter(None, [output.default])):
            value = self.operand(cell)
            self._move_to(cell)
            if value.shape.kind != declared.kind and value.shape.kind in PLAIN and declared.kind in PLAIN:
                message = f"{value}, but the output '{output.name}' is typed as {declared.kind}"
                self.refuse(Fault(message, value.word, value.written_as(declared.kind), "warning"))
                value = Operand(cell, ANY)
            elif allowed and value.text:
                listing = Operand(tree.Name(output.name), Shape("string", choices=allowed))
                self.refuse(operators.comparison(listing, value))
            shapes.append(value.shape)
        self.source, self.texts = outer, None
        found = either(shapes)
        converted = _CONVERTED.get(output.conversion, ANY) if output.conversion else found
        return found if found.kind == converted.kind else converted

    def _type_of_output(self, cell: tree.Node, index: int) -> Shape:
        """The engine has no use for it, so it is not in the tree."""
        written = self.file.reading.written.get(id(cell))
        table = next(written[1].iterancestors("{*}decisionTable")) if written else None
        return ANY if table is None else of_type(self.file.reading.type(children(table, "output")[index]))
