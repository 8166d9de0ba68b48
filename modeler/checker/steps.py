"""The mistakes in what a process or a case reads, and what could not be checked."""

from collections.abc import Iterator
from contextlib import contextmanager

from kirto.engine import Reference
from kirto.engine.documents import Field
from kirto.engine.expressions import Expression, ExpressionSyntaxError, value_expression
from kirto.engine.expressions.engine_objects import OBJECTS
from kirto.engine.expressions.juel import OPENING
from kirto.engine.feel import tree
from kirto.engine.graphs import Part
from kirto.engine.mappings import Assignment
from kirto.engine.work import DecisionWork, HumanWork, Output, ScriptWork
from modeler.checker.decisions import Need
from modeler.checker.documents import template_faults
from modeler.checker.findings import Finding, Source, Word, listed, slip_for, written
from modeler.checker.form_expressions import names_read_by
from modeler.checker.jobs import Job
from modeler.checker.operators import Operand
from modeler.checker.reviews import weak_reviews
from modeler.checker.shapes import PLAIN, Shape, paths_in
from modeler.checker.variables import Scope, Shapes, Variables

# By a field's type, the kinds of value that it takes.
_FITTING: dict[str | None, tuple[str, ...]] = {
    **dict.fromkeys(("number", "money"), ("number",)),
    **dict.fromkeys(("date", "dateTime"), ("date", "date and time")),
    "boolean": ("boolean",),
}


class Steps:
    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self.findings: list[Finding] = []
        # The names that were taken on trust, as an open-ended step may set them.
        self.trusted: dict[str, None] = {}
        # The paths that expressions read, whether or not anything sets them.
        self.paths: dict[str, None] = {}
        everything = variables.order.everything
        for read in variables.outline.reads:
            scope = variables.at(read.part, everything) if read.is_standing else variables.after(read.part)
            self._read(scope, read.element, read.expression, read.is_condition)
        settings = variables.definition.settings
        for key in filter(None, (settings.key, settings.due_in, settings.at_risk_after)):
            root = variables.outline.graph.root.id
            scope = variables.at(root, everything)
            # These read start variables, so they are doubted only where the model says what those are.
            scope.is_opaque = not (variables.inputs or variables.outline.forms)
            self._read(scope, root, value_expression(key))
        for field in variables.definition.settings.fields:
            self._field(field)
        for part in variables.parts.values():
            if part is not variables.outline.graph.root:
                self._part(part)
        for part in variables.parts.values():
            if isinstance(part.work, HumanWork):
                self._approves(part, part.work)

    def unchecked(self) -> Iterator[str]:
        variables = self.variables
        if self.trusted:
            yield f"Nothing here sets {listed(self.trusted)}, which a step or a message may bring."
        reasons: dict[str, list[str]] = {}
        for id, reason in variables.open_ended.items():
            reasons.setdefault(reason, []).append(f"'{variables.parts[id].name or id}'")
        yield from (f"What {listed(names)} sets: {reason}." for reason, names in reasons.items())
        if untyped := [name for name, shape in variables.shapes.items() if shape.kind == "Any"]:
            yield f"The types and fields of {listed(untyped)}, which no form, schema or declaration gives."

    @contextmanager
    def _reading(self, scope: Scope, source: Source) -> Iterator[None]:
        scope.source = source
        yield
        for name, is_guarded, bound in dict.fromkeys(scope.unknowns):
            if name not in OBJECTS:
                self._unknown(scope, name, is_guarded, bound)
        self.findings += scope.findings
        scope.findings, scope.unknowns = [], []

    def _read(self, scope: Scope, element: str, expression: Expression, is_condition: bool = False) -> Shape:
        self._note_paths(expression)
        with self._reading(scope, Source(element, None, expression.text)):
            if is_condition:
                scope.condition(expression.tree, coerced=bool(OPENING.match(expression.text)))
                return Shape("boolean")
            return scope.shape(expression.tree)

    def _note_paths(self, expression: Expression) -> None:
        for node, _ in tree.walk(expression.tree):
            fields = []
            while isinstance(node, tree.Path):
                fields.append(node.name)
                node = node.target
            if isinstance(node, tree.Name) and node.name in expression.names:
                self.paths[".".join([node.name, *reversed(fields)])] = None

    def _unknown(self, scope: Scope, name: str, is_guarded: bool, bound: tuple[str, ...]) -> None:
        """It is an error only in a model that declares its inputs, and where nothing else may have set it."""
        variables, is_own = scope.variables, scope.variables is self.variables
        is_open = bool(scope.seen & variables.open if is_own else variables.open_ended)
        if setters := variables.setters.get(name):
            if not (is_guarded or is_open):
                setter = next(
                    part for id, part in variables.parts.items() if variables.order.bits[id] & setters
                )
                message = f"'{name}' is set by '{setter.name}', which cannot have run by then"
                scope.say(
                    "warning", f"{message}; if the case starts with it, declare it as an input", Word(name)
                )
            return
        near = slip_for(name, [*scope.visible(), *bound])
        if is_open and not (near or variables.inputs):
            self.trusted[name] = None
            return
        is_certain = variables.inputs and not (is_open or is_guarded)
        where = "" if is_own else f" in {variables.definition.reference}"
        advice = "" if near or not is_own else "; if it comes from outside, declare it as an input"
        scope.say(
            "error" if is_certain else "warning", f"nothing{where} sets '{name}'{advice}", Word(name), near
        )

    def _field(self, field: Field) -> None:
        variables, root = self.variables, self.variables.outline.graph.root.id
        scope = variables.at(root, variables.order.everything)
        found = self._read(scope, root, value_expression(field.value))
        if field.currency:
            self._read(scope, root, value_expression(field.currency))
        # Text may spell a value of any type.
        fitting = ("string", *_FITTING[field.type]) if field.type in _FITTING else PLAIN
        if found.kind == "context" or (found.kind in PLAIN and found.kind not in fitting):
            wanted = f"is of the type {field.type}" if field.type else "shows one value"
            message = f"the field '{field.name}' {wanted}, but its value is {found.words}"
            self.findings.append(Source(root, None, field.value).finding("warning", message))

    def _part(self, part: Part) -> None:
        variables, work = self.variables, part.work
        if part.mappings:
            passed = self._assignments(variables.for_inputs(part), part, part.mappings.inputs)
            self._assignments(variables.for_outputs(part), part, part.mappings.outputs)
            if not part.mappings.all_in:
                self._call(part, passed)
        else:
            self._call(part, {})
        scope = variables.at(part.id)
        if isinstance(work, ScriptWork):
            self._read(scope, part.id, work.expression)
        elif isinstance(work, HumanWork):
            for expression in filter(None, (*work.people(), *work.timing(), work.priority)):
                self._read(scope, part.id, expression)
            if work.title and work.title != work.name:
                self._read(scope, part.id, value_expression(work.title))
            self._form(scope, part, work.form)
            self.findings += weak_reviews(variables, part, work)
            if work.autonomy and work.autonomy.segment:
                self._read(scope, part.id, work.autonomy.segment)
            if work.autonomy and work.autonomy.when:
                self._read(scope, part.id, work.autonomy.when, is_condition=True)
        elif isinstance(work, DecisionWork):
            self._decision(scope, part, work)
        elif job := variables.jobs.get(part.id):
            self._job(scope, part, job)

    def _assignments(self, scope: Scope, part: Part, assignments: tuple[Assignment, ...]) -> Shapes:
        found: Shapes = {}
        for each in assignments:
            if isinstance(each.source, Output):
                text = _spelt((each.source.name, *each.source.path))
            else:
                text = each.source.text
                self._note_paths(each.source)
            with self._reading(scope, Source(part.id, None, text)):
                scope.assign(each, found)
        return found

    def _form(self, scope: Scope, part: Part, key: str | None) -> None:
        """A form shows what is unset as empty, and may serve other models too, so only a slip is reported."""
        if (form := self.variables.library.find(Reference("form", key)) if key else None) is None:
            return
        source, visible = Source(part.id, place=f"the form '{form.name}'"), scope.visible()
        for name in names_read_by(form.model):
            if name not in visible and (meant := slip_for(name, visible)):
                self.findings.append(source.finding("warning", f"nothing sets '{name}'", replacement=meant))

    def _call(self, part: Part, passed: Shapes) -> None:
        if (called := self.variables.called(part)) is None:
            return
        source, callee = Source(part.id), called.definition.reference
        for name, wanted in called.inputs.items():
            if name in passed:
                self._fits(source._replace(place=str(callee)), name, passed[name], Need(wanted))
            elif slip := slip_for(name, passed.keys() - called.inputs.keys()):
                message = f"{callee} has no input '{slip}'"
                self.findings.append(source._replace(text=slip).finding("warning", message, Word(slip), name))
            elif not called.open_ended:
                self.findings.append(
                    source.finding("warning", f"no input mapping gives {callee} its '{name}'")
                )

    def _decision(self, scope: Scope, part: Part, work: DecisionWork) -> None:
        if (decisions := self.variables.library.decisions(work.decision)) is None:
            return
        decision = decisions.model.elements[work.decision]
        source = Source(part.id, place=f"the decision '{decision.name}'")
        for name, need in decisions.needs(decision).items():
            self.paths[name] = None
            with self._reading(scope, source), scope.binding({}, guarded=need.is_guarded):
                found = scope.shape(tree.Name(name))
                for field in () if need.is_enforced else need.shape.fields:
                    scope.field(Operand(tree.Name(name), found), field)
            self._fits(source, name, found, need)

    def _fits(self, source: Source, name: str, found: Shape, need: Need) -> None:
        wanted = need.shape
        if found.kind != wanted.kind and found.kind in PLAIN and wanted.kind in PLAIN:
            message = f"'{name}' must be {wanted.words}, but here it is {found.words}"
            self.findings.append(source.finding("error" if need.is_enforced else "warning", message))
        for text in wanted.choices if found.choices and not need.is_enforced else ():
            if text not in found.choices and (near := slip_for(text, found.choices)):
                message = f"a rule tests for {written(text)}, which '{name}' never is"
                self.findings.append(source.finding("warning", message, replacement=written(near)))

    def _job(self, scope: Scope, part: Part, job: Job) -> None:
        work = job.work
        given = {name: self._read(scope, part.id, expression) for name, expression in job.inputs.items()}
        for expression in filter(None, (work.approvals, work.computed_topic, work.computed_retries)):
            self._read(scope, part.id, expression)
        with self._reading(scope, Source(part.id, None, job.tool)):
            scope.refuse(job.unknown_tool())
        with self._reading(
            scope, Source(part.id, None, job.inputs["files"].text if "files" in given else "")
        ):
            scope.refuse(job.unfit_files(given.get("files")))
        if "arguments" in given:
            with self._reading(scope, Source(part.id, None, job.inputs["arguments"].text)):
                for fault in job.misfits(given["arguments"]):
                    scope.refuse(fault)
        if work.type == "document:render" and "template" in given:
            template = job.inputs["template"].text
            with self._reading(scope, Source(part.id, None, template)):
                for fault in template_faults(template, given.get("data")):
                    scope.refuse(fault)
        names = set()
        for output in work.outputs:
            with self._reading(scope, Source(part.id, None, _spelt(output.path))):
                scope.picked(job.result, output.path)
                if output.name in names:
                    scope.say("warning", f"two results are kept in '{output.name}', so the first is lost")
            names.add(output.name)
        if job.agent:
            self._instruction(scope, part, job.agent.name, job.agent.instruction, given)

    def _instruction(self, scope: Scope, part: Part, agent: str, text: str, inputs: Shapes) -> None:
        try:
            instruction = value_expression(text)
        except ExpressionSyntaxError:
            return  # The agent's own file has that problem.
        self._note_paths(instruction)
        with (
            self._reading(scope, Source(part.id, place=f"the instruction of agent '{agent}'")),
            scope.binding(inputs),
        ):
            scope.shape(instruction.tree)

    def _approves(self, part: Part, work: HumanWork) -> None:
        """An approval of `amout` would not lapse when `amount` changes."""
        if not work.approves:
            return
        shapes = self.variables.shapes | self.variables.at(part.id).local
        known = {word for path in (*dict(paths_in(shapes)), *self.paths) for word in path.split(".")}
        source = Source(part.id, None, ", ".join(work.approves))
        for path in work.approves:
            for word in (each for each in path.split(".") if each not in known):
                if (near := slip_for(word, known)) or (self.variables.inputs and path.startswith(word)):
                    message = f"approves names '{word}', which nothing here sets or reads"
                    self.findings.append(source.finding("warning", message, Word(word, "symbol"), near))


def _spelt(path: tuple[str | int, ...]) -> str:
    return "".join(f"[{each}]" if isinstance(each, int) else f".{each}" for each in path).removeprefix(".")
