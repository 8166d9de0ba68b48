"""The configured MCP servers as a private, read-only registry on the MCP registry v0.1 API."""

import re
from datetime import UTC, datetime
from typing import Any

from kirto.gate import bodies
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import McpServer
from kirto.gate.doors.door import Door
from kirto.gate.identity.callers import Identity
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.wire import Answer

# The server has already turned the %2F in a name into a slash.
ROUTE = re.compile(r"/v0\.1/servers(?:/(?P<name>[^/]+/[^/]+)/versions(?:/(?P<version>[^/]+))?)?/?")
PAGE = 100
KEY_HEADER = {
    "name": "Authorization",
    "description": "Bearer, then a Gate key or a token from the identity provider",
    "isRequired": True,
    "isSecret": True,
}


class RegistryDoor(Door):
    hop = "mcp"
    method = "registry"
    routine = True
    screened = False

    def read(self) -> None:
        route = ROUTE.fullmatch(self.request.path)
        if route is None:
            raise Refusal(Reason.NOT_FOUND, "the registry serves /v0.1/servers and each server's versions")
        if self.request.method != "GET":
            raise Refusal(Reason.INVALID_REQUEST, "servers are added in Gate's configuration", status=405)
        self.target, self._version = route["name"] or "", route["version"]

    async def answer(self, identity: Identity, regime: Regime) -> Answer:
        namespace = self.policy.config.registry_namespace
        servers = {f"{namespace}/{name}": server for name, server in sorted(self.policy.mcp_servers.items())}
        if not self.target:
            return Answer(200, bodies.dump(self._page(servers, dict(self.request.query))))
        server = servers.get(self.target)
        if server is None or self._version not in (None, "latest", server.version):
            raise Refusal(Reason.NOT_FOUND, "no such server or version")
        entry = self._entry(self.target, server)
        return Answer(
            200, bodies.dump(entry if self._version else {"servers": [entry], "metadata": {"count": 1}})
        )

    def _page(self, servers: dict[str, McpServer], query: dict[str, str]) -> dict[str, Any]:
        try:
            limit = min(int(query.get("limit") or PAGE), PAGE)
            since = datetime.fromisoformat(query.get("updated_since", "").replace(" ", "+") or "2000-01-01")
            if limit < 1:
                raise ValueError
        except ValueError:
            message = "`limit` must be a positive number and `updated_since` an RFC 3339 time"
            raise Refusal(Reason.INVALID_REQUEST, message) from None
        names = [
            name
            for name, server in servers.items()
            if name > query.get("cursor", "")
            and query.get("search", "").lower() in name.lower()
            and (query.get("version") or "latest") in ("latest", server.version)
            and self.policy.loaded_at >= (since if since.tzinfo else since.replace(tzinfo=UTC))
        ]
        entries = [self._entry(name, servers[name]) for name in names[:limit]]
        more = {"nextCursor": names[limit - 1]} if len(names) > limit else {}
        return {"servers": entries, "metadata": {"count": len(entries), **more}}

    def _entry(self, name: str, server: McpServer) -> dict[str, Any]:
        url = f"{self.request.base_url(self.policy.config.public_url)}/mcp/{server.name}"
        since = self.policy.loaded_at
        official = {"status": "active", "publishedAt": since, "updatedAt": since, "isLatest": True}
        return {
            "server": {
                "name": name,
                "title": server.title or server.name,
                "description": server.description or f"The {server.name} server, through Gate"[:100],
                "version": server.version,
                "remotes": [{"type": "streamable-http", "url": url, "headers": [KEY_HEADER]}],
            },
            "_meta": {"io.modelcontextprotocol.registry/official": official},
        }

    def refuse(self, refusal: Refusal, trail: str) -> Answer:
        challenge = ((b"www-authenticate", b"Bearer"),) if refusal.http_status == 401 else ()
        body = bodies.dump({"error": str(refusal), "code": refusal.reason.value})
        return Answer(refusal.http_status, body, challenge)
