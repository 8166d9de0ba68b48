"""Who stands in for whom in the current workspace. A deputy's own deputy gains nothing by it."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from kirto.accounts import administration, notices, people
from kirto.accounts.models import Absence, User
from kirto.api.policy import Ability, may


def may_stand_in(user: User) -> bool:
    return user.is_active and not user.is_service and may(user, Ability.WORK_ON_TASKS)


@transaction.atomic
def name_deputy(user: User, deputy: str, starts: datetime, ends: datetime, by: User) -> Absence:
    """It takes the place of the user's earlier absence."""
    found = people.members().filter(username=deputy).exclude(pk=user.pk).first()
    if not may_stand_in(user):
        raise people.Refused(f"{user.username} does no tasks here, so there is nothing to stand in for.")
    if found is None or not may_stand_in(found):
        raise people.Refused(f"{deputy} is not someone else who may do tasks in this workspace.")
    if ends <= max(starts, timezone.now()):
        raise people.Refused("An absence must end after it starts, and not in the past.")
    dates = {"starts": starts, "ends": ends}
    absence, _ = Absence.objects.update_or_create(user=user, defaults={"deputy": found, **dates})
    administration.record("absence.set", by, user=user.username, deputy=deputy, **dates)
    _announce()
    return absence


@transaction.atomic
def end_absence(user: User, by: User) -> None:
    if Absence.objects.filter(user=user).delete()[0]:
        administration.record("absence.ended", by, user=user.username)
        _announce()


def _announce() -> None:
    notices.announce("people")
    notices.announce("tasks")


def under_way(at: datetime, **only: User) -> list[Absence]:
    rows = Absence.objects.filter(starts__lte=at, ends__gt=at, **only).order_by("pk")
    return [
        row
        for row in rows.prefetch_related("user", "deputy")
        if may_stand_in(row.user) and may_stand_in(row.deputy)
    ]
