from uuid import UUID

from cases.erasure import erases
from cases.events.models import Delivery
from cases.events.placing import lock_feed
from kirto.events.models import Event
from kirto.events.recording import record_event


@erases(Event, Delivery)
def _erase_events(case: UUID) -> None:
    """One event takes their place, so that a system which kept a copy can erase that too."""
    lock_feed()
    Event.objects.filter(case=case).delete()
    record_event("case.erased", data={"case": case})
