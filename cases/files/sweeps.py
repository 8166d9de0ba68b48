from django.db.models import Exists, OuterRef

from cases.clock import now
from cases.models import Message
from cases.sweeper import every
from kirto.files import holds
from kirto.files.models import Hold

PAGE = 500


def remove_untaken() -> None:
    """Uploads that no case took, and the files of messages that wait no longer."""
    waits = Exists(Message.objects.filter(id=OuterRef("message"), status="waiting"))
    for ended in (
        Hold.objects.filter(expires_at__lt=now()),
        Hold.objects.filter(~waits, message__isnull=False),
    ):
        holds.release(ended.filter(pk__in=list(ended.values_list("pk", flat=True)[:PAGE])))
    holds.collect_released()


every(60)(remove_untaken)
