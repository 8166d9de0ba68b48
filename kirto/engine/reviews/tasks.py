"""A task with `reviews`: whether it asks a person, and what that person made of the answer."""

from collections.abc import Mapping

from kirto.engine import verdicts
from kirto.engine.approvals.giving import is_one_of_many, note_passed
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
from kirto.engine.step import Step, family, receiver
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
    segment = _segment(step, node, work)
    if autonomy is None:
        step.emit(ReviewBegan(*at, work.reviews, answer.node, segment))
        return False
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


def _segment(step: Step, node: Node, work: HumanWork) -> str | None:
    """A blank one is as unknown as a null.

    A task without autonomy takes that of the step's other reviews. Or the answers that it rejects, which get
    no further, would be missing from their segment's record.
    """
    works = family(node.language).works(step.models.model(node.language, node.model)).values()
    reviews = (each for each in works if isinstance(each, HumanWork) and each.reviews == work.reviews)
    expression = next((each.autonomy.segment for each in reviews if each.autonomy), None)
    if expression is None:
        return ""
    value = _value(step, node, expression)
    return None if value is None else text_of(value).strip() or None


def _doubt(step: Step, node: Node, held: Held) -> Reason | None:
    """A track record vouches only for the agent's own values, and never overrules a person."""
    variables, proposed = step.variables(node), held.answer.values
    if held.disputed or (step.state.completers and rejects(proposed, variables)):
        return "rejected"
    if not all(field.agreed for field in compared(proposed, variables)):
        return "changed"
    return "again" if node.element in held.judged and not is_one_of_many(step, node) else None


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
    if work.approves:
        note_passed(step, node, work)
    settle_work(step, node, Answer(0, node.element, variables={APPROVED: True} if says_yes else {}))


def record_review(step: Step, task: TaskOpened, given: Mapping[str, Value], by: str) -> None:
    node = step.state.nodes[task.node]
    if answer := node.read(Reviewing).answer:
        fields = compared(answer.values, as_left(step, node, given))
        step.emit(
            AnswerReviewed(task.id, task.element, answer.node, by, fields, rejects(answer.values, given))
        )
