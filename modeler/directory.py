"""The current workspace's secrets, groups and people, for the checker."""

import os
from functools import cached_property

from kirto.accounts.models import Group, Membership, Secret
from kirto.accounts.people import USERNAME, members
from kirto.accounts.secret_variables import variable_of


class WorkspaceDirectory:
    """It is made for one check, and asks only for what that check needs."""

    @cached_property
    def _groups(self) -> set[str]:
        joined = Membership.objects.filter(user__is_active=True).values_list("groups", flat=True)
        return {*Group.objects.values_list("name", flat=True), *(name for each in joined for name in each)}

    def groups(self) -> set[str]:
        return self._groups

    def has_person(self, name: str) -> bool:
        return bool(USERNAME.fullmatch(name)) and members().filter(username=name, is_active=True).exists()

    def has_secret(self, name: str) -> bool:
        return (
            bool(os.environ.get(variable_of(name), "").strip()) or Secret.objects.filter(name=name).exists()
        )
