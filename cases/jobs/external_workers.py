"""Jobs of the type `worker:TOPIC`, which other programs lease and settle."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from cases.clock import now
from cases.jobs.abandoned import take_late_outcome
from cases.jobs.approvals import lapsed
from cases.jobs.leases import key_of, obstacle
from cases.jobs.settling import attempts_of, record
from cases.models import Job
from cases.stepping.transaction import CaseTransaction, case_transaction
from cases.suspension import not_suspended
from cases.wakeups import RECHECK
from kirto.calls.outcomes import Answer, what_next
from kirto.calls.stop_switches import ALL_CALLS, stop_reason
from kirto.connectors import Failed
from kirto.engine import Refused
from kirto.engine.agent.definitions import KEYS_KEPT, length_of
from kirto.engine.entries import JobCreated
from kirto.engine.guards import presets
from kirto.engine.guards.answers import SOMEONE_ELSE, verdicts_overruled
from kirto.engine.inputs import CompleteJob
from kirto.engine.state import Variables
from kirto.engine.step import Step
from kirto.engine.values import Value

PREFIX = "worker:"


def lease(topics: list[str], limit: int, length: timedelta, idempotent: bool) -> list[dict[str, Any]]:
    """The oldest jobs on offer. Unless the worker is `idempotent`, a lease that runs out is an incident."""
    if stop_reason(ALL_CALLS):
        return []
    offered = Job.objects.filter(
        not_suspended(), state="offered", type__in=[PREFIX + topic for topic in topics]
    )
    leased: list[dict[str, Any]] = []
    # More than are wanted, as other workers may be after the same ones.
    for row in offered.filter(due__lte=now()).order_by("due", "wait")[: limit + 50]:
        if len(leased) < limit and (job := _lease_one(row, length, idempotent)):
            leased.append(job)
    return leased


def _lease_one(row: Job, length: timedelta, idempotent: bool) -> dict[str, Any] | None:
    with case_transaction(row.case_id) as tx:
        job, holder, until = tx.state.waits.get(row.wait), uuid4().hex, now() + length
        if not isinstance(job, JobCreated) or tx.stop_reason(node=tx.state.nodes[job.node]):
            return None
        offered = Job.objects.filter(id=row.id, state="offered", due=row.due)
        if (current := offered.first()) is None:
            return None
        instead = lapsed(tx, job, current) or obstacle(tx, job, current, length_of(KEYS_KEPT))
        key = key_of(tx, job, current)
        if isinstance(instead, Answer):
            tx.take(instead.input(job.id, now()))
        elif instead:
            offered.update(due=now() + RECHECK, held_by=instead.reason)
        if instead:
            return None
        offered.update(
            state="lent",
            holder=holder,
            wake_at=until,
            writes=True,
            repeatable=idempotent,
            held_by="",
            sent_at=current.sent_at or now(),
            key=key,
        )
        tx.effects.topics.add(f"case.{tx.id}")
        return {
            "id": row.id,
            "lease": holder,
            "expires_at": until,
            "topic": job.type.removeprefix(PREFIX),
            "case": tx.id,
            "business_key": tx.state.business_key,
            "element": job.element,
            "attempt": row.failures + row.losses + 1,
            "idempotency_key": f"{tx.id}-{key}",
            "inputs": job.inputs,
            "variables": dict(Variables(tx.state, tx.state.nodes[job.node])),
        }


def extend(id: UUID, holder: str, length: timedelta) -> datetime:
    until = now() + length
    if not Job.objects.filter(id=id, state="lent", holder=holder, request=None).update(wake_at=until):
        raise Refused("this lease has ended: the job was settled, cancelled or taken back")
    return until


@contextmanager
def _open(id: UUID) -> Iterator[tuple[CaseTransaction, Job]]:
    rows = Job.objects.filter(id=id, type__startswith=PREFIX)
    case = rows.values_list("case", flat=True).first()
    if case is not None:
        with case_transaction(case) as tx:
            if row := rows.first():
                yield tx, row
                return
    raise Refused(f"job {id} is not open; it may have been settled already")


def complete(id: UUID, result: Value, variables: dict[str, Value], by: str) -> None:
    """A result is taken even if its lease has run out. One that outlives its element is only recorded."""
    with _open(id) as (tx, row):
        if row.wait in tx.state.waits:
            _refuse_verdicts(tx, row, variables, by)
            tx.take(CompleteJob(row.wait, result, variables, at=now(), by=by))
            return
        late = Answer("result", (variables or None) if result is None else result)
        recorded = row.state != "happened" and take_late_outcome(tx, row.wait, row.element, None, late)
    raise _ended(id, recorded)


def _refuse_verdicts(tx: CaseTransaction, row: Job, variables: dict[str, Value], by: str) -> None:
    if job := tx.state.waits.get(row.wait):
        step = Step(tx.state, tx.case.models, now())
        presets.refuse(verdicts_overruled(by, step, tx.state.nodes[job.node], variables), SOMEONE_ELSE)


def _ended(id: UUID, recorded: bool) -> Refused:
    return Refused(
        f"job {id} is not open" + ("; its outcome was put on the case's record" if recorded else "")
    )


def fail(id: UUID, holder: str, failure: Failed, variables: dict[str, Value], by: str) -> None:
    seen = Job.objects.filter(id=id, type__startswith=PREFIX).first()
    attempts = attempts_of(seen) if seen else None
    following = what_next(failure, attempts) if attempts else None
    with _open(id) as (tx, row):
        if following is None or row.state != "lent" or row.holder != holder:
            raise Refused("this lease has ended: the job was taken back")
        _refuse_verdicts(tx, row, variables, by)
        record(tx, row, following, by, variables)
    if row.request is not None:
        raise _ended(id, recorded=True)
