"""The path of one input: lock the case, decide, append the link, write the rows, commit, then wake others.

Locks are taken in one order: this process's cached case, SQLite's turn, the chain's row, other rows.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TypeVar
from uuid import UUID

from django.db import transaction

from cases import logs, models
from cases.errors import Erased, UnknownCase
from cases.stepping.effects import MANY_WAITS, Effects
from cases.stepping.files import take_files, vetted
from cases.stepping.one_statement import NeedsLock, OneStatement
from cases.stepping.projections import Rows, project
from cases.stepping.state_cache import CachedCase, cache
from kirto.calls.stop_switches import ANY_SWITCH, Target, stop_reason
from kirto.database.sql import Session
from kirto.engine import Case, Models, Pin, Refused, State
from kirto.engine.entries import Entry
from kirto.engine.inputs import CompleteTask, Input, StartCase
from kirto.engine.state import Node
from kirto.ledger.links import CASE, Link, Tip
from kirto.ledger.signing import Head
from kirto.ledger.steps import seal_step
from kirto.ledger.store.chains import append_statements, keyring
from kirto.workspaces.rows import on_commit

# A case with a slower step takes its next ones on its own thread, where they delay no group.
SLOW_STEP_SECONDS = 0.1

UNCHANGED = "SELECT 1 FROM ledger_chain WHERE id = %s AND hash = %s"
# A cache is most often one link behind, so the last link comes with the head, unless it is in hand.
HEAD = (
    f"SELECT head.seq, head.hash, signature, erased, {ANY_SWITCH},"
    " outline, digest, salt, body FROM ledger_chain head"
    " LEFT JOIN ledger_link ON chain = id AND ledger_link.seq = head.seq AND head.seq = %s"
    f" WHERE id = %s AND purpose = '{CASE}'"
    " AND EXISTS (SELECT 1 FROM cases_case own WHERE own.id = %s AND own.workspace = %s)"
)

T = TypeVar("T")

# SQLite makes a waiting writer sleep and poll, which starves some. Here they queue.
_sqlite_turn = threading.Lock()


class CaseTransaction:
    """A case inside the transaction that has its lock."""

    def __init__(self, cached: CachedCase, session: Session, any_switches: bool) -> None:
        self.id, self.session, self.any_switches = cached.id, session, any_switches
        self.case = cached.case
        self.effects = Effects(self.id, session)
        self.effects.large = len(self.state.waits) > MANY_WAITS
        self._cached = cached
        self._link: Link | None = None

    @property
    def state(self) -> State:
        return self.case.state

    @property
    def seq(self) -> int:
        return self._cached.tip.seq

    def stop_reason(self, *also: Target, node: Node | None = None) -> str | None:
        """Why nothing may happen to this case now, if that is so. `also` are further switches to look at."""
        if self.state.case_suspended:
            return "the case is suspended"
        if node and self.state.suspender(node) is not None:
            return "this part of the case is suspended"
        if self.any_switches and self.state.definition:
            return stop_reason(("definition", self.state.definition.key), *also)
        return None

    def take(self, input: Input) -> list[Entry]:
        """Take one step and write it. Raises `Refused`, changing nothing."""
        if isinstance(input, CompleteTask) and (reason := self.stop_reason()):
            raise Refused(f"the task cannot be completed while {reason}")
        entries = self.decide(vetted(self.id, input))
        self.flush()
        return entries

    def decide(self, input: Input) -> list[Entry]:
        """As `take`, but the writes wait for `flush`, so that a worker can claim a new job among them."""
        entries = self._step(input)
        while self.effects.inputs:
            self._step(self.effects.inputs.popleft())
        return entries

    def _step(self, input: Input) -> list[Entry]:
        if self._link:
            self.flush()
        cached, before, last_id = self._cached, _summary(self.state), self.state.last_id
        try:
            entries = self.case.take(input)
            self._link = link = seal_step(cached.tip, input, entries, self.state.semantics)
        except Refused:
            raise
        except BaseException:
            cached.clear()
            raise
        cached.tip = Tip(link.seq, link.hash)
        cached.tail_bytes += len(link.body or b"")
        self.effects.large |= len(self.state.waits) > MANY_WAITS
        rows = Rows(self.effects, self.case, input, link.seq, last_id)
        if isinstance(input, StartCase):
            self.effects.topics.add("cases")
        else:
            self.effects.topics.add(f"case.{cached.chain}")
            if _summary(self.state) != before:
                _update_case_row(rows, ended=before[0] != self.state.status)
        take_files(self.id, self.session, link.body or b"", input, entries)
        project(rows, entries)
        return entries

    def flush(self) -> None:
        self.gather()
        self.session.flush()
        self._link = None
        for deferred in list(self.effects.deferred.values()):
            deferred.after_write()

    def gather(self) -> None:
        """Add the writes that were left to the last."""
        for deferred in list(self.effects.deferred.values()):
            deferred.before_write()
        if link := self._link:
            head = keyring().signer().sign_head(CASE, self._cached.chain, link)
            for statement in append_statements([link], head):
                self.session.write_raw(*statement)
            self._cached.keep_snapshot(self.session)


def _summary(state: State) -> tuple[object, ...]:
    return state.status, state.case_suspended, open_incidents(state), state.pins


def _update_case_row(rows: Rows, ended: bool) -> None:
    state = rows.state
    rows.update(
        models.Case,
        rows.case,
        status=state.status,
        suspended=state.case_suspended,
        open_incidents=open_incidents(state),
        version=own_pin(state).version,
        tasks_only=is_tasks_only(rows.models),
    )
    if ended:
        rows.update(models.Case, rows.case, ended_at=rows.at)
    rows.effects.topics.add("cases")


def open_incidents(state: State) -> int:
    return len(state.incidents) + (len(state.calls.open_questions()) if state.calls.abandoned else 0)


def is_tasks_only(models: Models) -> bool:
    """What a case calls is in the same record, so the strictest of its models decides."""
    runs = (pin for pin in models.pins if pin.kind in ("process", "case"))
    return any(models.definition(pin.kind, pin.key).settings.tasks_only for pin in runs)


def own_pin(state: State) -> Pin:
    return next(pin for pin in state.pins if pin.reference == state.definition)


def _catch_up(cached: CachedCase, session: Session, lock: bool) -> bool:
    """Bring the cached case to the stored head, and say whether any stop switch is on."""
    locking = " FOR UPDATE OF head" if lock and session.postgres else ""
    workspace = cached.workspace
    rows = session.query(HEAD + locking, workspace, cached.tip.seq + 1, cached.chain, cached.id, workspace)
    if not rows:
        raise UnknownCase(cached.id)
    seq, hash, signature, erased, any_switches, outline, body_digest, salt, body = rows[0]
    if erased:
        cached.clear()
        raise Erased(cached.id)
    last = Link(seq, outline, body_digest, hash, salt, body) if outline else None
    cached.advance(Head(CASE, cached.chain, seq, hash, signature), last)
    cached.contended |= bool(any_switches)
    return bool(any_switches)


@contextmanager
def case_transaction(id: UUID, new: bool = False) -> Iterator[CaseTransaction]:
    """One transaction in which nobody else steps the case."""
    session = Session()
    outermost = not session.db.in_atomic_block
    turn = _sqlite_turn if outermost and not session.postgres else nullcontext()
    with logs.about(id), cache.use(id, wait=outermost) as cached, turn:
        tip = None
        try:
            with transaction.atomic():
                if new:
                    cached.clear()
                any_switches = new or _catch_up(cached, session, lock=True)
                tx, tip = CaseTransaction(cached, session, any_switches), cached.tip
                yield tx
                tx.flush()
        except BaseException:
            if tip is not None and cached.tip is not tip:
                cached.clear()
            raise
    on_commit(tx.effects.tell_others, robust=True)


def step_optimistically(
    id: UUID, work: Callable[[CaseTransaction], T], new: bool = False, stale: bool = False
) -> T:
    """As `case_transaction`, but quicker for a new case, or for the worker that took the case's last step.

    The step is decided on the cached state. One statement then locks the case and writes, provided that the
    head is still the cached one and no stop switch is on. Otherwise `work` runs again, under the lock; so it
    may write only through its session. With `stale`, the cache is first brought up to date, without a lock.
    """
    session = OneStatement()
    if session.postgres and not session.db.in_atomic_block:
        with suppress(NeedsLock):
            with logs.about(id), cache.use(id, wait=True) as cached:
                if stale and not cached.contended:
                    _catch_up(cached, Session(), lock=False)
                tx = CaseTransaction(cached, session, any_switches=False)
                if (cached.tip.seq == 0) != new or cached.contended or tx.effects.large:
                    raise NeedsLock
                result = _in_one_statement(cached, session, tx, work)
            tx.effects.tell_others()
            return result
    with case_transaction(id, new) as tx:
        return work(tx)


def _in_one_statement(
    cached: CachedCase, session: OneStatement, tx: CaseTransaction, work: Callable[[CaseTransaction], T]
) -> T:
    tip = cached.tip
    results: list[T] = []

    def step() -> Iterator[None]:
        began = time.perf_counter()
        if tip.seq:
            session.finds(UNCHANGED, cached.chain, tip.hash)
        results.append(work(tx))
        cached.contended = time.perf_counter() - began > SLOW_STEP_SECONDS
        if tx.effects.large:
            raise NeedsLock
        yield
        tx.gather()
        yield

    try:
        session.commit(step(), alone=tip.seq == 0)
        return results[0]
    except BaseException:
        if cached.tip is not tip:
            cached.clear()
        cached.contended = True
        raise


@contextmanager
def reading(id: UUID) -> Iterator[Case]:
    """The case as it stands. It is shared: neither change it nor keep it."""
    session = Session()
    with cache.use(id, wait=not session.db.in_atomic_block) as cached:
        _catch_up(cached, session, lock=False)
        yield cached.case


def load(id: UUID) -> Case:
    """A copy of the case as it stands, for the caller to keep or to try inputs on."""
    with reading(id) as case:
        return Case(case.models.sources, case.snapshot())


def submit(id: UUID, input: Input) -> list[Entry]:
    with case_transaction(id) as tx:
        return tx.take(input)
