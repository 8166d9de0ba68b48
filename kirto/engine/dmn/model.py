"""A DMN file, linked to the files that it imports and compiled."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from kirto.engine import xml
from kirto.engine.dmn.boxed import declared, function_of, logic_in
from kirto.engine.dmn.columns import errors_are_null
from kirto.engine.dmn.graph import Decision, Element, InputData, KnowledgeModel, Service
from kirto.engine.dmn.items import define_items
from kirto.engine.dmn.reading import Reading
from kirto.engine.dmn.source import child, children, imports_of, key_of, name_of
from kirto.engine.dmn.table import Table
from kirto.engine.documents import Reference, Use
from kirto.engine.feel import tree
from kirto.engine.feel.compiler import closure
from kirto.engine.feel.functions import working_time
from kirto.engine.feel.guards import PROBES, guarded_names, is_null_guard
from kirto.engine.feel.types import FunctionType, Type

_KINDS: dict[str, type[Element]] = {
    "inputData": InputData,
    "decision": Decision,
    "businessKnowledgeModel": KnowledgeModel,
    "decisionService": Service,
}
_FIELDS = ("variable", "itemDefinition", "itemComponent", "column", "output", *_KINDS)
_REQUIRED = ("requiredInput", "requiredDecision", "requiredKnowledge")


def _as_table(logic: tree.Node) -> Table | None:
    while isinstance(logic, tree.Typed):
        logic = logic.value
    return logic if isinstance(logic, Table) else None


class Model:
    """`imported` holds the other files by namespace. What needs an absent one is refused when it runs."""

    def __init__(
        self, root: xml.Element, imported: Mapping[str, Model] = {}, reading: Reading | None = None
    ) -> None:
        self.namespace = root.get("namespace", "")
        self.imported = imported
        self.elements: dict[str, Element] = {}
        self.calendars: list[Use] = []
        self._unmet: dict[Element, tree.Refused] = {}
        self.fields: set[str] = {name_of(each) for each in root.iter(*(f"{{*}}{name}" for name in _FIELDS))}
        reading = self._reading = reading or Reading(root)
        self.problems = reading.problems
        inherited = self._import(root)
        for name in sorted(self.fields - {""}):
            reading.fields.add(name)
        self.types = inherited | define_items(reading)
        found = [(each, self._declare(each)) for each in root if xml.local_name(each) in _KINDS]
        for source, element in found:
            reading.owner = element.id
            element.requires = self._resolve(element, source.iter(*(f"{{*}}{name}" for name in _REQUIRED)))
            own = [element.variable] if isinstance(element, KnowledgeModel) else []
            with reading.scope([path[0] for path, _ in element.requires] + own):
                self._read_logic(source, element)
        lenient = errors_are_null(root)
        for _, element in found:
            element.errors_are_null = lenient
            if isinstance(element, Decision):
                self._bind_free_names(element)
            element.compiled = closure(self._unmet.get(element) or element.logic)
        self._refuse_cycles(root)

    def find(self, key: str) -> Element | None:
        """An element by its id, or else by its name."""
        return self.elements.get(key) or next(
            (each for each in self.elements.values() if each.name == key), None
        )

    def _import(self, root: xml.Element) -> dict[str, Type]:
        reading = self._reading
        inherited: dict[str, Type] = {}
        for each in imports_of(root):
            namespace, prefix = each.get("namespace", ""), name_of(each)
            reading.prefixes[namespace] = prefix
            if (model := self.imported.get(namespace)) is None:
                reading.absent.append(prefix)
                continue
            self.fields |= model.fields
            reading.names.add(prefix)
            reading.types |= {
                f"{prefix}.{name}".removeprefix("."): kind for name, kind in model.types.items()
            }
            if not prefix:
                inherited |= model.types
        return inherited

    def _declare(self, source: xml.Element) -> Element:
        variable, name = child(source, "variable"), name_of(source) or key_of(source)
        spelled = name if variable is None else name_of(variable) or name
        element = _KINDS[xml.local_name(source)](key_of(source), name, spelled)
        element.type, element.declared = self._reading.type(variable), variable is not None
        if element.id in self.elements or not element.id:
            self._reading.report(source, f"expected an id that no other element has; found '{element.id}'")
        self.elements[element.id] = element
        return element

    def _read_logic(self, source: xml.Element, element: Element) -> None:
        reading = self._reading
        if isinstance(element, Decision):
            element.logic = declared(logic_in(source, reading), element.type)
            element.table = _as_table(element.logic)
            element.cost = 10 + element.logic.cost()
        elif (
            isinstance(element, KnowledgeModel) and (logic := child(source, "encapsulatedLogic")) is not None
        ):
            element.logic = declared(function_of(logic, reading), element.type)
            element.table = _as_table(next(element.logic.children()))
        elif isinstance(element, Service):
            inputs = self._resolve(element, children(source, "inputData") + children(source, "inputDecision"))
            element.inputs = [each for _, each in inputs]
            element.outputs = [each for _, each in self._resolve(element, children(source, "outputDecision"))]
            if isinstance(structure := element.type.structure(), FunctionType):
                element.type = structure.result
        for node, _ in tree.walk(element.logic):
            if isinstance(node, tree.Refused) and node.external:
                reading.report(source, node.reason)
        for name in working_time.calendars_in(element.logic):
            if name is None:
                reading.report(source, working_time.UNNAMED)
            else:
                self.calendars.append(Use(Reference("calendar", name), element.id, source.sourceline))

    def _resolve(
        self, user: Element, references: Iterable[xml.Element]
    ) -> list[tuple[tuple[str, ...], Element]]:
        found: list[tuple[tuple[str, ...], Element]] = []
        for reference in references:
            href = reference.get("href", "")
            namespace, _, id = href.rpartition("#")
            model = self if namespace in ("", self.namespace) else self.imported.get(namespace)
            if model and (element := model.elements.get(id)):
                prefix = "" if model is self else self._reading.prefixes[namespace]
                found.append(((prefix, element.variable) if prefix else (element.variable,), element))
                continue
            refusal = self._unmet[user] = tree.Refused(f"'{user.name}' requires '{href}', which is not there")
            if model or namespace not in self._reading.prefixes:
                self._reading.report(reference, refusal.reason)
        return found

    def _bind_free_names(self, decision: Decision) -> None:
        read = tree.free_names(decision.logic)
        # Camunda's modeler draws input data with no variable, as a picture of where a value comes from.
        decision.requires = [
            (path, each)
            for path, each in decision.requires
            if path[0] in read or not isinstance(each, InputData) or each.declared
        ]
        free = read - {path[0] for path, _ in decision.requires}
        decision.borrowed = {}
        for _, required in decision.requires:
            if isinstance(required, Decision):
                outputs = [output.name for output in required.table.outputs] if required.table else []
                offered = dict.fromkeys(outputs, len(outputs) == 1) | {required.id: True}
                decision.borrowed |= {
                    name: (required, whole) for name, whole in offered.items() if name in free
                }
        if decision.requires:
            decision.guarded = guarded_names([decision.logic])
            decision.guarded |= decision.table.guarded_names() if decision.table else set()
        needed: set[str] = set()
        for column in decision.table.inputs if decision.table else ():
            guarded = any(is_null_guard(part) for part, _ in tree.walk(column.expression))
            if not guarded and tree.free_names(column.expression, calls=True).isdisjoint(PROBES):
                needed |= tree.free_names(column.expression, fields=False)
        decision.undeclared = {name: name in needed for name in sorted(free - decision.borrowed.keys())}

    def _refuse_cycles(self, root: xml.Element) -> None:
        decisions = [each for each in self.elements.values() if isinstance(each, Decision)]
        try:
            TopologicalSorter({each: [needed for _, needed in each.requires] for each in decisions}).prepare()
        except CycleError as error:
            circle: list[Element] = error.args[1]
            self._reading.owner = circle[0].id
            message = f"decisions require one another in a circle: {' → '.join(each.name for each in circle)}"
            refusal = closure(self._reading.refuse(root, message))
            for each in circle:
                each.requires, each.compiled = [], refusal
