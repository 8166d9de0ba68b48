"""What follows from a person's choice of where and when to hear of things."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.conf import settings

from kirto.accounts.models import User
from kirto.notices.models import Choice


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
