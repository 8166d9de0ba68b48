"""Leaving a notice for people, in the transaction that makes it true."""

from collections.abc import Iterable
from hashlib import sha256
from uuid import UUID

import msgspec
from django.conf import settings
from django.utils import timezone

from kirto.api.policy import Ability
from kirto.database.changes import Changes
from kirto.notices.models import Choice, Notice

MAX_TEXT = 200
# It is in the Message-ID of a notice that goes by mail, so that a mailbox starts no case from one.
MAIL_MARK = "kirto-notice"


class Audience(msgspec.Struct, omit_defaults=True):
    users: list[str] = []
    groups: list[str] = []
    # The name of an `Ability`.
    who_may: str | None = None


def notify(
    kind: str,
    text: str,
    link: str,
    *,
    users: Iterable[str] = (),
    groups: Iterable[str] = (),
    who_may: Ability | None = None,
    body: str = "",
    case: UUID | None = None,
    task: UUID | None = None,
    incident: UUID | None = None,
    once: str | None = None,
    into: Changes | None = None,
) -> None:
    """Tell these users, the members of these groups and everyone with an ability, each where they chose.

    Admins are `who_may=Ability.MANAGE_INSTALLATION`. `text` is the subject, `body` any further plain text,
    and `link` the path of a page, such as `/inbox`. Erasure cannot reach them, so they hold no variables.
    The fields that the model of `case` names in `inNotices` are added when the message is sent.

    `kind` decides which of a person's choices applies: `task.overdue` or `task.escalated`, any other
    `task.…`, `incident.…`, or anything else. A notice is erased with its `case`, and is not sent if its
    `task` or `incident` has closed by then. Nobody gets two notices with the same `once`.

    A projection passes its `rows` as `into`, so that the notice is written with the step.
    """
    audience = Audience(list(users), list(groups), who_may.name if who_may else None)
    row = {
        "kind": kind,
        "text": one_line(text),
        "body": body,
        "link": link,
        "case": case,
        "task": task,
        "incident": incident,
        "once": once and sha256(once.encode()).hexdigest(),
        "audience": msgspec.json.encode(audience).decode(),
        "created": timezone.now(),
    }
    if into is None:
        Notice.objects.create(**row)
    else:
        into.insert(Notice, **row)


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())[:MAX_TEXT]


def anyone_reachable() -> bool:
    """For a caller that has work to do in finding whom to tell."""
    return bool(settings.EMAIL_HOST) or Choice.objects.exclude(channel="mail").exists()
