"""One attempt to make a delivery into a message, by its connection as that is published now."""

import logging
from uuid import UUID

from django.db import transaction

from cases.clock import now
from cases.inbound import connections, deliveries, loops, mapping, replies, requests
from cases.inbound.mails import Mail
from cases.inbound.mapping import Ignored, NotDelivered, Scope
from cases.inbound.models import Delivery
from cases.messaging import messages
from cases.refusals import sentence
from cases.stepping import files
from cases.wakeups import PATIENCE, wakeup
from kirto.calls.stop_switches import stop_reason
from kirto.engine import Refused
from kirto.engine.agent.definitions import length_of
from kirto.engine.agent.inbound import Inbound, Mailbox
from kirto.engine.values.files import files_in
from kirto.files import custody
from kirto.files.models import Custody

log = logging.getLogger(__name__)


@wakeup("cases.tasks.dispatch_delivery", "calls")
def dispatch_delivery(id: str) -> None:
    if delivery := Delivery.objects.filter(id=UUID(id), status__in=Delivery.UNSETTLED, message=None).first():
        dispatch(delivery)


def dispatch(delivery: Delivery) -> None:
    """Call it outside any transaction."""
    if stopped := stop_reason(("connection", delivery.connection)):
        reason = f"It waits while {stopped}."
        deliveries.settle(delivery, delivery.status, reason=reason, wake_at=now() + PATIENCE)
        return
    connection = connections.named(delivery.connection)
    try:
        if connection is None or connection.type != delivery.type:
            raise NotDelivered(f"The {delivery.type} is no longer published.")
        if isinstance(connection, Mailbox):
            _mail(delivery, connection)
        else:
            _request(delivery, connection)
    except NotDelivered as error:
        deliveries.settle(delivery, error.status, reason=str(error))
    except Refused as error:
        deliveries.settle(delivery, "refused", reason=sentence(error))
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        # Unlike a store that is away, these would come again at each attempt, and nobody would see why.
        log.exception("The delivery %s could not be mapped", delivery.id)
        reason = f"Kirto failed on it ({type(error).__name__}). The server's log says more."
        deliveries.settle(delivery, "refused", reason=reason)


def _request(delivery: Delivery, webhook: Inbound) -> None:
    scope = requests.scope_of(delivery.headers, bytes(delivery.body or b""))
    _publish(delivery, webhook, _mapped(delivery, webhook, scope))


def _mail(delivery: Delivery, mailbox: Mailbox) -> None:
    if (
        delivery.status == "waiting"
        and delivery.answers
        and not replies.has_its_turn(delivery, delivery.answers)
    ):
        return
    mail = Mail(delivery, mailbox)
    delivery.summary, delivery.answers, scope = mail.summary, mail.answers, {"mail": mail.value}
    if mail.identity:
        _take_once(delivery, mailbox, *mail.identity)
    # Whoever delivers a mail again has seen why it was kept out.
    if not delivery.attempt and delivery.status == "received":
        loops.check(mail, delivery, mailbox)
    case = mail.answers if mailbox.reply else None
    if case and delivery.attempt and not replies.is_running(case):
        case = None
    variables = _mapped(delivery, mailbox, scope, as_reply=bool(case))
    if case and not replies.has_its_turn(delivery, case):
        replies.wait(delivery)
        return
    named, keeper = files_in(variables), f"{delivery.keeper} {delivery.attempt}"
    held = Custody.objects.filter(blob__in={file.sha256 for file in named}, uploader=keeper, message=None)
    try:
        mail.store(named, keeper)
        with files.sent_from(held):
            if case:
                replies.deliver(delivery, case, variables)
            else:
                _publish(delivery, mailbox, variables)
    finally:
        # While the attempt is open, another worker may be about to hand these on.
        if not deliveries.open_attempt(delivery).exists():
            custody.release(held)


def _mapped(delivery: Delivery, connection: Inbound, scope: Scope, as_reply: bool = False) -> Scope:
    """An `id` is used up last, so one that came with a useless event can come again with a useful one."""
    mapping.check_filter(connection, scope)
    name, key, variables = mapping.mapped(connection, scope, as_reply)
    if id := None if as_reply else mapping.text(connection, "id", scope):
        _take_once(delivery, connection, "id", id)
    delivery.name, delivery.key = name, key
    return variables


def _take_once(delivery: Delivery, connection: Inbound, *identity: str) -> None:
    """The first one may have been erased, so nothing of a repeat is kept."""
    if deliveries.claim(deliveries.fingerprint(connection, *identity), delivery.id) == delivery.id:
        return
    reason, delivery.summary = "It is a repeat of an earlier delivery.", ""
    with transaction.atomic():
        if deliveries.settle(delivery, "ignored", reason=reason, headers={}, body=None, sha256=""):
            custody.release(deliveries.original_of(delivery))
    raise Ignored(reason)


def _publish(delivery: Delivery, connection: Inbound, variables: Scope) -> None:
    ttl = length_of(connection.ttl)
    with transaction.atomic():
        if not deliveries.open_attempt(delivery).select_for_update().values("id"):
            return
        message, _ = messages.store(delivery.name, delivery.key, variables, delivery.sender, ttl, None)
        deliveries.settle(
            delivery, "waiting", message=message.id, reason="No case has taken the message yet."
        )
    try:
        messages.offer(message)
    except Refused as error:
        messages.refuse(message, error)
