"""Sends a turn: its address and key, the bound on its reply, and the agent's `extraBody`."""

from __future__ import annotations

import re
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import httpx2

from kirto.connectors.encoding import for_sdk
from kirto.connectors.providers import errors
from kirto.connectors.providers.turn import Turn
from kirto.connectors.wire import Wire
from kirto.engine.agent.answers import reply_schema
from kirto.engine.agent.definitions import OUTPUT_LIMITS, Agent

Body = dict[str, Any]

# Sent in place of a key when an agent names no secret, so that no SDK reads one from the environment.
NO_KEY = "none"
# The Responses API takes no smaller bound.
SHORTEST_REPLY = 16
# The providers' models write no more than this in one reply, and refuse a bound that is larger.
LONGEST_REPLY = 128_000
BOUND_REFUSED = re.compile(
    r"max_?(completion_?|output_?|new_)?tokens|in the (completion|output)|output tokens", re.I
)


class Provider(Protocol):
    # The name of its bound on a reply's tokens, and the bound that it must be given if the agent has none.
    LIMIT: str
    DEFAULT_LIMIT: int | None

    def body(self, agent: Agent, turn: Turn) -> Body: ...

    def held_to(self, schema: Body) -> Body:
        """The fields that make the reply fit a JSON Schema."""

    async def post(self, agent: Agent, body: Body, wire: Wire) -> httpx2.Response:
        """The response, read, whatever its status."""


async def send(
    provider: Provider, agent: Agent, turn: Turn, wire: Wire
) -> tuple[httpx2.Response, int | None]:
    """The successful response, and the bound that the reply was written under."""
    body = _merged(provider.body(agent, turn), for_sdk(agent.extra_body))
    field = next((name for name in OUTPUT_LIMITS if name in body), provider.LIMIT)
    wanted = body.get(field) or agent.max_output_tokens or provider.DEFAULT_LIMIT
    limit = _within_budget(wanted, turn)
    response = await _post(provider, agent, turn, body | ({field: limit} if limit else {}), wire)
    if limit and not wanted and _refuses_the_bound(response):
        # Kirto does not know each model's own bound. This one's is below what the budget leaves.
        response, limit = await _post(provider, agent, turn, body, wire), None
    if not response.is_success:
        raise errors.of_status(response, turn)
    return response, limit


async def _post(provider: Provider, agent: Agent, turn: Turn, body: Body, wire: Wire) -> httpx2.Response:
    """A small model may never keep to the schema by itself. Not every server can hold it to one."""
    if turn.is_last_try and (schema := reply_schema(agent)):
        held = _merged(provider.held_to(for_sdk(schema)), body)
        if "tools" not in body:
            held.pop("tool_choice", None)
        response = await provider.post(agent, held, wire)
        if response.status_code not in (400, 422, 500):
            return response
    return await provider.post(agent, body, wire)


def _refuses_the_bound(response: httpx2.Response) -> bool:
    """OpenAI answers 429 to a bound that alone is above its limit for a minute."""
    too_large = response.status_code == 429 and "request too large" in response.text.lower()
    return too_large or (
        response.status_code in (400, 413, 422) and bool(BOUND_REFUSED.search(response.text))
    )


def _within_budget(wanted: int | None, turn: Turn) -> int | None:
    if turn.tokens_left is None:
        return wanted
    left = max(turn.tokens_left - turn.expected_tokens, SHORTEST_REPLY)
    return left if left < (wanted or LONGEST_REPLY) else wanted


def _merged(own: Body, extra: Body) -> Body:
    """Objects are merged, and null takes out a field that Kirto would send."""
    merged = dict(own)
    for name, value in extra.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict) and isinstance(own.get(name), dict):
            merged[name] = _merged(own[name], value)
        else:
            merged[name] = value
    return merged


def client_options(agent: Agent, wire: Wire, added: str) -> dict[str, Any]:
    """For either SDK's client. `added` matches the end of a path that the SDK adds, and people write too."""
    url = urlsplit(agent.url)
    return {
        "api_key": wire.secret or NO_KEY,
        "base_url": urlunsplit(url._replace(path=re.sub(f"({added})?/*$", "", url.path), query="")),
        "default_query": _query(agent),
        "max_retries": 0,
        "timeout": wire.timeout + 1,
    }


def key_headers(agent: Agent, wire: Wire, omit: object) -> dict[str, Any]:
    """What moves the key out of the SDK's own header. Azure's dated API takes it only as `api-key`."""
    header = agent.auth_header or ("api-key" if "api-version" in _query(agent) else "Authorization")
    return {} if header.lower() == "authorization" else {"Authorization": omit, header: wire.secret or NO_KEY}


def _query(agent: Agent) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(agent.url).query, keep_blank_values=True))
