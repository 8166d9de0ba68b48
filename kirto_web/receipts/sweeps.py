from datetime import timedelta

from cases.clock import now
from cases.sweeper import PERIODIC
from kirto_web.receipts.models import Receipt

KEPT = timedelta(days=1)


def forget_old_receipts() -> None:
    Receipt.objects.filter(received_at__lt=now() - KEPT).delete()


PERIODIC.append((600, forget_old_receipts))
