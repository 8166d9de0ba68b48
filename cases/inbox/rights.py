"""Who may see a task, and who may do what with it.

A task belongs to those whom it names, as `cases.access` has it, if they may work on tasks and unless
`notBy` bars them. Once a person has claimed or been handed it, only they can complete it. Some roles see or
reassign every task, but no role completes a task that is not its own. A deputy may do an absent person's
tasks, unless either of them is barred.
"""

from functools import cached_property

from django.db.models import Exists, OuterRef, Q

from cases import access, clock
from cases.models import Candidate, Task
from kirto import workspaces
from kirto.accounts import absences
from kirto.accounts.models import User
from kirto.accounts.people import members
from kirto.api.policy import Ability, may

BARRED = "You have a part in this case already, so someone else must do this task."
TWICE = "You answer here under another name too, and one person cannot count as two."


def _spellings(username: str) -> set[str]:
    """A name that `notBy` took from a case's data is kept in lower case."""
    return {username, username.lower()}


def open_to(user: User) -> Q:
    """The workspace's open tasks that belong to this user, or to someone whom they stand in for."""
    if not may(user, Ability.WORK_ON_TASKS):
        return Q(pk__in=[])
    lent = (
        access.offered_to(absent, lent=True) & _not_barring(absent) for absent in access.stood_in_for(user)
    )
    offered = Q(access.offered_to(user), *lent, _connector=Q.OR)
    return Q(offered, _not_barring(user), status="open", workspace=workspaces.current())


def _not_barring(user: User) -> Q:
    barred = Candidate.objects.filter(task=OuterRef("pk"), kind="barred", name__in=_spellings(user.username))
    return ~Q(Exists(barred))


def up_to(user: User) -> Q:
    """Among the tasks open to a user, those that are not in someone else's hands."""
    people = [user, *access.stood_in_for(user)]
    theirs = Q(assignee=None) | Q(assignee__in=[each.username for each in people])
    return Q(theirs, workspace=workspaces.current())


def oversees(user: User) -> bool:
    return may(user, Ability.READ_ALL_TASKS)


class Rights:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.candidates = list(task.candidates.all())
        self.users, self.groups, self.barred = (
            sorted({row.name for row in self.candidates if row.kind == kind})
            for kind in ("user", "group", "barred")
        )

    @cached_property
    def claimed(self) -> bool:
        """Whether a person chose the assignee. One that the model names shares with the candidates."""
        return self.task.assignee is not None and self.task.notes.filter(kind="assigned").exists()

    @property
    def has_pool(self) -> bool:
        """Whether anyone is left to do the task once it has no assignee."""
        return any(row.kind != "barred" for row in self.candidates) or not self.task.has_candidates

    @property
    def is_for_outsider(self) -> bool:
        return any((row.kind, row.name) == ("role", access.OUTSIDERS) for row in self.candidates)

    def in_pool(self, user: User) -> bool:
        return access.in_pool(self.task, self.candidates, user)

    def bars(self, username: str) -> bool:
        return not _spellings(username).isdisjoint(self.barred)

    def names(self, user: User) -> bool:
        return may(user, Ability.WORK_ON_TASKS) and access.names(self.task, self.candidates, user)

    def may_see(self, user: User) -> bool:
        own = oversees(user) or self.names(user) or self.task.completed_by == user.username
        return own or bool(self._absent(user))

    def may_see_contents(self, user: User) -> bool:
        """Of a closed task that named everyone, those with no part in its case learn only how it ended.

        Of an open task, those whom it bars learn only that it is there.
        """
        if self.task.completed_by == user.username:
            return True
        if self.task.status == "open":
            return oversees(user) or not self.bars(user.username)
        return access.readable_cases(user).filter(id=self.task.case_id).exists()

    def belongs_to(self, user: User) -> bool:
        return self.names(user) and not self.bars(user.username)

    def _absent(self, deputy: User) -> list[User]:
        """Those whose task this is, and whom the deputy stands in for."""
        away = access.stood_in_for(deputy) if self.task.status == "open" else []
        named = (each for each in away if access.names(self.task, self.candidates, each, lent=True))
        return [each for each in named if not self.bars(each.username)]

    def acts_as(self, user: User) -> User | None:
        """In whose name the user would complete the task: their own if they can, or else as a deputy."""
        people = [*([user] if self.names(user) else []), *self._absent(user)]
        return next(
            (each for each in people if each.username == self.task.assignee or not self.claimed), None
        )

    def obstacle(self, user: User, approval: bool = False) -> tuple[int, str] | None:
        """Why the user cannot complete the open task, as a status and a sentence."""
        if self.bars(user.username):
            return 403, BARRED
        if not (self.names(user) or self._absent(user)):
            return 403, "Only the assignee or a candidate can complete this task."
        if (person := self.acts_as(user)) is None:
            return 409, f"{self.task.assignee} has this task."
        if approval and user.is_service:
            return 403, "A service account cannot approve or reject. A person must do this task."
        if self._counts_twice(user, person, approval):
            return 403, TWICE
        return None

    def _counts_twice(self, user: User, person: User, approval: bool) -> bool:
        """Whether the user has another name too, at the same step or in another approval of the case."""
        alike = (
            Q(element=self.task.element) | Q(approved__isnull=False)
            if approval
            else Q(element=self.task.element)
        )
        others = Task.objects.filter(case=self.task.case_id).exclude(id=self.task.id)
        done = others.filter(alike, completed_by=user.username).values_list("completed_for", flat=True)
        if any((name or user.username) != person.username for name in done):
            return True
        own = others.filter(element=self.task.element, status="open", assignee=user.username)
        return person != user and own.exists()

    def may_take_part(self, user: User) -> bool:
        """Comment, attach a file or reassign."""
        deputy = not self.bars(user.username) and bool(self._absent(user))
        return may(user, Ability.MANAGE_ALL_TASKS) or self.belongs_to(user) or deputy

    def may_release(self, user: User) -> bool:
        holder = self.task.assignee == user.username or may(user, Ability.MANAGE_ALL_TASKS)
        return self.task.assignee is not None and self.has_pool and holder

    def could_do(self, user: User) -> bool:
        """Whether the user could do the task if it were handed to them."""
        return user.is_active and may(user, Ability.WORK_ON_TASKS) and not self.bars(user.username)

    def may_receive(self, user: User, by: User) -> bool:
        """Only an operator can hand a task that has candidates to someone who is not one."""
        return self.could_do(user) and (
            self.in_pool(user) or not self.has_pool or may(by, Ability.MANAGE_ALL_TASKS)
        )

    def people(self) -> list[User]:
        """Who is told of the task: its assignee or else its named candidates, and their deputies."""
        users = members().filter(is_active=True)
        if self.task.assignee is not None:
            told = [user for user in users.filter(username=self.task.assignee) if self.belongs_to(user)]
        else:
            told = [user for user in users if self.task.has_candidates and self.belongs_to(user)]
        deputies = (each.deputy for each in absences.under_way(clock.now()) if each.user in told)
        return list(dict.fromkeys([*told, *(each for each in deputies if self.may_take_part(each))]))
