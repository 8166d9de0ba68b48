from uuid import UUID

from cases.erasure import erases
from cases.stepping.files import custody_of
from kirto.files import custody
from kirto.files.models import Blob, Custody, TypedValue


@erases(Custody, Blob, TypedValue)
def _erase_files(case: UUID) -> None:
    custody.release(custody_of(case))
    TypedValue.objects.filter(case=case).delete()
