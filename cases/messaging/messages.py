"""Messages: each goes to the oldest subscription with its name and key, or else starts a case, or else waits.

Invariants
- A message is marked as correlated in the transaction that delivers it, so it is delivered once.
- A message may go to any subscription that opened before it expired, however late the delivery.
- A message that every start refuses for its business key is settled as refused. Its sender is told, or
  else the administration record is.
- A start message whose key a running case holds waits its turn, for as long as it lives.
- A message whose taker is suspended does not expire.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import NamedTuple
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from cases.clock import now
from cases.errors import Duplicate, UnusableKey
from cases.messaging import case_causes, causes, start_keys, starts
from cases.models import Message, Subscription, digest, row_id
from cases.packing import pack, unpack
from cases.refusals import sentence
from cases.stepping import files
from cases.stepping.transaction import case_transaction
from cases.suspension import not_suspended
from cases.wakeups import RECHECK, wakeup
from kirto import workspaces
from kirto.calls.stop_switches import stop_reason
from kirto.engine import Refused
from kirto.engine.guards.answers import without_verdicts
from kirto.engine.inputs import DeliverMessage
from kirto.engine.values import Value
from kirto.workspaces.rows import on_commit

DEFAULT_TTL = timedelta(hours=1)
MAX_TTL = timedelta(days=366)
# How long after its expiry a repeat of a message is still recognised.
REMEMBERED = timedelta(days=7)
# The sweeper leaves a new message to its publisher for this long.
GRACE = timedelta(seconds=2)

_SETTLED = {"key": None, "variables": b"", "cause": None}
_IDS = UUID("0b5f0d0e-6f0c-4c53-9a57-6b6972746f31")


class Outcome(NamedTuple):
    """With neither `cases` nor a `refusal`, the message has expired. The `holder` has its business key."""

    cases: Sequence[UUID] = ()
    refusal: str = ""
    holder: UUID | None = None


# Each is called in the transaction that settles a message.
FOLLOWERS: list[Callable[[Message, Outcome], None]] = []


def _settled(message: Message, outcome: Outcome) -> None:
    for follow in FOLLOWERS:
        follow(message, outcome)


@transaction.atomic
def store(
    name: str,
    key: str | None,
    variables: dict[str, Value],
    by: str,
    ttl: timedelta,
    id: str | None,
    cause: causes.Cause | None = None,
) -> tuple[Message, bool]:
    """The message, and whether it is new. The same `id` with the same name and key is the same message.

    One that was refused was never taken, so its repeat is judged afresh.
    """
    at, address = now(), digest("message", name, key)
    fields = {
        "name": name,
        "key": key,
        "variables": pack(variables),
        "cause": cause and causes.encode(cause),
        "address": address,
        "sender": by,
        "status": "waiting",
        "published_at": at,
        "expires_at": at + ttl,
        "wake_at": at + GRACE,
    }
    message, new = Message.objects.get_or_create(
        id=uuid4() if id is None else row_id(_IDS, digest(address, id, *workspaces.qualifier())),
        defaults=fields,
    )
    if message.status == "refused":
        refused = Message.objects.filter(id=message.id, status="refused")
        new = bool(refused.update(**fields, case=None, refusal=None, held=False))
        message.refresh_from_db()
    if new:
        files.keep_for([message.id], by, variables)
    return message, new


def publish(
    name: str,
    key: str | None,
    variables: dict[str, Value],
    by: str,
    ttl: timedelta = DEFAULT_TTL,
    id: str | None = None,
) -> Message:
    message, new = store(name, key, variables, by, ttl, id)
    if new:
        offer(message)
        message.refresh_from_db()
    return message


def offer(message: Message) -> None:
    """Correlate a message that was just stored."""
    serve_messages.run(message.address)
    _correlate(message.id, fresh=True)


def _subscribers(address: str) -> QuerySet[Subscription]:
    return Subscription.objects.filter(Q(address=address) | Q(fallback=address)).order_by(
        "created_at", "wait"
    )


@wakeup("cases.tasks.serve_messages")
def serve_messages(address: str) -> None:
    """Give the messages that wait at an address, oldest first, to the subscriptions that are open there."""
    while subscription := _subscribers(address).filter(not_suspended()).first():
        alive = Q(expires_at__gte=subscription.created_at) | Q(held=True)
        message = (
            Message.objects.filter(alive, status="waiting", address=address).order_by("published_at").first()
        )
        if message is None or not _deliver(message, subscription):
            return


@wakeup("cases.tasks.correlate_message")
def correlate_message(id: str) -> None:
    _correlate(UUID(id))


def _correlate(id: UUID, fresh: bool = False) -> None:
    """Settle one message if that can be done now. A `fresh` one is in time for any open subscription."""
    while message := Message.objects.filter(id=id, status="waiting").first():
        subscribers = _subscribers(message.address)
        if not fresh and not message.held:
            subscribers = subscribers.filter(created_at__lte=message.expires_at)
        subscription = subscribers.filter(not_suspended()).first()
        if subscription and _deliver(message, subscription):
            continue
        waiting = Message.objects.filter(id=id, status="waiting")
        beginnings = [] if subscribers.exists() else starts.listening("message", message.name)
        if subscribers.exists() or any(
            stop_reason(("definition", start.definition.key)) for start in beginnings
        ):
            waiting.update(held=True, wake_at=now() + RECHECK)
        elif beginnings and _start(message, beginnings, sender_waits=fresh):
            pass
        elif message.held:
            # Its time to live starts over, for a case that subscribes again once it has resumed.
            expires_at = now() + (message.expires_at - message.published_at)
            waiting.update(held=False, expires_at=expires_at, wake_at=expires_at)
        elif message.expires_at <= now():
            _end(message, "expired")
        elif beginnings:
            # The end of the case that has its key wakes it. This is in case that wake-up is lost.
            waiting.update(wake_at=min(message.expires_at, now() + RECHECK))
        else:
            waiting.update(wake_at=message.expires_at)
        return


@transaction.atomic
def _end(message: Message, status: str, refusal: str | None = None) -> None:
    waiting = Message.objects.filter(id=message.id, status="waiting")
    if waiting.update(status=status, refusal=refusal, **_SETTLED, wake_at=now() + REMEMBERED):
        _settled(message, Outcome(refusal=refusal or ""))


def refuse(message: Message, error: Refused) -> None:
    """For one that no case can take, such as one that is too large."""
    _end(message, "refused", sentence(error))


def _cause_of(message: Message) -> causes.Cause:
    return causes.decode(message.cause) if message.cause else causes.OUTSIDE


def _take(message: Message, case: UUID) -> bool:
    forget_at = max(now(), message.expires_at) + REMEMBERED
    waiting = Message.objects.filter(id=message.id, status="waiting")
    return bool(waiting.update(status="correlated", case=case, **_SETTLED, wake_at=forget_at))


def _deliver(message: Message, subscription: Subscription) -> bool:
    """False if the case is suspended. Losing the message or the subscription to another is no failure."""
    with case_transaction(subscription.case_id) as tx:
        if tx.stop_reason():
            return False
        if subscription.wait not in tx.state.waits:
            Subscription.objects.filter(id=subscription.id).delete()
        elif _take(message, tx.id):
            _settled(message, Outcome([tx.id]))
            cause, variables = _cause_of(message), unpack(message.variables)
            nodes = [tx.state.waits[subscription.wait].node]
            case_causes.heard(tx.id, tx.state, nodes, cause)
            arrival = DeliverMessage(subscription.wait, variables, cause.fault(), at=now(), by=message.sender)
            with files.from_message(message.id, variables):
                tx.take(without_verdicts(arrival, tx.case, nodes))
    return True


@transaction.atomic
def _start(message: Message, beginnings: list[starts.Beginning], sender_waits: bool) -> bool:
    """False if the message must wait for its key."""
    keyed = [each for each in beginnings if start_keys.applies(each.definition, message.key)]
    oldest = first_in_line([message.address]) if keyed == beginnings else None
    if oldest and oldest.published_at < message.published_at:
        on_commit(partial(correlate_message.send, str(oldest.id)))
        return False
    deadline = None if sender_waits or message.held else message.expires_at
    free: dict[UUID, starts.Beginning] = {}
    refusals: list[tuple[Duplicate | UnusableKey, starts.Beginning]] = []
    for id, beginning in ((uuid4(), each) for each in beginnings):
        taken = beginning in keyed and start_keys.hold(beginning.definition, message.key or "", id, deadline)
        if taken:
            refusals.append((taken, beginning))
        else:
            free[id] = beginning
    if not free:
        return False
    if not _take(message, next(iter(free))):
        transaction.set_rollback(True)
        return True
    started: list[UUID] = []
    variables = unpack(message.variables)
    with files.from_message(message.id, variables):
        for id, beginning in free.items():
            try:
                starts.start(beginning, id, variables, message.sender, message.key, _cause_of(message))
                started.append(id)
            except (Duplicate, UnusableKey) as refusal:
                refusals.append((refusal, beginning))
                start_keys.release(id)
    if started:
        _settled(message, Outcome(started))
    if not refusals:
        return True
    row, first = Message.objects.filter(id=message.id), refusals[0][0]
    if started:
        row.update(case=started[0])
    else:
        # The address is a plain digest of the key, and the key may be that of an erased case.
        holder = first.case if isinstance(first, Duplicate) else None
        row.update(status="refused", refusal=sentence(first), case=holder, address="")
        _settled(message, Outcome((), sentence(first), holder))
    for reason, beginning in refusals if started or not sender_waits else ():
        starts.record_refusal(reason, beginning.definition, "message", message.sender)
    return True


def first_in_line(addresses: list[str]) -> Message | None:
    """The oldest message that still waits at one of these addresses."""
    alive = Message.objects.filter(status="waiting", address__in=addresses, expires_at__gt=now())
    return alive.order_by("published_at").first()


def deliverable() -> list[str]:
    """Addresses at which a message and a subscription both wait, because a wake-up was lost."""
    open_ = Subscription.objects.filter(not_suspended())
    matched = Exists(open_.filter(address=OuterRef("address"))) | Exists(
        open_.filter(fallback=OuterRef("address"))
    )
    waiting = Message.objects.filter(matched, status="waiting", published_at__lt=now() - GRACE)
    return list(waiting.values_list("address", flat=True).distinct()[:500])
