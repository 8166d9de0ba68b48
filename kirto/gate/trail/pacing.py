"""When the trail's next commit begins.

A commit costs as much as a dozen records, so calls do better to share one. A call that is alone goes on the
loop's next turn. Under load the commit waits until as many calls have come as recent commits had, or until
there is a lull.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

LULL_SECONDS = 0.001
LONGEST_GATHER_SECONDS = 0.008
RECENT_COMMITS = 8


class Pacer:
    """Lives on the event loop. `queued` counts the records that wait, and `begin` starts their commit."""

    def __init__(self, queued: Callable[[], int], begin: Callable[[], None]) -> None:
        self._queued, self._begin = queued, begin
        self._loop = asyncio.get_running_loop()
        self._lingering: asyncio.Handle | None = None
        self._gathering: asyncio.Handle | None = None
        self._calls = 0
        self._recent = deque([0], maxlen=RECENT_COMMITS)

    def call_waits(self) -> None:
        self._calls += 1
        if self._gathering is None:
            deadline = time.monotonic() + LONGEST_GATHER_SECONDS
            self._gathering = self._loop.call_soon(self._gather, deadline, 0)
        elif self._calls == max(self._recent):
            self._gathering.cancel()
            self._gathering = self._loop.call_soon(self._go)

    def within(self, seconds: float) -> None:
        """For a record that nobody waits for."""
        self._lingering = self._lingering or self._loop.call_later(seconds, self._go)

    def _gather(self, deadline: float, seen: int) -> None:
        queued = self._queued()
        if self._calls < max(self._recent) and queued > seen and time.monotonic() < deadline:
            self._gathering = self._loop.call_later(LULL_SECONDS, self._gather, deadline, queued)
        else:
            self._go()

    def _go(self) -> None:
        for timer in filter(None, (self._lingering, self._gathering)):
            timer.cancel()
        self._recent.append(self._calls)
        self._lingering, self._gathering, self._calls = None, None, 0
        self._begin()
