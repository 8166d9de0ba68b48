"""Opening and answering a task by its link, and making a link by hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from cases import clock
from cases.errors import Erased, UnknownCase
from cases.inbox import history
from cases.inbox.rights import Rights
from cases.models import Task, row_id
from cases.outsiders import shown
from cases.outsiders.addresses import address_of, link_in
from cases.outsiders.uploads import Visit
from cases.refusals import refusals
from cases.stepping.transaction import case_transaction, reading
from kirto.accounts.models import User
from kirto.api.problems import Problem
from kirto.engine import Case
from kirto.engine.entries import TaskOpened
from kirto.engine.inputs import CompleteTask
from kirto.engine.step import Step
from kirto.engine.task_actions import MakeTaskLink
from kirto.engine.task_links import OUTSIDER, links_of, task_behind
from kirto.engine.values import Value
from kirto.engine.values.files import File, files_in
from kirto.files.custody import StoredFiles
from kirto.forms import answers, submissions
from kirto.forms.fields import Field
from kirto.forms.values import seen_through

_WHY = {
    "wrong": (404, "This link is not right. Check that you have the whole address."),
    "early": (409, "This form is not ready yet. Please try again later."),
    "answered": (410, "An answer has been received. There is nothing more to do here."),
    "expired": (410, "This link has expired. Ask its sender for a new one."),
    "closed": (410, "This link is no longer in use."),
}


def unusable(reason: str) -> Problem:
    return Problem(*_WHY[reason], reason=reason)


class _Opened(NamedTuple):
    task: TaskOpened
    form: Field
    variables: dict[str, Value]


class Link:
    def __init__(self, code: str) -> None:
        if (found := link_in(code)) is None:
            raise unusable("wrong")
        self.case, self.number = found
        self.visit = Visit(f"link {self.case} {self.number}")

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        with shown.plain_refusals():
            try:
                yield
            except (Erased, UnknownCase) as error:
                raise unusable("closed") from error

    def _opened(self, case: Case, now: datetime) -> _Opened:
        step, links = Step(case.state, case.models, now), links_of(case.state)
        if (task := task_behind(step, self.number)) and (form := answers.form_of(case, task.form)):
            return _Opened(task, form, dict(step.variables(case.state.nodes[task.node])))
        link, id = links.issued.get(self.number), links.tasks.get(self.number, 0)
        if Task.objects.filter(id=row_id(self.case, id), status="completed").exists():
            raise unusable("answered")
        is_early = self.number in links.waiting and case.state.status == "running"
        if link and (is_early or id in case.state.waits) and now >= link.expires:
            raise unusable("expired")
        raise unusable("early" if is_early else "closed")

    def open(self) -> _Opened:
        with self._refusing(), reading(self.case) as case:
            return self._opened(case, clock.now())

    def page(self) -> dict[str, Any]:
        task, form, variables = self.open()
        return shown.page(task.name, form, variables, clock.now())

    def file(self, sha256: str) -> File:
        """One that the form shows."""
        _, form, variables = self.open()
        for file in files_in(seen_through(form, variables)):
            if file.sha256 == sha256 and StoredFiles.of_case(self.case).readable([file]):
                return file
        raise Problem(404, "This form shows no such file.")

    def answer(self, sent: dict[str, Value]) -> None:
        with self._refusing(), self.visit.handing_in(), case_transaction(self.case) as tx:
            now = clock.now()
            task, form, variables = self._opened(tx.case, now)
            seen = seen_through(form, variables)
            # Whether a value that the form does not show is taken must not depend on the case's own.
            submissions.refuse_strays(form, sent)
            answer = answers.accepted(tx.case, task, sent, now, history.past_of(self.case))
            self.visit.refuse_others(answer.entered, seen, self.case)
            maker = links_of(tx.state).issued[self.number].by
            tx.take(CompleteTask(task.id, answer.variables, maker, link=self.number, at=now, by=OUTSIDER))


def make(task: Task, user: User) -> dict[str, Any]:
    """It replaces the task's earlier links. What comes through it counts as its maker's doing too."""
    with refusals(), case_transaction(task.case_id) as tx:
        task.refresh_from_db()
        if not Rights(task).may_take_part(user):
            raise Problem(403, "Only the assignee, a candidate or an operator can do this.")
        tx.take(MakeTaskLink(task.wait, at=clock.now(), by=user.username))
        tx.effects.topics.add("tasks")
        links = links_of(tx.state).issued
        return {"url": address_of(task.case_id, len(links)), "expires_at": links[len(links)].expires}
