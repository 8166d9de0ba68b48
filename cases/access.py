"""Who may see which case."""

from uuid import UUID

from django.db.models import Q, QuerySet

from cases.models import Candidate, Case, Task
from kirto.accounts.api import AUDITOR, MODELER, OPERATOR, Problem
from kirto.accounts.models import User


def offered_to(user: User) -> Q:
    """Tasks that name this user or one of their groups, or that name nobody."""
    named = Q(kind="user", name=user.username) | Q(kind="group", name__in=user.group_names)
    return (
        Q(assignee=user.username)
        | Q(id__in=Candidate.objects.filter(named).values("task"))
        | Q(assignee=None, has_candidates=False, status="open")
    )


def visible_cases(user: User) -> QuerySet[Case]:
    """A participant sees only the cases that they started or have a task in."""
    if user.has_role(OPERATOR, AUDITOR, MODELER):
        return Case.objects.all()
    tasks = Task.objects.filter(offered_to(user) | Q(completed_by=user.username))
    return Case.objects.filter(Q(starter=user.username) | Q(id__in=tasks.values("case")))


def visible_case(user: User, id: UUID) -> Case:
    case = visible_cases(user).filter(id=id).first()
    if case is None:
        raise Problem(404, f"There is no case {id} that you may see.")
    return case
