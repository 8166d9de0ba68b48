"""The rows of jobs, and the tokens that agents' turns used."""

from typing import Self

from msgspec.structs import replace

from cases.jobs.abandoned import digests_across_cases
from cases.jobs.lookups import look_up_write
from cases.jobs.queue import JobQueue
from cases.models import Job, Usage
from cases.stepping.effects import Deferred, Effects
from cases.stepping.projections import Rows, on
from cases.sweeper import look_again
from cases.wakeups import PATIENCE
from kirto.calls.outcomes import MAY_HAVE_HAPPENED, every_attempt
from kirto.connectors.preparing import connection_of
from kirto.database.text import unescape
from kirto.engine import State
from kirto.engine import entries as e
from kirto.engine.abandoned_writes import AbandonWrite, DoubtRaised, WriteAbandoned, WriteSettled
from kirto.engine.agent.entries import TurnCompleted
from kirto.engine.inputs import CompleteJob

# A provider's count is not believed past this, or sums would overflow.
MAX_TOKENS = 10**9


def _is_external(job: e.JobCreated, state: State) -> bool:
    return job.type.startswith("worker:") or state.simulated


@on(e.JobCreated)
def _job_created(rows: Rows, job: e.JobCreated) -> None:
    if _is_external(job, rows.state):
        rows.insert_wait(Job, job, type=job.type, state="offered", due=rows.at)
    else:
        rows.effects.defer(JobQueue).new.append(job)


@on(e.JobRetried)
def _job_retried(rows: Rows, retried: e.JobRetried) -> None:
    job = rows.state.waits.get(retried.id)
    if not isinstance(job, e.JobCreated):
        return
    external = _is_external(job, rows.state)
    rows.update(
        Job,
        rows.id(job.id),
        state="offered" if external else "ready",
        due=rows.at,
        wake_at=None if external else rows.at + PATIENCE,
        failures=0,
        losses=0,
        uncertain=False,
        holder="",
    )
    if not external:
        rows.effects.defer(JobQueue).ready.append(job.id)


@on(e.WaitClosed)
def _job_closed(rows: Rows, closed: e.WaitClosed) -> None:
    job = rows.closed[closed.id]
    if not isinstance(job, e.JobCreated):
        return
    rows.effects.defer(JobQueue)
    if isinstance(closed, e.WaitWithdrawn) and (input := _abandonment(rows, job)):
        rows.follow_with(input)
    else:
        rows.delete(Job, rows.id(job.id))


class _Unsettled(Deferred):
    """The case's writes that are under way or in doubt, read once however many jobs a step withdraws."""

    def __init__(self, effects: Effects) -> None:
        super().__init__(effects)
        self.seq = 0
        self.jobs: dict[int, tuple[str, int, str]] = {}
        self.questions: dict[int | None, e.IncidentRaised] = {}

    def read(self, rows: Rows) -> Self:
        if self.seq != rows.seq:
            found = self.effects.session.query(
                'SELECT wait, state, "key", last_error, errors FROM cases_job WHERE case_id = %s AND writes'
                " AND sent_at IS NOT NULL AND (uncertain OR state IN ('leased', 'lent', 'stuck'))",
                rows.case,
            )
            self.seq, self.jobs = (
                rows.seq,
                {
                    wait: (state, key, every_attempt(unescape(errors).splitlines(), unescape(last)))
                    for wait, state, key, last, errors in found
                },
            )
            self.questions = {
                each.job: each for each in rows.closed.values() if isinstance(each, e.IncidentRaised)
            }
        return self


def _abandonment(rows: Rows, job: e.JobCreated) -> AbandonWrite | None:
    unsettled = rows.effects.defer(_Unsettled).read(rows)
    if job.id not in unsettled.jobs:
        return None
    state, key, last_error = unsettled.jobs[job.id]
    write = AbandonWrite(job.id, job.node, job.element, job.type, job.inputs, key, rows.last_id, at=rows.at)
    if question := unsettled.questions.get(job.id):
        return replace(write, doubt=question.message, incident=question.id)
    under_way = state in ("leased", "lent")
    return write if under_way else replace(write, doubt=f"{MAY_HAVE_HAPPENED} {last_error}".strip())


@on(WriteAbandoned)
def _write_abandoned(rows: Rows, abandoned: WriteAbandoned) -> None:
    job = rows.state.calls.abandoned[abandoned.job].job
    address = Job.objects.filter(id=rows.id(job.id)).values_list("address", flat=True).first()
    request, operation = digests_across_cases(job, rows.state, rows.models, address) or ("", "")
    rows.update(Job, rows.id(job.id), request=request, operation=operation)


@on(e.IncidentRaised, DoubtRaised)
def _question_asked(rows: Rows, question: e.IncidentRaised | DoubtRaised) -> None:
    if question.job is None:
        return
    write = rows.state.calls.abandoned.get(question.job)
    job = write.job if write else rows.state.waits[question.job]
    connection = connection_of(job, rows.models) if isinstance(job, e.JobCreated) else None
    wake_at = rows.at + PATIENCE if connection and connection.lookup else None
    rows.update(
        Job, rows.id(job.id), state="stuck", holder="", due=rows.at, wake_at=wake_at, lookups=0, last_error=""
    )
    rows.effects.defer(JobQueue)
    if wake_at:
        rows.effects.wake(look_up_write, str(rows.case), job.id)


class _Settled(Deferred):
    """Writes of this case and of others may have waited for the outcome."""

    def after_commit(self) -> None:
        look_again()


@on(WriteSettled)
def _write_settled(rows: Rows, settled: WriteSettled) -> None:
    if settled.happened:
        rows.update(
            Job, rows.id(settled.job), state="happened", due=rows.at, wake_at=None, holder="", uncertain=False
        )
    else:
        rows.delete(Job, rows.id(settled.job))
    waiting = Job.objects.filter(case=rows.case, state="offered").exclude(held_by="")
    rows.after_write("offer", lambda: waiting.update(due=rows.at, held_by=""))
    rows.effects.defer(JobQueue)
    rows.effects.defer(_Settled)


@on(TurnCompleted)
def _turn_completed(rows: Rows, turn: TurnCompleted) -> None:
    job = rows.closed.get(rows.input.job) if isinstance(rows.input, CompleteJob) else None
    rows.insert(
        Usage,
        case=rows.case,
        agent=str(job.inputs.get("agent", "")) if isinstance(job, e.JobCreated) else "",
        element=turn.element,
        input_tokens=min(max(turn.input_tokens, 0), MAX_TOKENS),
        output_tokens=min(max(turn.output_tokens, 0), MAX_TOKENS),
        at=rows.at,
    )
