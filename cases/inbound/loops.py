"""Keeping out the mails with which a mailbox and another program would answer each other for ever."""

import re
from datetime import timedelta
from uuid import UUID

from django.db.models import Max

from cases.inbound import deliveries
from cases.inbound.mails import Mail, case_among
from cases.inbound.mapping import Ignored, NotDelivered
from cases.inbound.models import Delivery, Receiver
from kirto.api.policy import Ability
from kirto.engine.agent.inbound import Mailbox
from kirto.engine.entries import JobCreated
from kirto.ledger.store import chains
from kirto.notices.notifying import MAIL_MARK, notify
from kirto.record import steps_in

# One sender's answers that each follow the last within `QUICK` are taken for a loop past this many.
MAX_DEPTH = 20
QUICK = timedelta(minutes=15)
DAY = timedelta(days=1)
# A supplier may send a day's invoices at once, and a program that only answers seldom attaches anything.
TIMES_WITH_FILES = 10
# How many of the cases that took a sender's latest mails are asked whether they wrote back.
ASKED = 10


def check(mail: Mail, delivery: Delivery, mailbox: Mailbox) -> None:
    """Raises `NotDelivered`. It notes on `delivery` what later mails are judged by."""
    if mail.automatic:
        raise Ignored(f"It is {mail.automatic}.")
    id = mail.value["messageId"] or ""
    if sender := case_among([id]):
        delivery.answers = sender
        raise Ignored("A case of this workspace sent it.")
    if f".{MAIL_MARK}@" in id:
        raise Ignored("It is a notice from Kirto.")
    if mail.answers:
        reason = _too_deep(mail, delivery, mailbox, mail.answers)
    else:
        reason = _too_many(mail, delivery, mailbox)
    if reason:
        notify(
            "inbound.looping",
            f"The mailbox {mailbox.name} has refused mail that may be a loop",
            "/incidents/deliveries",
            who_may=Ability.OPERATE_CASES,
            body=reason,
            once=f"looping {mailbox.name} {delivery.received_at:%F}",
        )
        raise NotDelivered(reason)


def _too_deep(mail: Mail, delivery: Delivery, mailbox: Mailbox, case: UUID) -> str | None:
    quick = delivery.received_at - QUICK - timedelta(seconds=mailbox.every_seconds)
    before = deliveries.of_case(case).filter(status="delivered", received_at__gt=quick)
    before = before.filter(summary__startswith=f"{mail.value['from']}: ")
    delivery.depth = 1 + before.aggregate(depth=Max("depth", default=0))["depth"]
    if delivery.depth <= MAX_DEPTH:
        return None
    return f"More than {MAX_DEPTH} quick answers have followed one another, as in a loop."


def _too_many(mail: Mail, delivery: Delivery, mailbox: Mailbox) -> str | None:
    """For a program whose answers look like new mails. A sender to whom no case writes has no limit."""
    addresses = {mail.value["from"], mail.value["replyTo"]} - {None}
    # A help desk answers each time from another address, such as help+4711@example.com.
    sender = re.sub(r"\+[^@]*", "", mail.value["from"] or mail.value["replyTo"] or "")
    kind, most = "without", mailbox.daily_per_sender
    if mail.value["attachments"]:
        kind, most = "with", most * TIMES_WITH_FILES
    delivery.source = deliveries.fingerprint(mailbox, "sender", sender, kind)
    taken = Receiver.objects.filter(
        taken=True, delivery__source=delivery.source, delivery__received_at__gt=delivery.received_at - DAY
    )
    if not addresses or taken.values("delivery").distinct().count() < most:
        return None
    addresses.add(f"@{sender.rpartition('@')[2]}")
    latest = set(taken.order_by("-id").values_list("case", flat=True)[:ASKED])
    if not any(_wrote_to(case, addresses) for case in latest):
        return None
    return (
        f"Cases have taken {most:,} mails {kind} attachments from this sender within a day, and written back,"
        " as in a loop. If it is none, raise the mailbox's dailyPerSender and deliver the mail again."
    )


def _wrote_to(case: UUID, addresses: set[str]) -> bool:
    entries = (entry for _, step in steps_in(chains.page_of(str(case))) for entry in step)
    mails = (each for each in entries if isinstance(each, JobCreated) and each.type == "email:send")
    recipients = str([each.inputs.get(name) for each in mails for name in ("to", "cc", "bcc")]).lower()
    return any(address in recipients for address in addresses)
