"""Changing who has a task: on the record, in its notes and in people's unread marks."""

from cases import clock
from cases.inbox import delivery
from cases.inbox.attention import snoozes
from cases.inbox.models import Note, Seen
from cases.inbox.rights import Rights
from cases.models import Task
from cases.stepping.transaction import CaseTransaction
from kirto.accounts.models import User
from kirto.accounts.notices import announce
from kirto.engine.task_actions import AssignTask


def assign(tx: CaseTransaction, task: Task, by: str, receiver: User | None) -> None:
    """With no receiver the task goes back to its candidates. `by` is empty for the server's own doing."""
    now, assignee = clock.now(), receiver.username if receiver else None
    tx.take(AssignTask(task.wait, assignee, at=now, by=by))
    task.assignee = assignee
    task.from_pool = receiver is not None and task.has_candidates and Rights(task).in_pool(receiver)
    if task.from_pool:
        task.save(update_fields=["from_pool"])
    kind = "assigned" if assignee else "released"
    note = Note.objects.create(task=task, kind=kind, by=by, at=now, text=assignee or "")
    if assignee != by:
        Seen.objects.filter(task=task).exclude(username=by).delete()
    if assignee and assignee != by:
        snoozes.wake(task, [assignee])
        delivery.owe(task, f"assigned {note.pk}")
    announce("tasks")
