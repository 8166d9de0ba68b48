"""A new request from today's values, in place of one that a person says did not take effect.

Their answer ends the doubt, so the old job can close. Its step then starts its work again, which demands the
approvals anew. The same request keeps its idempotency key, and any other gets its own.
"""

from datetime import datetime

from kirto.engine import Case, Refused
from kirto.engine.cmmn.entries import Instance
from kirto.engine.entries import IncidentRaised, JobCreated
from kirto.engine.inputs import FailJob, RetryIncident

DID_NOT_HAPPEN = "DID_NOT_HAPPEN"


def closing(case: Case, id: int, at: datetime, by: str = "", why: str = "") -> FailJob:
    """The input that closes the job, and leaves an incident whose retry makes the request again."""
    job = case.state.waits.get(id)
    if not isinstance(job, JobCreated):
        raise Refused("its step has ended")
    node = case.state.nodes[job.node]
    if job.then not in ("work.done", "case.sent") or node.read(Instance).call:
        raise Refused("an agent wrote this request, so it can only be sent as it is")
    if case.state.suspender(node) is not None:
        raise Refused("the case is suspended; resume it first")
    return FailJob(id, DID_NOT_HAPPEN, "the request is to be made anew", at=at, by=by, why=why)


def todays_request(trial: Case, id: int, at: datetime) -> JobCreated:
    """The job that would take this one's place. `trial` is a copy of the case, and takes the steps."""
    input = closing(trial, id, at)
    node = trial.state.waits[id].node
    entries = trial.take(input)
    incident = next(each for each in entries if isinstance(each, IncidentRaised) and each.node == node)
    for entry in trial.take(RetryIncident(incident.id, at=at)):
        if isinstance(entry, JobCreated) and entry.node == node:
            return entry
        if isinstance(entry, IncidentRaised) and entry.node == node:
            raise Refused(entry.message)
    raise Refused("the step would make no request now")
