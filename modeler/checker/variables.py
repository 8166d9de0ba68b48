"""Which variables can exist at each part of a process or a case, and their shapes.

A variable's shape is what holds of every value that the model gives it, wherever that happens. Shapes start
as Any and are narrowed in a few rounds, so each round's result is true, if not complete.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Protocol

from kirto.engine import Definition, Reference
from kirto.engine.bpmn.model import SKIP_SWITCHES
from kirto.engine.expressions import Expression
from kirto.engine.extensions.case_settings import declared_inputs
from kirto.engine.feel import tree
from kirto.engine.graphs import Part
from kirto.engine.mappings import Assignment, Mappings
from kirto.engine.verdicts import APPROVED, is_like_an_approval
from kirto.engine.work import DecisionWork, HumanWork, JobWork, Output, ScriptWork, UnrunnableWork
from modeler.checker import forms
from modeler.checker.decisions import Decisions
from modeler.checker.inference import Inference
from modeler.checker.jobs import Job
from modeler.checker.operators import Operand
from modeler.checker.order import Order
from modeler.checker.outlines import outline_of
from modeler.checker.shapes import ANY, BOOLEAN, Shape, either, of_type, opened, placed

_ROUNDS = 3
Shapes = dict[str, Shape]


class Library(Protocol):
    """The definitions around a model. Each answer is None for one that is not at hand."""

    def find(self, reference: Reference) -> Definition | None: ...
    def decisions(self, key: str) -> Decisions | None: ...
    def variables(self, reference: Reference) -> "Variables | None": ...


class Variables:
    def __init__(self, definition: Definition, library: Library) -> None:
        self.definition, self.library = definition, library
        self.outline = outline_of(definition)
        self.parts = self.outline.graph.parts
        self.order = Order(self.outline.graph, self.outline.exclusive)
        self.inputs = {
            name: of_type(kind) for name, kind in declared_inputs(definition.settings.inputs).items()
        }
        self.given = self.outline.given | self.inputs
        self.jobs = {
            id: Job(part.work, library.find)
            for id, part in self.parts.items()
            if isinstance(part.work, JobWork)
        }
        # By part, why it may set variables that the model does not name.
        self.open_ended: dict[str, str] = {}
        # The same parts, as a set of `order`.
        self.open = 0
        self.shapes: Shapes = {}
        self.setters: dict[str, int] = defaultdict(int)
        self.own: dict[str, Shapes] = {}
        # By part, the variables that its work ends with.
        self.results: dict[str, Shapes] = {}
        for _ in range(_ROUNDS):
            self._narrow()

    def at(self, id: str, seen: int | None = None) -> "Scope":
        """What a part sees as it starts, or once the parts in `seen` have run."""
        return Scope(self, id, self.order.before(id) if seen is None else seen)

    def after(self, id: str) -> "Scope":
        scope = self.at(id, self.order.before(id) | self.order.bits[id])
        scope.local |= self.results.get(id, {})
        return scope

    def for_inputs(self, part: Part) -> "Scope":
        """What a part's input mappings read: its loop's variables, but not yet their own targets."""
        scope = Scope(self, part.parent or self.outline.graph.root.id, self.order.before(part.id))
        for name, each in self.outline.own.get(part.id, {}).items():
            scope.local[name] = scope.shape(each.tree).each if isinstance(each, Expression) else each
        scope.findings, scope.unknowns = [], []
        return scope

    def for_outputs(self, part: Part) -> "Scope":
        """What a part's output mappings read: on a call, the variables of what it called."""
        if called := self.called(part):
            scope = called.at(called.outline.graph.root.id, called.order.everything)
            scope.local |= {name: ANY for name in self.passed(part) if name not in called.shapes}
            scope.is_opaque = bool(part.mappings and part.mappings.all_in)
            return scope
        scope = self.after(self.outline.ends.get(part.id, part.id))
        if part.id in self.outline.calls:
            scope.is_opaque, scope.local = True, dict.fromkeys(scope.visible(), ANY)
        return scope

    def called(self, part: Part) -> "Variables | None":
        return self.library.variables(part.calls) if part.calls else None

    def passed(self, part: Part) -> Shapes:
        return self.for_inputs(part).assigned(part.mappings.inputs) if part.mappings else {}

    def _narrow(self) -> None:
        values: dict[str, list[Shape]] = defaultdict(
            list, {name: [each] for name, each in self.given.items()}
        )
        for id, part in self.parts.items():
            self.own[id] = self._own(part)
        for id, part in self.parts.items():
            for name, shape in self._sets(part):
                values[name].append(shape)
                self.setters[name] |= self.order.bits[id]
        self.open = sum(self.order.bits[id] for id in self.open_ended)
        self.shapes = {name: either(shapes) for name, shapes in values.items()}

    def _own(self, part: Part) -> Shapes:
        scope = self.for_inputs(part)
        own = {name: scope.local[name] for name in self.outline.own.get(part.id, ())}
        return (
            own
            if part.id in self.outline.calls or part is self.outline.graph.root
            else own | self.passed(part)
        )

    def _sets(self, part: Part) -> Iterator[tuple[str, Shape]]:
        mappings = part.mappings or Mappings()
        results = self.results[part.id] = self._results(part)
        if not (part.work.contained or mappings.contained):
            yield from results.items()
        yield from ((name, ANY) for name in part.sets)
        if form := self.outline.forms.get(part.id):
            yield from self._fields(part, form, locked=True).items()
        if mappings.outputs:
            yield from self.for_outputs(part).assigned(mappings.outputs).items()
        if mappings.all_out and part.id in self.outline.calls:
            called = self.called(part)
            if called is None or called.open_ended:
                self.open_ended[part.id] = "it takes every variable of what it calls"
            yield from called.shapes.items() if called else ()
        if part.receives:
            self.open_ended[part.id] = "a message or a signal may bring any variable"

    def _results(self, part: Part) -> Shapes:
        match work := part.work:
            case JobWork():
                if work.type.startswith("worker:"):
                    self.open_ended[part.id] = "a worker may set any variable"
                scope = self.at(part.id)
                return {
                    each.name: scope.picked(self.jobs[part.id].result, each.path) for each in work.outputs
                }
            case ScriptWork():
                return {work.result_variable: self.at(part.id).shape(work.expression.tree)}
            case DecisionWork():
                decisions = self.library.decisions(work.decision)
                found = decisions.variables_set(work) if decisions else None
                if found is None and not work.result_variable:
                    self.open_ended[part.id] = "what its decision gives is not known"
                return found or {work.result_variable or work.decision: ANY}
            case HumanWork():
                approves = (
                    work.approves or not work.form or is_like_an_approval(part.id, work.name, work.not_by)
                )
                return ({APPROVED: BOOLEAN if work.form else ANY} if approves else {}) | self._fields(
                    part, work.form
                )
            case UnrunnableWork():
                self.open_ended[part.id] = "it cannot run as it is"
        if part.id in self.outline.by_hand:
            self.open_ended[part.id] = "whoever does it may set any variable"
        return {}

    def _fields(self, part: Part, key: str | None, locked: bool = False) -> Shapes:
        form = self.library.find(Reference("form", key)) if key else None
        if form is None:
            reason = f"its form '{key}' is not at hand" if key else "with no form, it may set any variable"
            self.open_ended[part.id] = reason
        return forms.variables_of(form.model, locked) if form else {}


class Scope(Inference):
    """The variables at one part, given the parts that may have run. Any other name is noted."""

    def __init__(self, variables: Variables, id: str, seen: int) -> None:
        super().__init__()
        self.variables, self.seen = variables, seen
        self.local: Shapes = {}
        for around in reversed(variables.outline.graph.around(id)):
            self.local |= variables.own.get(around, {})
        # Whether nothing can be told of the names that are not known.
        self.is_opaque = False
        self.unknowns: list[tuple[str, bool, tuple[str, ...]]] = []

    def variable(self, name: str) -> Shape | None:
        variables = self.variables
        is_set = name in variables.given or variables.setters.get(name, 0) & self.seen
        shared = variables.shapes.get(name, ANY) if is_set else None
        if shared and shared.kind in ("context", "list") and variables.open & self.seen:
            shared = opened(shared)
        if name in self.local:
            # A step inside the scope may have set it anew.
            return either((self.local[name], shared)) if shared else self.local[name]
        return shared or (ANY if name in SKIP_SWITCHES else None)

    def unknown(self, name: str) -> None:
        if not self.is_opaque:
            self.unknowns.append((name, self.is_guarded, tuple(self.bound)))

    def visible(self) -> Shapes:
        found = {name: self.variable(name) for name in (*self.variables.shapes, *self.local)}
        return {name: shape for name, shape in found.items() if shape}

    def picked(self, whole: Shape, path: tuple[str | int, ...], name: str = "the result") -> Shape:
        """As a mapping's `source` reads a path: with indexes from zero, and without going into each item."""
        for part in path:
            if whole.kind == "list":
                whole = whole.each if isinstance(part, int) else ANY
            else:
                whole, name = self.field(Operand(tree.Name(name), whole), str(part)), str(part)
        return whole

    def value(self, source: Expression | Output) -> Shape:
        if isinstance(source, Output):
            return self.picked(self.shape(tree.Name(source.name)), source.path, source.name)
        return self.shape(source.tree)

    def assign(self, assignment: Assignment, found: Shapes) -> None:
        """A mapping may read those before it."""
        name, *path = assignment.target.split(".")
        shape = placed(path, self.value(assignment.source))
        found[name] = either((found[name], shape)) if path and name in found else shape
        hidden = self.variable(name)
        self.local[name] = either((hidden, found[name])) if hidden else found[name]

    def assigned(self, assignments: tuple[Assignment, ...]) -> Shapes:
        found: Shapes = {}
        for assignment in assignments:
            self.assign(assignment, found)
        return found
