"""A snooze keeps a task out of one person's lists for a while. It changes nothing for anyone else."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from rest_framework.exceptions import ValidationError

from cases import clock
from cases.inbox.attention.models import Snooze
from cases.inbox.models import Seen
from cases.inbox.rights import open_to
from cases.models import Task
from cases.sweeper import PAGE
from kirto.accounts.models import User
from kirto.accounts.notices import announce
from kirto.api.problems import Problem

LONGEST = timedelta(days=366)


def snoozed_by(user: User) -> Q:
    snoozes = Snooze.objects.filter(task=OuterRef("pk"), username=user.username, until__gt=clock.now())
    return Q(Exists(snoozes))


def snooze(task: Task, user: User, until: datetime) -> datetime:
    """Gives the time at which the task comes back, which is no later than it falls due."""
    now = clock.now()
    if task.status != "open":
        raise Problem(409, "This task is closed.")
    if not Task.objects.filter(open_to(user), id=task.id).exists():
        raise Problem(403, "Only a task that is yours to do can be snoozed.")
    if not now < until <= now + LONGEST:
        raise ValidationError({"until": "Choose a time within the coming year."})
    if task.due and task.due > now:
        until = min(until, task.due)
    Snooze.objects.update_or_create(task=task, username=user.username, defaults={"until": until})
    announce("tasks")
    return until


def wake(task: Task, usernames: list[str]) -> None:
    if Snooze.objects.filter(task=task, username__in=usernames).delete()[0]:
        announce("tasks")


def end_those_due() -> None:
    """The task comes back unread, also on a page that is open."""
    for each in Snooze.objects.filter(until__lte=clock.now())[:PAGE]:
        with transaction.atomic():
            if Snooze.objects.filter(pk=each.pk, until=each.until).delete()[0]:
                Seen.objects.filter(task=each.task_id, username=each.username).delete()
                announce("tasks")
