"""Renews the leases of the calls that this process has under way, from one thread."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error, connection

from cases.clock import now
from cases.jobs import Attempt, lease_length
from cases.models import Job, row_id
from cases.sql import drop_dead_connections

log = logging.getLogger(__name__)

_guard = threading.Lock()
# By holder: the attempt, and when its lease was last set.
_under_way: dict[str, tuple[Attempt, float]] = {}
_renewer: threading.Thread | None = None


@contextmanager
def renewed(attempt: Attempt) -> Iterator[None]:
    global _renewer
    with _guard:
        _under_way[attempt.holder] = attempt, time.monotonic()
        if _renewer is None:
            _renewer = threading.Thread(target=_renew_forever, name="leases", daemon=True)
            _renewer.start()
    try:
        yield
    finally:
        with _guard:
            del _under_way[attempt.holder]


def _renew_forever() -> None:
    while True:
        length = lease_length()
        time.sleep(min(length.total_seconds() / 6, 1))
        stale = time.monotonic() - length.total_seconds() / 4
        with _guard:
            due = [attempt for attempt, since in _under_way.values() if since < stale]
        try:
            # One row at a time: a step may hold several of these rows, in any order.
            for attempt in due:
                mine = Job.objects.filter(id=row_id(attempt.case, attempt.job.id), holder=attempt.holder)
                mine.update(wake_at=now() + length)
                with _guard:
                    if attempt.holder in _under_way:
                        _under_way[attempt.holder] = attempt, time.monotonic()
        except Error as error:
            log.warning("Leases were not renewed: %s", error)
            drop_dead_connections()
        finally:
            connection.close()
