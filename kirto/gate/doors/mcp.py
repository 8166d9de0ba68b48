"""The MCP door, at /mcp/<name>: streamable HTTP, with a handshake and sessions or stateless."""

import hmac
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from kirto.gate import bodies
from kirto.gate.config.policy import Policy
from kirto.gate.config.schema import McpServer, Upstream
from kirto.gate.doors import mcp_mirrors
from kirto.gate.doors.jsonrpc import JsonRpcDoor
from kirto.gate.guardrails.screen import Screen
from kirto.gate.identity.callers import Identity
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.wire import Answer, Headers, Request

# With notifications and a client's responses, these are what a client needs in order to connect.
ROUTINE = frozenset(
    {
        "initialize",
        "server/discover",
        "ping",
        "tools/list",
        "prompts/list",
        "resources/list",
        "resources/templates/list",
    }
)
# Any other method may act, also one that Gate does not know.
READS = frozenset(
    {
        "resources/read",
        "resources/subscribe",
        "resources/unsubscribe",
        "subscriptions/listen",
        "prompts/get",
        "completion/complete",
        "logging/setLevel",
        "tasks/get",
        "tasks/list",
        "tasks/result",
    }
)
READ_KEYS = frozenset({"name", "uri", "arguments", "_meta"})
SESSION = "mcp-session-id"
METADATA_PATH = "/.well-known/oauth-protected-resource"
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_routine(method: str) -> bool:
    return method in ROUTINE or method.startswith("notifications/")


def is_priced(method: str) -> bool:
    return not method.startswith("tasks/")


def is_write(server: McpServer, method: str, name: str) -> bool:
    """For a method that is not routine."""
    return method not in READS and not (method == "tools/call" and name in server.read_only_tools)


class McpDoor(JsonRpcDoor):
    hop = "mcp"

    _name = ""
    _owner = ""
    _arguments: dict[str, Any]

    def read(self) -> None:
        request = self.request
        self._name = request.path.removeprefix("/mcp/").removesuffix("/")
        self.upstream = server = self.policy.mcp_servers.get(self._name)
        if request.method == "POST":
            self._read_post()
        elif request.method in ("GET", "DELETE"):
            self.method, self.routine, self.standing = request.method, True, request.method == "GET"
        else:
            raise Refusal(Reason.INVALID_REQUEST, "an MCP server takes POST, GET and DELETE", status=405)
        if server is None:
            raise Refusal(Reason.NOT_FOUND, "no MCP server of this name is configured")
        self.writes = not self.routine and is_write(server, self.method, self.target)
        self.priced = is_priced(self.method)
        self._check_origin()

    def _read_post(self) -> None:
        method = self.read_message()
        self.method = method or "(response)"
        self.routine = (
            method is None or method in ROUTINE or (is_routine(method) and "id" not in self.document)
        )
        self.screened = method not in ROUTINE
        self.standing = method == "subscriptions/listen"
        bodies.refuse_look_alikes(self.params, READ_KEYS)
        name = self.params.get("uri" if self.method.startswith("resources/") else "name")
        self._arguments = {} if self.params.get("arguments") is None else self.params["arguments"]
        if not isinstance(name, str | None) or not isinstance(self._arguments, dict):
            raise Refusal(
                Reason.INVALID_REQUEST, "`name` must be text and `arguments` an object", rpc_code=-32602
            )
        self.target = name or ""
        if method is not None:
            mcp_mirrors.check(self.request.headers, method, self.params)

    def _check_origin(self) -> None:
        """The specification's guard against a web page that reaches a local server by DNS rebinding."""
        origin, config = self.request.headers.get("origin"), self.policy.config
        if (
            origin is None
            or origin in config.allowed_origins
            or f"{config.public_url}/".startswith(f"{origin}/")
        ):
            return
        try:
            local = urlsplit(origin).hostname in LOOPBACK
        except ValueError:
            local = False
        if not local:
            raise Refusal(
                Reason.ACCESS_DENIED, "the request's Origin is not in `allowed_origins`", status=403
            )

    def variables(self, upstream: Upstream) -> dict[str, Any]:
        return {"server": upstream.name, "method": self.method, "name": self.target, "args": self._arguments}

    async def prepare(self, identity: Identity, headers: dict[str, str]) -> None:
        caller = identity.caller
        self._owner = "\0".join((self._name, caller.key_id, caller.holder, caller.person))
        if (sealed := self.request.headers.get(SESSION)) is not None:
            session = sealed.rpartition(".")[0]
            if not hmac.compare_digest(sealed.encode(), self._seal(session.encode())):
                # 404 tells a client whose key was replaced to begin a new session.
                raise Refusal(Reason.ACCESS_DENIED, "this session does not belong to this caller", status=404)
            headers[SESSION] = session

    def reply_headers(self, raw: Iterable[tuple[bytes, bytes]]) -> Headers:
        headers = super().reply_headers(raw)
        return [(name, self._seal(value) if name == SESSION.encode() else value) for name, value in headers]

    def _seal(self, session: bytes) -> bytes:
        """The id that the client holds says whose it is, so no process has to remember."""
        proof = hmac.digest(self.runtime.session_secret, self._owner.encode() + b"\0" + session, "sha256")
        return session + b"." + urlsafe_b64encode(proof[:18])

    def rewritten(self, screen: Screen, headers: dict[str, str]) -> None:
        name = self.params.get("uri" if self.method.startswith("resources/") else "name")
        if self.method == "tools/call" and name != self.target:
            raise Refusal(Reason.GUARDRAIL_BLOCKED, "a guardrail would rewrite the name of the tool")
        mcp_mirrors.follow(headers, lambda text: screen.text(text, "request"))

    def observe(self, document: Any, streamed: bool) -> None:
        if isinstance(document, dict) and "method" not in document and self.request_id is not None:
            self.finished = self.finished or document.get("id") == self.request_id

    def challenge(self) -> str:
        if self.upstream is None:
            return "Bearer"
        base = self.request.base_url(self.policy.config.public_url).replace('"', "")
        return f'Bearer resource_metadata="{base}{METADATA_PATH}/mcp/{self.upstream.name}"'


def resource_metadata(policy: Policy, request: Request) -> Answer:
    """RFC 9728: where a client gets a token for one of the doors."""
    path = request.path.removeprefix(METADATA_PATH).removesuffix("/")
    server = policy.mcp_servers.get(path.removeprefix("/mcp/"))
    if server is None:
        return Answer(404, bodies.dump({"error": "no MCP server of this name is configured"}))
    metadata = {
        "resource": request.base_url(policy.config.public_url) + path,
        "resource_name": server.title or server.name,
        "authorization_servers": list(policy.issuers),
        "bearer_methods_supported": ["header"],
    }
    return Answer(200, bodies.dump(metadata))
