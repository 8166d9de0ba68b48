"""Giving a copy of each new notice to each of its people."""

import msgspec
from django.db import transaction

from cases import clock
from cases.notices.choices import next_digest, pace_of, reaches, topic_of
from cases.sweeper import PAGE
from kirto.accounts.models import User
from kirto.accounts.people import members
from kirto.api.policy import Ability, may
from kirto.notices.models import Choice, Copy, Notice
from kirto.notices.notifying import Audience


@transaction.atomic
def address_new() -> None:
    new = Notice.objects.filter(audience__isnull=False).order_by("id")
    notices = list(new.select_for_update(skip_locked=True)[:PAGE])
    if not notices:
        return
    chosen = {choice.user_id: choice for choice in Choice.objects.all()}
    people = [(user, chosen.get(user.pk) or Choice()) for user in members().filter(is_active=True)]
    people = [(user, choice) for user, choice in people if reaches(choice, user)]
    now, copies = clock.now(), []
    for notice in notices:
        audience = msgspec.json.decode(notice.audience or "", type=Audience)
        for user, choice in people:
            pace = pace_of(choice, topic_of(notice.kind))
            if pace != "never" and _is_in(audience, user):
                digest = pace == "digest"
                copy = Copy(notice=notice, username=user.username, once=notice.once, gathered=digest)
                copy.wake_at = next_digest(choice, now) if digest else now
                copies.append(copy)
    Copy.objects.bulk_create(copies, batch_size=500, ignore_conflicts=True)
    Notice.objects.filter(id__in=[notice.id for notice in notices]).update(audience=None)


def _is_in(audience: Audience, user: User) -> bool:
    return (
        user.username in audience.users
        or not user.membership.groups.keys().isdisjoint(audience.groups)
        or (audience.who_may is not None and may(user, Ability[audience.who_may]))
    )
