"""The checker, which knows a model's data. The editors, `kirto validate` and publishing all ask it.

It works out which variables can exist at each element and their shapes (variables.py), and reads every
expression against them (inference.py). What is certainly wrong is an error, and what may be right if it comes
from outside is a warning. It only reads compiled models, and takes no part in running a case.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine import Definition, Document, Problem, Reference
from kirto.engine.agent.inbound import Inbound
from kirto.engine.dmn.files import File
from kirto.engine.feel.errors import EvaluationError
from kirto.engine.work import DecisionWork
from kirto.engine.xml import parse
from modeler.checker import forms, inbound, routes
from modeler.checker.connectors import unread_inputs
from modeler.checker.decisions import Decisions
from modeler.checker.directory import Directory, strangers
from modeler.checker.findings import Finding, Mark
from modeler.checker.form_expressions import mistakes_in
from modeler.checker.jobs import Find
from modeler.checker.shapes import ANY, Shape, paths_in
from modeler.checker.steps import Steps
from modeler.checker.variables import Variables

__all__ = ["Checker", "Directory", "Finding", "Mark", "Report", "Suggestion", "Suggestions"]

MAX_CALL_DEPTH = 12
_RUNS = ("process", "case")
_NEVER_CHECKED = {
    "form": "Whether a case has the variables that the form reads. That is checked where the form is used.",
    "agent": "Whether the provider has the model. The instruction is checked where the agent is used.",
    "connection": "Whether the endpoint answers, and the expressions of a lookup or of paging.",
    "decision": "Whether a caller sets the variables that a decision reads. That is checked in the caller.",
}


class Report(Struct):
    problems: list[Problem]
    # Sentences that say what could not be checked.
    unchecked: list[str]


class Suggestion(Struct):
    path: str
    type: str


class Suggestions(Struct):
    """What can be named at an element: variables, its job's result, and all that the model reads."""

    variables: list[Suggestion] = []
    result: list[Suggestion] = []
    read: list[str] = []


class Checker:
    """`find` gives the definitions that models name. With no directory, names of secrets and people pass."""

    def __init__(self, find: Find, directory: Directory | None = None) -> None:
        self._find, self.directory = find, directory
        self._found: dict[Reference, Definition | None] = {}
        self._decisions: dict[File, Decisions] = {}
        self._variables: dict[int, Variables | None] = {}
        self._depth = 0

    def check(self, content: bytes, document: Document) -> Report:
        """The problems that reading the file did not find."""
        findings: list[Finding] = []
        unchecked: list[str] = []
        for definition in document.definitions:
            kind = definition.reference.kind
            variables = self._variables_of(definition) if kind in _RUNS else None
            if variables:
                steps = Steps(variables)
                findings += steps.findings
                findings += routes.dead_ends(definition.model, variables.jobs) if kind == "process" else ()
                unchecked += steps.unchecked()
            if kind == "form":
                findings += (*forms.repeated_keys(definition.model), *mistakes_in(definition.model))
            if isinstance(definition.model, Inbound):
                findings += inbound.mistakes_in(definition.model)
            if self.directory:
                findings += strangers(
                    definition, variables.parts.values() if variables else (), self.directory
                )
            unchecked += self._left_out(definition)
        if decision := next(
            (each for each in document.definitions if each.reference.kind == "decision"), None
        ):
            findings += self._decisions_of(decision.model.file).findings()
        elif findings and document.definitions[0].reference.kind in _RUNS:
            lines = {
                each.get("id"): each.sourceline for each in parse(content).iter("{*}*") if each.get("id")
            }
            findings = [replace(each, line=lines.get(each.element)) for each in findings]
        problems = dict.fromkeys((*unread_inputs(content, document), *findings))
        return Report(list(problems), list(dict.fromkeys(unchecked)))

    def suggestions(self, document: Document, element: str) -> Suggestions:
        """An element that the file does not have yet is offered all of the first model's variables."""
        models = [self._variables_of(each) for each in document.definitions if each.reference.kind in _RUNS]
        holding = (
            each for each in models if each and (element in each.parts or element in each.outline.parts_of)
        )
        if (variables := next(holding, None) or next(iter(models), None)) is None:
            return Suggestions()
        root, id = variables.outline.graph.root.id, variables.outline.parts_of.get(element, element)
        is_part = id in variables.parts and id != root
        scope = variables.after(id) if is_part else variables.at(root, variables.order.everything)
        result = variables.jobs[element].result if element in variables.jobs else ANY
        return Suggestions(_offered(scope.visible()), _offered(result.fields), list(Steps(variables).paths))

    def in_decision(self, document: Document, element: str, others: Iterable[Document]) -> Suggestions:
        """What a decision can name: what it requires, and the variables of those `others` that call it."""
        own = [each.model.file for each in document.definitions if each.reference.kind == "decision"]
        names: dict[str, Shape] = {}
        runs = (each for one in others for each in one.definitions if each.reference.kind in _RUNS)
        for definition in runs:
            calls = any(use.target == Reference("decision", element) for use in definition.uses)
            if variables := self._variables_of(definition) if calls else None:
                for part in variables.parts.values():
                    if isinstance(part.work, DecisionWork) and part.work.decision == element:
                        names |= variables.at(part.id).visible()
        return Suggestions(_offered(self._decisions_of(own[0]).names_in(element, names)) if own else [])

    def _left_out(self, definition: Definition) -> Iterator[str]:
        kind = definition.reference.kind
        if isinstance(definition.model, Inbound):
            yield "What senders really send, and whether a case has the variables that it needs from it."
        elif kind in _NEVER_CHECKED:
            yield _NEVER_CHECKED[kind]
        for use in definition.uses:
            if not use.optional and self.find(use.target) is None:
                yield f"What depends on {use.target}, which is not at hand."
        if kind in _RUNS:
            yield "The code of scripts and jq programs, and the values that a case is really given."
        if self.directory is None and kind in (*_RUNS, "agent", "connection"):
            yield "Whether the secrets, groups and people exist, which only a server knows."

    # What `Variables` asks of its library.

    def find(self, reference: Reference) -> Definition | None:
        if reference not in self._found:
            self._found[reference] = self._find(reference)
        return self._found[reference]

    def decisions(self, key: str) -> Decisions | None:
        found = self.find(Reference("decision", key))
        return self._decisions_of(found.model.file) if found else None

    def variables(self, reference: Reference) -> Variables | None:
        found = self.find(reference)
        return self._variables_of(found) if found and self._depth < MAX_CALL_DEPTH else None

    def _variables_of(self, definition: Definition) -> Variables | None:
        """None for a model that is being worked out, and so calls itself."""
        if id(definition) not in self._variables:
            self._variables[id(definition)] = None
            self._depth += 1
            self._variables[id(definition)] = Variables(definition, self)
            self._depth -= 1
        return self._variables[id(definition)]

    def _decisions_of(self, file: File) -> Decisions:
        def resolve(namespace: str) -> File | None:
            found = self.find(Reference("namespace", namespace))
            return found.model if found else None

        if file not in self._decisions:
            try:
                imported = file.link(resolve).imported
            except EvaluationError:
                imported = {}
            self._decisions[file] = Decisions(file.root, imported)
        return self._decisions[file]


def _offered(fields: dict[str, Shape]) -> list[Suggestion]:
    return [Suggestion(path, shape.name) for path, shape in paths_in(fields)]
