"""The kinds of work that a task can do, written once for BPMN and CMMN.

A language schedules "work.start" on a task's node, and is called back with `finish` or `fail`.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine import assignment, citations, deadlines, task_links, verdicts
from kirto.engine.approvals.book import Approves
from kirto.engine.entries import Answer, Fault, JobCreated, TaskOpened, TaskReaddressed
from kirto.engine.errors import IncidentError
from kirto.engine.expressions import Expression
from kirto.engine.expressions.escaping import ADDRESSES
from kirto.engine.expressions.templates import escaped
from kirto.engine.feel.tree import Template
from kirto.engine.reviews.rule import Autonomy
from kirto.engine.semantics import Change
from kirto.engine.state import Node, State
from kirto.engine.step import Step, action, approvals, receiver, reviews
from kirto.engine.timers import Due, Timer
from kirto.engine.values import Value, dumps, number_text

MAX_NAME = 255

# Camunda 7's ways of putting a decision's result into a variable.
Mapper = Literal["singleEntry", "singleResult", "collectEntries", "resultList"]


class Binding(Struct, frozen=True):
    name: str
    expression: Expression


class Output(Struct, frozen=True):
    """A variable taken from a result along `path`; an empty path takes all of it."""

    name: str
    path: tuple[str | int, ...] = ()

    def pick(self, value: Value) -> Value:
        for part in self.path:
            if isinstance(value, dict):
                value = value.get(str(part))
            elif isinstance(value, list) and isinstance(part, int) and part < len(value):
                value = value[part]
            else:
                return None
        return value


class Work(Struct, frozen=True, kw_only=True):
    # Whether the variables that the work ends with stay on its node, for output mappings to choose from.
    contained: bool = False

    def start(self, step: Step, node: Node) -> None:
        """Work of no particular kind is done at once."""
        step.language(node).finish(step, node, None)

    def outputs_of(self, result: Value) -> dict[str, Value]:
        return {}

    def may_set(self, variable: str) -> bool:
        return variable in self.outputs_of(None)

    def asks_people(self) -> bool:
        """Whether it may open a task."""
        return False

    def people(self) -> list[Expression]:
        """What the model says of who is to do it."""
        return []


class JobWork(Work, frozen=True):
    """A connector, an agent or an outside worker."""

    type: str
    inputs: tuple[Binding, ...] = ()
    outputs: tuple[Output, ...] = ()
    retries: int = 3
    # How many different people's approvals must stand.
    approvals: Expression | None = None
    # A worker's topic and the retries, where they are worked out as the job is made.
    computed_topic: Expression | None = None
    computed_retries: Expression | None = None
    # Of a mail: the task whose link it carries.
    link_to: str | None = None

    def evaluate_inputs(self, step: Step, node: Node) -> dict[str, Value]:
        inputs = {binding.name: step.evaluate(node, binding.expression) for binding in self.inputs}
        for binding in self.inputs if step.has(Change.ESCAPED_TEMPLATES) else ():
            template = self.escaping(step, binding, inputs)
            if template is not binding.expression:
                inputs[binding.name] = step.evaluate(node, template)
        if inputs:
            step.weigh(inputs)
        return inputs

    def escaping(self, step: Step, binding: Binding, inputs: dict[str, Value]) -> Expression:
        """The input's expression, with its values escaped if a program will parse the text."""
        expression, name = binding.expression, binding.name
        if not isinstance(expression.tree, Template) or self.type in ("agent:run", "jq:run", "script:run"):
            return expression
        if self.type == "email:send":
            return escaped(expression, ADDRESSES) if name in ("to", "cc", "bcc") else expression
        is_body = (self.type, name) == ("http:request", "body")
        return escaped(expression, _media_type(step, inputs) if is_body else "")

    def start(self, step: Step, node: Node) -> None:
        if self.type == "agent:run":
            reviews("answers").expect(step, node)
        if self.type == "agent:run" and not step.state.simulated:
            step.schedule("agent.start", node)
            return
        inputs = self.evaluate_inputs(step, node)
        self.send(
            step,
            JobCreated(
                step.next_id(), node.id, node.element, "work.done", "", self.type, inputs, self.retries
            ),
        )

    def send(self, step: Step, job: JobCreated) -> None:
        """Create the job with the approvals that stand, unless they are too few."""
        node = step.state.nodes[job.node]
        if self.computed_topic:
            job = replace(job, type=f"worker:{name_from(step, node, self.computed_topic, 'job type')}")
        if self.computed_retries:
            job = replace(job, retries=_retries_from(step, node, self.computed_retries))
        if self.approvals or step.state.approvals.given:
            job = approvals("standing").approved(step, job)
        link = task_links.for_mail(step, job, self.link_to) if self.link_to else None
        step.emit(job)
        if link:
            task_links.mailed(step, link)

    def outputs_of(self, result: Value) -> dict[str, Value]:
        return {output.name: output.pick(result) for output in self.outputs}

    def may_set(self, variable: str) -> bool:
        return self.type.startswith("worker:") or variable in self.outputs_of(None)

    def asks_people(self) -> bool:
        return self.type == "agent:run"


def name_from(step: Step, node: Node, expression: Expression, what: str) -> str:
    """A job type or a code that an expression gives."""
    value = step.evaluate(node, expression)
    name = text_of(value).strip() if isinstance(value, str | Decimal) else ""
    if not (name and name.isprintable() and len(name) <= MAX_NAME):
        expected = f"one line of text with at most {MAX_NAME} characters"
        message = f"the {what} '{expression.text}' must give {expected}; found {dumps(value).decode()[:80]}"
        raise IncidentError("EXPRESSION_FAILED", message)
    return name


def _retries_from(step: Step, node: Node, expression: Expression) -> int:
    value = step.evaluate(node, expression)
    if not (isinstance(value, str | Decimal) and re.fullmatch(r"[0-9]{1,3}", text_of(value))):
        message = f"the retries '{expression.text}' must give a whole number below 1,000"
        raise IncidentError("EXPRESSION_FAILED", message)
    return int(value)


def _media_type(step: Step, inputs: dict[str, Value]) -> str:
    """The Content-Type of an HTTP request: the task's, or else its connection's."""
    name, tables = inputs.get("connection"), [inputs.get("headers")]
    if name in step.models.keys("connection"):
        tables.append(step.models.model("connection", name).headers)
    headers = (header for table in tables if isinstance(table, dict) for header in table.items())
    return next((str(value) for key, value in headers if key.lower() == "content-type" and value), "")


class HumanWork(Work, frozen=True):
    name: str
    assignee: Expression | None = None
    candidate_users: Expression | None = None
    candidate_groups: Expression | None = None
    not_by: tuple[str, ...] = ()
    form: str | None = None
    # A duration from now, or a date and time.
    due: Expression | None = None
    priority: Expression | None = None
    # Its yes may take the place of an earlier no that nothing has read.
    overrules: bool = False
    # The variables, or parts of them, that its yes approves.
    approves: tuple[str, ...] = ()
    signed: bool = False
    self_approval: bool = False
    # How long a link lasts by which someone with no account may do it.
    link: timedelta | None = None
    # It cannot be completed together with others. Only the inbox reads this.
    one_by_one: bool = False
    # The agent step whose answer it checks, and when it may be passed without a person.
    reviews: str = ""
    autonomy: Autonomy | None = None
    # What `due`, `at_risk`, the reminder and the escalation are counted in.
    calendar: str | None = None
    at_risk: Expression | None = None
    reminder: Timer | None = None
    escalation: deadlines.Escalation | None = None
    # As it was written. Only lists read it; see `titles`.
    title: str | None = None

    def start(self, step: Step, node: Node) -> None:
        if not (self.reviews and reviews("tasks").begin(step, node, self)):
            self.open(step, node)

    def open(self, step: Step, node: Node) -> None:
        task = TaskOpened(step.next_id(), node.id, node.element, "work.done", "", self.name)
        task = self.open_with_timers(step, node, task)
        citations.carry(step, node, task)
        if self.link:
            task_links.opened(step, task)
        if step.has(Change.APPROVALS_ARE_ANSWERED) and not self.contained and node.language == "process":
            verdicts.take_back_approval(step, task)

    def open_with_timers(self, step: Step, node: Node, task: TaskOpened) -> TaskOpened:
        task = self.addressed(step, node, task)
        timers = {
            deadlines.REMIND: self.reminder,
            deadlines.ESCALATE: self.escalation and self.escalation.after,
        }
        dues = {
            then: deadlines.first_due_if_any(step, node, timer) for then, timer in timers.items() if timer
        }
        assignment.open_task(step, task)
        for then, due in dues.items():
            if due:
                deadlines.set_timer(step, task, then, due)
        return task

    def timing(self) -> list[Expression]:
        """The expressions of its due time, its reminder and its escalation."""
        found = [self.due, self.at_risk, self.reminder.expression if self.reminder else None]
        if escalation := self.escalation:
            found += (escalation.after.expression, escalation.users, escalation.groups)
        return [each for each in found if each]

    def asks_people(self) -> bool:
        return True

    def people(self) -> list[Expression]:
        return [each for each in (self.assignee, self.candidate_users, self.candidate_groups) if each]

    def addressed(self, step: Step, node: Node, task: TaskOpened) -> TaskOpened:
        """The task, with who does it and by when."""
        task = self.for_people(step, node, task)
        due, at_risk = self._times(step, node)
        return replace(
            task,
            not_by=self.not_by,
            form=self.form,
            due=due,
            at_risk=at_risk,
            priority=self._priority(step, node),
            approves=self.asks_for(step) if task.purpose == "task" else None,
        )

    def asks_for(self, step: Step) -> Approves | None:
        return approvals("giving").asked_by(step, self) if self.approves else None

    def for_people(
        self, step: Step, node: Node, task: TaskOpened, variables: Mapping[str, Value] | None = None
    ) -> TaskOpened:
        def names(expression: Expression | None) -> tuple[str, ...]:
            return () if expression is None else names_in(step.evaluate(node, expression, variables))

        return replace(
            task,
            assignee=next(iter(names(self.assignee)), None),
            candidate_users=names(self.candidate_users),
            candidate_groups=names(self.candidate_groups),
        )

    def _times(self, step: Step, node: Node) -> tuple[datetime | None, datetime | None]:
        if self.due is None:
            return None, None
        return deadlines.times_of(step, node, deadlines.Target(self.due, self.at_risk, self.calendar))

    def _priority(self, step: Step, node: Node) -> int:
        value = 50 if self.priority is None else step.evaluate(node, self.priority)
        try:
            return int(max(Decimal(0), min(Decimal(100), Decimal(value))))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise IncidentError(
                "EXPRESSION_FAILED", f"the priority must be a number; found {value!r}"
            ) from error


class DecisionWork(Work, frozen=True):
    """With no result variable, a result that is a context sets a variable for each of its entries."""

    decision: str
    result_variable: str | None = None
    # The shape that another engine gives the result. With none it is the standard's.
    shape: Mapper | Literal["flowable"] | None = None
    # Whether it is an incident that no rule matches.
    must_hit: Expression | None = None

    def start(self, step: Step, node: Node) -> None:
        from kirto.engine.dmn.work import evaluate_decision

        complete(step, node, evaluate_decision(step, node, self))

    def outputs_of(self, result: Value) -> dict[str, Value]:
        if self.result_variable:
            return {self.result_variable: result}
        return result if isinstance(result, dict) else {self.decision: result}

    def may_set(self, variable: str) -> bool:
        return self.result_variable in (None, variable)


class ScriptWork(Work, frozen=True):
    """A FEEL expression. In a simulated case it first waits, as every script task does."""

    expression: Expression
    result_variable: str

    def start(self, step: Step, node: Node) -> None:
        if step.state.simulated:
            step.emit(JobCreated(step.next_id(), node.id, node.element, "work.script", "", "script:feel"))
        else:
            complete(step, node, step.evaluate(node, self.expression))

    def outputs_of(self, result: Value) -> dict[str, Value]:
        return {self.result_variable: result}


class UnrunnableWork(Work, frozen=True):
    """What publishing refuses, such as a Java delegate. In a simulated case it waits like any job."""

    reason: str

    def start(self, step: Step, node: Node) -> None:
        if not step.state.simulated:
            raise IncidentError("ELEMENT_UNSUPPORTED", self.reason)
        step.emit(JobCreated(step.next_id(), node.id, node.element, "work.done", "", "unsupported"))


def text_of(value: Value) -> str:
    """A value as a name or a key, in which the numbers 7 and 7.0 are the same."""
    if isinstance(value, str):
        return value
    return number_text(value) if isinstance(value, Decimal) else dumps(value).decode().strip('"')


def names_in(value: Value) -> tuple[str, ...]:
    """People or groups, given as a list or separated by commas."""
    items = [] if value is None else value if isinstance(value, list) else str(value).split(",")
    return tuple(name for item in items if item is not None and (name := str(item).strip()))


class Barred(set[str]):
    """User names. Those that came from a case's data match however they are capitalised."""

    def __init__(self, exact: Iterable[str], typed: Iterable[str]) -> None:
        self._typed = {name.lower() for name in typed}
        super().__init__([*exact, *self._typed])

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or (isinstance(name, str) and name.lower() in self._typed)


def barred(state: State, task: TaskOpened) -> set[str]:
    """The people whom `notBy` or `approves` keeps from this task, as of now."""
    people = {person for element in task.not_by for person in state.completers.get(element, ())}
    if "starter" in task.not_by:
        people |= {state.starter, state.originator}
    for name in task.approves.not_by_setters if task.approves else ():
        people.update(state.approvals.setters.get(name, ()))
    return Barred(people - {""}, task.not_by_people)


def readdress(step: Step, task: TaskOpened) -> None:
    """Give the open task of this id to those whom `task` names, unless it must be narrowed."""
    task, problem = assignment.narrowed(step, task)
    assignment.resolve_incident(step, task)
    people = task.assignee, task.candidate_users, task.candidate_groups, task.not_by, task.not_by_people
    step.emit(TaskReaddressed(task.id, task.element, *people, task.audience, task.approves))
    if problem:
        assignment.raise_incident(step, task, problem)


@receiver(assignment.READDRESS)
def _readdress(step: Step, node: Node, answer: Answer) -> None:
    """Work out again who a task is for, from the model and the variables as they are now."""
    task = step.state.waits.get(answer.wait)
    if not isinstance(task, TaskOpened):
        return
    blank, work = replace(task, not_by_people=(), audience="anyone"), step.language(node).work_of(step, node)
    if assignment.is_agents(task):
        readdress(step, assignment.for_approvers(step, blank))
    elif task.purpose == "reapproval":
        readdress(step, approvals("asking_again").addressed(step, replace(task, audience="anyone")))
    elif isinstance(work, HumanWork):
        readdress(step, work.addressed(step, node, blank))


@receiver(deadlines.REMIND)
def _remind(step: Step, node: Node, answer: Answer) -> None:
    (task, cycle), work = deadlines.task_and_cycle(step, answer), step.language(node).work_of(step, node)
    if task and isinstance(work, HumanWork) and work.reminder:
        # Reminders that were missed, as while a case is suspended, are not made up.
        due = deadlines.next_due(step, work.reminder, cycle, step.now) if cycle else None
        step.emit(deadlines.TaskReminded(task.id, task.element))
        if due:
            deadlines.set_timer(step, task, deadlines.REMIND, Due(due, cycle))


@receiver(deadlines.ESCALATE)
def _escalate(step: Step, node: Node, answer: Answer) -> None:
    (task, _), work = deadlines.task_and_cycle(step, answer), step.language(node).work_of(step, node)
    if task and isinstance(work, HumanWork) and (to := work.escalation):
        users, groups = (names_in(each and step.evaluate(node, each)) for each in (to.users, to.groups))
        # A task that anyone may do is not narrowed, and one that is closed to everyone stays so.
        named = task.candidate_users or task.candidate_groups or (task.assignee and work.people())
        shared = bool(named and (users or groups)) and task.audience == "anyone"
        step.emit(deadlines.TaskEscalated(task.id, task.element, users, groups, shared))


def complete(step: Step, node: Node, result: Value) -> None:
    """End a node's work with a result, which its outputs are taken from."""
    language = step.language(node)
    work = language.work_of(step, node)
    (step.declare if work.contained else step.assign)(node, work.outputs_of(result))
    language.finish(step, node, result)


def throw(step: Step, node: Node, fault: Fault) -> None:
    """End a node's work with a fault. Unless the model catches it, a retry starts the work again."""
    if not (fault.business and step.language(node).fail(step, node, fault)):
        message = fault.message or f"nothing catches the error '{fault.code}'"
        step.incident(node, fault.code, message, "work.start")


@action("work.start")
def _start(step: Step, node: Node) -> None:
    step.language(node).work_of(step, node).start(step, node)


@receiver("work.done")
def settle_work(step: Step, node: Node, answer: Answer) -> None:
    if step.state.simulated and answer.wait and not answer.fault:
        reviews("answers").propose(step, node, answer.result, answer.variables)
    if answer.variables:
        contained = not answer.fault and step.language(node).work_of(step, node).contained
        (step.declare if contained else step.assign)(node, answer.variables)
    if answer.fault:
        throw(step, node, answer.fault)
    elif answer.result is None:
        step.language(node).finish(step, node, answer.variables)
    else:
        complete(step, node, answer.result)


@receiver("work.script")
def _script(step: Step, node: Node, answer: Answer) -> None:
    """A simulated script that was given no outcome is evaluated after all."""
    work = step.language(node).work_of(step, node)
    if isinstance(work, ScriptWork) and not (answer.fault or answer.variables) and answer.result is None:
        complete(step, node, step.evaluate(node, work.expression))
    else:
        settle_work(step, node, answer)


@receiver("work.begin")
def _begin(step: Step, case: Node, answer: Answer) -> None:
    deadlines.set_case_due(step, case)
    root = step.activate(case, case.model, "root")
    step.language(root).begin(step, root, answer.element or None)


@action("work.settle")
def _settle(step: Step, case: Node) -> None:
    """Every step ends by settling, so retrying a discarded one needs nothing more."""
