"""The status of a plan's case. Its process runs to an end event however the plan went."""

from cases.plans.setup import ROUNDS
from kirto.engine import Reference, State
from kirto.record import Record

# By the id of the end event, which is also the value of the variable `outcome`.
STATUSES = {"failed": "failed", "invalid": "failed", "rejected": "rejected"}
PLAN = Reference("process", ROUNDS)


def status_of(record: Record) -> str:
    """For any case."""
    if record.status != "completed":
        return record.status
    ends = (run.opening.element for run in record.runs.values() if run.model == PLAN)
    return next((STATUSES[element] for element in ends if element in STATUSES), record.status)


def status_at_end(state: State) -> str:
    """For any case that has just ended."""
    if state.definition == PLAN and state.status == "completed":
        return STATUSES.get(str(state.variables.get("outcome")), "completed")
    return state.status
