"""Where a job goes, if its address has a variable.

The address is fixed by the transaction that leases the job, so a write's row says where it went even if its
worker is lost. While the write is in doubt, nothing about it is sent to another address.
"""

from cases.models import Job
from kirto.calls import environment
from kirto.calls.addressing import addressed
from kirto.connectors import Call


def with_address(call: Call) -> tuple[Call, str]:
    """The call as it would leave now, and what its row keeps of that."""
    leaving = addressed(call, environment.of_call)
    return leaving, leaving.endpoint if call.writes and leaving is not call and not leaving.refusal else ""


def abandoned_addresses() -> list[str]:
    rows = Job.objects.filter(request__isnull=False).exclude(address="")
    return list(rows.values_list("address", flat=True).distinct())


def has_moved(row: Job, address: str) -> bool:
    return bool(row.address) and row.address.rstrip("/") != address.rstrip("/")
