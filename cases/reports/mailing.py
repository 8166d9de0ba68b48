"""Mailing reports when they are due. A worker that dies in the attempt leaves the mail to be sent again."""

import logging
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models import F

from cases import clock
from cases.reports import periods
from cases.reports.letters import letter_for
from cases.reports.models import Following
from cases.saved_views.views import visible_views
from cases.sweeper import PAGE
from cases.wakeups import PATIENCE, wakeup
from kirto.accounts.models import User
from kirto.accounts.people import members
from kirto.api.policy import Ability, may
from kirto.database.sql import give_back_connection

ATTEMPTS = 8
FIRST_RETRY = timedelta(minutes=5)

log = logging.getLogger(__name__)


def obstacle(user: User) -> str | None:
    """Why no mail can reach the user."""
    if not settings.EMAIL_HOST:
        return "This server sends no mail, because an admin has not set EMAIL_HOST."
    return None if user.email else "Your account has no email address. A manager can add one."


def schedule(following: Following, after: datetime) -> dict[str, object]:
    """The columns for the first mail after that time."""
    due = None
    if following.every:
        zone = ZoneInfo(following.zone)
        today = after.astimezone(zone).date()
        days = (start(today, following.every) for start in (periods.this_start, periods.next_start))  # type: ignore[arg-type]
        times = (datetime.combine(day, time(following.hour), zone).astimezone(UTC) for day in days)
        due = next(each for each in times if each > after)
    return {"due": due, "wake_at": due, "woken": False, "attempts": 0}


def wake_for_due() -> None:
    now = clock.now()
    due = Following.objects.filter(wake_at__lte=now)
    for id in list(due.values_list("id", flat=True)[:PAGE]):
        if due.filter(id=id).update(woken=True, wake_at=now + PATIENCE):
            mail_report.send(id)


# Among the outside calls, so that a mail server that hangs delays no timer.
@wakeup("cases.reports.mail_report", queue="calls")
def mail_report(id: int) -> None:
    following = Following.objects.filter(id=id, woken=True).select_related("view").first()
    if following is None or following.due is None:
        return
    row, made = Following.objects.filter(id=id, due=following.due), following.attempts
    retry_at = clock.now() + FIRST_RETRY * 2**made
    # Whichever worker counts the attempt makes it.
    if not row.filter(woken=True, attempts=made).update(
        woken=False, attempts=F("attempts") + 1, wake_at=retry_at
    ):
        return
    if made >= ATTEMPTS:
        row.update(**schedule(following, clock.now()), failure="The last report could not be sent.")
        return
    try:
        failure = _send(following, following.due)
    except (OSError, ValueError) as error:
        log.warning("Report %s was not mailed on attempt %s of %s: %s", id, made + 1, ATTEMPTS, error)
        row.update(failure="The mail server did not take the last report. It will be tried again.")
        return
    # After an outage, each period that was missed still gets its mail, up to a week back.
    row.update(**schedule(following, max(following.due, clock.now() - timedelta(days=7))), failure=failure)


def _send(following: Following, due: datetime) -> str:
    """Says why nothing was sent, if the person should know."""
    user = members().filter(pk=following.user_id, is_active=True).first()
    if user is None or not may(user, Ability.READ_REPORTS):
        return ""
    if not visible_views(user).filter(id=following.view_id).exists():
        return ""
    if reason := obstacle(user):
        return reason
    letter = letter_for(user, following.view, following.zone, due)
    give_back_connection()
    letter.send()
    return ""
