"""The life of a delivery's row: it is kept once, settled, delivered again, and forgotten.

Invariants
- A delivery and its fingerprint are written together, and before the sender is answered or a mailbox's
  position moves on. So nothing is lost, and a repeat is known however late it comes.
- An attempt has its effect in the transaction that locks the row and finds that attempt still open.
- Locks are taken in one order: a case, a message, a delivery, the bytes of files.
"""

from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils.crypto import salted_hmac

from cases.clock import now
from cases.inbound.models import Delivery, Fingerprint, Receiver
from cases.messaging.messages import Outcome
from cases.models import Case, Message, digest
from cases.wakeups import RECHECK
from kirto import workspaces
from kirto.accounts import administration, notices
from kirto.engine import Refused
from kirto.engine.agent.inbound import Inbound
from kirto.files import custody
from kirto.files.models import Custody

TOPIC = "inbound"
PAGE = 500


def fingerprint(connection: Inbound, *parts: str | None) -> UUID:
    named = digest(workspaces.current(), connection.name, *parts)
    return UUID(bytes=salted_hmac("kirto.inbound", named, algorithm="sha256").digest()[:16])


def claim(mark: UUID, delivery: UUID) -> UUID:
    """The delivery that has this fingerprint. If that is an earlier one, it counts a repeat."""
    first = Fingerprint.objects.get_or_create(id=mark, defaults={"delivery": delivery})[0].delivery
    if first != delivery:
        Delivery.objects.filter(id=first).update(repeats=F("repeats") + 1)
    return first


@transaction.atomic
def keep(connection: Inbound, mark: UUID, refusal: str = "", **payload: Any) -> tuple[UUID, Delivery | None]:
    """The id of the delivery with this fingerprint, and its row if it is new."""
    id, at = uuid4(), now()
    notices.announce(TOPIC)
    if (first := claim(mark, id)) != id:
        return first, None
    return id, Delivery.objects.create(
        id=id,
        connection=connection.name,
        type=connection.type,
        status="refused" if refusal else "received",
        reason=refusal,
        received_at=at,
        tried_at=at,
        # Whoever kept it goes on to map it. This is for a crash in between.
        wake_at=None if refusal else at + RECHECK / 4,
        **payload,
    )


def open_attempt(delivery: Delivery) -> QuerySet[Delivery]:
    """Its row, for as long as no other worker has finished the attempt that `delivery` was read in."""
    same = Delivery.objects.filter(id=delivery.id, attempt=delivery.attempt)
    return same.filter(status__in=Delivery.UNSETTLED, message=None)


def settle(delivery: Delivery, status: str, **more: Any) -> bool:
    """Ends the attempt, with what it has found out. False if another worker has ended it."""
    names = ("summary", "name", "key", "answers", "depth", "source")
    found = {name: getattr(delivery, name) for name in names}
    notices.announce(TOPIC)
    return bool(
        open_attempt(delivery).update(status=status, **found, **{"reason": "", "wake_at": None, **more})
    )


def follow_message(message: Message, outcome: Outcome) -> None:
    if not message.sender.startswith(("(webhook ", "(mailbox ")):
        return
    row = Delivery.objects.select_for_update().filter(message=message.id)
    if (id := row.values_list("id", flat=True).first()) is None:
        return
    if outcome.cases:
        row.update(status="delivered", reason="")
    elif outcome.refusal:
        row.update(status="refused", reason=outcome.refusal)
    else:
        row.update(
            status="expired", reason="No case waited for this message in time, and none starts with it."
        )
    cases = outcome.cases or filter(None, [outcome.holder])
    Receiver.objects.bulk_create(
        Receiver(delivery_id=id, case=case, taken=bool(outcome.cases)) for case in cases
    )
    notices.announce(TOPIC)


def obstacle(delivery: Delivery) -> str | None:
    """Why it cannot be delivered again, if it cannot."""
    if delivery.status in Delivery.UNSETTLED:
        return "it is still on its way"
    if not delivery.is_kept:
        return "what came was not kept"
    took = [each.case for each in delivery.receivers.all() if each.taken]
    if took and Case.objects.filter(id__in=took).exclude(status="cancelled").exists():
        return "a case has taken it, and was not cancelled"
    return None


@transaction.atomic
def reopen(id: UUID, by: str) -> None:
    delivery = Delivery.objects.select_for_update().get(id=id)
    if why := obstacle(delivery):
        raise Refused(f"it cannot be delivered again, as {why}")
    administration.record("delivery.repeated", by, delivery=str(id), connection=delivery.connection)
    fresh = {"status": "received", "reason": "", "name": "", "key": None, "message": None}
    at = now()
    Delivery.objects.filter(id=id).update(
        **fresh, attempt=F("attempt") + 1, tried_at=at, wake_at=at + RECHECK / 4
    )
    notices.announce(TOPIC)


def original_of(delivery: Delivery) -> QuerySet[Custody]:
    return Custody.objects.filter(blob=delivery.sha256, uploader=delivery.keeper)


@transaction.atomic
def forget(rows: QuerySet[Delivery]) -> int:
    """Deletes them with their files, and with their messages that still wait."""
    Message.objects.filter(id__in=rows.values("message"), status="waiting").delete()
    found = list(rows.select_for_update().only("id", "sha256"))
    for mail in (each for each in found if each.sha256):
        # A worker that died may have left its attempt's attachments behind.
        left = Q(expires_at__isnull=False, uploader__startswith=mail.keeper)
        custody.release(original_of(mail) | Custody.objects.filter(left))
    if found:
        Delivery.objects.filter(id__in=[each.id for each in found]).delete()
        notices.announce(TOPIC)
    return len(found)


def of_case(case: UUID) -> QuerySet[Delivery]:
    reached = list(Receiver.objects.filter(case=case).values_list("delivery", flat=True))
    return Delivery.objects.filter(Q(id__in=reached) | Q(answers=case))


def forget_old() -> None:
    old = Delivery.objects.filter(tried_at__lt=now() - timedelta(days=settings.KIRTO_DELIVERY_DAYS))
    settled = old.exclude(status__in=Delivery.UNSETTLED)
    while forget(settled.filter(id__in=list(settled.values_list("id", flat=True)[:PAGE]))) == PAGE:
        pass
