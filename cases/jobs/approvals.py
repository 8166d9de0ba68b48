"""A job's approvals at the moment that it is leased, which may be long after it was made."""

from decimal import Decimal

from cases.clock import now
from cases.models import Job
from cases.stepping.transaction import CaseTransaction
from kirto.calls.outcomes import MAY_HAVE_HAPPENED, Answer, every_attempt
from kirto.calls.permits import permitted
from kirto.connectors import Call
from kirto.engine.approvals.entries import ApprovalGiven
from kirto.engine.approvals.paths import agree
from kirto.engine.approvals.standing import APPROVAL_MISSING, Standing, still_standing
from kirto.engine.entries import JobCreated
from kirto.engine.inputs import OUTCOME_UNKNOWN
from kirto.engine.step import Step


def _standing(tx: CaseTransaction, job: JobCreated) -> Standing:
    return still_standing(Step(tx.state, tx.case.models, now()), job)


def lapsed(tx: CaseTransaction, job: JobCreated, row: Job | None) -> Answer | None:
    """What the case is told in place of sending the job, if it no longer has the approvals that it needs."""
    if not job.needs or (reason := _standing(tx, job).shortfall(job.needs)) is None:
        return None
    notes = {"attempt": Decimal(row.failures + row.losses)} if row and row.sent_at else {}
    if row and row.uncertain:
        earlier = every_attempt(row.errors.splitlines())
        message = f"{MAY_HAVE_HAPPENED} It was not sent again, because {reason}. {earlier}".strip()
        return Answer("failure", None, OUTCOME_UNKNOWN, message, dict(notes))
    return Answer("failure", None, APPROVAL_MISSING, reason, dict(notes))


def with_permit(call: Call, tx: CaseTransaction, job: JobCreated) -> Call:
    if not (call.connection and call.connection.permits and tx.state.definition):
        return call
    carried: list[ApprovalGiven] = []
    # A permit has one value for each name. Where two scopes use the same name, it has the newer approval.
    for approval in _standing(tx, job).approvals if job.approvals else ():
        if agree(each.values for each in (*carried, approval.given)):
            carried.insert(0, approval.given)
    return permitted(call, tx.state.definition.key, carried)
