from uuid import UUID

from cases.erasure import erases
from kirto_web.receipts.models import Receipt


@erases(Receipt)
def _drop_replies(case: UUID) -> None:
    """Any reply may quote any case, so all go. The receipts stay, and still keep a write from repeating."""
    Receipt.objects.filter(reply__isnull=False).update(reply=None)
