from cases.clock import now
from cases.inbox import delivery, eligibility
from cases.models import Task
from cases.sweeper import PAGE, every, wake_seldom
from cases.wakeups import PATIENCE


@every(5)
def _sweep_tasks() -> None:
    undelivered = Task.objects.filter(delivered_at=None, created_at__lte=now() - PATIENCE)
    for id in undelivered.order_by("created_at").values_list("id", flat=True)[:PAGE]:
        wake_seldom(eligibility.review_task, str(id))
    unreviewed = Task.objects.filter(
        status="open", review_due__isnull=False, created_at__lte=now() - PATIENCE
    )
    for id in unreviewed.order_by("-created_at").values_list("id", flat=True)[:PAGE]:
        wake_seldom(eligibility.review_task, str(id))


every(1)(eligibility.follow_people)


@every(5)
def _sweep_overdue() -> None:
    if delivery.any_overdue():
        delivery.remind_of_overdue.send()
