from uuid import UUID

from audit.evaluations.models import EvaluatedCase, TriedAnswer
from cases.erasure import erases


@erases(TriedAnswer, EvaluatedCase)
def _erase_answers(case: UUID) -> None:
    """The case leaves every comparison. What a shadow's answer counted for stays with its score."""
    EvaluatedCase.objects.filter(review__case=case).update(state="erased", draft=None, today=None)
    TriedAnswer.objects.filter(case=case).delete()
