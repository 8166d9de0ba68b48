"""What an operator can do to a running case. Each is an input, so it is recorded with who and why.

Retrying, setting variables and cancelling are in inputs.py.
"""

from msgspec.structs import replace

from kirto.engine import assignment, migration
from kirto.engine.approvals.giving import note_setter
from kirto.engine.entries import Answer, Entry, TaskOpened, open_jobs
from kirto.engine.errors import Refused
from kirto.engine.inputs import Input
from kirto.engine.models import Models, Pin
from kirto.engine.semantics import Change
from kirto.engine.state import Node, State
from kirto.engine.step import Step, repair
from kirto.engine.values import Value
from kirto.engine.work import HumanWork, readdress


class WorkSkipped(Entry, frozen=True):
    node: int
    element: str


class TokenMoved(Entry, frozen=True):
    node: int
    element: str
    to: str

    def apply(self, state: State) -> None:
        state.calls.token_moved(open_jobs(state), state.last_id)


class CaseMigrated(Entry, frozen=True):
    """`mapping` renames elements of the case's own definition. Waits keep their ids."""

    pins: tuple[Pin, ...]
    mapping: dict[str, str] = {}

    def apply(self, state: State) -> None:
        state.pins = self.pins
        if not self.mapping:
            return
        case = state.nodes[0]
        own = {
            id
            for id, node in state.nodes.items()
            if (node.language, node.model) == (case.language, case.model)
        }

        def new(element: str) -> str:
            return self.mapping.get(element, element)

        def answer(old: Answer | None) -> Answer | None:
            return old and replace(old, element=new(old.element))

        for node in (state.nodes[id] for id in own):
            node.element = new(node.element)
            for facet in node.facets.values():
                if hasattr(facet, "rename"):
                    facet.rename(new)
            for id in node.pending:
                if (wait := state.waits.get(id)) is None:
                    old = state.incidents[id]
                    state.incidents[id] = replace(old, element=new(old.element), answer=answer(old.answer))
                elif isinstance(wait, TaskOpened):
                    state.waits[id] = replace(
                        wait, element=new(wait.element), not_by=tuple(map(new, wait.not_by))
                    )
                else:
                    state.waits[id] = replace(wait, element=new(wait.element))
        for held in state.suspended.values():
            held[:] = [
                replace(h, element=new(h.element), answer=answer(h.answer)) if h.node in own else h
                for h in held
            ]
        for approval in state.approvals.given.values():
            if approval.model == state.definition:
                approval.task = replace(approval.task, element=new(approval.task.element))
        before, state.completers = state.completers, {}
        for element, people in before.items():
            state.completers.setdefault(new(element), {}).update(people)


class TaskFormChanged(Entry, frozen=True):
    id: int
    element: str
    form: str | None = None

    def apply(self, state: State) -> None:
        state.waits[self.id] = replace(state.waits[self.id], form=self.form)


class TaskRenamed(Entry, frozen=True):
    id: int
    element: str
    name: str

    def apply(self, state: State) -> None:
        state.waits[self.id] = replace(state.waits[self.id], name=self.name)


def _active(step: Step, id: int) -> Node:
    node = step.state.nodes.get(id)
    if node is None:
        raise Refused(f"element instance {id} is not active")
    if id == 0 or node.role == "root":
        raise Refused("choose an element inside the case, not the case itself")
    return node


class SuspendCase(Input, frozen=True):
    """Results, timers and messages are still recorded, but nothing follows from them until it resumes."""

    def accept(self, step: Step) -> None:
        if step.state.case_suspended:
            raise Refused("the case is already suspended")
        step.suspend(step.state.nodes[0])


class ResumeCase(Input, frozen=True):
    def accept(self, step: Step) -> None:
        if not step.state.case_suspended:
            raise Refused("the case is not suspended")
        step.resume(step.state.nodes[0])


class SkipWork(Input, frozen=True):
    """Go on as if an element's work had ended with this result and these variables."""

    node: int
    result: Value = None
    variables: dict[str, Value] = {}

    def accept(self, step: Step) -> None:
        node = _active(step, self.node)
        if reason := repair(node.language).why_not_skip(step, node):
            raise Refused(reason)
        step.weigh([self.result, self.variables])
        outputs = (
            {} if self.result is None else step.language(node).work_of(step, node).outputs_of(self.result)
        )
        note_setter(step, node, self.by, self.variables | outputs)
        step.emit(WorkSkipped(node.id, node.element))
        for child in step.state.children(node):
            step.language(child).terminate(step, child)
        step.withdraw(node)
        step.schedule("work.done", node, Answer(0, node.element, "", self.result, self.variables, by=self.by))


class MoveToken(Input, frozen=True):
    """End an element of a process where it stands, and go on at another in the same process."""

    node: int
    to: str

    def accept(self, step: Step) -> None:
        node = _active(step, self.node)
        if node.language != "process":
            raise Refused("a CMMN case has no tokens to move; start or terminate its plan items instead")
        scope = repair("process").common_scope(step, node, self.to)
        step.emit(TokenMoved(node.id, node.element, self.to))
        repair("process").move(step, node, scope, self.to)


class MigrateCase(Input, frozen=True):
    """Go on under other pins. `mapping` need only name the elements whose id has changed.

    An operator's migration names the latest `semantics`. A plan that pins its process names none, and the
    case keeps the one that it has.
    """

    pins: tuple[Pin, ...]
    mapping: dict[str, str] = {}
    semantics: int | None = None

    def accept(self, step: Step) -> None:
        semantics = step.state.semantics if self.semantics is None else self.semantics
        moved = Models(self.pins, step.models.sources, semantics)
        if problems := migration.misfits(step.state, step.models, moved, self.mapping):
            raise Refused("the case cannot move: " + "; ".join(problems))
        old, case = step.models, step.state.nodes[0]
        step.emit(CaseMigrated(self.pins, {old: new for old, new in self.mapping.items() if old != new}))
        step.repin(semantics)
        known = repair(case.language).elements(old.model(case.language, case.model))
        # A swap or a shift of ids merges nothing: there, the target itself goes elsewhere.
        merged = {to for to in self.mapping.values() if to in known and to not in self.mapping}
        for node in list(step.state.nodes.values())[1:]:
            own = (node.language, node.model) == (case.language, case.model)
            self._follow_model(step, node, own and node.element in merged)
            before = old.model(node.language, node.model)
            repair(node.language).migrated(step, node, before, self.mapping if own else {})

    def _follow_model(self, step: Step, node: Node, merged: bool) -> None:
        for task in step.waits(node):
            if isinstance(task, TaskOpened) and task.purpose == "task":
                work = step.language(node).work_of(step, node)
                if isinstance(work, HumanWork) and work.form != task.form:
                    step.emit(TaskFormChanged(task.id, task.element, work.form))
                if isinstance(work, HumanWork) and (approves := work.asks_for(step)) != task.approves:
                    not_by = tuple(dict.fromkeys((*task.not_by, *work.not_by)))
                    readdress(step, replace(task, approves=approves, not_by=not_by))
                if isinstance(work, HumanWork) and step.has(Change.MIGRATED_TASKS):
                    if work.name != task.name:
                        step.emit(TaskRenamed(task.id, task.element, work.name))
                    if merged or (task.audience == "outsider") != bool(work.link and not work.people()):
                        step.schedule(assignment.READDRESS, node, Answer(task.id, task.element))


class TakeLatest(MigrateCase, frozen=True):
    """Go on with other versions of agents and connections. An agent that is in its loop goes on in it."""

    def accept(self, step: Step) -> None:
        def runs(pins: tuple[Pin, ...]) -> list[Pin]:
            return [pin for pin in pins if pin.kind not in ("agent", "connection")]

        if runs(self.pins) != runs(step.state.pins):
            raise Refused("only agents and connections can be changed without a migration")
        step.emit(CaseMigrated(self.pins))
        step.repin(step.state.semantics)
