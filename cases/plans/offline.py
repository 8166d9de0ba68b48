"""Runs a plan's case in memory, for `kirto plan run`: it does the work that a server's workers would.

The engine decides everything; this module only answers the case's jobs, tasks and timers. With no operator
to turn to, a case that an incident or a stop switch holds up is cancelled once the rest of its work is done.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import UTC, datetime
from heapq import heappop, heappush

from cases.plans.calls import in_a_plan
from cases.plans.compile import compile_job
from cases.plans.compile.rounds import COMPILE
from cases.plans.compile.steps import TASK, element_of, variables_of
from cases.plans.documents import Plan, shaped
from cases.plans.setup import setup_of
from kirto import workspaces
from kirto.calls.in_memory import send_with_retries
from kirto.calls.outcomes import MAY_HAVE_HAPPENED, Answer, late_input
from kirto.calls.send import Authority, Stopped
from kirto.connectors import prepare
from kirto.engine import Refused
from kirto.engine.abandoned_writes import AbandonWrite, DoubtWrite
from kirto.engine.entries import IncidentRaised, JobCreated, TaskOpened, TimerSet, Wait, WaitWithdrawn
from kirto.engine.inputs import (
    CancelCase,
    CompleteJob,
    CompleteTask,
    FireTimer,
    Input,
    StartCase,
    ThrowError,
)
from kirto.engine.models import content_hash
from kirto.engine.state import State
from kirto.engine.values import Value
from kirto.files.sources import ScratchFiles
from kirto.ledger.steps import Recording

CALLS_AT_ONCE = 8

# Gives a person's answer to a task, or None if nobody is there.
Person = Callable[[TaskOpened, State], dict[str, Value] | None]


def now() -> datetime:
    return datetime.now(UTC)


class Runner:
    def __init__(
        self, start: StartCase, sources: Mapping[str, bytes], files: ScratchFiles | None = None
    ) -> None:
        self.sources = dict(sources)
        self.recording = Recording(self.sources.__getitem__)
        self.files = files or ScratchFiles()
        self._by = start.by
        # Why the case would be left with nothing to do.
        self._obstacle = "An incident holds the plan up."
        self._jobs: deque[JobCreated] = deque()
        self._tasks: deque[TaskOpened] = deque()
        self._timers: list[tuple[datetime, int]] = []
        # The jobs whose write is under way.
        self._writing: set[int] = set()
        self._take(start)

    @property
    def state(self) -> State:
        return self.recording.case.state

    def run_on(self, outputs: Mapping[str, Value]) -> None:
        """Answer each step with its predetermined result. A step that has none fails."""
        self._compile(self._jobs.popleft())
        plan = shaped("plan", self.state.variables["plan"], Plan)
        steps = {element_of(id): (id, variable) for id, variable in variables_of(plan).items()}
        notes = {"predetermined": True}
        while self._jobs or self._tasks:
            work = self._jobs.popleft() if self._jobs else self._tasks.popleft()
            id, variable = steps[TASK + work.element.partition("_")[2]]
            if id not in outputs:
                message = "The predetermined results hold none for this step."
                self._take(ThrowError(work.id, "RESULT_MISSING", message, at=now()))
            elif isinstance(work, TaskOpened):
                self._take(CompleteTask(work.id, {"result": outputs[id]}, at=now(), by=self._by))
            else:
                given = (
                    {variable: outputs[id]}
                    if work.element.startswith(TASK)
                    else {f"{variable}_arguments": {}}
                )
                self._take(CompleteJob(work.id, variables=given, notes=notes, at=now()))
        self.stop(self._obstacle)

    def run(self, authority: Authority, person: Person) -> None:
        calls: dict[Future[Answer | Stopped], JobCreated] = {}
        pool = ThreadPoolExecutor(CALLS_AT_ONCE)
        try:
            while self.state.status == "running" or self._writing:
                while self._jobs and len(calls) < CALLS_AT_ONCE:
                    job = self._jobs.popleft()
                    if job.type == COMPILE:
                        self._compile(job)
                    elif self._open(job):
                        case = self.recording.case
                        call = in_a_plan(prepare(job, case.state, case.models), job, case)
                        call = replace(call, files=self.files)
                        if call.writes:
                            self._writing.add(job.id)
                        calls[
                            pool.submit(
                                workspaces.bound(send_with_retries), call, authority, job.retries, math.inf
                            )
                        ] = job
                if calls:
                    done, _ = wait(calls, self._until_timer(), FIRST_COMPLETED)
                    self._fire_timers()
                    for future in sorted(done, key=lambda future: calls[future].id):
                        self._settle(calls.pop(future), future.result())
                elif self._tasks:
                    self._ask(self._tasks.popleft(), person)
                else:
                    self.stop(self._obstacle)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def stop(self, why: str) -> None:
        if self.state.status == "running":
            self._take(CancelCase(at=now(), by=self._by, why=why))
        for job in sorted(self._writing):
            self._take(
                DoubtWrite(job, f"{MAY_HAVE_HAPPENED} The run ended before its outcome came.", at=now())
            )
        self._writing.clear()

    def _take(self, input: Input) -> None:
        since = self.state.last_id
        entries = self.recording.take(input)
        closed = self.recording.case.closed
        for entry in entries:
            if isinstance(entry, JobCreated):
                self._jobs.append(entry)
            elif isinstance(entry, TaskOpened):
                self._tasks.append(entry)
            elif isinstance(entry, TimerSet):
                heappush(self._timers, (entry.due, entry.id))
            elif isinstance(entry, WaitWithdrawn) and isinstance(job := closed[entry.id], JobCreated):
                asked = (each for each in closed.values() if isinstance(each, IncidentRaised))
                self._abandon(job, since, next((each for each in asked if each.job == job.id), None))

    def _abandon(self, job: JobCreated, since: int, question: IncidentRaised | None) -> None:
        """The record must show a write that may have happened, though nobody is left to ask."""
        if question or job.id in self._writing:
            doubt, incident = (question.message, question.id) if question else ("", None)
            facts = job.id, job.node, job.element, job.type, job.inputs, job.id, since
            self._take(AbandonWrite(*facts, doubt, incident, at=now()))

    def _open(self, waiting: Wait) -> bool:
        return waiting.id in self.state.waits

    def _compile(self, job: JobCreated) -> None:
        setup = setup_of(self.state.pins, self.sources.__getitem__)
        assert setup is not None
        inputs, content = compile_job.answer(job.id, self.state, setup, now())
        if content is not None:
            self.sources[content_hash(content)] = content
        for input in inputs:
            self._take(input)

    def _until_timer(self) -> float | None:
        return max((self._timers[0][0] - now()).total_seconds(), 0) if self._timers else None

    def _fire_timers(self) -> None:
        while self._timers and self._timers[0][0] <= (at := now()):
            _, timer = heappop(self._timers)
            if timer in self.state.waits:
                self._take(FireTimer(timer, at=at))

    def _settle(self, job: JobCreated, answer: Answer | Stopped) -> None:
        self._writing.discard(job.id)
        if job.id in self.state.calls.abandoned:
            self._take(late_input(job.id, answer, now()))
        elif isinstance(answer, Stopped):
            self._obstacle = f"A call was not made, because {answer.reason}."
        elif self._open(job):
            self._take(answer.input(job.id, now()))

    def _ask(self, task: TaskOpened, person: Person) -> None:
        if not self._open(task):
            return
        answer = person(task, self.state)
        if answer is None:
            self.stop(f"Nobody answered '{task.name}'.")
            return
        try:
            self._take(CompleteTask(task.id, answer, at=now(), by=self._by))
        except Refused as refusal:
            self.stop(f"The answer was refused: {refusal}.")
