"""Leasing a job. The lease, and whether the call writes, are committed before anything is sent.

A write's first lease fixes its idempotency key, and is where a repeat of an earlier write is caught.
"""

import random
from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID

from django.conf import settings

from cases.clock import now
from cases.jobs.abandoned import digests_across_cases
from cases.jobs.approvals import lapsed, with_permit
from cases.jobs.queue import JobQueue
from cases.jobs.receivers import abandoned_addresses, has_moved, with_address
from cases.jobs.registry import call_of
from cases.models import Job, row_id
from cases.stepping.transaction import CaseTransaction, step_optimistically
from cases.wakeups import RECHECK
from kirto import workspaces
from kirto.calls import repeats, stop_switches
from kirto.calls.outcomes import Answer, Attempts, every_attempt, moved_since, too_late_to_repeat
from kirto.calls.send import Stopped
from kirto.connectors import Call
from kirto.database.changes import insert
from kirto.engine.entries import JobCreated
from kirto.files.custody import StoredFiles

UNTRIED = (
    "SELECT 1 FROM cases_job WHERE id = %s AND state = 'ready' AND due <= %s AND sent_at IS NULL"
    " AND held_by = ''"
)
# A write that another case abandoned, and whose outcome was not known when this case started: a similar one
# under the same business key, or the same one where either case has no key.
ABANDONED_ELSEWHERE = (
    "SELECT case_id, state FROM cases_job WHERE workspace = %s AND request IS NOT NULL AND case_id <> %s"
    " AND (operation = %s OR (request = %s AND (operation = '' OR %s = '')))"
    " AND (state <> 'happened' OR due >= (SELECT started_at FROM cases_case WHERE id = %s))"
)


@dataclass(frozen=True, slots=True)
class Lease:
    case: UUID
    job: JobCreated
    holder: str
    call: Call
    # Those before this one. They cannot change while the lease is the holder's.
    attempts: Attempts
    any_switches: bool
    # No earlier lease can have sent it.
    first: bool
    # It has been held back or tried before, and so does not queue anew for a rate limit.
    returning: bool


def lease_length() -> timedelta:
    return timedelta(seconds=settings.KIRTO_LEASE_SECONDS)


def claim(case: UUID, wait: int) -> Lease | None:
    """None if the job is settled, taken, not yet due or stopped."""

    def take(tx: CaseTransaction) -> Lease | None:
        job, id = tx.state.waits.get(wait), row_id(case, wait)
        if not isinstance(job, JobCreated):
            return None
        if tx.session.finds(UNTRIED, id, now()):
            return _lease(tx, job, None)
        row = Job.objects.filter(id=id, state="ready", due__lte=now()).first()
        return _lease(tx, job, row) if row else None

    return step_optimistically(case, take, stale=True)


def claim_next(tx: CaseTransaction) -> Lease | None:
    """One of the jobs that this transaction has made ready, to be run without a trip through the broker."""
    queue = tx.effects.defer(JobQueue)
    if not tx.effects.large:
        return _lease(tx, queue.new.pop(0), None, stored=False) if queue.new else None
    tx.flush()
    job = tx.state.waits[queue.ready.pop(0)] if queue.ready else None
    row = Job.objects.get(id=row_id(tx.id, job.id)) if job else None
    return _lease(tx, job, row) if isinstance(job, JobCreated) else None


def attempts_so_far(
    job: JobCreated, row: Job | None, writes: bool, repeatable: bool, fails_step: bool = False
) -> Attempts:
    fresh = Attempts(retries=job.retries, writes=writes, repeatable=repeatable, fails_step=fails_step)
    if row is None:
        return fresh
    errors = tuple(row.errors.splitlines())
    return replace(fresh, failures=row.failures, losses=row.losses, in_doubt=row.uncertain, errors=errors)


def obstacle(
    tx: CaseTransaction, job: JobCreated, row: Job | None, kept: timedelta, address: str = ""
) -> Answer | Stopped | None:
    """What must happen instead of sending this write. `kept` is how long its receiver remembers a key."""
    if row is None or row.sent_at is None:
        return repeats.instead_of_sending(job, tx.state) or _repeats_another_case(tx, job, address)
    if row.uncertain and has_moved(row, address):
        return moved_since(row.address, every_attempt(row.errors.splitlines(), row.last_error))
    if row.uncertain and now() - row.sent_at > kept:
        return too_late_to_repeat(every_attempt(row.errors.splitlines(), row.last_error))
    return None


def key_of(tx: CaseTransaction, job: JobCreated, row: Job | None) -> int:
    """The number of the job whose idempotency key this one carries."""
    return row.key if row and row.key else tx.state.calls.keys.get(job.id, job.id)


def _repeats_another_case(tx: CaseTransaction, job: JobCreated, address: str) -> Answer | Stopped | None:
    """As when a case is cancelled over a payment in doubt, and started again.

    An abandoned write is known by the address that it went to. A variable may have stood for any of those.
    """
    others = []
    for endpoint in {address, *abandoned_addresses()} if address else (None,):
        if (digests := digests_across_cases(job, tx.state, tx.case.models, endpoint)) is None:
            return None
        request, operation = digests
        asked = ABANDONED_ELSEWHERE, workspaces.current(), tx.id, operation or None, request, operation, tx.id
        if not tx.session.finds_none(*asked):
            others += [(UUID(str(case)), state) for case, state in tx.session.query(*asked)]
    for case, state in others:
        if state != "happened":
            return Stopped(f"a like request of case {case} has no known outcome yet")
    if others and job.id not in tx.state.calls.questions:
        return repeats.ask_first(f"A like request took effect in case {others[0][0]}.")
    return None


def _lease(tx: CaseTransaction, job: JobCreated, row: Job | None, stored: bool = True) -> Lease | None:
    """A call that `send` would stop is not leased, or a worker's death could put it in doubt."""
    (call, address), at = with_address(call_of(job, tx.case)), now()
    reason = tx.stop_reason(*stop_switches.over(call), node=tx.state.nodes[job.node])
    instead: Answer | Stopped | None = Stopped(reason) if reason else lapsed(tx, job, row)
    if call.writes and not instead:
        instead = obstacle(tx, job, row, call.idempotent_for, address)
    if isinstance(instead, Answer):
        if stored:
            tx.decide(instead.input(job.id, at))
        else:
            # It needs its row before it can be answered.
            tx.effects.defer(JobQueue).new.append(job)
        return None
    holder, key = "" if instead else random.randbytes(16).hex(), key_of(tx, job, row)
    sent_at = (row.sent_at if row else None) or (None if instead else at)
    insert(
        tx.session,
        Job,
        replacing=(
            "state",
            "wake_at",
            "holder",
            "writes",
            "repeatable",
            "held_by",
            "sent_at",
            "key",
            "address",
        ),
        id=row_id(tx.id, job.id),
        case=tx.id,
        wait=job.id,
        element=job.element,
        created_at=at,
        type=job.type,
        due=at,
        state="ready" if instead else "leased",
        wake_at=at + (RECHECK if instead else lease_length()),
        holder=holder,
        writes=call.writes,
        repeatable=call.idempotent,
        held_by=instead.reason if instead else "",
        sent_at=sent_at,
        key=key if sent_at else None,
        address=row.address if row and instead else address,
    )
    if instead:
        tx.effects.topics.add(f"case.{tx.id}")
        return None
    attempts = attempts_so_far(job, row, call.writes, call.idempotent, call.fails_step)
    call = replace(call, files=StoredFiles.of_case(tx.id))
    call = call if key == job.id else replace(call, key_of=str(key))
    first, returning = not (row and row.sent_at), bool(row and (row.held_by or row.sent_at))
    return Lease(tx.id, job, holder, with_permit(call, tx, job), attempts, tx.any_switches, first, returning)
