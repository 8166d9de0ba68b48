"""Writes this process's chain and moves the budget counters, in group commits on one thread.

A call waits for `admit`, which spends its permit, reserves its budgets and records it in one transaction, so
nothing leaves unrecorded and the database decides between processes. `settle` does not wait. Whatever
arrives during one commit shares the next. After a failed commit the writer begins a new chain,
because it cannot know how far the old one got.
"""

import asyncio
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from django.db import connection, transaction
from msgspec.structs import replace

from kirto.accounts.notices import announce_now
from kirto.database.text import escape
from kirto.gate.budgets import Counter, Reservation, from_money
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.spend.bounds import Grant, Output
from kirto.gate.trail import records, spent_permits
from kirto.gate.trail.counters import Counters
from kirto.gate.trail.pacing import Pacer
from kirto.gate.trail.records import PURPOSE, CallDecided, CallSettled
from kirto.gate.trail.tallies import Tallies
from kirto.gate.value_budgets import Draw
from kirto.ledger.links import Link, Tip, origin, seal
from kirto.ledger.store import chains

BATCH = 200
# Nobody waits for a closing record, so it waits this long for a commit to share.
LINGER_SECONDS = 0.02
RETRY_SECONDS = 1
CLOSING_SECONDS = 30

log = logging.getLogger(__name__)


def new_id() -> str:
    """Ids sort by time, which keeps the indexes on them compact."""
    return f"{time.time_ns() // 10**6:012x}{os.urandom(10).hex()}"


def least_id(at: datetime) -> str:
    """Sorts before the id of every call since then, and after all earlier ones."""
    return f"{max(int(at.timestamp() * 1000), 0):012x}"


@dataclass(slots=True)
class Needs:
    """What a call uses up."""

    permit: spent_permits.Presentation | None = None
    reservations: Sequence[Reservation] = ()
    draws: Sequence[Draw] = ()
    # Of a model call, whose reservations can shrink to what is left.
    output: Output | None = None


@dataclass(slots=True)
class Admission:
    record: CallDecided
    needs: Needs
    # A refusal from a stage after the budget: the budget is then checked, but not drawn on.
    refusal: Refusal | None
    answer: "asyncio.Future[Refusal | Grant]"


@dataclass(slots=True)
class Settlement:
    decided: CallDecided
    record: CallSettled
    corrections: dict[Counter, int] = field(default_factory=dict)
    # The draws of a write that is known not to have happened.
    returned: Sequence[Draw] = ()


class TrailWriter:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queue: deque[Admission | Settlement] = deque()
        self._wake = threading.Event()
        self._pacer = Pacer(self._queue.__len__, self._wake.set)
        self._stopping = False
        self._begin_chain()
        self._thread = threading.Thread(target=self._run, name="gate-trail", daemon=True)
        self._thread.start()

    async def admit(self, record: CallDecided, needs: Needs, refusal: Refusal | None) -> Refusal | Grant:
        """Returns once the decision is committed."""
        answer: asyncio.Future[Refusal | Grant] = self._loop.create_future()
        self._queue.append(Admission(record, needs, refusal, answer))
        self._pacer.call_waits()
        return await answer

    def settle(self, settlement: Settlement) -> None:
        self._queue.append(settlement)
        self._pacer.within(LINGER_SECONDS)

    def close(self) -> None:
        """Blocks until what is queued is written."""
        self._stopping = True
        self._wake.set()
        self._thread.join(CLOSING_SECONDS)

    def _begin_chain(self) -> None:
        self._chain = f"gate-{new_id()}"
        self._tip: Tip | Link = origin(PURPOSE, self._chain)

    def _run(self) -> None:
        while self._queue or not self._stopping:
            if not self._stopping:
                self._wake.wait()
                self._wake.clear()
            waiting = [self._queue.popleft() for _ in range(len(self._queue))]
            for start in range(0, len(waiting), BATCH):
                self._write(waiting[start : start + BATCH])
        connection.close()

    def _write(self, batch: list[Admission | Settlement]) -> None:
        admissions = [item for item in batch if isinstance(item, Admission)]
        answers: list[Refusal | Grant] | None = None
        # The second attempt is for a connection that the database closed while Gate was idle.
        for _ in range(2):
            try:
                answers = self._commit(batch)
                break
            except Exception:
                log.exception("Gate cannot write its trail")
                connection.close()
                self._begin_chain()
        if answers is None:
            failure = Refusal(Reason.GATE_UNAVAILABLE, "Gate cannot write its trail, so no call may leave")
            answers = [failure] * len(admissions)
            if not self._stopping:
                self._queue.extend(item for item in batch if isinstance(item, Settlement))
                self._loop.call_soon_threadsafe(self._pacer.within, RETRY_SECONDS)
        if admissions and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(_answer, admissions, answers)
        for name in {
            (item.decided if isinstance(item, Settlement) else item.record).workspace for item in batch
        }:
            announce_now("gate", name)

    def _commit(self, batch: list[Admission | Settlement]) -> list[Refusal | Grant]:
        signer, now = chains.keyring().signer(), datetime.now(UTC)
        tip = self._tip
        links: list[Link] = []
        entries: list[tuple[str | int | None, ...]] = []
        with transaction.atomic(), connection.cursor() as cursor:
            answers = _draw(cursor, batch)
            decisions = iter(answers)
            for item in batch:
                record: CallDecided | CallSettled = item.record
                if isinstance(item, Admission):
                    decided = record = _as_decided(item.record, next(decisions))
                    state: str = decided.verdict
                else:
                    decided, state = item.decided, item.record.outcome
                tip = seal(tip, now, [type(record).__name__], records.encode(record))
                links.append(tip)
                entries.append((record.id, state, *_searched_by(decided, record)))
            heads = [signer.sign_head(PURPOSE, self._chain, link) for link in links]
            chains.append(links, heads[-1])
            cursor.executemany(
                "INSERT INTO gate_trailentry (chain, seq, signature, call, state, hop, key, case_id, routine,"
                " findings, workspace, agent, target, cost, shadowed)"
                " VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
                [
                    (head.chain, head.seq, head.signature, *entry)
                    for head, entry in zip(heads, entries, strict=True)
                ],
            )
        self._tip = tip
        return answers


def _searched_by(decided: CallDecided, record: CallDecided | CallSettled) -> tuple[str | int | None, ...]:
    cost = record.cost if isinstance(record, CallSettled) else None
    return (
        decided.hop,
        decided.key,
        decided.claim.case or None,
        decided.routine,
        bool(record.findings),
        decided.workspace,
        escape(decided.agent),
        escape(decided.target),
        None if cost is None else from_money(cost),
        bool(decided.shadows),
    )


def _answer(admissions: list[Admission], answers: list[Refusal | Grant]) -> None:
    for admission, answer in zip(admissions, answers, strict=True):
        if not admission.answer.done():
            admission.answer.set_result(answer)


def _as_decided(record: CallDecided, decision: Refusal | Grant) -> CallDecided:
    if isinstance(decision, Grant):
        if decision.bound is None:
            return record
        digest = sha256(bytes.fromhex(record.salt) + decision.body).hexdigest()
        return replace(record, bound=decision.bound, changed=True, digest=digest)
    return replace(
        record,
        verdict="refused",
        reason=decision.reason.value,
        message=decision.message,
        rule=decision.rule,
        rule_file=decision.file,
        controls=decision.controls,
        rewritten=(),
        changed=False,
        digest="",
    )


def _draw(cursor: Any, batch: list[Admission | Settlement]) -> list[Refusal | Grant]:
    """Spends the permits and draws on the budgets. Every process locks the tables in this order."""
    admissions = [item for item in batch if isinstance(item, Admission)]
    settlements = [item for item in batch if isinstance(item, Settlement)]
    now = time.time()
    first = spent_permits.spend(cursor, [item.needs.permit for item in admissions if item.needs.permit])
    tallies = Tallies(
        cursor,
        [draw for item in admissions for draw in item.needs.draws],
        [draw for item in settlements for draw in item.returned],
        now,
    )
    counters = Counters(
        cursor,
        [reservation for item in admissions for reservation in item.needs.reservations],
        [correction for item in settlements for correction in item.corrections.items()],
        now,
    )
    answers: list[Refusal | Grant] = []
    for item in admissions:
        needs = item.needs
        refusal = counters.refusal(needs.reservations) or tallies.refusal(needs.draws) or item.refusal
        if needs.permit and needs.permit.call not in first:
            refusal = Refusal(Reason.PERMIT_INVALID, "the permit has been used already")
        if refusal is not None:
            answers.append(refusal)
            continue
        grant = Grant(needs.reservations)
        if needs.output:
            grant = needs.output.grant(needs.reservations, counters.left(needs.reservations))
        counters.take(grant.reservations)
        tallies.take(needs.draws)
        answers.append(grant)
    tallies.save()
    counters.save()
    return answers
