"""What a suspension means for the rows of a case, whether it is the case's own or its definition's."""

from django.db.models import Exists, OuterRef, Q

from cases.sweeper import look_again
from kirto.calls import stop_switches
from kirto.calls.models import StopSwitch
from kirto.workspaces.rows import on_commit


def not_suspended() -> Q:
    """Rows whose case is not suspended, by itself or with its definition."""
    suspended = StopSwitch.objects.filter(kind="definition").values("key")
    return Q(case__suspended=False) & ~Q(case__definition__in=suspended)


def not_suspended_anywhere() -> Q:
    """The same, for the rows of all workspaces."""
    own = {"workspace": OuterRef("workspace"), "key": OuterRef("case__definition")}
    return Q(~Exists(StopSwitch.everywhere.filter(kind="definition", **own)), case__suspended=False)


def release_switch(kind: str, key: str, by: str, why: str) -> bool:
    """Release a stop switch, and have the work that it put off sent at once."""
    released = stop_switches.release(kind, key, by, why)
    if released:
        on_commit(look_again)
    return released
