"""`@name` in a comment tells that person, if they may read the task or its case. It gives nobody a right."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from django.db.models import Exists, OuterRef, Q

from cases import access, clock
from cases.inbox.attention import snoozes
from cases.inbox.attention.models import Mention
from cases.inbox.models import Seen
from cases.inbox.rights import Rights, oversees
from cases.models import Task
from kirto.accounts import absences
from kirto.accounts.models import User
from kirto.accounts.people import members
from kirto.api.policy import Ability, may
from kirto.notices.notifying import notify, one_line

OFFERED = 8
# The @ inside an email address begins no mention.
_MENTION = re.compile(r"(?<![\w.@+/-])@([\w@+][\w.@+'-]*)")
_AFTER_A_NAME = re.compile(r"('s)?[.'-]*$")


def mentioning(user: User) -> Q:
    return Q(Exists(Mention.objects.filter(task=OuterRef("pk"), username=user.username)))


def _readers(task: Task, among: Iterable[User]) -> Iterator[User]:
    """The task's own people, and of those who may read its case, any who read all cases or worked on it."""
    rights = Rights(task)
    deputies = {each.deputy for each in absences.under_way(clock.now())}
    worked = Task.objects.filter(case=task.case_id).values_list("assignee", "completed_by")
    involved = {task.case.starter, *chain.from_iterable(worked)}
    for user in among:
        if not user.is_active or user.is_service:
            continue
        own = oversees(user) or rights.belongs_to(user) or (user in deputies and rights.may_take_part(user))
        near = user.username in involved or may(user, Ability.READ_ALL_CASES)
        if own or (near and access.readable_cases(user).filter(id=task.case_id).exists()):
            yield user


def offered(task: Task, by: User, search: str) -> list[User]:
    others = members().exclude(pk=by.pk).filter(Q(username__icontains=search) | Q(name__icontains=search))
    return list(islice(_readers(task, others.order_by("username")), OFFERED))


def _named_in(text: str) -> list[User]:
    """A name may end in what is otherwise punctuation, so it is first looked for as it is written."""
    written = {each.casefold() for each in _MENTION.findall(text)}
    users = {user.username.casefold(): user for user in members()} if written else {}
    names = {each if each in users else _AFTER_A_NAME.sub("", each[:160]) for each in written}
    return [users[name] for name in sorted(names & users.keys())]


def tell(task: Task, by: User, text: str) -> None:
    """The notice leaves the reach of erasure, so it does not hold the comment."""
    if not (named := [user for user in _named_in(text) if user != by]):
        return
    readers, rights = list(_readers(task, named)), Rights(task)
    at_task = [user.username for user in readers if rights.may_see(user) and rights.may_see_contents(user)]
    at_case = [user.username for user in readers if user.username not in at_task]
    Mention.objects.bulk_create(
        [Mention(task=task, username=name) for name in at_task], ignore_conflicts=True
    )
    Seen.objects.filter(task=task, username__in=at_task).delete()
    snoozes.wake(task, at_task)
    for told, link in ((at_task, f"/inbox/{task.id}"), (at_case, f"/cases/{task.case_id}")):
        if told:
            notify(
                "task.mentioned",
                f"{by.username} mentioned you: {task.name}",
                link,
                users=told,
                body=f"You are mentioned in a comment on a task.\nCase: {one_line(task.case.name)}",
                case=task.case_id,
            )
