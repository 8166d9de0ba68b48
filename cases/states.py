"""A case's state: the one word for how it stands, in every list, filter, page and file.

Its `status` says only whether and how it has ended. An incident comes first, and can outlive its case.
"""

from django.db.models import Q

from cases.models import Case
from kirto import workspaces
from kirto.database.sql import Session
from kirto.database.text import unescape

STATES = ("incident", "suspended", *Case.STATUSES)


def state_of(status: str, incidents: int, suspended: bool) -> str:
    """`suspended` holds for a case that is suspended by itself or with its definition."""
    if incidents:
        return "incident"
    return "suspended" if suspended and status == "running" else status


def state_of_row(row: Case, definitions: set[str]) -> str:
    """`definitions` are the suspended ones."""
    return state_of(row.status, row.open_incidents, row.suspended or row.definition in definitions)


def suspended_definitions() -> set[str]:
    """Every list of cases asks, so it is spared the ORM."""
    query = "SELECT key FROM cases_hold WHERE workspace = %s AND kind = 'definition'"
    return {unescape(key) for (key,) in Session().query(query, workspaces.current())}


def is_suspended() -> Q:
    return Q(suspended=True) | Q(definition__in=suspended_definitions())


def in_state(state: str) -> Q:
    if state == "incident":
        return Q(open_incidents__gt=0)
    if state == "suspended":
        return Q(is_suspended(), status="running", open_incidents=0)
    return Q(status=state, open_incidents=0) & (~is_suspended() if state == "running" else Q())
