"""What a case waits for, in its users' terms."""

from datetime import datetime
from itertools import chain, islice
from typing import Any, TypedDict
from uuid import UUID

from cases.clock import now
from cases.models import Job, row_id
from kirto.calls.stop_switches import stop_reason
from kirto.engine import Case, State
from kirto.engine.approvals.asking_again import why_not
from kirto.engine.deadlines import ESCALATE, REMIND
from kirto.engine.entries import IncidentRaised, JobCreated, SubscriptionOpened, TaskOpened, TimerSet, Wait
from kirto.engine.inputs import OUTCOME_UNKNOWN
from kirto.engine.step import Step
from modeler import offers

MAX_LISTED = 200


class Awaited(TypedDict):
    id: UUID
    kind: str
    element: str
    node: int
    text: str
    due: datetime | None


def waiting_elements(state: State) -> list[str]:
    """An id for each instance at which a token rests. Events that only watch over one are left out."""
    elements: list[str] = []
    for number in dict.fromkeys(wait.node for wait in state.waits.values()):
        node = state.nodes[number]
        waits = [state.waits[id] for id in node.pending if id in state.waits]
        if any(isinstance(wait, TaskOpened | JobCreated) for wait in waits):
            elements.append(node.element)
        elif not node.children and len(waits) == len(node.pending):
            own = any(wait.element == node.element for wait in waits)
            elements += [node.element] if own else [wait.element for wait in waits]
    return elements


def incidents_of(id: UUID, case: Case) -> list[dict[str, Any]]:
    """A question that has outlived its element comes first, since nothing else on the case shows it."""
    state, step = case.state, Step(case.state, case.models, now())
    outlived = (
        IncidentRaised(
            write.incident,
            write.job.node,
            write.job.element,
            OUTCOME_UNKNOWN,
            write.message,
            job=write.job.id,
        )
        for write in state.calls.open_questions()
    )
    return [
        {
            "id": row_id(id, incident.id),
            "code": incident.code,
            "element": incident.element,
            "message": incident.message,
            "node": incident.node,
            "asks_outcome": incident.job is not None,
            "can_ask_again": why_not(step, incident) is None,
            "outlived": incident.id not in state.incidents,
            "idempotency_key": incident.job and f"{id}-{_key_of(incident.job, state)}",
        }
        for incident in islice(chain(outlived, state.incidents.values()), MAX_LISTED)
    ]


def _key_of(job: int, state: State) -> int:
    write = state.calls.abandoned.get(job)
    return write.request.key if write else state.calls.keys.get(job, job)


def awaited(id: UUID, state: State) -> list[Awaited]:
    """The oldest waits of a case, each with a sentence."""
    waits = list(islice(state.waits.values(), MAX_LISTED))
    jobs = Job.objects.in_bulk([row_id(id, wait.id) for wait in waits if isinstance(wait, JobCreated)])
    found: list[Awaited] = []
    for wait in waits:
        row = row_id(id, wait.id)
        kind, text, due = _describe(wait, jobs.get(row))
        found.append(
            {"id": row, "kind": kind, "element": wait.element, "node": wait.node, "text": text, "due": due}
        )
    for node in islice((node for node in state.nodes.values() if node.role == "join"), MAX_LISTED):
        found.append(
            Awaited(
                id=row_id(id, node.id),
                kind="join",
                element=node.element,
                node=node.id,
                text="The other branches, at this gateway",
                due=None,
            )
        )
    return found


def held_by(state: State) -> str | None:
    if state.status != "running" or state.definition is None:
        return None
    return (
        "the case is suspended" if state.case_suspended else stop_reason(("definition", state.definition.key))
    )


def _candidates(task: TaskOpened) -> str:
    users, groups = " or ".join(task.candidate_users), " or ".join(task.candidate_groups)
    if not groups:
        return users or ("An outsider" if task.audience == "outsider" else "Someone")
    return f"{users} or someone in {groups}" if users else f"Someone in {groups}"


_TIMERS = {REMIND: "The time for a reminder", ESCALATE: "The time to escalate"}


def _describe(wait: Wait, row: Job | None) -> tuple[str, str, datetime | None]:
    if isinstance(wait, TaskOpened):
        return "task", f"{wait.assignee or _candidates(wait)} to do '{wait.name}'", wait.due
    if isinstance(wait, TimerSet):
        return "timer", _TIMERS.get(wait.then, "A timer"), wait.due
    if isinstance(wait, SubscriptionOpened):
        key = "" if wait.key is None else f" with the key '{wait.key}'"
        return wait.event, f"The {wait.event} '{wait.name}'{key}", None
    if isinstance(wait, JobCreated):
        retry_at = row.due if row and row.failures and row.state in ("ready", "offered") else None
        return "job", _describe_job(wait, row), retry_at
    return "condition", "A condition to become true", None


def _describe_job(job: JobCreated, row: Job | None) -> str:
    target = job.inputs.get("connection")
    what = f"The call {job.type}" + (f" to '{target}'" if isinstance(target, str) else "")
    if job.type == "agent:turn":
        what = f"A reply from the model of agent '{job.inputs.get('agent')}'"
    elif job.type == "agent:cite":
        what = "A check of the words that the agent cites"
    elif job.type.startswith("worker:"):
        what = f"An outside worker for the topic '{job.type.partition(':')[2]}'"
    elif job.type == offers.CALL:
        what = "A process of another workspace"
    if row is None:
        return what
    if row.state == "stuck":
        looked_up = f". {row.last_error}" if row.lookups and row.last_error else ""
        return f"{what}: an operator must say whether it happened{looked_up}"
    if row.state in ("leased", "lent"):
        return f"{what}: under way"
    if row.held_by:
        return f"{what}: waiting, because {row.held_by}"
    if row.failures:
        # A model's rate limit is waited out for longer than the retries last.
        of = f" of {job.retries + 1}" if row.failures <= job.retries else ""
        failed = f"attempt {row.failures}{of} failed with {row.last_error}"
        return f"{what}: to be tried again, after {failed}"
    return f"{what}: queued"
