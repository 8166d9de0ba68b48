"""The shape of the configuration file. docs/gate.md describes each setting."""

from decimal import Decimal
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

Hop = Literal["model", "mcp", "a2a", "http"]
Direction = Literal["request", "reply"]
Unit = Literal["calls", "tokens", "money"]
Period = Literal["minute", "day", "month"]
Scope = Literal["key", "profile", "user"]
Detectable = Literal["email", "phone", "card", "iban", "credential"]

HOPS: tuple[Hop, ...] = ("model", "mcp", "a2a", "http")
RULE_FILE_SUFFIX = ".gate.yaml"

Text = Annotated[str, Meta(min_length=1)]
# The name of an upstream is a path segment of its door.
PathName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}\Z")]
HeaderName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+\Z")]
Count = Annotated[int, Meta(ge=0, le=10**18)]
Positive = Annotated[int, Meta(gt=0)]
Seconds = Annotated[float, Meta(gt=0)]


class Place(NamedTuple):
    """Where a control is declared: for a profile or for all, in the deployment's file or a workspace's."""

    profile: str = ""
    file: str = ""
    workspace: str = ""

    @property
    def prefix(self) -> str:
        """Of the names of its budgets. It has no version in it, so a new one keeps what was spent."""
        if not self.file:
            return self.profile
        return "/".join(filter(None, (self.workspace, self.file + RULE_FILE_SUFFIX, self.profile)))


class Section(Struct, forbid_unknown_fields=True, kw_only=True, frozen=True):
    pass


class Credential(Section, frozen=True, kw_only=True):
    name: Text
    type: Literal["bearer", "header", "token_exchange"]
    secret_ref: Text
    header: HeaderName | None = None
    identity_provider: str | None = None
    client_id: str | None = None
    audience: str | None = None
    resource: str | None = None
    scope: str | None = None


class Upstream(Section, frozen=True, kw_only=True):
    name: PathName
    credential: str | None = None
    timeout: Seconds = 300


class Provider(Upstream, frozen=True, kw_only=True):
    api: Literal["openai", "anthropic"]
    base_url: str
    models: tuple[Text, ...]
    fallback: str | None = None
    # The longest answer that its models write when a call names no limit.
    max_output_tokens: Annotated[int, Meta(gt=0, le=10**9)] = 128_000
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None


class Service(Upstream, frozen=True, kw_only=True):
    """An upstream at which a call may act."""

    url: str
    price: Decimal = Decimal(0)
    permit: Literal["required", "optional"] = "optional"


class McpServer(Service, frozen=True, kw_only=True):
    title: Annotated[str, Meta(min_length=1, max_length=100)] | None = None
    description: Annotated[str, Meta(min_length=1, max_length=100)] | None = None
    version: Text = "1.0.0"
    read_only_tools: tuple[Text, ...] = ()


class PeerAgent(Service, frozen=True, kw_only=True):
    card_url: str | None = None
    push_notifications: bool = False


class HttpService(Service, frozen=True, kw_only=True):
    # What may cross beside the usual headers, JSON and forms, and the fields that may be repeated.
    headers: tuple[HeaderName, ...] = ()
    media_types: tuple[Text, ...] = ()
    lists: tuple[Text, ...] = ()


class PermitSource(Section, frozen=True, kw_only=True):
    """Where Flow's public keys are, when they are not in Gate's own data folder."""

    jwks_url: str | None = None
    jwks_file: Text | None = None


class IdentityProvider(Section, frozen=True, kw_only=True):
    name: Text
    issuer: str
    audience: Text | Annotated[tuple[Text, ...], Meta(min_length=1)]
    jwks_url: str | None = None
    token_url: str | None = None
    profile: str = ""
    groups_claim: Text = "groups"


class AccessRule(Section, frozen=True, kw_only=True):
    name: Text
    condition: Text | bool
    action: Literal["allow", "deny"]
    at: Annotated[tuple[Hop, ...], Meta(min_length=1)] | None = None
    message: str = ""
    controls: tuple[str, ...] = ()
    # It decides nothing, and the trail says what it would have done.
    shadow: bool = False


class Guardrail(Section, frozen=True, kw_only=True):
    name: Text
    action: Literal["block", "rewrite", "flag"]
    detect: tuple[Detectable, ...] = ()
    patterns: tuple[Text, ...] = ()
    words: tuple[Text, ...] = ()
    at: Annotated[tuple[Hop, ...], Meta(min_length=1)] | None = None
    directions: Annotated[tuple[Direction, ...], Meta(min_length=1)] | None = None
    phone_regions: tuple[str, ...] = ()
    longest_match: Positive = 200
    unreadable_files: Literal["block", "flag"] | None = None
    message: str = ""
    controls: tuple[str, ...] = ()

    @property
    def hops(self) -> tuple[Hop, ...]:
        return self.at or (("model",) if self.action == "rewrite" else HOPS)

    def blocks_unreadable(self, direction: Direction) -> bool:
        """Unless it says otherwise, a guardrail that keeps things from leaving lets no unread file leave."""
        if self.unreadable_files:
            return self.unreadable_files == "block"
        return direction == "request" and self.action != "flag"


class Budget(Section, frozen=True, kw_only=True):
    per: Period
    calls: Count | None = None
    tokens: Count | None = None
    money: Decimal | None = None
    scope: Scope = "key"
    # The rest is for a budget of a value in the call.
    amount: Decimal | None = None
    of: Text | None = None
    by: Text | None = None
    at: Annotated[tuple[Hop, ...], Meta(min_length=1)] | None = None
    when: Text | None = None
    text: bool = False
    name: Text | None = None

    @property
    def of_value(self) -> bool:
        return self.amount is not None or any((self.of, self.by, self.at, self.when, self.text, self.name))


class Price(Section, frozen=True, kw_only=True):
    """Money for a million tokens."""

    model: Text
    input: Decimal
    output: Decimal = Decimal(0)
    cached_input: Decimal | None = None
    cache_write: Decimal | None = None
    cache_write_1h: Decimal | None = None


class Controls(Section, frozen=True, kw_only=True):
    """What the deployment and each profile may both declare."""

    access_rules: tuple[AccessRule, ...] = ()
    default_action: Literal["allow", "deny"] = "allow"
    guardrails: tuple[Guardrail, ...] = ()
    budgets: tuple[Budget, ...] = ()


class Profile(Controls, frozen=True, kw_only=True):
    name: Text


class RuleFile(Controls, frozen=True, kw_only=True):
    """A workspace's own controls."""

    name: Text | None = None
    profiles: tuple[Profile, ...] = ()


class Limits(Section, frozen=True, kw_only=True):
    request_bytes: Positive = 10 * 2**20
    reply_bytes: Positive = 64 * 2**20
    reserve_output_tokens: Count = 16_384


class Configuration(Controls, frozen=True, kw_only=True):
    public_url: str | None = None
    allowed_origins: tuple[str, ...] = ()
    registry_namespace: Annotated[str, Meta(pattern=r"^[A-Za-z0-9.-]+\Z")] = "kirto.gate"
    currency: Text = "USD"
    limits: Limits = Limits()
    credentials: tuple[Credential, ...] = ()
    identity_providers: tuple[IdentityProvider, ...] = ()
    providers: tuple[Provider, ...] = ()
    mcp_servers: tuple[McpServer, ...] = ()
    peer_agents: tuple[PeerAgent, ...] = ()
    http_services: tuple[HttpService, ...] = ()
    permit_keys: PermitSource | None = None
    prices: tuple[Price, ...] = ()
    profiles: tuple[Profile, ...] = ()
