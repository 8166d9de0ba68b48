"""Reporting that an agent's answer was wrong, after its task was done or passed."""

from uuid import UUID

from django.db.models import Q, QuerySet
from rest_framework.exceptions import ValidationError

from audit.scorecards.models import Score
from audit.scorecards.scoring import values_in
from cases import clock
from cases.stepping.transaction import case_transaction
from kirto.api.problems import Problem
from kirto.engine.reviews.inputs import ReportMistake
from kirto.engine.unknown_names import advice
from kirto.engine.values import Value


def answers_of(case: UUID) -> QuerySet[Score]:
    """Those that a person has reviewed, or that were passed without one."""
    settled = Q(review__passed=True) | Q(review__reviewed_at__isnull=False)
    scores = Score.objects.filter(settled, review__case=case, live=True)
    return scores.select_related("review").order_by("review__answer")


def report(case: UUID, answer: int | None, corrections: dict[str, Value], by: str, why: str) -> Score:
    with case_transaction(case) as tx:
        found = list(
            (answers_of(case) if answer is None else answers_of(case).filter(review__answer=answer))[:2]
        )
        if not found:
            raise Problem(409, "The case has no such answer of an agent that was reviewed or passed.")
        if len(found) > 1:
            raise ValidationError(
                {"answer": "The case has several answers of agents. Say which one was wrong."}
            )
        review, fields = found[0].review, values_in(found[0].proposed)
        if unknown := [name for name in corrections if name not in fields]:
            hint = advice(unknown[0], fields)
            raise ValidationError({"corrections": f"The answer has no field '{unknown[0][:80]}'; {hint}"})
        tx.take(ReportMistake(review.answer, review.element, corrections, at=clock.now(), by=by, why=why))
    return answers_of(case).get(id=found[0].id)
