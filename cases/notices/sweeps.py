from datetime import timedelta

from django.utils import timezone

from cases.notices.addressing import address_new
from cases.notices.sending import wake_for_due
from cases.sweeper import every, when_due
from kirto.notices.models import Notice

KEPT = timedelta(days=90)


# A new notice is due at once, whatever the clock of the server that left it says.
@when_due("notices_notice WHERE audience IS NOT NULL AND '2000-01-01'")
def _sweep_new() -> None:
    address_new()
    wake_for_due()


when_due("notices_copy WHERE wake_at")(wake_for_due)


@every(3600)
def _forget_old() -> None:
    Notice.objects.filter(created__lt=timezone.now() - KEPT).delete()
