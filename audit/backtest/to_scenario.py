"""A real case as a scenario: its inputs as steps, and how it turned out as the expectations.

The scenario is played as it is written, so one that would not pass on the case's own models is never given.
"""

from collections import Counter
from collections.abc import Iterator
from math import ceil
from typing import Any

from kirto.engine import Library, State, yaml
from kirto.engine import entries as e
from kirto.engine import inputs as i
from kirto.engine.agent.entries import AgentEnded
from kirto.engine.approvals.asking_again import APPROVAL_REFUSED, AskAgain
from kirto.engine.approvals.entries import SetByHand
from kirto.engine.approvals.standing import APPROVAL_MISSING
from kirto.engine.cmmn.inputs import ChangeCaseFile, PlanItem, TransitionPlanItem
from kirto.engine.cmmn.scenario_steps import TRANSITIONS
from kirto.engine.models import Sources
from kirto.engine.operations import MoveToken, SkipWork
from kirto.engine.reviews.entries import AutonomyDecided, TrackRecordAsked
from kirto.engine.scenarios import Play, StepFailed
from kirto.engine.task_actions import MakeTaskLink
from kirto.engine.values import plain
from kirto.record import Record, Steps
from kirto.record.reading import target_id

Written = dict[str, Any]

VERBS = {transition: verb for verb, transition in TRANSITIONS.items()}
# Tasks that run by themselves in a real case, and wait in a scenario.
UNATTENDED = ("script:feel", "message:send")


def scenario_of(name: str, steps: Steps, sources: Sources) -> str:
    """Raises `StepFailed` if a scenario cannot do what the case did."""
    record = Record(steps, sources)
    start = record.start
    if len(record.versions) > 1:
        raise StepFailed("the case has moved between versions, or ran a plan")
    library = Library((pin.filename, sources(pin.hash)) for pin in reversed(start.pins))
    at = start.at.replace(microsecond=0)
    play = Play(
        library, start.definition.key, plain(start.variables), at, start_event=start.start_event, by=start.by
    )
    written: list[Written] = []

    def do(step: Written) -> None:
        written.append(
            plain(
                {
                    key: value
                    for key, value in step.items()
                    if key == next(iter(step)) or value not in (None, {}, "")
                }
            )
        )
        play.do(written[-1])

    def complete_unattended() -> None:
        while job := next((w for w in play.waiting() if getattr(w, "type", None) in UNATTENDED), None):
            do({"complete": job.element})

    state, completed = State(), Counter[str]()
    for recorded in record.steps:
        input, entries = recorded.input, recorded.entries
        if isinstance(input, i.CancelCase) or state.status != "running":
            break
        # What comes after its wait has closed is on the record, but a scenario has nothing to give it to.
        late = record.span(target_id(input)).closed_before(recorded)
        told = [] if late else [*_steps_for(input, entries, state), *_agents_ending(entries)]
        if told and "set" in told[0] and _is_sent(record, state):
            told[0]["sent"] = True
        if not late and _is_held_back(input):
            # Setting nothing holds the job back, if it was a task that changed the value.
            element = state.waits[target_id(input)].element
            told = [{"set": {}}] if any(wait.element == element for wait in play.waiting()) else []
        for step in _track_records(record, entries):
            do(step)
        if told or isinstance(input, i.FireTimer):
            if seconds := _seconds_to(play, input, state):
                do({"advance": _duration(seconds)})
            for step in told:
                complete_unattended()
                do(step)
        complete_unattended()
        for entry in entries:
            entry.apply(state)
        completed.update(
            x.element
            for x in entries
            if isinstance(x, e.ElementCompleted) and x.role in ("", "instance", "join")
        )
    do({"expect": _expected(state, completed, play)})
    scenario = {
        "name": name,
        "source": f"case {state.id}",
        "models": sorted({pin.filename for pin in start.pins}),
        "start": start.definition.key,
        "start_event": start.start_event,
        "by": start.by,
        "at": at.isoformat(),
        "variables": plain(start.variables),
        "steps": written,
    }
    return yaml.write({key: value for key, value in scenario.items() if value})


def _track_records(record: Record, entries: list[e.Entry]) -> Iterator[Written]:
    """A scenario says what the record is before the step that asks for it."""
    asked = (record.span(each.id).closed for each in entries if isinstance(each, TrackRecordAsked))
    for entry in (entry for read in asked if read for entry in read.entries):
        if isinstance(entry, AutonomyDecided) and entry.low is not None:
            flags: Written = {entry.reason: True} if entry.reason in ("sampled", "stopped") else {}
            yield {"track_record": entry.element, "agreed": entry.agreed, "reviewed": entry.reviewed, **flags}


def _is_held_back(input: i.Input) -> bool:
    return isinstance(input, i.FailJob) and input.code == APPROVAL_MISSING


def _is_sent(record: Record, state: State) -> bool:
    """Whether jobs that need approvals are open, and none of them was held back afterwards."""
    jobs = [
        record.span(id) for id, wait in state.waits.items() if isinstance(wait, e.JobCreated) and wait.needs
    ]
    return bool(jobs) and not any(_is_held_back(step.input) for job in jobs for step in job.inputs)


def _expected(state: State, completed: Counter[str], play: Play) -> Written:
    """A call that failed is an incident in the case, and still waits in the scenario."""
    status = play.status if state.status == "running" and play.status == "incident" else state.status
    times = {element: count for element, count in completed.items() if "#" not in element}
    waiting = [wait.element for wait in play.waiting()]
    return {"status": status, "waiting": waiting, "completed": times, "variables": state.variables}


def _seconds_to(play: Play, input: i.Input, state: State) -> int:
    if not isinstance(input, i.FireTimer):
        return max(0, int((input.at - play.now).total_seconds()))
    element = state.waits[input.timer].element
    dues = [wait.due for _, wait in play.waits() if isinstance(wait, e.TimerSet) and wait.element == element]
    late = bool(dues) and (min(dues) - input.at).total_seconds() < 2
    return ceil((min(dues) - play.now).total_seconds()) if late else 0


def _duration(seconds: int) -> str:
    days, rest = divmod(seconds, 86_400)
    clock = "".join(
        f"{n}{unit}" for n, unit in ((rest // 3600, "H"), (rest // 60 % 60, "M"), (rest % 60, "S")) if n
    )
    return "P" + (f"{days}D" if days else "") + (f"T{clock}" if clock else "")


def _steps_for(input: i.Input, entries: list[e.Entry], state: State) -> Iterator[Written]:
    """`state` is as it was before the input."""
    match input:
        case i.CompleteTask(task=id) | i.CompleteJob(job=id) | i.ThrowError(wait=id):
            wait = state.waits[id]
            if wait.then.startswith("agent.") or getattr(wait, "type", None) in UNATTENDED:
                return
            if isinstance(input, i.ThrowError):
                yield {"fail": wait.element, "code": input.code, "variables": input.variables}
            elif isinstance(wait, e.TaskOpened) and wait.purpose == "activation":
                yield {"activate" if input.variables.get("approved") else "disable": wait.element}
            else:
                yield {
                    "complete": wait.element,
                    "variables": input.variables,
                    "result": getattr(input, "result", None),
                } | _approver(input, wait)
        case MakeTaskLink():
            yield {"new_link": state.waits[input.task].element, "by": input.by}
        case i.DeliverMessage():
            took = state.waits[input.subscription]
            assert isinstance(took, e.SubscriptionOpened)
            if not input.by.endswith(state.id):
                yield {"message": took.name, "key": took.key, "variables": input.variables}
        case i.DeliverSignal():
            yield {"signal": input.name, "variables": input.variables}
        case i.SetVariables() | ChangeCaseFile():
            first = next((each for each in entries if not isinstance(each, SetByHand)), None)
            if isinstance(first, e.VariablesSet):
                values = input.variables if isinstance(input, i.SetVariables) else first.values
                yield {"set": values, "in": state.nodes[input.node].element if first.node else None}
        case AskAgain():
            yield {"ask_again": state.incidents[input.incident].element}
        case i.RetryIncident():
            incident = state.incidents[input.incident]
            unapproved = incident.code in (APPROVAL_MISSING, APPROVAL_REFUSED)
            if incident.job is None and (unapproved or incident.action.startswith(("process.", "case."))):
                yield {"retry": incident.element}
        case SkipWork():
            yield {
                "skip": state.nodes[input.node].element,
                "variables": input.variables,
                "result": input.result,
            }
        case MoveToken():
            yield {"move": state.nodes[input.node].element, "to": input.to}
        case TransitionPlanItem():
            yield {
                VERBS.get(input.transition, input.transition): state.nodes[input.node].element,
                "variables": input.variables,
            }
        case PlanItem():
            yield {"plan": input.item, "variables": input.arguments}


def _approver(input: i.Input, wait: e.Wait) -> Written:
    """Who approves decides how many different people have."""
    if isinstance(input, i.CompleteTask) and input.link:
        return {"outsider": True}
    if isinstance(input, i.CompleteTask) and isinstance(wait, e.TaskOpened) and wait.approves:
        return {"by": input.by, "for": input.on_behalf_of}
    return {}


def _agents_ending(entries: list[e.Entry]) -> Iterator[Written]:
    """A whole run of an agent is one step, which sets what the task's outputs set."""
    for entry, following in zip(entries, [*entries[1:], None], strict=True) if entries else ():
        if isinstance(entry, AgentEnded) and entry.code:
            yield {"fail": entry.element, "code": entry.code}
        elif isinstance(entry, AgentEnded):
            yield {
                "complete": entry.element,
                "variables": following.values if isinstance(following, e.VariablesSet) else {},
            }
