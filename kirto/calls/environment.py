"""A workspace's values for `${env.NAME}`. They are addresses or parts of one, and never secrets."""

import re

from django.db import transaction

from kirto import workspaces
from kirto.accounts import administration, notices
from kirto.accounts.models import User
from kirto.api.problems import Unacceptable
from kirto.calls.models import EnvironmentVariable
from kirto.connectors.calls import Call
from kirto.engine.agent.addresses import NAME, filled_in

MAX_VALUE = 2000


def values(owner: str | None = None) -> dict[str, str]:
    with workspaces.within(owner or workspaces.current()):
        return dict(EnvironmentVariable.objects.values_list("name", "value"))


def of_call(call: Call) -> dict[str, str]:
    """An offered connection has its owner's values."""
    return values(call.owner)


def address_now(written: str, owner: str | None = None) -> str:
    """For people to read: a variable that has no value stays as it is written."""
    return filled_in(written, values(owner)) if "${" in written else written


def checked(name: str, value: str) -> str:
    """The value without the blanks around it. Raises `Unacceptable`."""
    value = value.strip()
    if not re.fullmatch(NAME, name):
        raise Unacceptable("A name has up to 100 letters, digits, _ and -, and starts with a letter.")
    if not (0 < len(value) <= MAX_VALUE and value.isprintable()) or re.search(r"[\s#]|\$\{", value):
        expected = f"an address or a part of one, of up to {MAX_VALUE:,} characters"
        raise Unacceptable(f"Expected {expected}, without blanks, # or other variables.")
    if re.match(r"([^/]*://)?[^/?]*@", value):
        raise Unacceptable("A value is no secret, so it must not hold a user name or password.")
    return value


@transaction.atomic
def store(name: str, value: str, by: User | None) -> None:
    value = checked(name, value)
    rows = EnvironmentVariable.objects.select_for_update()
    before = rows.filter(name=name).values_list("value", flat=True).first()
    if value != before:
        administration.record("environment.set", by, name=name, value=value, before=before)
        rows.update_or_create(name=name, defaults={"value": value, "updated_by": administration.name_of(by)})
        notices.announce("environment")


@transaction.atomic
def remove(name: str, by: User | None) -> bool:
    if deleted := EnvironmentVariable.objects.filter(name=name).delete()[0]:
        administration.record("environment.removed", by, name=name)
        notices.announce("environment")
    return bool(deleted)
