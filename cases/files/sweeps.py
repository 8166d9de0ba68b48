from django.db.models import Exists, OuterRef

from cases.clock import now
from cases.models import Case, Message, OutboxItem
from cases.sweeper import every
from kirto.files import custody
from kirto.files.models import Custody

PAGE = 500


def remove_untaken() -> None:
    """Uploads that no case took, and the files of messages and signals that wait no longer."""
    erased = Exists(Case.objects.filter(id=OuterRef("case"), erased_at__isnull=False))
    waits = Exists(Message.objects.filter(id=OuterRef("message"), status="waiting"))
    waits_too = Exists(OutboxItem.objects.filter(id=OuterRef("message")))
    for ended in (
        Custody.objects.filter(expires_at__lt=now()),
        # A call may bring a file back after its case was cancelled and erased.
        Custody.objects.filter(erased, expires_at__isnull=False),
        Custody.objects.filter(~waits, ~waits_too, message__isnull=False),
    ):
        custody.release(ended.filter(pk__in=list(ended.values_list("pk", flat=True)[:PAGE])))
    custody.collect_released()


every(60)(remove_untaken)
