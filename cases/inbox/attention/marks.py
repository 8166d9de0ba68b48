from collections.abc import Iterable
from typing import Any
from uuid import UUID

from cases import clock
from cases.inbox.attention.models import Mention, Snooze
from kirto.accounts.models import User


def marks_of(tasks: Iterable[UUID], user: User) -> dict[UUID, dict[str, Any]]:
    """`snoozed_until` and `mentioned`, for tasks of the current workspace."""
    own = {"task__in": (ids := list(tasks)), "username": user.username}
    until = dict(Snooze.objects.filter(**own, until__gt=clock.now()).values_list("task", "until"))
    mentioned = set(Mention.objects.filter(**own).values_list("task", flat=True))
    return {id: {"snoozed_until": until.get(id), "mentioned": id in mentioned} for id in ids}
