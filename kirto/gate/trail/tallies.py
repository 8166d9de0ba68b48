"""The sums of value budgets, moved in the transaction that records a batch of calls.

A write holds one *share* of a budget, however often it is repeated. The share lists the attempts that may
have taken effect, and is given back when the last of them is known not to have. Sums are kept as text and
added here, because SQLite has no decimals. Shares are locked before tallies, each in sorted order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from kirto.gate.budgets import Counter
from kirto.gate.refusals import Refusal
from kirto.gate.value_budgets import EXACT, Draw

# A write that was tried more often keeps its share, whatever becomes of the attempts.
MOST_ATTEMPTS = 20


@dataclass(slots=True)
class _Share:
    ends: int
    kept_until: int
    attempts: set[str]


class Tallies:
    def __init__(self, cursor: Any, asked: Sequence[Draw], returned: Sequence[Draw], now: float) -> None:
        self._cursor, self._now = cursor, now
        self._shares = self._lock_shares([*asked, *returned])
        # A repeat gives back to the window of the first attempt.
        counters = {draw.counter for draw in asked} | {self._drawn_on(draw) for draw in returned}
        self._spent = self._lock_tallies(counters)
        for draw in returned:
            share = self._shares[draw.share]
            if share.attempts == {draw.attempt}:
                counter = self._drawn_on(draw)
                self._spent[counter] = EXACT.subtract(self._spent[counter], draw.amount)
            share.attempts.discard(draw.attempt)

    def refusal(self, draws: Sequence[Draw]) -> Refusal | None:
        for draw in draws:
            spent = self._spent[draw.counter]
            if not self._repeats(draw) and not draw.fits(spent):
                return draw.refusal(spent, self._now)
        return None

    def take(self, draws: Sequence[Draw]) -> None:
        for draw in draws:
            if self._repeats(draw):
                attempts = self._shares[draw.share].attempts
                attempts.add(draw.attempt if len(attempts) < MOST_ATTEMPTS else "more")
            else:
                self._spent[draw.counter] = EXACT.add(self._spent[draw.counter], draw.amount)
                self._shares[draw.share] = _Share(draw.counter.ends, draw.kept_until, {draw.attempt})

    def save(self) -> None:
        shares = self._shares.items()
        for statement, rows in (
            (
                "UPDATE gate_share SET ends = %s, kept_until = %s, attempts = %s WHERE id = %s",
                [
                    (each.ends, each.kept_until, " ".join(each.attempts), id)
                    for id, each in shares
                    if each.attempts
                ],
            ),
            ("DELETE FROM gate_share WHERE id = %s", [(id,) for id, each in shares if not each.attempts]),
            (
                "UPDATE gate_tally SET spent = %s WHERE budget = %s AND subject = %s AND ends = %s",
                [(f"{spent:f}", *counter) for counter, spent in self._spent.items()],
            ),
        ):
            if rows:
                self._cursor.executemany(statement, rows)

    def _repeats(self, draw: Draw) -> bool:
        share = self._shares[draw.share]
        return bool(share.attempts) and self._now < share.kept_until

    def _drawn_on(self, draw: Draw) -> Counter:
        return draw.counter._replace(ends=self._shares[draw.share].ends)

    def _lock_shares(self, draws: Sequence[Draw]) -> dict[str, _Share]:
        wanted = sorted({draw.share: draw.counter.ends for draw in draws}.items())
        if not wanted:
            return {}
        self._cursor.execute(
            "INSERT INTO gate_share (id, ends, kept_until, attempts) VALUES "
            + ", ".join(["(%s, %s, 0, '')"] * len(wanted))
            + " ON CONFLICT (id) DO UPDATE SET ends = gate_share.ends"
            " RETURNING id, ends, kept_until, attempts",
            [column for row in wanted for column in row],
        )
        rows = self._cursor.fetchall()
        return {id: _Share(ends, until, set(attempts.split())) for id, ends, until, attempts in rows}

    def _lock_tallies(self, counters: set[Counter]) -> dict[Counter, Decimal]:
        if not counters:
            return {}
        self._cursor.execute(
            "INSERT INTO gate_tally (budget, subject, ends, spent) VALUES "
            + ", ".join(["(%s, %s, %s, '0')"] * len(counters))
            + " ON CONFLICT (budget, subject, ends) DO UPDATE SET spent = gate_tally.spent"
            " RETURNING budget, subject, ends, spent",
            [column for counter in sorted(counters) for column in counter],
        )
        return {Counter(*counter): Decimal(spent) for *counter, spent in self._cursor.fetchall()}
