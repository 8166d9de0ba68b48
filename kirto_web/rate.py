"""The limit on how fast one user may call the API: a bucket of tokens in each web process."""

import threading
import time
from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

BURST_SECONDS = 10

_guard = threading.Lock()
# By user: the requests left, and when that was reckoned.
_buckets: dict[object, tuple[float, float]] = {}


class RequestRate(BaseThrottle):
    """Those who are not signed in can only try to, and that has a limit of its own."""

    def allow_request(self, request: Request, view: Any) -> bool:
        rate, user, now = settings.KIRTO_REQUESTS_PER_SECOND, request.user.pk, time.monotonic()
        if user is None or not rate:
            return True
        with _guard:
            left, then = _buckets.get(user, (rate * BURST_SECONDS, now))
            left = min(rate * BURST_SECONDS, left + (now - then) * rate)
            allowed: bool = left >= 1
            _buckets[user] = left - allowed, now
        return allowed

    def wait(self) -> float:
        return 1
