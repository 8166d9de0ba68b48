"""All that a person needs to decide one task."""

from typing import Any

from django.db.models import Q

from cases import access, clock
from cases.inbox import approving, citations, history
from cases.inbox.models import Note
from cases.inbox.one_by_one import why_alone
from cases.inbox.rights import Rights
from cases.inbox.serializers import NoteSerializer
from cases.inbox.summaries import shown
from cases.models import Task
from cases.refusals import refusals
from cases.states import suspended_definitions
from cases.stepping.transaction import reading
from kirto.accounts.models import User
from kirto.engine import task_links
from kirto.engine.citations import Cited
from kirto.engine.entries import TaskOpened
from kirto.engine.state import Variables
from kirto.engine.step import Step
from kirto.engine.values import Value, plain
from kirto.engine.verdicts import APPROVED
from kirto.forms import questions, submissions
from kirto.forms.answers import form_of
from kirto.forms.values import seen_through

NOTES = 200
WITHHELD: dict[str, Any] = {
    "obstacle": "You have no part in this case, so its facts are not shown.",
    "variables": {},
    "approves": None,
    "approved_values": None,
    "form": None,
    "editable": [],
    "in_form": [],
    "verdicts": [],
    "rejection": None,
    "details": None,
    "answer": {},
    "conclusions": [],
    "citations": [],
    "notes": [],
}


def describe(task: Task, user: User) -> dict[str, Any]:
    answer: dict[str, Value] = {}
    with refusals(), reading(task.case_id) as case:
        state = case.state
        wait = state.waits.get(task.wait)
        opened = wait if isinstance(wait, TaskOpened) else None
        variables = dict(Variables(state, state.nodes[opened.node if opened else 0]))
        suspended = opened is not None and state.suspender(state.nodes[opened.node]) is not None
        suspended = suspended or (opened is not None and task.case.definition in suspended_definitions())
        form = form_of(case, opened.form if opened else None)
        local = (
            set(state.nodes[opened.node].variables) if opened and opened.purpose != "reapproval" else set()
        )
        own = opened is not None and opened.purpose == "task"
        question = questions.question_of(case, opened, form, clock.now()) if opened and own else None
        rejection = history.standing_rejection(task.case_id, case, opened) if opened and question else None
        cited = bool(state.nodes[0].read(Cited).answers)
        alone = why_alone(Step(state, case.models, clock.now()), opened) if opened else None
        link = _link(Step(state, case.models, clock.now()), opened) if opened else None
        approves = None
        if opened and opened.approves:
            editable = submissions.editable_paths(form, variables, clock.now()) if form else []
            approves = approving.shown(Step(state, case.models, clock.now()), opened, editable)
    decides = opened is not None and opened.purpose not in ("task", "question")
    offered = question.verdicts if question else questions.BOTH if decides else []
    if question:
        earlier = questions.earlier_answer(history.past_of(task.case_id), question, variables)
        variables = {name: value for name, value in variables.items() if name not in earlier}
        form = form and submissions.without_defaults(form, APPROVED)
    elif approves:
        variables.pop(APPROVED, None)
    if opened is None:
        task.refresh_from_db()
        opened, answer = history.opening_and_answer(task)
    rights = Rights(task)
    summary = {
        **shown([task], user)[0],
        "alone": alone,
        "reason_variable": questions.reason_variable(question, variables) if question else None,
        "link": link,
        "case_is_readable": access.readable_cases(user).filter(id=task.case_id).exists(),
        **_abilities(rights, user, suspended, bool(offered or question)),
    }
    if not rights.may_see_contents(user):
        return summary | WITHHELD
    editable = submissions.editable_paths(form, variables, clock.now()) if form else []
    if not (whole := access.sees_inside(user, task.case)):
        given = {name: value for name, value in variables.items() if name in local}
        variables = seen_through(form, variables) if form else given
        answer = _own_part(task, opened, answer)
    notes = (
        Note.objects.filter(
            Q(task=task) | Q(kind__in=["comment", "file"] if whole else []), task__case=task.case_id
        )
        .select_related("task")
        .order_by("-pk")[:NOTES]
    )
    return {
        **summary,
        "variables": plain(variables),
        "approves": approves,
        "approved_values": plain(history.approved_by(task)) if task.approved else None,
        "form": form,
        "editable": editable,
        "in_form": submissions.shown_variables(form) if form else [],
        "verdicts": offered,
        "rejection": rejection,
        "details": plain(opened.details) if opened else None,
        "answer": plain(answer),
        "conclusions": history.conclusions(task.case_id, task, cited) if whole else [],
        "citations": citations.shown(task, variables, whole) if cited else [],
        "notes": NoteSerializer(list(notes)[::-1], many=True).data,
    }


def _link(step: Step, task: TaskOpened) -> dict[str, Any] | None:
    if not task_links.lifetime(step, task):
        return None
    return {"works_until": max((each.expires for each in task_links.working(step, task)), default=None)}


def _own_part(task: Task, opened: TaskOpened | None, answer: dict[str, Value]) -> dict[str, Value]:
    """A field that sets part of a variable puts all of that variable into the answer."""
    if not (answer and opened and opened.form and opened.purpose == "task"):
        return answer
    with refusals(), reading(task.case_id) as case:
        form = form_of(case, opened.form) or {}
    verdict = {name: answer[name] for name in (APPROVED, "reason") if name in answer}
    return verdict | seen_through(form, answer)


def _abilities(rights: Rights, user: User, suspended: bool, approval: bool) -> dict[str, Any]:
    if rights.task.status != "open":
        return {"can": [], "obstacle": None, "on_behalf_of": None}
    obstacle, person = rights.obstacle(user, approval), rights.acts_as(user)
    can = {
        "complete": not obstacle and not suspended,
        "claim": not obstacle and person == user and rights.task.assignee != user.username,
        "release": rights.may_release(user),
        "reassign": rights.may_take_part(user),
        "comment": rights.may_take_part(user),
    }
    paused = "This work is suspended. The task can be completed once it is resumed." if suspended else None
    return {
        "can": [name for name, may in can.items() if may],
        "obstacle": obstacle[1] if obstacle else paused,
        "on_behalf_of": person.username if person and person != user else None,
    }
