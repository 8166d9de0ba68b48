"""Running a recorded case again on a draft.

Invariants
- An answer is given only to the same question (questions.py), as long after it was asked as in the record.
- Messages, signals and what operators did to the whole case keep their recorded times.
- A timer follows the draft. One that the draft leaves alone is as late as it was in the record.
- A case that the draft changes runs on the latest semantics, as it would once the draft is published. One
  that it leaves alone runs on the record's.
- Nobody is asked for a passkey: an approval in the record counts as signed wherever the draft wants that.
- An agent version or a segment whose track record the case did not read has none, so a person is asked.
- The run stops at the first question that nobody answered: its answer could have come at any time.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from heapq import heappop, heappush
from itertools import count

from msgspec.structs import replace

from audit.backtest.drafts import Draft
from audit.backtest.original import Asked, Moment, Original
from audit.backtest.questions import Subject, subjects_in
from kirto.engine import SEMANTICS, Case, Refused
from kirto.engine.approvals.entries import ApprovalGiven, Signature
from kirto.engine.entries import Entry, JobCreated, SubscriptionOpened, TaskOpened, TimerSet, Wait
from kirto.engine.inputs import CompleteTask, DeliverMessage, FireTimer, Input, StartCase
from kirto.engine.operations import MigrateCase
from kirto.engine.reviews.entries import TrackRecordAsked
from kirto.engine.reviews.inputs import track_record
from kirto.record import RecordedStep, Steps
from kirto.record.reading import target_field

MAX_NEW_TIMERS = 10_000
NO_SHIFT = timedelta(0)
ASSUMED = Signature(*("" for _ in Signature.__struct_fields__))

# Answers a model's turn, or the check of its citations, that the record does not, or gives None.
Oracle = Callable[[JobCreated, Case, datetime], Input | None]


class Rerun:
    """`until` is how long a case that had not ended is known to have heard nothing more."""

    def __init__(
        self,
        original: Original,
        draft: Draft,
        until: datetime | None = None,
        oracle: Oracle | None = None,
        any_question: bool = False,
        semantics: int | None = None,
    ) -> None:
        self.original, self.draft = original, draft
        self.oracle, self.any_question = oracle, any_question
        sources = draft.beside(original.sources)
        versions = [names.models for names in original.record.versions]
        changed = any(draft.over(models.pins) != models.pins for models in versions)
        self.semantics = semantics or (SEMANTICS if changed else original.semantics)
        self.case = Case(sources, semantics=self.semantics)
        self.steps: Steps = []
        # The waits that need an answer which the record does not hold.
        self.unanswered: list[Wait] = []
        # Why the draft did not take the recorded answer to a task, by the task's id.
        self.refusals: dict[int, str] = {}
        self.undetermined = False
        self._ended = original.record.ended is not None
        self._horizon = max(original.end, until) if until and not self._ended else original.end
        self._now = original.record.start.at
        # Each item is an input to take, or the id of a wait whose recorded silence ends then.
        self._queue: list[tuple[Moment, int, Input | int, Asked | None]] = []
        self._order = count()
        self._ids: dict[int, int] = {}
        self._new_timers = 0
        for step in original.unprompted():
            self._push(Moment(step.time, step.link), step.input)
        self._take(original.record.start)
        self._run()

    def was_asked(self, wait: Wait) -> bool:
        return wait.id in self._ids.values()

    def _push(self, moment: Moment, item: Input | int, asked: Asked | None = None) -> None:
        heappush(self._queue, (moment, next(self._order), item, asked))

    def _run(self) -> None:
        while self._queue and not self.unanswered and self.case.state.status == "running":
            moment, _, item, asked = heappop(self._queue)
            if isinstance(item, int):
                if wait := self.case.state.waits.get(item):
                    self.unanswered.append(wait)
            elif isinstance(item, DeliverMessage):
                self._deliver(item)
            elif not isinstance(item, FireTimer) or asked is not None or self._may_fire(item, moment):
                self._take(item)
        state = self.case.state
        if state.status == "running" and not self.unanswered:
            known = set() if self._ended else set(self._ids.values())
            self.unanswered = [wait for wait in self._listening() if wait.id not in known]
            self.undetermined = self._ended and not state.incidents and bool(state.waits or self._is_case())
        self.undetermined |= bool(self.unanswered)

    def _is_case(self) -> bool:
        return any(node.language == "case" for node in self.case.state.nodes.values())

    def _listening(self) -> list[Wait]:
        """The subscriptions at which a token rests, as opposed to those that only watch over one."""
        state = self.case.state
        busy = {wait.node for wait in state.waits.values() if isinstance(wait, TaskOpened | JobCreated)}
        return [
            wait
            for wait in state.waits.values()
            if isinstance(wait, SubscriptionOpened)
            and wait.node not in busy
            and not state.nodes[wait.node].children
        ]

    def _may_fire(self, input: FireTimer, moment: Moment) -> bool:
        """For a timer that the record lacks. Past the record's end, a message might have come first."""
        if input.timer not in self.case.state.waits:
            return False
        if moment.time > self._horizon:
            if not self._ended:
                return False
            self.unanswered += self._listening()
        self._new_timers += 1
        if self._new_timers > MAX_NEW_TIMERS:
            self.unanswered.append(self.case.state.waits[input.timer])
        return not self.unanswered

    def _deliver(self, message: DeliverMessage) -> None:
        """To the same subscription or else the oldest like it. With none, the message is lost."""
        took = self.original.record.waits[message.subscription].opening
        if not isinstance(took, SubscriptionOpened):
            return
        waits = self.case.state.waits
        same = waits.get(self._ids.get(took.id, -1)) or next(
            (
                wait
                for wait in waits.values()
                if isinstance(wait, SubscriptionOpened) and (wait.event, wait.name) == (took.event, took.name)
                if wait.key in (None, took.key)
            ),
            None,
        )
        if same is not None:
            self._take(replace(message, subscription=same.id))

    def _take(self, input: Input) -> None:
        if isinstance(input, StartCase | MigrateCase):
            input = replace(input, pins=self.draft.over(input.pins))
        if isinstance(input, MigrateCase) and input.semantics:
            input = replace(input, semantics=max(input.semantics, self.case.semantics))
        try:
            entries = self._decide(input)
        except Refused as refusal:
            if not self.steps:
                raise
            if isinstance(input, CompleteTask):
                self.refusals[input.task] = str(refusal)
            return
        self.steps.append((input, entries))
        self._now = max(self._now, input.at)
        for subject in subjects_in(entries, self.case.state, self.case.models, self.original.given, input.at):
            self._meet(subject, input.at)

    def _decide(self, input: Input) -> list[Entry]:
        if not isinstance(input, CompleteTask) or input.signature:
            return self.case.take(input)
        entries = self.case.take(replace(input, signature=ASSUMED))
        return [
            replace(each, signature=None) if isinstance(each, ApprovalGiven) else each for each in entries
        ]

    def _meet(self, subject: Subject, now: datetime) -> None:
        entry, asked = subject.entry, self.original.claim(subject, self.any_question)
        if isinstance(entry, TimerSet):
            self._set(entry, asked, now)
        elif asked is not None:
            self._ids[asked.subject.id] = subject.id
            shift = now - asked.span.opened.input.at
            self._expect(subject.id, asked, shift)
            if asked.span.closed and isinstance(entry, TaskOpened | JobCreated):
                self._push(_just_after(asked.span.closed, shift), subject.id)
        elif isinstance(entry, TrackRecordAsked):
            self._push(Moment(self._now, -1), track_record(entry.id, now))
        elif isinstance(entry, TaskOpened | JobCreated):
            answer = None
            if self.oracle and isinstance(entry, JobCreated) and entry.type in ("agent:turn", "agent:cite"):
                answer = self.oracle(entry, self.case, now)
            if answer is None:
                self.unanswered.append(entry)
            else:
                self._push(Moment(self._now, -1), answer)

    def _expect(self, id: int, asked: Asked, shift: timedelta) -> None:
        for step in asked.answers:
            input = step.input
            moved = replace(input, at=input.at + shift, **{str(target_field(type(input))): id})
            self._push(Moment(step.time + shift, step.link), moved, asked)

    def _set(self, timer: TimerSet, asked: Asked | None, now: datetime) -> None:
        recorded = asked.subject.entry if asked else None
        due = Moment(max(timer.due, now), -1)
        if (
            asked
            and isinstance(recorded, TimerSet)
            and timer.due - recorded.due in (NO_SHIFT, now - asked.span.opened.input.at)
        ):
            shift = timer.due - recorded.due
            if asked.answers:
                self._expect(timer.id, asked, shift)
                return
            if asked.span.closed:
                due = max(due, _just_after(asked.span.closed, shift))
            elif recorded.due <= self._horizon:
                return
        self._push(due, FireTimer(timer.id, at=due.time))


def _just_after(step: RecordedStep, shift: timedelta) -> Moment:
    return Moment(step.time + shift, step.link + 0.5)
