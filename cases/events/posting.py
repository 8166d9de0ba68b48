"""Posting events to an address, as Standard Webhooks says. No redirect is followed and no reply is read."""

import asyncio
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import httpx2
from standardwebhooks import Webhook

from kirto import __version__
from kirto.api.json import DecimalJSONRenderer
from kirto.connectors.wire import LOOPBACK, retry_after, tls

TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Answer:
    status: int | None
    error: str = ""
    milliseconds: int = 0
    retry_after: float = 0

    @property
    def taken(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def post_all(url: str, secrets: list[str], events: list[dict[str, Any]]) -> list[Answer]:
    """All at once, so it takes at most `TIMEOUT_SECONDS`."""

    async def post() -> list[Answer]:
        headers = {"User-Agent": f"kirto/{__version__}", "Content-Type": "application/json"}
        proxied = httpx2.URL(url).host not in LOOPBACK
        async with httpx2.AsyncClient(
            headers=headers, timeout=None, verify=tls(), trust_env=proxied
        ) as client:
            return await asyncio.gather(*(_post(client, url, secrets, event) for event in events))

    return asyncio.run(post())


async def _post(client: httpx2.AsyncClient, url: str, secrets: list[str], event: dict[str, Any]) -> Answer:
    body = DecimalJSONRenderer().render(event | {"timestamp": event["time"]})
    now, began = datetime.now(UTC), time.monotonic()
    headers = {
        "webhook-id": event["id"],
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(event["id"], now, body) for secret in secrets),
    }
    status, wait = None, None
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            client.stream("POST", url, content=body, headers=headers) as reply,
        ):
            status, wait = reply.status_code, retry_after(reply.headers)
            error = "A redirect is not followed." if 300 <= status < 400 else ""
    except TimeoutError:
        error = f"No answer came within {TIMEOUT_SECONDS} seconds."
    except httpx2.ConnectError as failure:
        error = f"No connection was made: {failure}"
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as failure:
        # The library's own words may quote the reply.
        error = f"The exchange broke off ({type(failure).__name__})."
    return Answer(status, error[:300], round((time.monotonic() - began) * 1000), wait or 0)
