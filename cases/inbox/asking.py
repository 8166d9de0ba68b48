"""What a task asks, as its case now stands. The caller decides who may see it."""

from dataclasses import dataclass
from typing import Any

from cases import clock
from cases.inbox import approving, history
from cases.inbox.one_by_one import why_alone
from cases.models import Task
from cases.refusals import refusals
from cases.stepping.transaction import reading
from kirto.engine import task_links
from kirto.engine.citations import Cited
from kirto.engine.entries import TaskOpened
from kirto.engine.state import Variables
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.verdicts import APPROVED
from kirto.forms import questions, submissions
from kirto.forms.answers import form_of
from kirto.forms.values import seen_through


@dataclass(frozen=True)
class Asking:
    # None once the task is closed.
    opened: TaskOpened | None
    variables: dict[str, Value]
    # The names of those that are the task's own.
    local: set[str]
    # By their names, the nodes that hold them.
    scopes: dict[str, int]
    form: dict[str, Any] | None
    verdicts: list[str]
    is_approval: bool
    reason_variable: str | None
    rejection: str | None
    approves: dict[str, Any] | None
    alone: str | None
    link: dict[str, Any] | None
    suspended: bool
    cited: bool

    def variables_seen(self, inside: bool) -> dict[str, Value]:
        """Someone who may not see `inside` the case gets only what the task shows."""
        if inside:
            return self.variables
        if self.form:
            return seen_through(self.form, self.variables)
        return {name: value for name, value in self.variables.items() if name in self.local}


def asking(task: Task, stopped: bool) -> Asking:
    """`stopped` says that the case's definition is suspended."""
    with refusals(), reading(task.case_id) as case:
        state, now = case.state, clock.now()
        wait, step = state.waits.get(task.wait), Step(state, case.models, now)
        opened = wait if isinstance(wait, TaskOpened) else None
        node = state.nodes[opened.node if opened else 0]
        variables = dict(Variables(state, node))
        suspended = opened is not None and (stopped or state.suspender(node) is not None)
        form = form_of(case, opened.form if opened else None)
        local = set(node.variables) if opened and opened.purpose != "reapproval" else set()
        scopes = {name: each.id for each in reversed(list(state.scopes(node))) for name in each.variables}
        own = opened is not None and opened.purpose == "task"
        question = questions.question_of(case, opened, form, now) if opened and own else None
        rejection = history.standing_rejection(task.case_id, case, opened) if opened and question else None
        cited = bool(state.nodes[0].read(Cited).answers)
        alone, link = (why_alone(step, opened), _link(step, opened)) if opened else (None, None)
        approves = None
        if opened and opened.approves:
            editable = submissions.editable_paths(form, variables, now) if form else []
            approves = approving.shown(step, opened, editable)
    decides = opened is not None and opened.purpose not in ("task", "question")
    verdicts = list(question.verdicts if question else questions.BOTH if decides else [])
    if question:
        earlier = questions.earlier_answer(history.past_of(task.case_id), question, variables)
        variables = {name: value for name, value in variables.items() if name not in earlier}
        form = form and submissions.without_defaults(form, APPROVED)
    elif approves:
        variables.pop(APPROVED, None)
    return Asking(
        opened=opened,
        variables=variables,
        local=local,
        scopes=scopes,
        form=form,
        verdicts=verdicts,
        is_approval=bool(verdicts or question),
        reason_variable=questions.reason_variable(question, variables) if question else None,
        rejection=rejection,
        approves=approves,
        alone=alone,
        link=link,
        suspended=suspended,
        cited=cited,
    )


def _link(step: Step, task: TaskOpened) -> dict[str, Any] | None:
    if not task_links.lifetime(step, task):
        return None
    return {"works_until": max((each.expires for each in task_links.working(step, task)), default=None)}
