"""What one Gate process keeps between calls."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any

import aiohttp

from kirto.gate.config.policy import PolicyFile
from kirto.gate.credentials import Credentials
from kirto.gate.identity.callers import Callers, Identity
from kirto.gate.identity.tokens import Issuers
from kirto.gate.lookups import Cache, Database
from kirto.gate.permits import FlowKeys
from kirto.gate.refusals import Refusal
from kirto.gate.rule_files.in_force import Follower
from kirto.gate.trail.sweeping import sweep
from kirto.gate.trail.writer import TrailWriter
from kirto.ledger.store.chains import keyring

# Below the five seconds after which common servers drop an idle connection under a request.
KEEP_ALIVE_SECONDS = 4
TIDY_SECONDS = 3600

log = logging.getLogger(__name__)


class Runtime:
    """Made and closed on the server's event loop."""

    def __init__(self, policy_file: PolicyFile) -> None:
        self.policy_file = policy_file
        self.keyring = keyring()
        self.placeholder_secret = self.keyring.secret("gate placeholders")
        self.session_secret = self.keyring.secret("gate sessions")
        self.page_secret = self.keyring.secret("gate page tokens")
        self.budget_secret = self.keyring.secret("gate value budgets")
        self.http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("accept", "content-type"),
        )
        self.database = Database()
        issuers = Issuers(self.http)
        self.callers = Callers(self.database, issuers)
        self.credentials = Credentials(self.http, self.database, issuers)
        self.flow_keys = FlowKeys(self.keyring, self.http)
        self.rule_files = Follower(self.database)
        self.trail = TrailWriter()
        # What upstreams say about themselves: agent cards and lists of models.
        self.descriptions: Cache[Any] = Cache(1000)
        # Long calls, each by the function that ends it.
        self.under_way: dict[Callable[[Refusal], None], Identity] = {}
        self._housekeeping = asyncio.create_task(self._keep_house())

    async def close(self) -> None:
        self._housekeeping.cancel()
        await self.http.close()
        await asyncio.to_thread(self.trail.close)
        await self.database.close()

    async def _keep_house(self) -> None:
        tidied = 0.0
        while True:
            await asyncio.sleep(1)
            try:
                await asyncio.to_thread(self.policy_file.reload)
                for end, identity in list(self.under_way.items()):
                    if (lapse := await self.callers.lapsed(identity)) and end in self.under_way:
                        end(lapse)
                await self.rule_files.refresh()
                if time.time() > tidied + TIDY_SECONDS:
                    tidied = time.time()
                    await self.database.run(sweep, int(tidied))
            except Exception:
                log.exception("Gate's housekeeping failed")
