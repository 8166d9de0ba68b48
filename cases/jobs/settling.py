"""Writes down what follows from an attempt: the case's answer, or the time of the job's next attempt.

A result is always taken, whoever has the lease by then. Anything else counts only from the
lease's holder, because it was worked out from the attempts that the holder knew of.
"""

import random
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.conf import settings

from cases.clock import now
from cases.jobs.abandoned import take_late_outcome
from cases.jobs.leases import Lease, attempts_so_far, claim_next
from cases.jobs.queue import JobQueue
from cases.jobs.registry import call_of
from cases.models import Job, row_id
from cases.stepping.transaction import CaseTransaction, case_transaction, reading, step_optimistically
from cases.wakeups import PATIENCE, RECHECK, wakeup
from kirto.calls.outcomes import Again, Answer, Attempts, Lost, Next, what_next
from kirto.calls.send import Stopped, Throttled
from kirto.engine.agent.definitions import origin_of
from kirto.engine.entries import JobCreated
from kirto.engine.values import Value


def settle(lease: Lease, following: Next, go_on: bool) -> Lease | None:
    """If `go_on`, one next job of the same case is claimed in the same transaction."""
    result = following if isinstance(following, Answer) and following.kind == "result" else None

    def take(tx: CaseTransaction) -> Lease | None:
        if lease.job.id not in tx.state.waits:
            if lease.call.writes:
                tx.flush()  # A step that is not under the lock may not know of the abandonment yet.
                take_late_outcome(tx, lease.job.id, lease.job.element, lease.holder, following)
            return None
        if result:
            tx.decide(result.input(lease.job.id, now()))
        elif row := Job.objects.filter(id=row_id(tx.id, lease.job.id), holder=lease.holder).first():
            if lease.first and isinstance(following, Stopped):
                # Nothing has left, so its next lease must compare it with earlier writes again.
                row.sent_at = row.key = None
            record(tx, row, following)
        next_lease = claim_next(tx) if go_on else None
        if next_lease:
            # Most calls are over before anyone could look; the step is announced if this one is not.
            tx.effects.topics.discard(f"case.{tx.id}")
        return next_lease

    if result:
        return step_optimistically(lease.case, take)
    with case_transaction(lease.case) as tx:
        return take(tx)


def attempts_of(row: Job) -> Attempts | None:
    """None if the job has been settled since the row was read."""
    with reading(row.case_id) as case:
        if write := case.state.calls.abandoned.get(row.wait):
            return attempts_so_far(write.job, row, row.writes, row.repeatable)
        job = case.state.waits.get(row.wait)
        if not isinstance(job, JobCreated):
            return None
        return attempts_so_far(job, row, row.writes, row.repeatable, call_of(job, case).fails_step)


@wakeup("cases.tasks.lose_job")
def lose_job(case: str, wait: int) -> None:
    """Deal with a job whose lease has run out."""
    lapsed = Job.objects.filter(id=row_id(UUID(case), wait), state__in=("leased", "lent"), wake_at__lte=now())
    seen = lapsed.first()
    if seen is None or (attempts := attempts_of(seen)) is None:
        return
    following = what_next(Lost(), attempts)
    if seen.address and isinstance(following, Answer):
        following = replace(following, notes={"origin": origin_of(seen.address)})
    with case_transaction(seen.case_id) as tx:
        if row := lapsed.filter(holder=seen.holder).select_for_update().first():
            record(tx, row, following)


def record(
    tx: CaseTransaction, row: Job, following: Next, by: str = "", variables: dict[str, Value] | None = None
) -> None:
    if row.wait not in tx.state.waits:
        take_late_outcome(tx, row.wait, row.element, row.holder, following)
        return
    if isinstance(following, Answer):
        if following.errors:
            row.errors = "\n".join(following.errors)
            row.save(update_fields=["errors"])
        tx.decide(following.input(row.wait, now(), by, variables))
        return
    if isinstance(following, Again):
        _schedule(tx, row, following)
    elif isinstance(following, Throttled):
        row.state, row.held_by = "ready", following.reason
        row.due = row.wake_at = now() + timedelta(seconds=following.seconds)
    else:
        row.state, row.wake_at, row.held_by = "ready", now() + RECHECK, following.reason
    row.holder = ""
    row.save(force_update=True)
    tx.effects.topics.add(f"case.{tx.id}")


def _schedule(tx: CaseTransaction, row: Job, again: Again) -> None:
    attempts = again.attempts
    row.failures, row.losses, row.uncertain = attempts.failures, attempts.losses, attempts.in_doubt
    row.last_error, row.errors = again.error, "\n".join(attempts.errors)
    # Jobs that failed together do not all come back at once.
    spread = random.uniform(0.75, 1.25) if again.after is None else 1
    delay = timedelta(seconds=again.seconds(settings.KIRTO_RETRY_SECONDS) * spread)
    row.due = now() + delay
    if row.state == "lent":
        row.state, row.wake_at = "offered", None
    elif delay:
        row.state, row.wake_at = "ready", row.due
    else:
        row.state, row.wake_at = "ready", row.due + PATIENCE
        tx.effects.defer(JobQueue).ready.append(row.wait)
