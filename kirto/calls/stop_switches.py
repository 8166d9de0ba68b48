"""Stop switches keep work from leaving: that of a definition, an agent or a connection, or all calls."""

from django.db import transaction
from django.utils import timezone

from kirto import workspaces
from kirto.accounts import administration
from kirto.accounts.notices import announce
from kirto.calls.models import StopSwitch
from kirto.connectors.calls import Call
from kirto.database.sql import Session

# A switch's kind and key.
Target = tuple[str, str]

ALL_CALLS = ("calls", "")
# For a query that asks this of a workspace beside something else.
ANY_SWITCH = "EXISTS (SELECT 1 FROM cases_hold WHERE workspace = %s)"
_ONE_SWITCH = 'SELECT 1 FROM cases_hold WHERE workspace = %s AND kind = %s AND "key" = %s'


def over(call: Call) -> list[Target]:
    """The switches that stop this call."""
    connection = [("connection", call.connection.name)] if call.connection else []
    return [ALL_CALLS, *connection, *(("agent", name) for name in call.on_behalf_of)]


def stop_reason(*targets: Target) -> str | None:
    """The first of these switches that is on, as a reason."""
    for kind, key in targets:
        if Session().query(_ONE_SWITCH, workspaces.current(), kind, key):
            return str(StopSwitch(kind=kind, key=key))
    return None


@transaction.atomic
def place(kind: str, key: str, by: str, why: str) -> StopSwitch:
    switch, new = StopSwitch.objects.get_or_create(
        kind=kind, key=key, defaults={"by": by, "why": why, "since": timezone.now()}
    )
    if new:
        administration.record("hold.placed", by, on=kind, key=key, why=why)
        _announce(kind)
    return switch


@transaction.atomic
def release(kind: str, key: str, by: str, why: str) -> bool:
    if not StopSwitch.objects.filter(kind=kind, key=key).delete()[0]:
        return False
    administration.record("hold.released", by, on=kind, key=key, why=why)
    _announce(kind)
    return True


def _announce(kind: str) -> None:
    """A definition's cases and their tasks read as suspended with it."""
    for topic in ("holds", "cases", "tasks") if kind == "definition" else ("holds",):
        announce(topic)
