from uuid import UUID

from cases.erasure import erases
from kirto.notices.models import Copy, Notice


@erases(Notice, Copy)
def _erase_notices(case: UUID) -> None:
    Notice.objects.filter(case=case).delete()
