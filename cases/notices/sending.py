"""Sending the copies that are due. A copy is a row first, so a server that is down only delays it.

Each person's copies go in a wake-up of their own, so one chat that hangs delays nobody else.
"""

import logging
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet

from cases import clock
from cases.inbox.rights import Rights
from cases.models import Incident, Task
from cases.notices import channels
from cases.notices.choices import choice_of, pace_of, reaches, topic_of
from cases.notices.messages import message_of
from cases.sweeper import PAGE
from cases.wakeups import PATIENCE, wakeup
from kirto.accounts.models import User
from kirto.accounts.people import members
from kirto.api.policy import Ability, may
from kirto.notices.models import Choice, Copy, Notice

ATTEMPTS = 8
FIRST_RETRY = timedelta(minutes=1)
MAX_GATHERED = 2000
# Past this many notices in one period, the rest go together at the period's end.
FLOOD, FLOOD_PERIOD = 20, timedelta(minutes=10)
# These go to a task's own people, and no longer to someone who has ceased to be one.
OF_OWN_TASK = ("task.opened", "task.assigned", "task.overdue", "task.reminder")

log = logging.getLogger(__name__)


def wake_for_due() -> None:
    """A copy is put off before its wake-up is sent, so that it is sent again only if that was lost."""
    now = clock.now()
    due = Copy.objects.filter(wake_at__lte=now)
    for username in list(due.values_list("username", flat=True).distinct()[:PAGE]):
        if due.filter(username=username).update(woken=True, wake_at=now + PATIENCE):
            send_copies.send(username)


# Among the outside calls, so that a mail server that hangs delays no timer.
@wakeup("cases.notices.send_copies", queue="calls")
def send_copies(username: str) -> None:
    woken = Copy.objects.filter(username=username, woken=True, wake_at__isnull=False).order_by("id")
    user = members().filter(username=username, is_active=True).first()
    if user is None or not reaches(choice := choice_of(user), user):
        woken.update(woken=False, wake_at=None)
        return
    _send_together(woken.filter(gathered=True), MAX_GATHERED, user, choice)
    singly = woken.filter(gathered=False)
    while _send_next(singly, user, choice):
        pass


def _send_next(woken: QuerySet[Copy], user: User, choice: Choice) -> bool:
    now = clock.now()
    if Copy.objects.filter(username=user.username, sent_at__gt=now - FLOOD_PERIOD).count() < FLOOD:
        return _send_together(woken, 1, user, choice)
    period = FLOOD_PERIOD.total_seconds()
    woken.update(
        gathered=True,
        woken=False,
        wake_at=datetime.fromtimestamp((now.timestamp() // period + 1) * period, UTC),
    )
    return False


def _send_together(woken: QuerySet[Copy], most: int, user: User, choice: Choice) -> bool:
    """Says whether to go on."""
    with transaction.atomic():
        # Whichever worker counts the attempt makes it.
        copies = list(woken.select_related("notice").select_for_update(skip_locked=True, of=["self"])[:most])
        if not copies:
            return False
        rows, made = Copy.objects.filter(id__in=[copy.id for copy in copies]), copies[-1].attempts
        retry_at = clock.now() + FIRST_RETRY * 2**made if made + 1 < ATTEMPTS else None
        rows.update(woken=False, attempts=F("attempts") + 1, wake_at=retry_at)
    notices = [copy.notice for copy in copies if _still_holds(copy.notice, user, choice)]
    try:
        if notices:
            channels.send(message_of(notices, user), user, choice)
    except channels.NotSent as error:
        log.warning(
            "A notice to %s failed on attempt %s of %s: %s",
            user.username,
            made + 1,
            ATTEMPTS,
            error.__cause__ or error,
        )
        Choice.objects.update_or_create(user=user, defaults={"failure": str(error)[:300]})
        return False
    rows.update(wake_at=None, sent_at=clock.now() if notices else None)
    if notices and choice.failure:
        Choice.objects.filter(user=user).update(failure="")
    return True


def _still_holds(notice: Notice, user: User, choice: Choice) -> bool:
    if pace_of(choice, topic_of(notice.kind)) == "never":
        return False
    if notice.incident:
        unresolved = Incident.objects.filter(id=notice.incident, resolved_at=None)
        return may(user, Ability.READ_INCIDENTS) and unresolved.exists()
    if notice.task is None:
        return True
    task = Task.objects.filter(id=notice.task, status="open").first()
    return task is not None and (notice.kind not in OF_OWN_TASK or user in Rights(task).people())
