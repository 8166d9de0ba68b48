"""A case's outcome: how it ended, and what people last said to its approvals.

A no stands unless an approval that was asked for afterwards got a yes. So a no to one of two parallel
approvals rejects the case, and a no that led to rework does not. What an agent asks counts only in a case
with no answer to a task of the model: to let it send a refusal is not to approve the request.
"""

from django.db.models import Case as Choice
from django.db.models import CharField, Exists, F, OuterRef, Q, Value, When

from cases.models import Case, Task

OUTCOMES = ("approved", *Case.STATUSES)


def outcome() -> Choice:
    drawn = Q(purpose__in=("task", "reapproval"))
    answered = Task.objects.filter(drawn, case=OuterRef("case"), approved__isnull=False)
    counted = Task.objects.filter(drawn | ~Exists(answered))
    yes = counted.filter(approved=True)
    overruling = yes.filter(case=OuterRef("case"), created_at__gte=OuterRef("closed_at"))
    standing_no = counted.filter(~Exists(overruling), case=OuterRef("id"), approved=False)
    return Choice(
        When(Q(status__in=("completed", "terminated")) & Exists(standing_no), then=Value("rejected")),
        When(Q(status="completed") & Exists(yes.filter(case=OuterRef("id"))), then=Value("approved")),
        default=F("status"),
        output_field=CharField(),
    )
