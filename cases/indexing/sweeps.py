from django.db.models import Exists, OuterRef, Subquery

from cases.fields.models import Backfill, Borrower
from cases.indexing.backfill import backfill, refill
from cases.sweeper import PAGE, every, wake_seldom
from kirto.ledger.store.models import Chain
from modeler.models import Version
from modeler.pinning import STARTABLE


@every(2)
def _sweep_backfills() -> None:
    seen = Backfill.objects.filter(
        kind=OuterRef("kind"), definition=OuterRef("key"), version=OuterRef("number")
    )
    unseen = Version.objects.filter(~Exists(seen), latest=True, kind__in=STARTABLE)
    if newest := unseen.order_by("-pk").values_list("pk", flat=True).first():
        wake_seldom(backfill, newest)
    elif Backfill.objects.exclude(basis="").exists():
        wake_seldom(backfill)


@every(3)
def _sweep_borrowers() -> None:
    head = Subquery(Chain.objects.filter(id=OuterRef("chain")).values("seq"))
    for id, seq in Borrower.objects.exclude(seq=head).values_list("id", "seq")[:PAGE]:
        wake_seldom(refill, str(id), seq)
