"""What the runtime does differently for a plan's case."""

from uuid import UUID

from cases.clock import now
from cases.jobs.registry import call_rule, job_type
from cases.operations.latest import REMAKERS
from cases.plans.calls import in_a_plan
from cases.plans.compile.compile_job import answer
from cases.plans.compile.rounds import COMPILE
from cases.plans.remaking import from_latest
from cases.plans.setup import setup_of
from cases.plans.stored import keep_source
from cases.stepping.transaction import case_transaction
from kirto.engine.entries import JobCreated
from kirto.engine.inputs import FailJob

call_rule(in_a_plan)


@job_type(COMPILE)
def _compile(case: UUID, job: JobCreated) -> None:
    """One transaction stores the process, pins it and answers the job."""
    with case_transaction(case) as tx:
        if job.id not in tx.state.waits:
            return
        setup = setup_of(tx.state.pins, tx.case.models.sources)
        if setup is None:
            tx.take(FailJob(job.id, "UNKNOWN_TASK_TYPE", f"Only a plan's case can use {COMPILE}.", at=now()))
            return
        inputs, content = answer(job.id, tx.state, setup, now())
        if content is not None:
            keep_source(content, case)
        for input in inputs:
            tx.take(input)


REMAKERS.append(from_latest)
