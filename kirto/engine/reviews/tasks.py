"""A task with `reviews`: whether it asks a person, and what that person made of the answer."""

from collections.abc import Mapping

from kirto.engine import verdicts
from kirto.engine.entries import Answer, TaskOpened
from kirto.engine.errors import IncidentError
from kirto.engine.expressions import Expression
from kirto.engine.reviews.answers import as_left
from kirto.engine.reviews.comparing import compared, rejects
from kirto.engine.reviews.entries import (
    AnswerReviewed,
    AutonomyDecided,
    Held,
    Reason,
    ReviewBegan,
    Reviewing,
    TrackRecordAsked,
    answer_for,
)
from kirto.engine.state import Node
from kirto.engine.step import Step, receiver
from kirto.engine.values import Value
from kirto.engine.verdicts import APPROVED
from kirto.engine.work import HumanWork, settle_work, text_of

DECIDED = "reviews.decided"


def begin(step: Step, node: Node, work: HumanWork) -> bool:
    """True if the task now waits for the agent's track record, and is not to be opened yet."""
    held, autonomy = answer_for(step.state, node, work.reviews), work.autonomy
    at = node.id, node.element
    if held is None or not held.answer.values:
        if autonomy:
            step.emit(AutonomyDecided(*at, "no_answer", autonomy.agreement))
        return False
    answer = held.answer
    if autonomy is None:
        step.emit(ReviewBegan(*at, work.reviews, answer.node))
        return False
    segment = _segment(step, node, autonomy.segment)
    covered = autonomy.when is None or _value(step, node, autonomy.when) is True
    step.emit(ReviewBegan(*at, work.reviews, answer.node, segment, autonomy.agreement, covered))
    reason = _doubt(step, node, held) or (None if covered else "when")
    if reason or segment is None:
        step.emit(AutonomyDecided(*at, reason or "segment", autonomy.agreement, answer.node, segment or ""))
        return False
    track = answer.definition, answer.element, answer.agent, answer.version, answer.model, answer.tools
    step.emit(
        TrackRecordAsked(step.next_id(), *at, DECIDED, "", answer.node, *track, segment, autonomy.agreement)
    )
    return True


def _value(step: Step, node: Node, expression: Expression) -> Value:
    try:
        return step.evaluate(node, expression)
    except IncidentError:
        return None


def _segment(step: Step, node: Node, expression: Expression | None) -> str | None:
    """A blank one is as unknown as a null."""
    if expression is None:
        return ""
    value = _value(step, node, expression)
    return None if value is None else text_of(value).strip() or None


def _doubt(step: Step, node: Node, held: Held) -> Reason | None:
    """A track record vouches only for the agent's own values, and never overrules a person."""
    variables, proposed = step.variables(node), held.answer.values
    if held.disputed or (step.state.completers and rejects(proposed, variables)):
        return "rejected"
    return None if all(field.agreed for field in compared(proposed, variables)) else "changed"


@receiver(DECIDED)
def _decided(step: Step, node: Node, answer: Answer) -> None:
    work = step.language(node).work_of(step, node)
    assert isinstance(work, HumanWork)
    if answer.result is not True:
        work.open(step, node)
        return
    unopened = TaskOpened(0, node.id, node.element, "", "", work.name, not_by=work.not_by, form=work.form)
    reviewed = node.read(Reviewing).answer
    agents_own = reviewed is not None and APPROVED in reviewed.values
    says_yes = not agents_own and (work.approves or verdicts.asks(step, unopened))
    settle_work(step, node, Answer(0, node.element, variables={APPROVED: True} if says_yes else {}))


def record_review(step: Step, task: TaskOpened, given: Mapping[str, Value], by: str) -> None:
    node = step.state.nodes[task.node]
    if answer := node.read(Reviewing).answer:
        fields = compared(answer.values, as_left(step, node, given))
        step.emit(
            AnswerReviewed(task.id, task.element, answer.node, by, fields, rejects(answer.values, given))
        )
