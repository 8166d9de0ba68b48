"""From a request's credentials to a caller."""

import time
from dataclasses import dataclass, replace
from functools import partial

from kirto.gate.config.policy import Policy
from kirto.gate.identity import keys
from kirto.gate.identity.caller import Caller
from kirto.gate.identity.tokens import Issuers, Token
from kirto.gate.lookups import Cache, Database
from kirto.gate.models import VirtualKey
from kirto.gate.refusals import Reason, Refusal

# How long a process may go on honouring a revoked key.
KEY_SECONDS = 1
PERSON_HEADER = "kirto-user-token"


@dataclass(frozen=True, slots=True)
class KnownKey:
    caller: Caller
    expires: float
    revoked: bool


@dataclass(frozen=True, slots=True)
class Identity:
    """`refusal` is set when the key is known but no longer good, so that the trail can name it."""

    caller: Caller
    credentials: tuple[str, ...]
    token: Token | None = None
    refusal: Refusal | None = None


class Callers:
    def __init__(self, database: Database, issuers: Issuers) -> None:
        self._database = database
        self._issuers = issuers
        self._keys: Cache[KnownKey] = Cache()

    async def identify(self, headers: dict[str, str], policy: Policy) -> Identity:
        credential, accompanying = _credential(headers), _without_scheme(headers.get(PERSON_HEADER, ""))
        if credential.count(".") == 2:
            if accompanying:
                raise Refusal(Reason.UNAUTHENTICATED, "Kirto-User-Token accompanies a key, not another token")
            token = await self._issuers.verified(credential, policy)
            issuer = token.issuer
            caller = Caller(
                profile=issuer.profile, agent=token.client, user=token.person, token_issuer=issuer.issuer
            )
            return Identity(caller, (credential,), token)
        key = await self._key(credential)
        if lapse := _lapse(key):
            return Identity(key.caller, (credential,), refusal=lapse)
        if not accompanying:
            return Identity(key.caller, (credential,))
        try:
            token = await self._issuers.verified(accompanying, policy)
        except Refusal as refusal:
            return Identity(key.caller, (credential,), refusal=refusal)
        return Identity(replace(key.caller, user=token.person), (credential, accompanying), token)

    async def lapsed(self, identity: Identity) -> Refusal | None:
        """Whether the key of a call under way has since been revoked or has expired."""
        return _lapse(await self._key(identity.credentials[0])) if identity.caller.key_id else None

    async def _key(self, secret: str) -> KnownKey:
        hash = keys.hash_of(secret)
        return await self._keys.get(hash, partial(self._database.run, _look_up, hash))


def _look_up(hash: str) -> tuple[KnownKey, float]:
    key = VirtualKey.everywhere.filter(hash=hash).first()
    if key is None:
        raise Refusal(Reason.UNAUTHENTICATED, "the key is not one of Gate's")
    caller = keys.holder_of(key)
    expires = key.expires_at.timestamp() if key.expires_at else float("inf")
    return KnownKey(caller, expires, key.revoked_at is not None), KEY_SECONDS


def _lapse(key: KnownKey) -> Refusal | None:
    if key.revoked:
        return Refusal(Reason.UNAUTHENTICATED, "the key was revoked")
    return Refusal(Reason.UNAUTHENTICATED, "the key has expired") if key.expires <= time.time() else None


def _without_scheme(value: str) -> str:
    return value[7:].strip() if value[:7].lower() == "bearer " else value.strip()


def _credential(headers: dict[str, str]) -> str:
    bearer, key = _without_scheme(headers.get("authorization", "")), headers.get("x-api-key", "").strip()
    if bearer and key and bearer != key:
        raise Refusal(Reason.UNAUTHENTICATED, "Authorization and x-api-key hold different credentials")
    credential = bearer or key or headers.get("api-key", "").strip()
    if not credential:
        raise Refusal(Reason.UNAUTHENTICATED, "send a Gate key or a token as `Authorization: Bearer …`")
    return credential
