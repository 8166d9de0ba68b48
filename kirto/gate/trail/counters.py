"""The counters of calls, tokens and money, moved in the transaction that records a batch of calls.

Every reservation is added first, which locks the counters. What was not taken is then taken back.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from kirto.gate.budgets import Counter, Reservation
from kirto.gate.refusals import Refusal


class Counters:
    def __init__(
        self,
        cursor: Any,
        asked: Iterable[Reservation],
        corrections: Iterable[tuple[Counter, int]],
        now: float,
    ) -> None:
        self._cursor, self._now = cursor, now
        self._untaken: dict[Counter, int] = defaultdict(int)
        for reservation in asked:
            self._untaken[reservation.counter] += reservation.reserved
        moves = defaultdict(int, self._untaken)
        for counter, correction in corrections:
            moves[counter] += correction
        self._totals = self._add(moves)

    def refusal(self, reservations: Sequence[Reservation]) -> Refusal | None:
        for reservation in reservations:
            spent = self._spent(reservation)
            if not reservation.fits(spent):
                return reservation.refusal(spent, self._now)
        return None

    def left(self, reservations: Sequence[Reservation]) -> list[int]:
        return [reservation.allowance.limit - self._spent(reservation) for reservation in reservations]

    def take(self, reservations: Sequence[Reservation]) -> None:
        for reservation in reservations:
            self._untaken[reservation.counter] -= reservation.reserved

    def save(self) -> None:
        self._add({counter: -count for counter, count in self._untaken.items() if count})

    def _spent(self, reservation: Reservation) -> int:
        return self._totals[reservation.counter] - self._untaken[reservation.counter]

    def _add(self, moves: dict[Counter, int]) -> dict[Counter, int]:
        """Counters are locked in sorted order, so that two processes cannot deadlock."""
        if not moves:
            return {}
        self._cursor.execute(
            "INSERT INTO gate_spending (budget, subject, ends, spent) VALUES "
            + ", ".join(["(%s, %s, %s, %s)"] * len(moves))
            + " ON CONFLICT (budget, subject, ends)"
            " DO UPDATE SET spent = gate_spending.spent + excluded.spent"
            " RETURNING budget, subject, ends, spent",
            [column for counter in sorted(moves) for column in (*counter, moves[counter])],
        )
        return {Counter(*counter): spent for *counter, spent in self._cursor.fetchall()}
