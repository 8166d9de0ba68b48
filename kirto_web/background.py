"""What `kirto serve` runs beside the web server: the sweeper and, with no Redis, the Celery workers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery.worker import WorkController
from django.conf import settings

from audit.erasure import erase_expired
from cases import calling, sweeper
from kirto_web.celery import app

CHORES: tuple[sweeper.Chore, ...] = ((3600, erase_expired),)


def _start_worker(queue: str, threads: int) -> WorkController:
    options: dict[str, Any] = {
        "pool": "threads",
        "concurrency": threads,
        # With a prefetch limit, the in-memory transport stalls for seconds whenever it is reached.
        "prefetch_multiplier": 0,
        "without_heartbeat": True,
        "without_mingle": True,
        "without_gossip": True,
    }
    ready = threading.Event()
    worker = WorkController(
        app=app, hostname=f"{queue}@kirto", queues=[queue], ready_callback=lambda _: ready.set(), **options
    )
    threading.Thread(target=worker.start, name=f"worker-{queue}", daemon=True).start()
    # The choice of queues is the app's, so the next worker must wait until this one has read it.
    ready.wait(30)
    return worker


@contextmanager
def running() -> Iterator[None]:
    workers = []
    if settings.KIRTO_EMBEDDED:
        workers = [_start_worker("celery", 4), _start_worker("calls", settings.KIRTO_CALL_THREADS)]
    stop = threading.Event()
    threading.Thread(target=sweeper.run, args=(stop, *CHORES), name="sweeper", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        calling.wind_down()
        for worker in workers:
            worker.pool.stop()  # type: ignore[attr-defined]
