from uuid import UUID

from cases.erasure import erases
from kirto.events.models import Event
from kirto.events.recording import record_event


@erases(Event)
def _erase_events(case: UUID) -> None:
    """One event takes their place, so that a system which kept a copy can erase that too."""
    Event.objects.filter(case=case).delete()
    record_event("case.erased", data={"case": case})
