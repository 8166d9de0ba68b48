"""Virtual keys: made, stored as a hash, and revoked."""

import hashlib
import re
import secrets
from datetime import datetime

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from kirto.accounts import administration
from kirto.accounts.models import User
from kirto.gate.identity.caller import Caller
from kirto.gate.models import VirtualKey

PREFIX = "kg_"
NAME = re.compile(r"\w[\w .@:+-]{0,99}")

By = User | str | None


class NameTaken(ValueError):
    pass


def hash_of(secret: str) -> str:
    """A key is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def create(
    name: str, *, profile: str = "", agent: str = "", expires_at: datetime | None = None, by: By = None
) -> tuple[VirtualKey, str]:
    """The row, and the key itself, which cannot be had again. Raises ValueError."""
    for what, text in (("name", name), ("profile", profile), ("agent", agent)):
        if (text or what == "name") and not NAME.fullmatch(text):
            raise ValueError(
                f"Expected a {what} of up to 100 letters, digits, spaces and ._-@:+, found {text!r}."
            )
    if expires_at is not None and expires_at <= timezone.now():
        raise ValueError("The expiry is in the past.")
    secret = PREFIX + secrets.token_urlsafe(32)
    try:
        key = VirtualKey.objects.create(
            name=name,
            hash=hash_of(secret),
            hint=secret[-4:],
            profile=profile,
            agent=agent,
            expires_at=expires_at,
            created_by=administration.name_of(by),
        )
    except IntegrityError:
        raise NameTaken(
            f"There is already a key named {name!r}. Revoke it first, or choose another name."
        ) from None
    administration.record("gate_key.created", by, name=name, profile=profile, agent=agent)
    return key, secret


@transaction.atomic
def revoke(keys: QuerySet[VirtualKey], by: By = None) -> bool:
    """Says whether any of them was still in force."""
    names = list(keys.filter(revoked_at=None).values_list("name", flat=True))
    keys.filter(revoked_at=None).update(revoked_at=timezone.now())
    for name in names:
        administration.record("gate_key.revoked", by, name=name)
    return bool(names)


@transaction.atomic
def replace(name: str, *, profile: str = "", agent: str = "", by: By = None) -> str:
    """A new key under a name that may be in use."""
    revoke(VirtualKey.objects.filter(name=name), by)
    return create(name, profile=profile, agent=agent, by=by)[1]


def holder_of(key: VirtualKey) -> Caller:
    return Caller(str(key.pk), key.name, key.profile, key.agent, workspace=key.workspace)


def state_of(key: VirtualKey) -> str:
    if key.revoked_at:
        return "revoked"
    return "expired" if key.expires_at and key.expires_at <= timezone.now() else "active"
