"""Writes that outlive their element. The job's row stays until the outcome is known; see `Job`."""

from hashlib import sha256

from cases.clock import now
from cases.models import Job, row_id
from cases.stepping.transaction import CaseTransaction
from kirto.calls.outcomes import Answer, Next, every_attempt, late_input
from kirto.connectors.preparing import connection_of
from kirto.engine import Models, State
from kirto.engine.abandoned_writes import ReportLateResult
from kirto.engine.entries import JobCreated
from kirto.engine.values import dumps


def digests_across_cases(
    job: JobCreated, state: State, models: Models, endpoint: str | None = None
) -> tuple[str, str] | None:
    """Of the request and its address; and, if the case has a business key, of that and the operation."""
    connection = connection_of(job, models)
    if connection is None:
        return None
    request, key = state.calls.request_of(job), state.business_key
    endpoint = endpoint or connection.endpoint
    operation = sha256(dumps([request.operation, endpoint, key])).hexdigest() if key else ""
    return sha256(dumps([request.digest, endpoint])).hexdigest(), operation


def take_late_outcome(
    tx: CaseTransaction, job: int, element: str, holder: str | None, following: Next
) -> bool:
    """For a job that has closed. A result counts from anyone, the rest only from the lease's holder."""
    write, at = tx.state.calls.abandoned.get(job), now()
    result = following if isinstance(following, Answer) and following.kind == "result" else None
    row = Job.objects.filter(id=row_id(tx.id, job), holder=holder).first()
    if write and result and write.standing != "happened":
        tx.decide(late_input(job, result, at))
    elif result and job in tx.state.calls.questions:
        tx.decide(ReportLateResult(job, element, result.result, result.notes, at=at))
    elif write and row and write.standing == "under way":
        earlier = every_attempt(row.errors.splitlines(), row.last_error)
        tx.decide(late_input(job, following, at, earlier if row.uncertain else None))
    else:
        return False
    return True
