"""The outbox: the cases, messages and signals that a step asked for. Each item has its effect once."""

from contextlib import suppress
from functools import partial
from uuid import UUID, uuid4

from django.db import transaction
from msgspec.structs import replace

from cases.clock import now
from cases.errors import WrongStart
from cases.messaging import case_causes, messages, starts
from cases.messaging import outbox_items as items
from cases.models import Case, OutboxItem, SentSignal, Subscription, digest, row_id
from cases.packing import pack, unpack
from cases.stepping import files
from cases.stepping.business_keys import keyed, latest_of
from cases.stepping.new_case import begin
from cases.stepping.transaction import case_transaction
from cases.wakeups import PATIENCE, RECHECK, wakeup
from kirto import workspaces
from kirto.calls.stop_switches import stop_reason
from kirto.engine import Refused
from kirto.engine.guards.answers import without_verdicts
from kirto.engine.inputs import DeliverSignal, StartCase
from kirto.engine.values import Value
from kirto.workspaces.rows import on_commit

# A signal's first receivers are woken at once, and the rest by the sweeper, a page at a time.
WOKEN_AT_ONCE = 50

_SIGNALS = UUID("5d1c8e52-3b7a-4a0e-8c19-6b6972746f32")


@transaction.atomic
def send_signal(name: str, variables: dict[str, Value], by: str, id: str | None = None) -> int:
    """Signal every case that waits for it now, and start those that begin with it. Says how many.

    A signal that would only start cases whose business keys refuse it raises the first such refusal.
    """
    at = now()
    sent, new = SentSignal.objects.get_or_create(
        id=uuid4() if id is None else row_id(_SIGNALS, digest(name, id, *workspaces.qualifier())),
        defaults={"sent_at": at, "cases": 0},
    )
    if new:
        sent.cases = _fan_out(items.Broadcast(by, pack(variables), name, at), None)
        sent.save()
        beginnings = starts.listening("signal", name)
        if beginnings and len(beginnings) == sent.cases:
            first, *others = (starts.key_refusal(beginning, variables) for beginning in beginnings)
            if first and all(others):
                raise first
    return sent.cases


def _fan_out(signal: items.Broadcast, sender: UUID | None) -> int:
    listening = Subscription.objects.filter(
        address=digest("signal", signal.name, None), created_at__lte=signal.at
    )
    receivers = set(listening.values_list("case", flat=True)) - {sender}
    at = now()

    def row(case: UUID | None, item: items.Item) -> OutboxItem:
        return OutboxItem(id=uuid4(), case=case, content=items.encode(item), created_at=at, wake_at=at)

    by, variables, cause = signal.by, signal.variables, signal.cause
    rows = [
        row(None, items.StartBySignal(by, variables, start.definition, start.element, cause=cause))
        for start in starts.listening("signal", signal.name)
    ] + [row(case, items.SignalCase(by, variables, signal.name, cause=cause)) for case in receivers]
    for each in rows[:WOKEN_AT_ONCE]:
        each.wake_at = at + PATIENCE
        on_commit(partial(deliver_item.send, str(each.id)))
    OutboxItem.objects.bulk_create(rows, batch_size=500)
    files.keep_for([each.id for each in rows], by, unpack(variables))
    return len(rows)


@wakeup("cases.tasks.run_errand")
def deliver_item(id: str) -> None:
    row = OutboxItem.objects.filter(id=id).first()
    if row is None:
        return
    item = items.decode(row.content)
    if _is_suspended(row, item):
        OutboxItem.objects.filter(id=id).update(wake_at=now() + RECHECK)
    elif isinstance(item, items.SignalCase):
        assert row.case is not None
        _signal_case(row.case, row.id, item)
    else:
        with transaction.atomic():
            if OutboxItem.objects.filter(id=id).delete()[0]:
                _carry_out(row, item)


def _is_suspended(row: OutboxItem, item: items.Item) -> bool:
    definitions = (
        [item.definition.key] if isinstance(item, items.StartRequested | items.StartBySignal) else []
    )
    if case := Case.objects.filter(id=row.case).first() if row.case else None:
        if case.suspended and case.status == "running":
            return True
        definitions.append(case.definition)
    return stop_reason(*(("definition", key) for key in definitions)) is not None


def _carry_out(row: OutboxItem, item: items.Item) -> None:
    variables = unpack(item.variables)
    # A signal was counted as a whole, when it was sent.
    cause = item.cause if isinstance(item, items.StartBySignal) else item.cause.counted(now())
    if isinstance(item, items.StartRequested):
        assert row.case is not None
        start = StartCase(
            str(row.id), item.definition, item.pins, variables, item.business_key, at=now(), by=item.by
        )
        with starts.refusals_recorded(item.definition, "call", f"case {row.case}"), transaction.atomic():
            start, claim = keyed(start, latest_of(item.definition), inherited=True)
            with files.sent_from(files.custody_of(row.case)):
                begin(starts.caused(start, cause), parent=row.case, claim=claim)
    elif isinstance(item, items.StartBySignal):
        # A version published since the signal was sent may no longer begin with it.
        with suppress(WrongStart), starts.refusals_recorded(item.definition, "signal", item.by):
            beginning = starts.Beginning(item.definition, item.element)
            with files.from_message(row.id, variables):
                starts.start(beginning, row.id, variables, item.by, cause=cause)
    elif isinstance(item, items.Broadcast):
        _fan_out(replace(item, cause=cause), row.case)
    elif isinstance(item, items.Publish):
        message, _ = messages.store(
            item.name, item.key, variables, item.by, messages.DEFAULT_TTL, str(row.id), cause
        )
        on_commit(partial(messages.correlate_message.send, str(message.id)))


def _signal_case(case: UUID, row: UUID, item: items.SignalCase) -> None:
    with case_transaction(case) as tx:
        if tx.stop_reason() or not OutboxItem.objects.filter(id=row).delete()[0]:
            return
        # The case may have stopped listening since the signal was sent.
        if nodes := [tx.state.waits[id].node for id in tx.state.topics.get(f"signal {item.name}", ())]:
            with suppress(Refused):
                case_causes.heard(case, tx.state, nodes, item.cause)
                signal = DeliverSignal(
                    item.name, unpack(item.variables), item.cause.fault(), at=now(), by=item.by
                )
                with files.from_message(row, signal.variables):
                    tx.take(without_verdicts(signal, tx.case, nodes))
