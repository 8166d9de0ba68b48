"""Notices of tasks: when one opens, when it is handed to someone, and when it is overdue."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet

from cases import clock
from cases.inbox.models import Reminded
from cases.inbox.rights import Rights
from cases.models import Task
from cases.sweeper import PAGE
from cases.wakeups import wakeup
from kirto.accounts.models import User
from kirto.api.policy import Ability
from kirto.notices.notifying import anyone_reachable, notify, one_line


@transaction.atomic
def deliver_task(id: str) -> None:
    """Tell the people whose task this is, once."""
    undelivered = Task.objects.filter(id=id, delivered_at=None)
    if undelivered.update(delivered_at=clock.now()) and (
        task := Task.objects.filter(id=id, status="open").first()
    ):
        owe(task, "opened")


def owe(task: Task, occasion: str) -> None:
    """`occasion` is "opened", "overdue", "assigned N" or "reminder N". Each is told once."""
    if not anyone_reachable():
        return
    rights = Rights(task)
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for user in rights.people():
        alike[_wording(rights, occasion, user)].append(user.username)
    for (heading, lead), users in alike.items():
        tell(task, occasion, heading, lead, users)
    if occasion == "overdue" and rights.is_for_outsider and not alike:
        lead = "An outsider has not answered in time."
        tell(task, "escalated outsider", "Overdue", lead, [], Ability.OPERATE_CASES)


def tell(
    task: Task, occasion: str, heading: str, lead: str, users: list[str], who_may: Ability | None = None
) -> None:
    lines = [lead, f"Case: {one_line(task.case.name)}"]
    if task.due:
        lines.append(f"Due: {task.due:%Y-%m-%d %H:%M} UTC")
    notify(
        f"task.{occasion.split()[0]}",
        f"{heading}: {task.name}",
        f"/inbox/{task.id}",
        users=users,
        who_may=who_may,
        body="\n".join(lines),
        case=task.case_id,
        task=task.id,
        once=f"{task.id} {occasion}",
    )


def _wording(rights: Rights, occasion: str, user: User) -> tuple[str, str]:
    if occasion == "overdue":
        return "Overdue", "A task of yours is overdue."
    if occasion.startswith("reminder"):
        return "Reminder", "A task of yours is still open."
    if not rights.names(user):
        return "As a deputy", "A task is waiting for someone whom you stand in for."
    if rights.task.assignee:
        return "Assigned to you", "A task has been assigned to you."
    return "New task", "A task is waiting for you or someone in your group."


def any_overdue() -> bool:
    return anyone_reachable() and _overdue().exists()


def _overdue() -> QuerySet[Task]:
    return Task.objects.filter(status="open", due__lte=clock.now(), reminded=None)


@wakeup("cases.inbox.tasks.send_owed_mail")
def remind_of_overdue() -> None:
    for task in _overdue()[:PAGE]:
        with transaction.atomic():
            if Reminded.objects.get_or_create(task=task)[1]:
                owe(task, "overdue")
