"""Which tasks and cases are a user's own.

A task names its assignee and its candidates, and it names everyone when it has neither. `names_of` says
which candidates stand for a user. The rule is here twice, for a query (`offered_to`) and for a task in hand
(`names`). They differ in one way: a task that names everyone is offered only until someone takes it.

A closed task names only those who were in its groups when it closed.
"""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from cases import clock
from cases.models import Candidate, Case, Task
from kirto.accounts import absences
from kirto.accounts.models import User
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem

FEW = 1000
# The role that stands in for approvers where an agent or a plan names none.
OPERATORS = "operators"
# The role that no user has: the task is answered by its link.
OUTSIDERS = "outsiders"


def names_of(user: User, at: datetime | None = None, lent: bool = False) -> dict[str, list[str]]:
    """The names that stand for the user, by kind of candidate. A role is not `lent` to a deputy."""
    groups = [name for name, joined in _joined(user).items() if not (at and joined and joined > at)]
    names = {"user": [user.username], "group": groups}
    return (
        names | {"role": [OPERATORS]} if not lent and may(user, Ability.ANSWER_WITHOUT_APPROVERS) else names
    )


def _joined(user: User) -> dict[str, datetime | None]:
    return {name: at and datetime.fromisoformat(at) for name, at in user.membership.groups.items()}


def stood_in_for(user: User) -> list[User]:
    """Those who are away and have named the user as their deputy."""
    return [absence.user for absence in absences.under_way(clock.now(), deputy=user)]


def in_pool(task: Task, candidates: Iterable[Candidate], user: User, lent: bool = False) -> bool:
    """Whether the task would name the user if it had no assignee."""
    own = names_of(user, task.closed_at, lent)
    return not task.has_candidates or any(each.name in own.get(each.kind, ()) for each in candidates)


def names(task: Task, candidates: Iterable[Candidate], user: User, lent: bool = False) -> bool:
    return (task.assignee == user.username and not task.from_pool) or in_pool(task, candidates, user, lent)


def _as_candidate(user: User, path: str = "", lent: bool = False) -> Q:
    """Candidates that stand for the user. `path` leads to them from another model."""
    own = names_of(user, lent=lent)
    return Q(*(Q(**{f"{path}kind": kind, f"{path}name__in": own[kind]}) for kind in own), _connector=Q.OR)


def _without_candidates(user: User) -> Q:
    """Tasks that are offered to the user whoever their candidates are."""
    return Q(assignee=user.username, from_pool=False) | Q(assignee=None, has_candidates=False, status="open")


def offered_to(user: User, lent: bool = False) -> Q:
    """Of open tasks."""
    as_candidate = Candidate.objects.filter(_as_candidate(user, lent=lent), task=OuterRef("pk"))
    # For an EXISTS, PostgreSQL would first gather the candidates of every task that there ever was.
    return _without_candidates(user) | Q(IsNull(Subquery(as_candidate.values("task")[:1]), False))


def _by_own_columns(user: User, away: list[User]) -> Q:
    """The tasks that give the user their case, whoever their candidates are."""
    lent = (_without_candidates(absent) & Q(status="open") for absent in away)
    return Q(_without_candidates(user), Q(completed_by=user.username), *lent, _connector=Q.OR)


def _by_a_candidate(user: User, away: list[User]) -> Q:
    """The tasks that give the user their case because a candidate stands for them, or did in time."""
    joined = _joined(user)
    lasting = {**names_of(user), "group": [name for name, at in joined.items() if at is None]}
    ways = [Q(candidates__kind=kind, candidates__name__in=lasting[kind]) for kind in lasting]
    for name, at in joined.items():
        if at is not None:
            in_time = Q(status="open") | Q(closed_at__gte=at)
            ways.append(Q(in_time, candidates__kind="group", candidates__name=name))
    ways += [_as_candidate(absent, "candidates__", lent=True) & Q(status="open") for absent in away]
    return Q(*ways, _connector=Q.OR)


def _near(user: User, away: list[User]) -> set[UUID] | None:
    """Among these are all the cases in which the user had a part. None if they are more than a few."""
    named = Q(_as_candidate(user), *(_as_candidate(absent, lent=True) for absent in away), _connector=Q.OR)
    found: list[UUID] = []
    for cases in (
        Candidate.objects.filter(named).values_list("task__case", flat=True),
        Task.objects.filter(_by_own_columns(user, away)).values_list("case", flat=True),
    ):
        found += cases[: FEW + 1]
        if len(found) > FEW:
            return None
    return set(found)


def visible_cases(user: User) -> QuerySet[Case]:
    """A participant sees only the cases that they started, or in which they were offered or did a task.

    Of a case that is `tasks_only`, they see the status if they started it, and otherwise nothing.
    """
    if may(user, Ability.READ_ALL_CASES):
        return Case.objects.all()
    started = Q(starter=user.username)
    if not may(user, Ability.WORK_ON_TASKS):
        return Case.objects.filter(started)
    away = stood_in_for(user)
    near = _near(user, away)
    if near == set():
        return Case.objects.filter(started)
    own = Task.objects.filter(_by_own_columns(user, away) | _by_a_candidate(user, away), case=OuterRef("pk"))
    # For someone with many tasks, looking case by case finds a page sooner than gathering them all.
    among = Q() if near is None else Q(id__in=near)
    had_a_part = Q(among, task__isnull=False, tasks_only=False)
    return Case.objects.alias(task=Subquery(own.values("id")[:1])).filter(started | had_a_part)


def sees_inside(user: User, case: Case) -> bool:
    """Whether someone who sees a case, or a task of it, also sees its variables and its record."""
    return not case.tasks_only or may(user, Ability.READ_ALL_CASES)


def whose_inside_is_seen(user: User, path: str = "") -> Q:
    """As `sees_inside`, for a query. `path` leads to the cases from another model."""
    return Q() if may(user, Ability.READ_ALL_CASES) else Q(**{f"{path}tasks_only": False})


def readable_cases(user: User) -> QuerySet[Case]:
    return visible_cases(user).filter(whose_inside_is_seen(user))


def visible_case(user: User, id: UUID, inside: bool = True) -> Case:
    """Raises a 404, or a 403 for someone who asks to see `inside` and may see only the status."""
    case = visible_cases(user).filter(id=id).first()
    if case is None:
        raise Problem(404, f"There is no case {id} that you may see.")
    if inside and not sees_inside(user, case):
        raise Problem(403, "Of this case you may see only the status and your own tasks.")
    return case
