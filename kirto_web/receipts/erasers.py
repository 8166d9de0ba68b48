from uuid import UUID

from django.db import transaction

from cases.erasure import erases
from kirto_web.receipts.models import Receipt


@erases(Receipt)
def _erase(case: UUID) -> None:
    """Any reply may quote any case, so all go. The receipts stay, and still keep a write from repeating."""
    _drop_replies()
    # Until the erasure is committed, a write that begins can still read the case.
    transaction.on_commit(_drop_replies, robust=True)


def _drop_replies() -> None:
    Receipt.objects.filter(reply__isnull=False).update(reply=None)
