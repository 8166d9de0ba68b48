from uuid import UUID

from cases.erasure import erases
from cases.inbound import deliveries
from cases.inbound.models import Delivery, Receiver


@erases(Delivery, Receiver)
def _erase_deliveries(case: UUID) -> None:
    """Their fingerprints stay, so that what was erased does not come in again."""
    deliveries.forget(deliveries.of_case(case))
