"""Tells any case's record as the segments and events of an MPLP trace.

A segment is one run of a task, a sub-process or a stage. Events keep the record's order, and their times
never go back, even where the clocks of two workers did.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import singledispatchmethod

from cases.plans.documents import Document, derived_id, meta, timestamp
from kirto.engine import entries as e
from kirto.engine.abandoned_writes import DoubtRaised, WriteSettled
from kirto.engine.agent import entries as agent
from kirto.engine.bpmn.entries import ErrorThrown
from kirto.engine.cmmn.entries import PlanItemTransitioned
from kirto.engine.dmn.entries import DecisionEvaluated
from kirto.engine.inputs import OUTCOME_UNKNOWN, CancelCase, CompleteJob, CompleteTask
from kirto.engine.operations import WorkSkipped
from kirto.engine.values import Value
from kirto.record import ElementRun, Record

ACTIVITY = re.compile(r"task$|subProcess$|^(transaction|callActivity|stage)$", re.IGNORECASE)
ENDINGS = {
    "running": "running",
    "completed": "completed",
    "terminated": "cancelled",
    "cancelled": "cancelled",
}


@dataclass
class Segment:
    id: str
    label: str
    attributes: Document
    parent: str | None = None
    status: str = "pending"
    started: datetime | None = None
    finished: datetime | None = None
    # Its latest failure, while that stands.
    error: Document = field(default_factory=dict)

    def document(self) -> Document:
        optional = {
            "parent_segment_id": self.parent,
            "started_at": self.started and timestamp(self.started),
            "finished_at": self.finished and timestamp(self.finished),
        }
        attributes = self.attributes | ({"error": self.error} if self.error else {})
        fixed = {"segment_id": self.id, "label": self.label, "status": self.status, "attributes": attributes}
        return fixed | {name: value for name, value in optional.items() if value}


class Tracer:
    """`step` is the one being told, and then the record's last."""

    def __init__(self, record: Record) -> None:
        self.record, self.case = record, record.start.case
        self.step = record.steps[0]
        self.started = self.step.time
        self.finished = record.ended and record.ended.time
        self.events: list[tuple[datetime, str, Document]] = []
        self.segments: list[Segment] = []
        self.of_node: dict[int, Segment] = {}

    def read(self) -> None:
        for step in self.record.steps:
            self.step = step
            for entry in step.entries:
                self.note(entry)

    @property
    def status(self) -> str:
        return ENDINGS[self.record.status]

    def trace(self, context_id: str, **attributes: Value) -> Document:
        case = self.case
        id = derived_id(case, "trace")
        duration = round(((self.finished or self.step.time) - self.started).total_seconds() * 1000)
        facts = {"case_id": case, "total_duration_ms": duration, **attributes}
        events = [
            {
                "event_id": derived_id(case, "event", number),
                "event_type": type,
                "source": type.partition(".")[0],
                "timestamp": timestamp(at),
                "trace_id": id,
                "data": data,
            }
            for number, (at, type, data) in enumerate(self.events)
        ]
        span = {"trace_id": id, "span_id": derived_id(case, "span"), "context_id": context_id}
        return {
            "meta": meta(self.started),
            "trace_id": id,
            "context_id": context_id,
            "root_span": span | {"attributes": facts},
            "status": self.status,
            "started_at": timestamp(self.started),
            **({"finished_at": timestamp(self.finished)} if self.finished else {}),
            "segments": [segment.document() for segment in self.segments],
            "events": events,
        }

    # Segments

    def tell(self, type: str, about: Segment | int | None = None, /, **data: Value) -> None:
        """`about` is a segment or a node."""
        if isinstance(about, int):
            data = {"element": self.record.runs[about].elements(self.step)[-1], **data}
            about = self.of_node.get(about)
        known = {"segment_id": about.id, **about.attributes} if about else {}
        self.events.append(
            (self.step.time, type, known | {name: v for name, v in data.items() if v is not None})
        )

    def activated(self, run: ElementRun) -> None:
        node, element = run.opening.node, run.opening.element
        type, name = self.step.names.element(run.model, element)
        if run.opening.role in ("", "instance") and ACTIVITY.search(type):
            above = run.parent
            while above and above.opening.node not in self.of_node:
                above = above.parent
            parent = self.of_node[above.opening.node].id if above else None
            id = derived_id(self.case, "segment", node)
            segment = self.of_node[node] = Segment(id, name, {"element": element}, parent)
            self.segments.append(segment)
            if run.model.kind == "process":
                self.begin(segment)

    def begin(self, segment: Segment) -> None:
        segment.status, segment.started, segment.finished, segment.error = "running", self.step.time, None, {}
        self.tell("step.started", segment, label=segment.label)

    def end(self, segment: Segment | None, status: str, **data: Value) -> None:
        if segment and segment.status in ("pending", "running"):
            status = status if segment.started else "skipped"
            segment.status, segment.finished = status, self.step.time if segment.started else None
            segment.error = segment.error if status == "failed" else {}
            self.tell(f"step.{status}", segment, **segment.error, **data)

    def _suffered(self, node: int, code: str, message: str) -> None:
        if segment := self.of_node.get(node):
            segment.error = {"code": code, "message": message}

    def result_of(self, answer: CompleteJob | CompleteTask) -> Value:
        return answer.result if isinstance(answer, CompleteJob) and not answer.variables else answer.variables

    # Entries

    @singledispatchmethod
    def note(self, entry: e.Entry) -> None:
        """Most entries are the engine's bookkeeping."""

    @note.register
    def _(self, entry: e.CaseStarted) -> None:
        self.tell("case.started", definition=entry.definition.key, by=entry.by or None)

    @note.register
    def _(self, entry: e.CaseEnded) -> None:
        self.tell("case.ended", status=entry.status)

    @note.register
    def _(self, entry: e.ElementActivated) -> None:
        self.activated(self.record.runs[entry.node])

    @note.register
    def _(self, entry: e.NodeRemoved) -> None:
        segment = self.of_node.pop(entry.node, None)
        stopped = "failed" if segment and segment.error else "cancelled"
        self.end(segment, "completed" if isinstance(entry, e.ElementCompleted) else stopped)

    @note.register
    def _(self, entry: PlanItemTransitioned) -> None:
        segment = self.of_node.get(entry.node)
        if segment and entry.transition in ("start", "manualStart", "reactivate"):
            self.begin(segment)
        elif entry.transition == "fault":
            self.end(segment, "failed")

    @note.register
    def _(self, entry: ErrorThrown) -> None:
        if (segment := self.of_node.get(entry.node)) and not segment.error:
            segment.error = {"code": entry.code}

    @note.register
    def _(self, entry: WorkSkipped) -> None:
        self.end(self.of_node.get(entry.node), "skipped", by=self.step.input.by, reason=self.step.input.why)

    @note.register
    def _(self, entry: e.IncidentRaised) -> None:
        self._suffered(entry.node, entry.code, entry.message)
        self.tell("incident.raised", entry.node, code=entry.code, message=entry.message)

    @note.register
    def _(self, entry: DoubtRaised) -> None:
        node = self.record.waits[entry.job].opening.node
        self.tell("incident.raised", node, code=OUTCOME_UNKNOWN, message=entry.message)

    @note.register
    def _(self, entry: WriteSettled) -> None:
        node = self.record.waits[entry.job].opening.node
        self.tell("write.settled", node, happened=entry.happened, by=entry.by or None)

    @note.register
    def _(self, entry: e.IncidentResolved) -> None:
        node = self.record.incidents[entry.id].opening.node
        if not isinstance(self.step.input, CancelCase):
            self.tell("incident.resolved", node, by=self.step.input.by or None)
            if node in self.of_node:
                self.of_node[node].error = {}

    @note.register
    def _(self, job: e.JobCreated) -> None:
        if family := _family(job):
            arguments = {name: value for name, value in job.inputs.items() if value is not None}
            self.tell(f"{family}.call", job.node, call=job.id, tool=job.type, arguments=arguments)

    @note.register
    def _(self, entry: e.JobCompleted) -> None:
        job = self.record.waits[entry.id].opening
        if (
            isinstance(job, e.JobCreated)
            and isinstance(self.step.input, CompleteJob)
            and (family := _family(job))
        ):
            facts = {"call": job.id, "tool": job.type, **self.step.input.notes}
            self.tell(f"{family}.result", job.node, **facts)
            self.events[-1][2]["result"] = self.result_of(self.step.input)

    @note.register
    def _(self, entry: e.WorkFailed) -> None:
        wait = self.record.waits[entry.id].opening
        if not wait.then.startswith("agent."):
            self._suffered(wait.node, entry.code, entry.message)
        if isinstance(wait, e.JobCreated) and wait.type not in ("agent:tools", "agent:cite"):
            failure = {"call": wait.id, "tool": wait.type, "code": entry.code, "message": entry.message}
            self.tell(f"{_family(wait) or 'llm'}.error", wait.node, **failure)

    @note.register
    def _(self, entry: agent.TurnRequested) -> None:
        start = self.record.agent_run(entry.node, self.step).start
        self.tell("llm.call", entry.node, agent=start and start.agent, turn=entry.turn)

    @note.register
    def _(self, turn: agent.TurnCompleted) -> None:
        tokens = {"input_tokens": turn.input_tokens, "output_tokens": turn.output_tokens}
        self.tell("llm.result", turn.node, turn=turn.turn, model=turn.model, text=turn.text, **tokens)

    @note.register
    def _(self, entry: agent.ToolAnswered) -> None:
        if not entry.ran:
            self.tell("tool.refused", entry.node, tool=entry.name, code=entry.error)

    @note.register
    def _(self, entry: agent.AgentEnded) -> None:
        if entry.code:
            self._suffered(entry.node, entry.code, entry.message)

    @note.register
    def _(self, task: e.TaskOpened) -> None:
        self.task_opened(task)

    @note.register
    def _(self, entry: e.TaskCompleted) -> None:
        if isinstance(self.step.input, CompleteTask):
            self.task_completed(self.record.waits[entry.id].opening, self.step.input)

    @note.register
    def _(self, entry: DecisionEvaluated) -> None:
        self.tell(
            "rule.evaluated", entry.node, decision=entry.decision, inputs=entry.inputs, result=entry.output
        )

    def task_opened(self, task: e.TaskOpened) -> None:
        self.tell("task.opened", task.node, name=task.name)

    def task_completed(self, task: e.Wait, answer: CompleteTask) -> None:
        self.tell("task.completed", task.node, by=answer.by or None, result=self.result_of(answer))


def _family(job: e.JobCreated) -> str | None:
    """The loop's own jobs are told by its entries. A simulated agent is a single job."""
    namespace = job.type.partition(":")[0]
    return "agent" if job.type == "agent:run" else None if namespace in ("agent", "plan") else "tool"
