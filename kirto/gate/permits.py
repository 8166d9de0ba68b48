"""Whether the permit that came with a call is Flow's, in time, and for exactly this call.

That it is used only once is for the trail's writer to decide, in the transaction that records the call.
"""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp

from kirto.engine.values import dumps
from kirto.gate import bodies
from kirto.gate.config.schema import PermitSource
from kirto.gate.identity.tokens import KEYS_SECONDS, REFETCH_SECONDS, TIMEOUT
from kirto.gate.lookups import Cache
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.trail.permit_facts import PermitFacts
from kirto.gate.wire import Request
from kirto.ledger import permits
from kirto.ledger.keys import Keyring
from kirto.ledger.permits import InvalidPermit, Permit, PermitKeys, UnknownSigner
from kirto.ledger.signing import Jwk, is_for_permits

HEADER = permits.HEADER.lower()
# How far Flow's clock may be ahead of Gate's. The permit's lifetime allows for one that is behind.
CLOCK_SKEW = 10


class Verified(NamedTuple):
    permit: Permit
    # Whether this installation's own Flow signed it, so that its workspaces are those of Gate's keys.
    local: bool


class _Keys(NamedTuple):
    """`keys` is None when they could not be read."""

    keys: PermitKeys | None
    local: bool
    read_at: float


def invalid(why: str) -> Refusal:
    return Refusal(Reason.PERMIT_INVALID, why)


def missing(service: str) -> Refusal:
    return invalid(f"a write to {service} needs a permit from Flow, and this has none")


def rewritten() -> Refusal:
    return Refusal(Reason.GUARDRAIL_BLOCKED, "a guardrail would rewrite a body that has a permit")


class FlowKeys:
    def __init__(self, keyring: Keyring, http: aiohttp.ClientSession) -> None:
        self._keyring, self._http = keyring, http
        self._keys: Cache[_Keys] = Cache(8)

    async def verified(self, token: str, source: PermitSource | None) -> Verified:
        read = partial(self._read, source)
        found = await self._keys.get(source, read)
        try:
            try:
                return _verified(token, found)
            except UnknownSigner:
                # The folder of keys is at hand, and says at once whether one was added.
                if source and time.monotonic() < found.read_at + REFETCH_SECONDS:
                    raise
            self._keys.forget(source)
            return _verified(token, await self._keys.get(source, read))
        except InvalidPermit as error:
            raise invalid(str(error)) from None

    async def _read(self, source: PermitSource | None) -> tuple[_Keys, float]:
        own = self._keyring.jwks()["keys"]
        try:
            jwks = await self._published(source) if source else own
            local = any(is_for_permits(jwk) and jwk in own for jwk in jwks)
            return _Keys(PermitKeys(jwks), local, time.monotonic()), KEYS_SECONDS
        except (aiohttp.ClientError, OSError, ValueError):
            return _Keys(None, False, time.monotonic()), REFETCH_SECONDS

    async def _published(self, source: PermitSource) -> list[Jwk]:
        if source.jwks_url:
            async with self._http.get(
                source.jwks_url, timeout=TIMEOUT, allow_redirects=False, raise_for_status=True
            ) as reply:
                content = await reply.read()
        else:
            content = await asyncio.to_thread(Path(str(source.jwks_file)).read_bytes)
        if not (jwks := bodies.objects(bodies.load(content.removeprefix(b"\xef\xbb\xbf")), "keys")):
            raise ValueError("no keys")
        return jwks


def _verified(token: str, found: _Keys) -> Verified:
    if found.keys is None:
        raise Refusal(Reason.GATE_UNAVAILABLE, "Gate cannot read Flow's keys from `permit_keys`")
    return Verified(found.keys.read(token), found.local)


def check_fit(permit: Permit, service: str, request: Request, now: float) -> None:
    """Raises Refusal, whose message quotes nothing of the call."""
    if now >= permit.exp:
        raise invalid("the permit has expired")
    if permit.iat > now + CLOCK_SKEW:
        raise invalid("the permit is dated in the future; compare the clocks of Flow and Gate")
    for what, permitted, found in (
        ("service", permit.service, service),
        ("method", permit.method, request.method),
        ("path", permit.path, request.raw_subpath),
        ("query", permit.query, request.raw_query),
        ("body", permit.body, sha256(request.body).hexdigest()),
        ("idempotency key", permit.idempotency_key, request.idempotency_key),
    ):
        if permitted != found:
            raise invalid(f"the permit is for another {what}")


def variables_of(permit: Permit) -> dict[str, Any]:
    # As JSON, an approved value has the type that it has in a body: a date is text, and 250 is whole.
    approved = bodies.load(dumps(permit.approved))
    return variables(permit.approvers, permit.signers, approved) | origin_of(permit)


def origin_of(permit: Permit | PermitFacts) -> dict[str, Any]:
    return {
        f"permit.{name}": getattr(permit, name) for name in ("workspace", "definition", "element", "case")
    }


def variables(approvers: Sequence[str], signers: Sequence[str], approved: dict[str, Any]) -> dict[str, Any]:
    """What rules read of a permit, beside where it is from."""
    return {
        "permit.present": True,
        "permit.approvers": list(approvers),
        "permit.signers": list(signers),
        "permit.approved": approved,
    }
