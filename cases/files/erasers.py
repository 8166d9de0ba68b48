from uuid import UUID

from cases.erasure import erases
from cases.stepping.files import held_by
from kirto.files import holds
from kirto.files.models import Blob, Hold, TypedValue


@erases(Hold, Blob, TypedValue)
def _erase_files(case: UUID) -> None:
    holds.release(held_by(case))
    TypedValue.objects.filter(case=case).delete()
