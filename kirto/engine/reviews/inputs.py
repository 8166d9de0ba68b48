"""What reaches reviews from outside: an agent's track record, and a mistake that was found later."""

from datetime import datetime
from decimal import Decimal
from typing import ClassVar

from kirto.engine.errors import Refused
from kirto.engine.inputs import Input
from kirto.engine.reviews.entries import AutonomyDecided, MistakeReported, TrackRecordAsked, TrackRecordRead
from kirto.engine.reviews.rule import judge, wilson
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.work import HumanWork


class GiveTrackRecord(Input, frozen=True):
    """The latest reviews, the interval of their agreement, a random draw, and whether a stop switch is on.

    One step may ask for several, and the first to pass may end the others' tasks or the case. So this is
    never refused.
    """

    after_end: ClassVar[bool] = True

    wait: int
    reviewed: int
    agreed: int
    low: Decimal
    high: Decimal
    draw: Decimal
    stopped: bool = False

    def accept(self, step: Step) -> None:
        asked = step.state.waits.get(self.wait)
        if not isinstance(asked, TrackRecordAsked):
            return
        node = step.state.nodes[asked.node]
        work = step.language(node).work_of(step, node)
        autonomy = work.autonomy if isinstance(work, HumanWork) else None
        reason = judge(autonomy, self.low, self.draw, self.stopped) if autonomy else "stopped"
        step.emit(TrackRecordRead(asked.id, asked.element))
        figures = asked.segment, self.reviewed, self.agreed, self.low
        step.emit(AutonomyDecided(node.id, node.element, reason, asked.agreement, asked.answer, *figures))
        step.answer(asked, result=reason == "earned")


def track_record(
    wait: int,
    at: datetime,
    agreed: int = 0,
    reviewed: int = 0,
    draw: Decimal = Decimal(0),
    stopped: bool = False,
) -> GiveTrackRecord:
    """By default, that of an agent whom nobody has reviewed."""
    return GiveTrackRecord(wait, reviewed, agreed, *wilson(agreed, reviewed), draw, stopped, at=at)


class ReportMistake(Input, frozen=True):
    """Whoever sends it has checked that the case has this answer. It changes none of the case's variables."""

    after_end: ClassVar[bool] = True

    answer: int
    element: str
    corrections: dict[str, Value] = {}

    def accept(self, step: Step) -> None:
        if not self.why.strip():
            raise Refused("say what was wrong with the answer")
        step.weigh(self.corrections)
        step.emit(MistakeReported(self.answer, self.element, self.by, self.why, self.corrections))
