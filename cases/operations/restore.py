"""What must be done to a database that was restored from a backup, before anything runs on it.

The system may have gone on after the backup was taken, so a call that the backup shows as open may have
been made since.
"""

from contextlib import suppress

from cases.clock import now
from cases.jobs.leases import key_of, obstacle
from cases.jobs.receivers import with_address
from cases.jobs.registry import call_of
from cases.models import Job
from cases.stepping.transaction import case_transaction
from kirto.accounts.administration import SYSTEM
from kirto.accounts.workspaces import in_each_workspace
from kirto.calls import stop_switches
from kirto.engine.codec import UnknownKind
from kirto.engine.entries import JobCreated
from kirto.engine.inputs import OUTCOME_UNKNOWN, FailJob
from kirto.ledger.links import Broken

WHY = "The system was restored from a backup."


def stop_after_restore() -> int:
    doubtful: list[int] = []
    in_each_workspace(lambda: doubtful.append(_stop_workspace()))
    return sum(doubtful)


def _stop_workspace() -> int:
    """Stop all calls, and make an incident of each open write that is not safe to repeat. Says how many."""
    stop_switches.place(*stop_switches.ALL_CALLS, SYSTEM, WHY)
    doubtful = 0
    for case, wait in list(Job.objects.exclude(state="stuck").values_list("case", "wait")):
        # No worker runs a case whose record cannot be read, so it need not stop the restore.
        with suppress(Broken, UnknownKind), case_transaction(case) as tx:
            job = tx.state.waits.get(wait)
            if not isinstance(job, JobCreated):
                continue
            call, row = call_of(job, tx.case), Job.objects.filter(case=case, wait=wait)
            if not (call.writes or job.type.startswith("worker:")):
                continue
            seen, address = row.get(), with_address(call)[1]
            row.update(address=seen.address or address)
            repeatable = call.idempotent and not obstacle(tx, job, seen, call.idempotent_for, address)
            message = "The call was open in the backup that was restored, and may have been made since."
            sent_at, key = seen.sent_at or seen.created_at, key_of(tx, job, seen)
            row.update(writes=True, uncertain=True, last_error=message, sent_at=sent_at, key=key)
            if not repeatable:
                tx.take(FailJob(wait, OUTCOME_UNKNOWN, message, at=now(), by=SYSTEM, why=WHY))
                doubtful += 1
    return doubtful
