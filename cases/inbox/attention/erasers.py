from uuid import UUID

from cases.erasure import erases
from cases.inbox.attention.models import Mention, Snooze


@erases(Mention, Snooze)
def _erase_attention(case: UUID) -> None:
    for model in (Mention, Snooze):
        model.objects.filter(task__case=case).delete()
