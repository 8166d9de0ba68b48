"""What people do with a task. Each action judges rights under the case's lock, and goes on its record."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db.models import F
from django.http import HttpRequest
from rest_framework.exceptions import ValidationError

from cases import clock
from cases.inbox import approving, eligibility, history
from cases.inbox.attention import mentions
from cases.inbox.handover import assign
from cases.inbox.models import Note
from cases.inbox.one_by_one import why_alone
from cases.inbox.rights import Rights
from cases.inbox.serializers import Completion
from cases.inbox.uploads import refuse_others_files
from cases.models import Task
from cases.refusals import refusals
from cases.stepping import files
from cases.stepping.transaction import CaseTransaction, case_transaction, is_tasks_only
from kirto.accounts.models import User
from kirto.accounts.notices import announce
from kirto.accounts.passkeys.relying_party import party_of
from kirto.accounts.people import members
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem
from kirto.engine.entries import TaskOpened
from kirto.engine.inputs import CompleteTask
from kirto.engine.semantics import FIRST
from kirto.engine.step import Step
from kirto.engine.task_actions import AttachFile, CommentOnTask
from kirto.engine.values import Value
from kirto.engine.values.files import File
from kirto.engine.verdicts import APPROVED
from kirto.forms import answers, questions, submissions
from kirto.forms.answers import check_verdict, form_of
from kirto.forms.values import seen_through

FILES_PER_TASK = 50


@contextmanager
def _open(task: Task, as_of: int | None = None) -> Iterator[tuple[CaseTransaction, Rights]]:
    with refusals(), case_transaction(task.case_id) as tx:
        task.refresh_from_db()
        if task.status == "completed":
            raise Problem(409, f"{task.completed_by} has already completed this task.")
        if task.status != "open":
            raise Problem(409, "This task is no longer needed: the case has moved on.")
        if as_of not in (None, tx.seq):
            raise Problem(412, "Its case has changed since you looked.")
        eligibility.bring_up_to_date(tx, task)
        if tx.state.semantics == FIRST:
            # What is done here may bar someone from the case's other tasks.
            for other in Task.objects.filter(case=tx.id, status="open", semantics=FIRST):
                eligibility.bring_up_to_date(tx, other)
        yield tx, Rights(task)


def complete(
    task: Task,
    user: User,
    asked: Completion,
    request: HttpRequest,
    together: bool = False,
    as_of: int | None = None,
) -> int:
    """Gives the number of links that the record then has. `as_of` is the number that it must have now."""
    with _open(task, as_of) as (tx, rights):
        step = Step(tx.state, tx.case.models, clock.now())
        opened, sent = _answer(tx, step, rights, user, asked)
        if together and (why := why_alone(step, opened)):
            raise Problem(403, why)
        absent = person.username if (person := rights.acts_as(user)) and person != user else ""
        signature = None
        if opened.approves and opened.approves.signed and sent.get(APPROVED) is True:
            approving.must_have_passkey(user)
            if asked.assertion is None:
                raise Problem(403, "This approval must be confirmed with your passkey.")
            challenge = approving.challenge(step, opened, sent)
            signature = approving.signature(party_of(request), user, asked.assertion, challenge)
        if asked.comment:
            _add_comment(tx, task, user, asked.comment, step.now)
        tx.take(CompleteTask(task.wait, sent, absent, signature, at=step.now, by=user.username))
        if tx.state.waits:
            _release_barred(tx, user, [user.username, absent])
        links = tx.seq
    task.refresh_from_db()
    return links


def challenge(task: Task, user: User, asked: Completion) -> bytes:
    """What a passkey must sign for the task to be completed as asked."""
    with _open(task) as (tx, rights):
        step = Step(tx.state, tx.case.models, clock.now())
        opened, sent = _answer(tx, step, rights, user, asked)
        if not (opened.approves and opened.approves.signed):
            raise Problem(409, "This task is not confirmed with a passkey.")
        approving.must_have_passkey(user)
        return approving.challenge(step, opened, sent)


def _answer(
    tx: CaseTransaction, step: Step, rights: Rights, user: User, asked: Completion
) -> tuple[TaskOpened, dict[str, Value]]:
    """The task, with the variables that it would be completed with."""
    opened, sent = tx.state.waits[rights.task.wait], asked.variables
    assert isinstance(opened, TaskOpened)
    if opened.purpose == "question":
        if obstacle := rights.obstacle(user):
            raise Problem(*obstacle)
        _check_answer(sent)
        return opened, sent
    form = form_of(tx.case, opened.form)
    asks = opened.purpose != "task" or questions.question_of(tx.case, opened, form, step.now)
    if obstacle := rights.obstacle(user, approval=bool(asks) or APPROVED in sent):
        raise Problem(*obstacle)
    if opened.approves:
        variables = step.variables(tx.state.nodes[opened.node])
        editable = submissions.editable_paths(form, variables, step.now) if form else None
        sent = approving.without_repeats(step, opened, sent, asked.seen, editable)
    if opened.purpose != "task":
        check_verdict(sent)
        return opened, sent
    taken = _accepted(tx, opened, user, sent, step.now)
    if opened.approves:
        approving.refuse_ignored(step, opened, sent, taken)
    return opened, approving.without_blanks(step, opened, taken)


def _accepted(
    tx: CaseTransaction, task: TaskOpened, user: User, sent: dict[str, Value], now: datetime
) -> dict[str, Value]:
    mends = may(user, Ability.OVERWRITE_VARIABLES)
    answer = answers.accepted(tx.case, task, sent, now, history.past_of(tx.id), mends)
    if answer.variables.get(APPROVED) is True and (no := history.standing_rejection(tx.id, tx.case, task)):
        raise ValidationError({APPROVED: no})
    whole = may(user, Ability.READ_ALL_CASES) or not is_tasks_only(tx.case.models)
    if form := form_of(tx.case, task.form):
        shown = answer.held if whole else seen_through(form, answer.held)
        refuse_others_files(user.username, answer.entered, shown, tx.id)
    elif not whole:
        # Or a hash of one of the case's other files would come back as this person's own answer.
        refuse_others_files(user.username, answer.entered, answer.held, tx.id)
    answers.refuse_others(tx.case, task, user.username, answer, now, mends)
    return answer.variables


def _release_barred(tx: CaseTransaction, user: User, people: list[str]) -> None:
    """A task that one of these people holds, and that `notBy` has just closed to them, is released."""
    barred = {"candidates__kind": "barred", "candidates__name": F("assignee")}
    for task in Task.objects.filter(case=tx.id, status="open", assignee__in=people, **barred).distinct():
        if Rights(task).has_pool:
            assign(tx, task, user.username, None)


def _check_answer(sent: dict[str, Value]) -> None:
    errors = dict.fromkeys(sent.keys() - {"answer"}, "An agent's question takes only answer.")
    if not (isinstance(answer := sent.get("answer"), str) and answer.strip()):
        errors["answer"] = "Expected text."
    if errors:
        raise ValidationError(errors)


def claim(task: Task, user: User) -> None:
    with _open(task) as (tx, rights):
        if obstacle := rights.obstacle(user):
            raise Problem(*obstacle)
        if not rights.names(user):
            raise Problem(409, "A deputy completes a task without claiming it.")
        if task.assignee != user.username:
            assign(tx, task, user.username, user)


def release(task: Task, user: User) -> None:
    with _open(task) as (tx, rights):
        if task.assignee is None:
            return
        if not rights.has_pool:
            raise Problem(409, "This task has no candidates to go back to. Reassign it instead.")
        if not rights.may_release(user):
            raise Problem(403, f"Only {task.assignee} or an operator can release this task.")
        assign(tx, task, user.username, None)


def reassign(task: Task, user: User, username: str) -> None:
    with _open(task) as (tx, rights):
        _must_take_part(rights, user)
        receiver = members().filter(username=username).first()
        if rights.bars(username):
            raise Problem(
                409, f"{username} has a part in this case already, so someone else must do this task."
            )
        if receiver is None or not rights.may_receive(receiver, user):
            raise ValidationError(
                {"assignee": f"{username} is not one of the people who can take this task."}
            )
        _refuse_taking(tx, rights, user, receiver)
        if task.assignee != username:
            assign(tx, task, user.username, receiver)


def hand_on(task: Task, by: User, receiver: User | None) -> None:
    """For whoever manages the task's holder. With no receiver, the task goes back to its candidates."""
    with _open(task) as (tx, rights):
        if receiver is None and not (task.assignee and rights.has_pool):
            raise Problem(409, "This task has no other candidates, so it needs someone to take it.")
        if receiver and not rights.could_do(receiver):
            raise Problem(409, f"{receiver.username} may not do this task.")
        _refuse_taking(tx, rights, by, receiver)
        assign(tx, task, by.username, receiver)


def _refuse_taking(tx: CaseTransaction, rights: Rights, by: User, receiver: User | None) -> None:
    """Or one operator could approve anything alone."""
    opened = tx.state.waits[rights.task.wait]
    if by == receiver and isinstance(opened, TaskOpened) and opened.approves and not rights.names(by):
        raise Problem(403, "This approval is not for you. Someone else would have to give it to you.")


def _must_take_part(rights: Rights, user: User) -> None:
    if not rights.may_take_part(user):
        raise Problem(403, "Only the assignee, a candidate or an operator can do this.")


def comment(task: Task, user: User, text: str) -> Note:
    with _open(task) as (tx, rights):
        _must_take_part(rights, user)
        return _add_comment(tx, task, user, text, clock.now())


def _add_comment(tx: CaseTransaction, task: Task, user: User, text: str, now: datetime) -> Note:
    tx.take(CommentOnTask(task.wait, text, at=now, by=user.username))
    mentions.tell(task, user, text)
    announce("tasks")
    return Note.objects.create(task=task, kind="comment", by=user.username, at=now, text=text)


def attach(task: Task, user: User, file: File) -> Note:
    """`file` is an upload of the user's."""
    with _open(task) as (tx, rights):
        _must_take_part(rights, user)
        if task.notes.filter(kind="file").count() >= FILES_PER_TASK:
            raise Problem(409, f"A task takes up to {FILES_PER_TASK} files.")
        now = clock.now()
        tx.take(AttachFile(task.wait, file.name, file.size, file.sha256, at=now, by=user.username))
        files.give(tx.id, file, user.username)
        announce("tasks")
        return task.notes.create(
            kind="file", by=user.username, at=now, text=file.name, size=file.size, sha256=file.sha256
        )
