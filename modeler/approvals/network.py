"""A process or a case, with all that it calls, as one network of points that a token can reach.

This module lays what the two languages share: a task from its beginning to its end.
"""

from collections.abc import Callable, Iterator, Mapping
from pkgutil import resolve_name

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine import Definition, Reference, forms
from kirto.engine.approvals.copies import names_in, path_in
from kirto.engine.approvals.paths import variable_of
from kirto.engine.expressions import Expression
from kirto.engine.feel import tree
from kirto.engine.forms import components_of
from kirto.engine.mappings import Mappings
from kirto.engine.step import family
from kirto.engine.verdicts import APPROVED, is_like_an_approval
from kirto.engine.work import HumanWork, JobWork, ScriptWork, Work
from modeler.approvals.conditions import Formula, formula_of, substituted
from modeler.approvals.tokens import SEVERAL, Answer, Answers, Approver, Effect, Returns, Sets

MAX_POINTS = 100_000
MAX_CALL_DEPTH = 20
MAX_MEANING = 50

LANGUAGES = {"process": "modeler.approvals.processes:lay", "case": "modeler.approvals.cases:lay"}


class TooLarge(Exception):
    """The model cannot be searched in the time that a save may take."""


class Point(Struct, eq=False):
    """A token comes by any one of the edges that lead here, or to a `join` by all of them."""

    join: bool = False
    incoming: list["Edge"] = []
    outgoing: list["Edge"] = []


class Edge(Struct, eq=False):
    source: Point
    target: Point
    # The ids by which it is drawn, and what the reader should be told of a path that takes it.
    shown: tuple[str, ...] = ()
    note: str = ""
    guard: tuple[Formula, ...] = ()
    effects: tuple[Effect, ...] = ()


class Frame(Struct, frozen=True):
    """Where in the network an element lies."""

    definition: Definition
    # The elements that call it, outermost first, and the models that they are in.
    calls: tuple[str, ...] = ()
    callers: tuple[Reference, ...] = ()
    # What the input mappings around it make of the outermost model's variables.
    meanings: dict[str, tree.Node] = {}
    runs: int = 1
    # The variables that the innermost call gives or takes back. None stands for all of them.
    shared: frozenset[str] | None = None

    def shown(self, *ids: str) -> tuple[str, ...]:
        return () if self.calls else ids

    def tree(self, expression: Expression) -> tree.Node:
        return substituted(expression.tree, self.meanings)

    def formula(self, expression: Expression) -> Formula:
        return formula_of(self.tree(expression))

    def within(self, mappings: Mappings | None, runs: int) -> "Frame":
        meanings, readable = dict(self.meanings), dict(self.meanings)
        for each in mappings.inputs if mappings else ():
            if isinstance(each.source, Expression):
                meaning = each.source.tree
            else:
                meaning = tree.Name(each.source.name)
                for part in each.source.path:
                    meaning = tree.Path(meaning, str(part))
            meaning = substituted(meaning, readable)
            meanings[each.target] = meaning if meaning.cost() < MAX_MEANING else tree.Name(f"?{each.target}")
            if each.shadows:
                readable[each.target] = meanings[each.target]
        return replace(self, meanings=meanings, runs=min(SEVERAL, self.runs * runs))


class Task(Struct, frozen=True):
    id: str
    name: str
    work: Work
    mappings: Mappings | None
    called: Reference | None = None


class Need(Struct, frozen=True):
    """A step with `approvals`, which a token reaches at `point`."""

    point: Point
    task: Task
    frame: Frame
    approvals: Expression


class Network:
    def __init__(self, root: Definition, find: Callable[[Reference], Definition | None]) -> None:
        self.find = find
        self.needs: list[Need] = []
        # The variables that anything sets, and those that hold an approver's answer.
        self.written: set[str] = set()
        self.answers: set[str] = set()
        # Where an error may be thrown, in the order in which they were laid.
        self.throwers: list[Point] = []
        self._points = 0
        self._matters: dict[Reference, bool] = {}
        self.start = self.point()
        self.lay(Frame(root), self.start, self.point())

    def point(self, join: bool = False) -> Point:
        self._points += 1
        if self._points > MAX_POINTS:
            raise TooLarge
        return Point(join)

    def link(
        self,
        source: Point,
        target: Point,
        shown: tuple[str, ...] = (),
        note: str = "",
        guard: tuple[Formula, ...] = (),
        effects: tuple[Effect, ...] = (),
    ) -> Point:
        edge = Edge(source, target, shown, note, guard, effects)
        source.outgoing.append(edge)
        target.incoming.append(edge)
        self.written.update(each.variable for each in effects if isinstance(each, Sets))
        return target

    def lay(self, frame: Frame, start: Point, end: Point) -> None:
        resolve_name(LANGUAGES[frame.definition.reference.kind])(self, frame, start, end)

    def task(
        self, task: Task, frame: Frame, begun: Point, done: Point, after: tuple[Effect, ...] = ()
    ) -> None:
        """`frame` is the task's own. `after` is what its loop sets."""
        work = task.work
        effects = (*self._results(work), *outputs_of(task.mappings), *after)
        if isinstance(work, JobWork) and work.approvals:
            self.needs.append(Need(begun, task, frame, work.approvals))
        if not isinstance(work, HumanWork):
            self.throwers += [begun] if isinstance(work, JobWork) or task.called else []
            self._call(task, frame, begun, done, effects)
        elif work.approves:
            local = frame.shared is not None and not frame.shared.issuperset(map(variable_of, work.approves))
            approver = Approver((*frame.calls, task.id), frame.runs, local)
            yes, no = Answers(Answer.YES, approver, work.overrules), Answers(Answer.NO)
            self.link(begun, done, effects=(yes, *effects))
            self.link(begun, done, note=f"after '{task.name}' was rejected", effects=(no, *effects))
            if work.autonomy:
                when = (frame.formula(work.autonomy.when),) if work.autonomy.when else ()
                note = f"after '{task.name}' was passed without a person, which is no approval"
                self.link(begun, done, note=note, guard=when, effects=(Answers(Answer.YES), *effects))
            taken = (each for each in effects if isinstance(each, Sets) and APPROVED in each.reads)
            self.answers |= {APPROVED, *(each.variable for each in taken)}
        elif self._asks(task, work, frame):
            note = f"after '{task.name}', which approves no values"
            self.link(
                begun, done, note=note, effects=(Answers(Answer.UNKNOWN, None, work.overrules), *effects)
            )
        else:
            self.link(begun, done, effects=effects)

    def _results(self, work: Work) -> Iterator[Sets]:
        reads = work.expression.names if isinstance(work, ScriptWork) else frozenset()
        yield from (Sets(name, reads) for name in work.outputs_of(None))
        if isinstance(work, HumanWork) and (form := work.form and self.find(Reference("form", work.form))):
            yield from (Sets(name) for name in _fields(form.model) if name != APPROVED)

    def _asks(self, task: Task, work: HumanWork, frame: Frame) -> bool:
        """Whether a task that approves no values sets `approved` all the same."""
        if work.form:
            form = self.find(Reference("form", work.form))
            return form is not None and forms.always_takes(form.model, APPROVED)
        language, model = family(frame.definition.reference.kind), frame.definition.model
        return bool(language.reads_next(model, task.id, APPROVED)) and (
            is_like_an_approval(task.id, task.name, work.not_by) or not language.task_forms(model)
        )

    def _call(self, task: Task, frame: Frame, begun: Point, done: Point, effects: tuple[Effect, ...]) -> None:
        callers = (*frame.callers, frame.definition.reference)
        called = self.find(task.called) if task.called and task.called not in callers else None
        if called is None or not self._concerns(called):
            self.link(begun, done, effects=effects)
            return
        if len(callers) > MAX_CALL_DEPTH:
            raise TooLarge
        calls, shared = (*frame.calls, task.id), _shared(task.mappings or Mappings())
        inner = replace(frame, definition=called, calls=calls, callers=callers, shared=shared)
        self.lay(inner, begun, end := self.point())
        self.link(end, done, effects=(Returns(calls), *effects))

    def _concerns(self, called: Definition) -> bool:
        if called.reference not in self._matters:
            works = (work for each in with_called(called, self.find) for work in works_of(each).values())
            self._matters[called.reference] = any(approves(work) or needs(work) for work in works)
        return self._matters[called.reference]


def _shared(mappings: Mappings) -> frozenset[str] | None:
    given = (variable_of(each.target) for each in mappings.inputs)
    taken = (name for each in mappings.outputs for name in names_in(each.source))
    return None if mappings.all_in or mappings.all_out else frozenset((*given, *taken))


def outputs_of(mappings: Mappings | None) -> Iterator[Sets]:
    for each in mappings.outputs if mappings else ():
        source, reads = path_in(each.source), frozenset(names_in(each.source))
        if source != each.target:
            yield Sets(variable_of(each.target), reads, copy=source in reads and "." not in each.target)


def _fields(parent: Mapping[str, object]) -> Iterator[str]:
    """The variables that a form can set."""
    for field in components_of(parent):
        if not (field.get("readonly") is True or field.get("disabled") is True):
            key = field.get("key") or field.get("path")
            yield from [variable_of(key)] if isinstance(key, str) else _fields(field)


def works_of(definition: Definition) -> dict[str, Work]:
    works: dict[str, Work] = family(definition.reference.kind).works(definition.model)
    return works


def approves(work: Work) -> bool:
    return isinstance(work, HumanWork) and bool(work.approves)


def needs(work: Work) -> bool:
    return isinstance(work, JobWork) and work.approvals is not None


def with_called(root: Definition, find: Callable[[Reference], Definition | None]) -> list[Definition]:
    found, seen = [root], {root.reference}
    for definition in found:
        for target in (use.target for use in definition.uses if use.target.kind in LANGUAGES):
            if target not in seen and (called := find(target)):
                found.append(called)
            seen.add(target)
    return found
