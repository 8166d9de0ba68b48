"""All that a person needs to decide one task."""

from typing import Any

from django.db.models import Q

from cases import access, clock
from cases.inbox import citations, history
from cases.inbox.asking import asking
from cases.inbox.models import Note
from cases.inbox.rights import Rights
from cases.inbox.serializers import NoteSerializer
from cases.inbox.summaries import shown
from cases.models import Task
from cases.refusals import refusals
from cases.states import suspended_definitions
from cases.stepping.transaction import reading
from kirto.accounts.models import User
from kirto.engine.entries import TaskOpened
from kirto.engine.values import Value, plain
from kirto.engine.verdicts import APPROVED
from kirto.forms import submissions
from kirto.forms.answers import form_of
from kirto.forms.values import seen_through

NOTES = 200
PAUSED = "This work is suspended. The task can be completed once it is resumed."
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
    asks = asking(task, task.case.definition in suspended_definitions())
    opened, form = asks.opened, asks.form
    if opened is None:
        task.refresh_from_db()
        opened, answer = history.opening_and_answer(task)
    rights = Rights(task)
    summary = {
        **shown([task], user)[0],
        "alone": asks.alone,
        "reason_variable": asks.reason_variable,
        "link": asks.link,
        "case_is_readable": access.readable_cases(user).filter(id=task.case_id).exists(),
        **_abilities(rights, user, asks.suspended, asks.is_approval),
    }
    if not rights.may_see_contents(user):
        return summary | WITHHELD
    editable = submissions.editable_paths(form, asks.variables, clock.now()) if form else []
    whole = access.sees_inside(user, task.case)
    variables = asks.variables_seen(whole)
    if not whole:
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
        "approves": asks.approves,
        "approved_values": plain(history.approved_by(task)) if task.approved else None,
        "form": form,
        "editable": editable,
        "in_form": submissions.shown_variables(form) if form else [],
        "verdicts": asks.verdicts,
        "rejection": asks.rejection,
        "details": plain(opened.details) if opened else None,
        "answer": plain(answer),
        "conclusions": history.conclusions(task.case_id, task, asks.cited) if whole else [],
        "citations": citations.shown(task, variables, whole) if asks.cited else [],
        "notes": NoteSerializer(list(notes)[::-1], many=True).data,
    }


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
    paused = PAUSED if suspended else None
    return {
        "can": [name for name, may in can.items() if may],
        "obstacle": obstacle[1] if obstacle else paused,
        "on_behalf_of": person.username if person and person != user else None,
    }
