"""The list of workspaces, and going through it."""

from collections.abc import Callable

from django.db import transaction

from kirto import workspaces
from kirto.accounts import administration, sign_off
from kirto.accounts.models import User, Workspace
from kirto.api.problems import Unacceptable
from kirto.workspaces import DEFAULT, NAME

# For a query that asks something of each. `default` needs no row.
EVERY_WORKSPACE = f"SELECT name FROM accounts_workspace UNION SELECT '{DEFAULT}'"


def names() -> list[str]:
    return [DEFAULT, *Workspace.objects.order_by("name").values_list("name", flat=True)]


def exists(name: str) -> bool:
    return name == DEFAULT or bool(NAME.fullmatch(name) and Workspace.objects.filter(name=name).exists())


@transaction.atomic
def add(name: str, by: User | None, with_sign_off: bool = False, scenarios: bool = False) -> None:
    """Rows and records name a workspace, so it is never renamed or removed."""
    if not NAME.fullmatch(name):
        raise Unacceptable(
            f"A name is a small letter, then up to 39 small letters, digits, - and _, unlike {name!r}."
        )
    if name == DEFAULT or not Workspace.objects.get_or_create(name=name)[1]:
        raise Unacceptable(f"The workspace {name!r} exists already.")
    with workspaces.within(name):
        administration.record("workspace.added", by, name=name)
        sign_off.change(by, with_sign_off, scenarios)


def in_each_workspace(work: Callable[[], object]) -> None:
    for name in names():
        with workspaces.within(name):
            work()


def open_to(user: User) -> list[str]:
    """Those that the user may enter."""
    return names() if user.is_admin else own(user)


def own(user: User) -> list[str]:
    """Those in which the user holds a role or a group."""
    held = (
        name for name, each in user.by_workspace.items() if each.admits or (user.is_admin and each.groups)
    )
    return sorted(held, key=lambda name: (name != DEFAULT, name))
