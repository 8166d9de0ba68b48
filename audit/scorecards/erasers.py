from uuid import UUID

from audit.scorecards.models import Review, Score
from cases.erasure import erases


@erases(Review, Score)
def _erase_reviews(case: UUID) -> None:
    """Values and names go. Whether they agreed stays, or erasing a disagreement would earn autonomy."""
    Score.objects.filter(review__case=case).update(proposed=None)
    Review.objects.filter(case=case).update(
        segment=None, left=None, reviewer="", mistake_by="", mistake_why=""
    )
