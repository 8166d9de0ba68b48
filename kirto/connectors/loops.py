"""Event loops for blocking callers. Making one costs as much as a quick call, so idle ones are kept."""

import asyncio
import atexit
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

MAX_IDLE = 16

_idle: deque[asyncio.Runner] = deque()


def run_to_end(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        runner = _idle.pop()
    except IndexError:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop, clean = runner.get_loop(), False
    try:
        result = loop.run_until_complete(coroutine)
        clean = not asyncio.all_tasks(loop)
        return result
    finally:
        # After a failure, a task or a thread may still be at work: closing waits for it.
        if clean and len(_idle) < MAX_IDLE:
            _idle.append(runner)
        else:
            runner.close()


@atexit.register
def _close_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().get_loop().close()
