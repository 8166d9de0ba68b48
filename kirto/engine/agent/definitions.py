"""What an `.agent.json` and a `.connection.json` file hold."""

from __future__ import annotations

from datetime import timedelta
from functools import lru_cache
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct, field

from kirto.engine.agent.addresses import server_and_path, variables_in
from kirto.engine.values.durations import fixed_length

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*\Z", max_length=128)]
Text = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=1, le=10**12)]
Schema = dict[str, Any]
Length = Annotated[float, Meta(ge=0, le=3660 * 86400)] | str

# How long a receiver is taken to remember an idempotency key. It is what Stripe promises.
KEYS_KEPT = "PT24H"

PROVIDER_URLS = {
    "openai": "https://api.openai.com/v1",
    "openai-responses": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}
# What the providers call the bound on a reply's length.
OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
DEFAULT_PORTS = {"http": 80, "https": 443, "smtp": 25, "smtps": 465, "imap": 143, "imaps": 993}

# The task type that serves each type of connection. An installed connector's is `TYPE:call`.
TASK_TYPES = {
    "http": "http:request",
    "openapi": "openapi:call",
    "mcp": "mcp:call",
    "a2a": "a2a:send",
    "email": "email:send",
    "script": "script:run",
    "jq": "jq:run",
}


def origin_of(url: str) -> str:
    """`scheme://host[:port]`, without a port that is the scheme's default. ValueError on a bad port."""
    if variables_in(server := server_and_path(url)[0]):
        return server
    parts = urlsplit(url)
    host = parts.hostname or ""
    host = f"[{host}]" if ":" in host else host
    port = "" if parts.port in (None, DEFAULT_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


class Approvers(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """Who may answer an agent's approvals, confirmations or questions. Empty means operators and admins."""

    assignee: str | None = None
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    not_by: tuple[str, ...] = ()


class Agent(Struct, frozen=True, kw_only=True, rename="camel"):
    name: Name
    description: str = ""
    provider: Literal["openai", "openai-responses", "anthropic"]
    model: Text
    fallback_models: Annotated[tuple[Text, ...], Meta(max_length=10)] = ()
    base_url: str | None = field(default=None, name="baseURL")
    secret_ref: Name | None = None
    auth_header: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+\Z")] | None = None
    instruction: str = ""
    allowed_tool_namespaces: tuple[str, ...] = ()
    approval_namespaces: tuple[str, ...] = ()
    confirm_namespaces: tuple[str, ...] = ()
    approvers: Approvers = Approvers()
    asks: Approvers | None = None
    max_iterations: Annotated[int, Meta(ge=1, le=1000)]
    deadline_seconds: Annotated[float, Meta(gt=0, le=366 * 86400)] | None = None
    token_budget: Count | None = None
    max_output_tokens: Count | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    extra_body: dict[str, Any] = {}
    shorten_old_results: bool = True
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 300
    output_schema: Schema | None = None
    output_retries: Annotated[int, Meta(ge=0, le=10)] = 2
    case_mode: bool = False
    # Unset, files are read as text.
    files: Literal["native", "text"] | None = None
    citations: bool = False

    @property
    def models(self) -> tuple[str, ...]:
        return (self.model, *self.fallback_models)

    @property
    def not_by(self) -> tuple[str, ...]:
        """Every `notBy` entry of its tasks."""
        return self.approvers.not_by + (self.asks.not_by if self.asks else ())

    @property
    def url(self) -> str:
        return self.base_url or PROVIDER_URLS[self.provider]

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    @property
    def origins(self) -> list[str]:
        return [self.origin]

    @property
    def secret_refs(self) -> list[str]:
        return [self.secret_ref] if self.secret_ref else []

    @property
    def variables(self) -> list[str]:
        return variables_in(self.base_url)


class ToolSpec(Struct, frozen=True, kw_only=True, rename="camel"):
    """A named, described call. The model supplies the arguments; everything else is fixed here."""

    name: Text
    description: str = ""
    input_schema: Schema | None = None
    # Of an MCP tool's `structuredContent`. Only the checker reads it.
    output_schema: Schema | None = None
    method: str | None = None
    path: str | None = None
    recipients: tuple[str, ...] = ()
    subject: str | None = None
    code: str | None = None
    program: str | None = None
    settings: dict[str, Any] = {}


@lru_cache(maxsize=64)
def length_of(value: float | str) -> timedelta:
    """Seconds, or an ISO 8601 duration. Raises ValueError."""
    return fixed_length(value) if isinstance(value, str) else timedelta(seconds=value)


class Lookup(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """A read that says whether a write in doubt took effect. All but `absentAfter` are expressions."""

    when: Text | None = None
    read: dict[str, str]
    happened: Text
    result: Text = "=reply"
    absent: Text | None = None
    absent_after: Length = "PT5M"

    @property
    def patience(self) -> timedelta:
        return length_of(self.absent_after)


class OAuth2(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """The client credentials grant. The client's secret is the connection's `secretRef`."""

    token_url: Text
    client_id: Text
    scope: str = ""
    client_auth: Literal["basic", "body"] = "basic"
    parameters: dict[Text, str] = {}


class Tls(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """The names of secrets in PEM: a CA to trust, and a client certificate with its key."""

    ca_ref: Name | None = None
    certificate_ref: Name | None = None


class RateLimit(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    per_second: Annotated[float, Meta(ge=0.0001, le=1000)] | None = None
    concurrent: Annotated[int, Meta(ge=1, le=1000)] | None = None


class Paging(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """How a list goes on. `items` is a dotted path into the body; `when` and `next` are expressions."""

    when: Text | None = None
    items: str = ""
    next: Text | None = None
    parameter: Text | None = None
    max_pages: Annotated[int, Meta(ge=1, le=1000)] = 20


class Connection(Struct, frozen=True, kw_only=True, rename="camel"):
    name: Name
    description: str = ""
    type: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_-]*\Z")]
    endpoint: str | None = None
    secret_ref: Name | None = None
    auth_header: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+\Z")] | None = None
    username: str | None = None
    oauth2: OAuth2 | None = None
    tls: Tls | None = None
    rate_limit: RateLimit | None = None
    paging: Paging | None = None
    headers: dict[str, str] = {}
    idempotent: bool = False
    idempotent_for: Length = KEYS_KEPT
    permits: bool = False
    lookup: Lookup | None = None
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] | None = None
    errors: dict[Text, Text] = {}
    tools: tuple[str | ToolSpec, ...] = ()
    read_only_tools: tuple[str, ...] = ()
    tool_definitions: tuple[ToolSpec, ...] = ()
    document: dict[str, Any] | None = None
    sender: str | None = field(default=None, name="from")
    settings: dict[str, Any] = {}

    @property
    def origin(self) -> str | None:
        return origin_of(self.endpoint) if self.endpoint else None

    @property
    def origins(self) -> list[str]:
        """Where its secrets, or the tokens that they buy, are used. Each secret is paired with all."""
        urls = (self.endpoint, self.oauth2 and self.oauth2.token_url)
        return list(dict.fromkeys(origin_of(url) for url in urls if url))

    @property
    def variables(self) -> list[str]:
        return variables_in(self.endpoint, self.oauth2.token_url if self.oauth2 else None)

    @property
    def tls_refs(self) -> list[str]:
        return [name for name in (self.tls.ca_ref, self.tls.certificate_ref) if name] if self.tls else []

    @property
    def secret_refs(self) -> list[str]:
        return [self.secret_ref, *self.tls_refs] if self.secret_ref else self.tls_refs

    @property
    def task_type(self) -> str:
        return TASK_TYPES.get(self.type, f"{self.type}:call")

    @property
    def tool_names(self) -> list[str]:
        return [tool if isinstance(tool, str) else tool.name for tool in self.tools]

    def spec(self, name: str) -> ToolSpec | None:
        """A tool as this file describes it, under `tools` or pinned from its server."""
        described = (*self.tools, *self.tool_definitions)
        return next((tool for tool in described if isinstance(tool, ToolSpec) and tool.name == name), None)
