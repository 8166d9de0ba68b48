from uuid import UUID

from cases.erasure import erases
from cases.fields.models import Borrower, FieldValue


@erases(FieldValue, Borrower)
def _erase_fields(case: UUID) -> None:
    FieldValue.objects.filter(case=case).delete()
    Borrower.objects.filter(id=case).delete()
