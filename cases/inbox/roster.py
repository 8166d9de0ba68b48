"""The people who may work on tasks, kept in memory until the administration record moves on."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from cases import access
from cases.inbox.rights import Rights
from kirto.accounts import administration
from kirto.accounts.models import User
from kirto.accounts.people import members
from kirto.api.policy import Ability, may
from kirto.ledger.store import chains

# How many names an incident's message lists.
NAMED = 5


class Roster:
    def __init__(self) -> None:
        active = members().filter(is_active=True)
        self.users = {user.username: user for user in active if may(user, Ability.WORK_ON_TASKS)}
        self._members: dict[tuple[str, str], list[User]] = defaultdict(list)
        for user in self.users.values():
            for kind, names in access.names_of(user).items():
                for name in names:
                    self._members[kind, name].append(user)

    def _named(self, rights: Rights) -> Iterator[User]:
        """Those whom the task names, barred or not."""
        holder = self.users.get(rights.task.assignee or "")
        if holder and rights.names(holder):
            yield holder
        if not rights.task.has_candidates:
            yield from self.users.values()
        for candidate in rights.candidates:
            yield from self._members.get((candidate.kind, candidate.name), ())

    def has_lost_holder(self, rights: Rights) -> bool:
        """Whether someone who can no longer do the task keeps it from its candidates."""
        if rights.task.assignee is None or not rights.has_pool:
            return False
        holder = self.users.get(rights.task.assignee)
        return not (holder and rights.belongs_to(holder)) and rights.claimed

    def problem(self, rights: Rights) -> str | None:
        """Why nobody can do the task, if that is so."""
        if rights.is_for_outsider or any(not rights.bars(user.username) for user in self._named(rights)):
            return None
        task = rights.task
        if any(self._named(rights)):
            return f"notBy bars everyone who could do '{task.name}'"
        whom = [f"the user '{name}'" for name in filter(None, [task.assignee, *rights.users])]
        whom += [f"the group '{name}'" for name in rights.groups]
        if not whom:
            return f"'{task.name}' is for nobody who is active and may work on tasks"
        listed = " or ".join(whom[:NAMED]) + (" or others" if whom[NAMED:] else "")
        return f"'{task.name}' is for {listed}, which is nobody who is active and may work on tasks"


def roster() -> Roster:
    head = chains.head_of(administration.chain())
    return _as_of(administration.chain(), head.hash if head else "")


@lru_cache(maxsize=64)
def _as_of(chain: str, head: str) -> Roster:
    return Roster()


def changed_since(seq: int) -> tuple[int, bool]:
    """The administration record's last link, and whether a user was added or changed after link `seq`."""
    head = chains.head_of(administration.chain())
    if head is None or head.seq == seq:
        return seq, False
    if not 0 < head.seq - seq <= chains.PAGE:
        return head.seq, True
    links = chains.page_of(administration.chain(), seq, head.seq - seq)
    return head.seq, any(b'"user.' in link.outline for link in links)
