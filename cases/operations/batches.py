"""One action on many cases or incidents. An item is marked in the transaction that acts on it, so none is
done twice, and a batch goes on from where it was after a crash."""

from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID, uuid4

from django.db import transaction

from cases.clock import now
from cases.errors import UnknownCase
from cases.models import Batch, BatchItem
from cases.operations import outcomes
from cases.operations.actions import ACTIONS, OperatorAction, Request
from cases.packing import pack, unpack
from cases.stepping.transaction import case_transaction
from cases.wakeups import PATIENCE, wakeup
from kirto.accounts.notices import announce
from kirto.engine import Refused
from kirto.engine.codec import UnknownKind
from kirto.engine.models import MissingDefinition
from kirto.engine.values import normalize
from kirto.ledger.links import Broken
from kirto.workspaces.rows import on_commit

MAX_ITEMS = 100_000
# After this many items, the batch goes to the back of the queue.
PAGE = 25
SOONEST, LATEST = timedelta(seconds=0.5), timedelta(minutes=5)

REFUSALS = (Refused, UnknownCase, MissingDefinition, Broken, UnknownKind)


def _packed(asked: OperatorAction) -> bytes:
    """The arguments that were given. The reason has a column of its own, which outlasts them."""
    names = {each.name for each in fields(OperatorAction)} - {"why"}
    return pack(normalize({name: value for name, value in asked.given().items() if name in names}))


def _unpacked(batch: Batch) -> OperatorAction:
    stored = unpack(batch.arguments)
    # Every number is unpacked as a decimal.
    numbers = {name: int(stored[name]) for name in ("node", "version") if name in stored}
    return OperatorAction(why=batch.why, **stored | numbers)


@transaction.atomic
def create(action: str, targets: Iterable[tuple[UUID, int | None]], asked: OperatorAction, by: str) -> Batch:
    at = now()
    batch = Batch.objects.create(
        id=uuid4(),
        action=action,
        arguments=_packed(asked),
        by=by,
        why=asked.why,
        created_at=at,
        wake_at=at + PATIENCE,
    )
    items = (BatchItem(batch=batch, case=case, incident=incident) for case, incident in targets)
    BatchItem.objects.bulk_create(items, batch_size=1000)
    on_commit(partial(run_batch.send, str(batch.id)))
    announce("batches")
    return batch


@wakeup("cases.tasks.run_batch")
def run_batch(id: str) -> None:
    batch = Batch.objects.filter(id=id).first()
    if batch is None:
        return
    if batch.finished_at:
        _follow(batch)
        return
    unfinished = Batch.objects.filter(id=id, finished_at=None)
    asked = _unpacked(batch)
    pending = batch.items.filter(status="pending")
    for item in pending.order_by("id")[:PAGE]:
        mine = pending.filter(id=item.id)
        try:
            with case_transaction(item.case) as tx:
                if mine.update(status="done"):
                    _act(batch.action, Request(tx, asked, batch.by, item.incident), item)
        except REFUSALS as error:
            mine.update(status="refused", detail=str(error))
    if pending.exists():
        unfinished.update(wake_at=now() + PATIENCE)
        run_batch.send(id)
    else:
        unfinished.update(finished_at=now(), wake_at=_next_look(batch), arguments=b"")
    announce("batches")


def _act(action: str, request: Request, item: BatchItem) -> None:
    state = request.tx.state
    nodes = [each.node for each in state.incidents.values() if item.incident in (None, each.id)]
    since = state.last_id
    ACTIONS[action].run(request)
    if action in outcomes.TRYING_AGAIN and nodes:
        outcome = outcomes.outcome_of(request.tx.state, nodes, since)
        BatchItem.objects.filter(id=item.id).update(outcome=outcome, nodes=nodes, since=since)


def _follow(batch: Batch) -> None:
    if outcomes.follow(batch):
        announce("batches")
    Batch.objects.filter(id=batch.id).update(wake_at=_next_look(batch))


def _next_look(batch: Batch) -> datetime | None:
    """The longer its calls have been under way, the less often they are looked at."""
    if not batch.items.filter(outcome="under way").exists():
        return None
    return now() + min(max((now() - batch.created_at) / 10, SOONEST), LATEST)
