"""A doubt that settles itself: a write whose connection has a `lookup` is looked up until someone knows."""

from datetime import timedelta
from uuid import UUID

from cases.clock import now
from cases.jobs import questions
from cases.jobs.receivers import has_moved, with_address
from cases.models import Job, row_id
from cases.stepping.transaction import case_transaction, reading
from cases.wakeups import wakeup
from kirto.calls.authority import ServerAuthority
from kirto.calls.lookup import Finding, look_up
from kirto.connectors import Call
from kirto.connectors.preparing import connection_of, owner_of
from kirto.engine.abandoned_writes import LOOKUP
from kirto.engine.entries import JobCreated

FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=10), timedelta(hours=1)
# About a day's worth.
MAX_LOOKUPS = 30


@wakeup("cases.tasks.look_up_write", queue="calls")
def look_up_write(case: str, wait: int) -> None:
    asking = Job.objects.filter(id=row_id(UUID(case), wait), state="stuck")
    row = asking.filter(wake_at__isnull=False).first()
    if row is None:
        return
    # Whichever worker counts the lookup makes it.
    pause = min(FIRST_PAUSE * 2**row.lookups, LONGEST_PAUSE)
    next_at = now() + pause if row.lookups + 1 < MAX_LOOKUPS else None
    if not asking.filter(lookups=row.lookups).update(lookups=row.lookups + 1, wake_at=next_at):
        return
    with reading(row.case_id) as current:
        write = current.state.calls.abandoned.get(wait)
        job = write.job if write else current.state.waits.get(wait)
        connection = connection_of(job, current.models) if isinstance(job, JobCreated) else None
        owner = owner_of(connection, current.models) if connection else None
        resent = current.state.calls.questions.get(wait, 1) - 1
    # A write that was questioned before it was sent is not the far end's to answer for.
    if not (isinstance(job, JobCreated) and connection and connection.lookup and row.sent_at):
        asking.update(wake_at=None)
        return
    began = now()
    call, address = with_address(Call(job.type, {}, connection=connection, owner=owner, writes=True))
    if has_moved(row, address):
        finding = Finding(None, f"It is not looked up, because its address is no longer {row.address}.")
    else:
        asked, key = call.connection or connection, f"{case}-{row.key}"
        finding = look_up(asked, job.inputs, key, ServerAuthority(), began, owner)
    if finding.happened is False and began < row.due + connection.lookup.patience:
        finding = Finding(None, "The lookup has not found it yet; the far end may still be at work on it.")
    elif finding.happened is False and not write and resent >= job.retries:
        finding = Finding(None, f"{finding.reason} It has no attempt left.")
    with case_transaction(row.case_id) as tx:
        # A later attempt moves `due`, and what was found before it says nothing of it.
        if asking.filter(due=row.due).update(last_error=finding.reason) and finding.happened is not None:
            questions.answer(tx, wait, finding.happened, finding.result, {}, LOOKUP, finding.reason)
        tx.effects.topics.add(f"case.{case}")
