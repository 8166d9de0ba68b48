"""A person's choice of where and when to hear of things."""

from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import transaction

from cases import clock
from kirto.accounts import administration, secrets
from kirto.accounts.models import User
from kirto.notices.models import Choice, Copy


def choice_of(user: User) -> Choice:
    return Choice.objects.filter(user=user).first() or Choice(user=user)


def topic_of(kind: str) -> str:
    if kind in ("task.overdue", "task.escalated"):
        return "overdue"
    return {"task": "tasks", "incident": "incidents"}.get(kind.partition(".")[0], "other")


def pace_of(choice: Choice, topic: str) -> str:
    pace: str = choice.paces.get(topic, "singly")
    return pace


def reaches(choice: Choice, user: User) -> bool:
    return choice.channel != "mail" or bool(settings.EMAIL_HOST and user.email)


def next_digest(choice: Choice, after: datetime) -> datetime:
    zone = ZoneInfo(choice.time_zone)
    today = datetime.combine(after.astimezone(zone).date(), time(choice.digest_hour), zone)
    return (today if today > after else today + timedelta(days=1)).astimezone(UTC)


def address_of(choice: Choice, user: User) -> str:
    return secrets.unseal(_label(user), bytes(choice.sealed_address or b""))


def _label(user: User) -> str:
    return f"chat of {user.username}"


@transaction.atomic
def change_choice(user: User, changes: dict[str, Any]) -> None:
    """A change of where notices go is put on the administration record."""
    choice, _ = Choice.objects.select_for_update().get_or_create(user=user)
    channel, address = changes["channel"], changes.get("address")
    if address or channel != choice.channel:
        choice.channel, choice.failure = channel, ""
        choice.sealed_address = secrets.seal(_label(user), address) if address else None
        administration.record("notices.directed", user, user=user.username, channel=channel)
    choice.paces |= {topic: changes[topic] for topic in Choice.TOPICS if topic in changes}
    choice.digest_hour = changes.get("digest_hour", choice.digest_hour)
    choice.time_zone = changes.get("time_zone", choice.time_zone)
    choice.save()
    _put_waiting_in_step(user, choice)


def _put_waiting_in_step(user: User, choice: Choice) -> None:
    now, waiting = clock.now(), Copy.objects.filter(username=user.username, wake_at__isnull=False, attempts=0)
    kinds = set(waiting.values_list("notice__kind", flat=True))
    for_digest = [kind for kind in kinds if pace_of(choice, topic_of(kind)) == "digest"]
    waiting.filter(notice__kind__in=for_digest).update(
        gathered=True, woken=False, wake_at=next_digest(choice, now)
    )
    waiting.exclude(notice__kind__in=for_digest).update(wake_at=now)
