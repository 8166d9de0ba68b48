"""A case's record as the things that happened, in an auditor's words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from audit.evidence import citations, reviews, writes
from audit.evidence.acts import act_of, is_person, who
from audit.evidence.rule_sentences import rules_of
from cases.plans.endings import status_of
from kirto.engine import abandoned_writes as late
from kirto.engine import entries as core
from kirto.engine import inputs, task_actions
from kirto.engine.agent import entries as agent
from kirto.engine.approvals.entries import ApprovalGiven, ApprovalLapsed
from kirto.engine.bpmn.entries import TaskSkipped
from kirto.engine.citations import CitationsCarried, CitationsChecked
from kirto.engine.cmmn.entries import PlanItemTransitioned
from kirto.engine.deadlines import ESCALATE, REMIND, CaseDueSet, TaskEscalated, TaskReminded
from kirto.engine.dmn.entries import DecisionEvaluated
from kirto.engine.operations import TaskRenamed
from kirto.engine.reviews.inputs import GiveTrackRecord, ReportMistake
from kirto.engine.task_links import OUTSIDER, TaskLinkIssued
from kirto.engine.values import Value, loads, plain
from kirto.gate.trail.calls import Call
from kirto.record import Record, RecordedStep
from kirto.record.reading import target_id

# Inputs that are told here, most of them by their entries. Any other is told as an act.
TOLD_OTHERWISE = (
    inputs.StartCase,
    task_actions.ReportEligibility,
    inputs.CompleteJob,
    inputs.ThrowError,
    inputs.FailJob,
    inputs.FireTimer,
    inputs.CompleteTask,
    task_actions.NarrowTask,
    task_actions.PassTasks,
    late.AbandonWrite,
    late.DoubtWrite,
    late.SettleWrite,
    late.ReportLateResult,
    GiveTrackRecord,
    ReportMistake,
)


@dataclass
class Event:
    at: datetime
    title: str
    # "agent", "rule", "person", "alone" or "trouble": what an auditor looks for.
    kind: str = ""
    text: str = ""
    facts: dict[str, Value] = field(default_factory=dict)
    call: Call | None = None


class Timeline:
    def __init__(self, record: Record, calls: dict[str, Call]) -> None:
        self._record, self._calls = record, calls
        self._tasks, self._jobs = record.waits_of(core.TaskOpened), record.waits_of(core.JobCreated)
        self._holders: dict[int, str | None] = {}
        self.events = [event for step in record.steps for event in self._step(step)]

    def _step(self, step: RecordedStep) -> Iterator[Event]:
        """If a person is behind the step, one of its events names them."""
        input, events = step.input, list(self._told(step))
        named = any(
            event.title.startswith(f"{input.by} ") or event.title.endswith(f" by {input.by}")
            for event in events
        )
        told = isinstance(input, TOLD_OTHERWISE) or _sends_again(step) or _is_released(input)
        if not told or (is_person(input.by) and not named):
            title, decides, facts = act_of(self._record, step, self._holders.get(target_id(input)))
            yield Event(input.at, title, "person" if decides else "", input.why, facts)
        if events and (origin := getattr(input, "notes", {}).get("origin")):
            events[0].facts = events[0].facts | {"Sent to": origin}
        yield from events
        for entry in step.entries:
            if isinstance(entry, core.TaskOpened | core.TaskReaddressed | task_actions.TaskAssigned):
                self._holders[entry.id] = entry.assignee

    def _told(self, step: RecordedStep) -> Iterator[Event]:
        input = step.input
        task = self._tasks.get(target_id(input))
        if isinstance(input, inputs.StartCase):
            title = f"{who(input.by) or 'A timer or message'} started the case"
            yield Event(input.at, title, text=input.why, facts=input.variables)
        elif task and isinstance(input, task_actions.ReportEligibility) and input.problem is None:
            yield Event(input.at, f"“{task.opening.name}” has someone who can do it now")
        elif task and _is_released(input):
            yield Event(input.at, f"“{task.opening.name}” was released, as its holder could no longer do it")
        for entry in step.entries:
            name = self._record.name_of(entry, step)
            if (
                event := self._of_write(entry, step, name)
                or self._of_agent(entry, input.at, name)
                or self._of_work(entry, step, name)
            ):
                yield event
            elif review := reviews.told(entry, step, name):
                yield Event(input.at, *review)

    def _call(self, notes: dict[str, Value]) -> Call | None:
        return self._calls.get(str(notes.get("trail")))

    def _of_write(self, entry: core.Entry, step: RecordedStep, name: str) -> Event | None:
        if (told := writes.told(entry, step, name)) is None:
            return None
        job = self._jobs[getattr(entry, "job", None) or getattr(entry, "id", 0)].opening
        result = _without_headers(getattr(step.input, "result", None))
        facts = job.inputs if result is None else job.inputs | {"Result": result}
        return Event(step.input.at, *told, facts, self._call(getattr(step.input, "notes", {})))

    def _of_agent(self, entry: core.Entry, at: datetime, name: str) -> Event | None:
        match entry:
            case agent.AgentStarted():
                facts = {"Instruction": entry.instruction, "Prompt": entry.prompt}
                facts |= {"Files": ", ".join(file.name for file in entry.files)} if entry.files else {}
                return Event(at, f"{name}: the agent {entry.agent} began", "agent", facts=facts)
            case agent.TurnCompleted():
                asked = {
                    f"Asked for {call.name} ({n})"
                    if len(entry.calls) > 1
                    else f"Asked for {call.name}": _read(call.arguments)
                    for n, call in enumerate(entry.calls, 1)
                }
                tokens = entry.input_tokens + entry.output_tokens
                title = f"Turn {entry.turn}: {entry.model} replied ({tokens:,} tokens)"
                said = _read(entry.text)
                facts, text = (said | asked, "") if isinstance(said, dict) else (asked, entry.text)
                return Event(at, title, "agent", text, facts, self._call(entry.notes))
            case agent.ToolAnswered():
                outcome = f"ended with {entry.error}" if entry.error else "answered"
                title = f"The tool {entry.name} {outcome}" + ("" if entry.ran else ", and did not run")
                answer = _read(entry.text)
                facts, text = (answer, "") if isinstance(answer, dict) else ({}, entry.text)
                return Event(
                    at, title, "trouble" if entry.error else "agent", text, facts, self._call(entry.notes)
                )
            case CitationsChecked():
                return Event(at, *citations.summary(entry.citations), facts=citations.facts(entry.citations))
            case CitationsCarried():
                title = f"“{name}” came with the sources of its fields"
                return Event(at, title, facts=citations.facts(entry.citations))
            case agent.ModelSwitched():
                title = f"Turn {entry.turn}: {entry.model} was asked in place of {entry.previous}"
                return Event(at, title, "trouble" if entry.code else "agent", entry.message)
            case agent.ResultsShortened():
                title = f"Turn {entry.turn}: old tool results were shortened, so that the conversation fits"
                text = f"The model now saw {entry.keep:,} characters of each: {', '.join(entry.tools)}."
                return Event(at, title, "trouble", text)
            case agent.ReplyRefused():
                return Event(at, f"The reply of turn {entry.turn} was not accepted", "trouble", entry.reason)
            case agent.AgentEnded() if entry.code:
                return Event(at, f"The agent stopped with {entry.code}", "trouble", entry.message)
        return None

    def _of_work(self, entry: core.Entry, step: RecordedStep, name: str) -> Event | None:
        input, at = step.input, step.input.at
        match entry:
            case DecisionEvaluated():
                evaluated = self._record.run_of(entry).decisions
                rules = rules_of(entry.decision, evaluated[-1].decision, step.names.models)
                matched = [
                    f"Rule {n}: {rules[n - 1]}" if n <= len(rules) else f"Rule {n}"
                    for n in entry.matched or ()
                ]
                numbers = ", ".join(map(str, entry.matched or ()))
                how = (
                    "was decided"
                    if entry.matched is None
                    else f"applied rule {numbers}"
                    if numbers
                    else "matched no rule"
                )
                return Event(
                    at,
                    f"{entry.name} {how}",
                    "rule",
                    "\n".join(matched),
                    entry.inputs | {"Result": entry.output},
                )
            case core.ConditionEvaluated() if entry.result:
                return Event(at, f"{name}: the condition held", "rule", entry.expression)
            case TaskSkipped():
                return Event(
                    at, f"{name} was skipped, because its skip expression held", "rule", entry.expression
                )
            case core.TaskOpened(purpose="reapproval"):
                return Event(at, f"“{entry.name}” was put again to {_people(entry)}")
            case core.TaskOpened():
                return Event(at, f"“{entry.name}” was put to {_people(entry)}")
            case TaskLinkIssued():
                how = (
                    f"goes into the mail “{self._record.name_of(self._jobs[entry.job].opening, step)}”"
                    if entry.job
                    else "was made"
                )
                title = f"Link {entry.number}, which answers “{name}” with no account, {how}"
                return Event(at, title, facts={"Expires": f"{entry.expires:%Y-%m-%d %H:%M} UTC"})
            case TaskRenamed():
                return Event(at, f"“{self._tasks[entry.id].opening.name}” is now called “{entry.name}”")
            case core.TaskReaddressed():
                return Event(at, f"“{self._tasks[entry.id].opening.name}” is now for {_people(entry)}")
            case core.TaskCompleted():
                variables = input.variables if isinstance(input, inputs.CompleteTask) else {}
                approved = variables.get("approved")
                verb = "approved" if approved is True else "rejected" if approved is False else "completed"
                task = self._tasks[entry.id].opening
                title = f"{' for '.join(entry.people)} {verb} “{task.name}”"
                if isinstance(input, inputs.CompleteTask) and input.link:
                    made = f", which {input.on_behalf_of} had made" if input.on_behalf_of else ""
                    title = f"{input.by} completed “{task.name}” through link {input.link}{made}"
                for given in step.entries:
                    if isinstance(given, ApprovalGiven) and given.task == entry.id:
                        title += " with a passkey" if given.signature else ""
                        variables = variables | {"Approved values": given.values}
                return Event(at, title, "person", input.why, variables)
            case ApprovalLapsed():
                names = ", ".join(entry.names)
                why = (
                    f"There was a later no to {names}."
                    if entry.rejected
                    else f"There was a change to {names}."
                )
                return Event(at, f"The approval of {entry.by or 'someone'} lapsed", "trouble", why)
            case core.JobCompleted() | core.WorkFailed() if entry.id in self._jobs:
                return self._of_job(entry, input, name)
            case PlanItemTransitioned() if entry.transition == "occur":
                return Event(at, f"{name} was reached")
            case CaseDueSet():
                return Event(at, f"The case is due by {entry.due:%Y-%m-%d %H:%M} UTC")
            case TaskReminded():
                return Event(at, f"A reminder of “{self._tasks[entry.id].opening.name}” was due")
            case TaskEscalated():
                people = " and ".join((*entry.users, *entry.groups)) or "the operators"
                task, also = self._tasks[entry.id].opening, ", who may now do it too" * entry.shared
                return Event(at, f"“{task.name}” was escalated to {people}{also}")
            case core.TimerFired() if self._record.waits[entry.id].opening.then not in (REMIND, ESCALATE):
                return Event(at, f"{name}: the time ran out")
            case core.IncidentRaised():
                return Event(at, f"{name}: incident {entry.code}", "trouble", entry.message)
            case core.CaseEnded():
                return Event(at, f"The case ended: {status_of(self._record)}")
        return None

    def _of_job(
        self, entry: core.JobCompleted | core.WorkFailed, input: inputs.Input, name: str
    ) -> Event | None:
        job = self._jobs[entry.id].opening
        failed = isinstance(entry, core.WorkFailed)
        if job.then.startswith("agent.") and not (failed and job.type == "agent:turn"):
            return None
        call, title = self._call(getattr(input, "notes", {})), f"{name}: {job.type}"
        reported = f", as reported by {input.by}" if input.by else ""
        if isinstance(entry, core.WorkFailed):
            title = f"{title} failed with {entry.code}{reported}"
            return Event(input.at, title, "trouble", entry.message, job.inputs, call)
        result = _without_headers(getattr(input, "result", None) or getattr(input, "variables", None))
        return Event(input.at, f"{title} ran{reported}", "", input.why, job.inputs | {"Result": result}, call)


def _is_released(input: inputs.Input) -> bool:
    """By Kirto itself."""
    return isinstance(input, task_actions.AssignTask) and not (input.by or input.assignee)


def _sends_again(step: RecordedStep) -> bool:
    return any(isinstance(entry, core.JobRetried) for entry in step.entries)


def _without_headers(result: Value) -> Value:
    return (
        {key: value for key, value in result.items() if key != "headers"}
        if isinstance(result, dict)
        else result
    )


def _people(task: core.TaskOpened | core.TaskReaddressed) -> str:
    named = ", ".join(filter(None, [task.assignee, *task.candidate_users, *task.candidate_groups]))
    barred = f", but not {' or '.join(task.not_by_people)}" if task.not_by_people else ""
    return (named or task.audience.replace("outsider", OUTSIDER)) + barred


def _read(text: str) -> Value:
    """Text that is JSON reads better as its fields."""
    try:
        return plain(loads(text))
    except (ValueError, RecursionError):
        return text
