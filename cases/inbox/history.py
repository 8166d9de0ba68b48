"""What the inbox reads from a case's record, newest link first."""

from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any
from uuid import UUID

from cases import clock
from cases.models import Task
from kirto.engine import Case, rejections
from kirto.engine.agent.answers import CITATIONS
from kirto.engine.agent.entries import AgentEnded, AgentStarted, TurnCompleted
from kirto.engine.approvals.entries import ApprovalGiven
from kirto.engine.citations import Citation, CitationsCarried
from kirto.engine.codec import decode_step
from kirto.engine.entries import Entry, TaskCompleted, TaskOpened, VariablesSet
from kirto.engine.inputs import CompleteTask
from kirto.engine.step import Step
from kirto.engine.values import Value, loads
from kirto.engine.verdicts import APPROVED
from kirto.forms.past import Past, last_setters
from kirto.ledger.links import Link
from kirto.ledger.store import chains
from kirto.record import AgentRun, Record, steps_in
from modeler.pinning import source

CONCLUSIONS = 3
# How far back an agent's conclusion is looked for, in links.
RECENT = 1000


def _links(case: UUID, *kinds: type[Entry], within: int | None = None) -> Iterator[Link]:
    """The links that hold an entry of one of these kinds. No other link's body is decoded."""
    head = chains.head_of(str(case))
    markers = [kind.__name__.encode() for kind in kinds]
    for end in islice(range(head.seq if head else 0, 0, -chains.PAGE), within and within // chains.PAGE):
        start = max(0, end - chains.PAGE)
        for link in reversed(chains.page_of(str(case), start, end - start)):
            if link.body is not None and any(marker in link.outline for marker in markers):
                yield link


def _read(newest_first: list[Link]) -> Record:
    links = newest_first[::-1]
    return Record(steps_in(links), source, [link.seq for link in links])


def conclusions(case: UUID, task: Task, cited: bool = False) -> list[dict[str, Any]]:
    """The answers of the agents that finished last before the task closed, oldest first."""
    # An agent that cites ends a step after its last turn, and any other in the same step.
    links = _links(case, AgentEnded, AgentStarted, *([TurnCompleted] if cited else []), within=RECENT)
    record = _read(
        [link for link in links if not task.closed_at or link.read_outline().time <= task.closed_at]
    )
    latest = {
        node: (run.ended.link, _conclusion(run, run.end))
        for node, runs in record.agent_runs.items()
        for run in runs
        if run.end and run.ended
    }
    return [conclusion for _, conclusion in sorted(latest.values(), key=itemgetter(0))[-CONCLUSIONS:]]


def _conclusion(run: AgentRun, end: AgentEnded) -> dict[str, Any]:
    model, text = (run.turns[-1].model, run.turns[-1].text) if run.turns else ("", "")
    return {
        "element": end.element,
        "agent": run.start.agent if run.start else "",
        "model": model,
        "text": text,
        "output": _object_in(text),
        "turns": end.turns,
        "failure": end.code and (end.message or end.code),
    }


def _object_in(text: str) -> Value:
    try:
        output = loads(text) if text.lstrip().startswith("{") else None
    except ValueError:
        return None
    return output and {name: value for name, value in output.items() if name != CITATIONS}


def opening_and_answer(task: Task) -> tuple[TaskOpened | None, dict[str, Value]]:
    """A closed task as it was opened, and the variables that it was completed with."""
    own = []
    for link in _links(task.case_id, TaskOpened, TaskCompleted):
        _, entries = decode_step(link.body or b"")
        if any(isinstance(each, TaskOpened | TaskCompleted) and each.id == task.wait for each in entries):
            own.append(link)
            if wait := _read(own).waits_of(TaskOpened).get(task.wait):
                answers = (step.input for step in wait.inputs if isinstance(step.input, CompleteTask))
                return wait.opening, next((answer.variables for answer in answers), {})
    return None, {}


def approved_by(task: Task) -> dict[str, Value] | None:
    """The values that a task with `approves` has approved."""
    for link in _links(task.case_id, ApprovalGiven) if task.purpose in ("task", "reapproval") else ():
        for entry in decode_step(link.body or b"")[1]:
            if isinstance(entry, ApprovalGiven) and entry.task == task.wait:
                return entry.values
    return None


def citations_of(task: Task) -> tuple[Citation, ...]:
    for link in _links(task.case_id, CitationsCarried):
        for entry in decode_step(link.body or b"")[1]:
            if isinstance(entry, CitationsCarried) and entry.id == task.wait:
                return entry.citations
    return ()


def past_of(case: UUID) -> Past:
    return lambda: (
        setting
        for link in _links(case, VariablesSet)
        for setting in rejections.settings_in(*decode_step(link.body or b""))
    )


def standing_rejection(id: UUID, case: Case, task: TaskOpened) -> str | None:
    """Says so if another task said no and nothing has read that yet, so that a yes here would erase it."""

    def last() -> rejections.Rejection | None:
        element = last_setters(past_of(id), {APPROVED}).get(APPROVED)
        no = Task.objects.filter(case=id, element=element or "", approved=False).order_by("closed_at").last()
        return rejections.Rejection(no.wait, no.element, no.name, no.completed_by or "") if no else None

    return rejections.standing(Step(case.state, case.models, clock.now()), task, last)
