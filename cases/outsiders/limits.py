"""How much those with no account may ask for. What one address sends is counted in each web process."""

import math
from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv6Address, ip_network
from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle

from cases.clock import now
from cases.models import Case
from kirto.api.problems import Problem
from kirto.engine.task_links import OUTSIDER


class _ByAddress(SimpleRateThrottle):
    def get_cache_key(self, request: Request, view: Any) -> str:
        """The server has read X-Forwarded-For if it trusts the proxy. One IPv6 host has a whole network."""
        address = request.META.get("REMOTE_ADDR", "")
        with suppress(ValueError):
            address = IPv6Address(address).ipv4_mapped or ip_network(f"{address}/64", strict=False)
        return f"{self.scope}/{address}".replace(" ", "")

    def allow_request(self, request: Request, view: Any) -> bool:
        if not super().allow_request(request, view):
            raise too_many(self.wait() or 1)
        return True


class Requests(_ByAddress):
    scope, rate = "outsiders", "120/min"


class Uploads(_ByAddress):
    scope, rate = "outsiders-uploads", "100/hour"


class Starts(_ByAddress):
    scope = "outsiders-starts"

    def get_rate(self) -> str:
        return f"{math.ceil(settings.KIRTO_PUBLIC_STARTS_PER_HOUR / 10)}/hour"


def too_many(seconds: float) -> Problem:
    detail = f"There have been too many requests. Try again in {math.ceil(seconds / 60)} min."
    return Problem(429, detail, retry_after=math.ceil(seconds))


def refuse_flood(definition: str) -> None:
    """From all addresses together, and in all processes."""
    hour, limit = timedelta(hours=1), settings.KIRTO_PUBLIC_STARTS_PER_HOUR
    recent = Case.objects.filter(starter=OUTSIDER, definition=definition, started_at__gt=now() - hour)
    for began in recent.order_by("-started_at").values_list("started_at", flat=True)[limit - 1 : limit]:
        raise too_many((began + hour - now()).total_seconds())
