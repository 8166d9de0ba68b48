"""Secrets: encrypted at rest, and sent only to the origins that an admin or a manager paired them with.

A workspace has its own store and its own pairings. The environment is shared, so only an admin pairs a secret
from there. The store of `default` also serves Gate and sign-in, so it too is left to admins.
"""

import hashlib
import os
from urllib.parse import urlsplit

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.db import transaction

from kirto import workspaces
from kirto.accounts import administration
from kirto.accounts.models import Pairing, Secret, User
from kirto.accounts.secret_variables import variable_of
from kirto.api.policy import Ability, may

NONCE_BYTES = 12


class SecretError(Exception):
    """The message names the secret and never holds its value."""

    code = "SECRET_UNREADABLE"


class SecretMissing(SecretError):
    code = "SECRET_MISSING"


class NotPaired(SecretError):
    code = "SECRET_NOT_PAIRED"


def origin_of(url: str) -> str:
    """Scheme, host and port in one spelling. Raises ValueError for what has no host."""
    parts = urlsplit(url.strip())
    if not parts.scheme or not parts.hostname:
        raise ValueError(f"Expected an address such as https://api.example.com, found {url!r}.")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    usual = parts.port in (None, {"http": 80, "https": 443}.get(parts.scheme))
    return f"{parts.scheme}://{host}" + ("" if usual else f":{parts.port}")


def _cipher() -> AESGCM:
    return AESGCM(hashlib.sha256(b"kirto secrets\0" + settings.KIRTO_ENCRYPTION_KEY.encode()).digest())


def _label(name: str) -> bytes:
    return "\0".join([*workspaces.qualifier(), name]).encode()


def seal(name: str, value: str) -> bytes:
    """Its name and workspace are authenticated too, so it cannot be moved to a row with other pairings."""
    nonce = os.urandom(NONCE_BYTES)
    return nonce + _cipher().encrypt(nonce, value.encode(), _label(name))


def unseal(name: str, sealed: bytes) -> str:
    try:
        return _cipher().decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], _label(name)).decode()
    except InvalidTag:
        raise SecretError(
            f"The secret {name!r} was stored under another encryption key. Store it again."
        ) from None


def may_manage(user: User) -> bool:
    shared = workspaces.current() == workspaces.DEFAULT
    return may(user, Ability.MANAGE_INSTALLATION if shared else Ability.MANAGE_SECRETS)


def may_pair(name: str, by: User | None) -> bool:
    """None stands for the command line."""
    if by is None or may(by, Ability.MANAGE_INSTALLATION):
        return True
    return may_manage(by) and Secret.objects.filter(name=name).exists()


@transaction.atomic
def store(name: str, value: str, by: User | None = None) -> None:
    Secret.objects.update_or_create(
        name=name, defaults={"sealed": seal(name, value), "updated_by": administration.name_of(by)}
    )
    administration.record("secret.stored", by, name=name)


@transaction.atomic
def remove(name: str, by: User | None) -> bool:
    deleted = Secret.objects.filter(name=name).delete()[0] + Pairing.objects.filter(secret=name).delete()[0]
    if deleted:
        administration.record("secret.removed", by, name=name)
    return bool(deleted)


def lookup(name: str) -> str:
    """The value, whatever it is paired with: for configuration that only an admin can write."""
    stored = Secret.objects.filter(name=name).values_list("sealed", flat=True).first()
    if stored is not None:
        return unseal(name, bytes(stored))
    if value := os.environ.get(variable_of(name), "").strip():
        return value
    raise SecretMissing(
        f"The secret {name!r} is not set. Add it under Admin, Secrets, or set {variable_of(name)}."
    )


def is_paired(name: str, origin: str, oauth2: bool = False) -> bool:
    found = Pairing.objects.filter(secret=name, origin=origin_of(origin))
    return (found if oauth2 else found.filter(oauth2_only=False)).exists()


@transaction.atomic
def pair(name: str, origin: str, by: User | None, oauth2: bool = False) -> None:
    """Allow the secret to go to `origin`: with `oauth2`, only in a connection that buys tokens with it."""
    origin = origin_of(origin)
    if is_paired(name, origin, oauth2):
        return
    _check_may_pair(name, origin, by)
    row, created = Pairing.objects.get_or_create(
        secret=name, origin=origin, defaults={"created_by": administration.name_of(by), "oauth2_only": oauth2}
    )
    if created or (not oauth2 and Pairing.objects.filter(pk=row.pk).update(oauth2_only=False)):
        administration.record("secret.paired", by, name=name, origin=origin)


@transaction.atomic
def lend(name: str, origins: list[str], by: User, oauth2: bool) -> str:
    """The value, for one test by someone who could pair it with these origins. No pairing is left behind."""
    unpaired = [origin_of(origin) for origin in origins if not is_paired(name, origin, oauth2)]
    for origin in unpaired:
        _check_may_pair(name, origin, by)
        administration.record("secret.tested", by, name=name, origin=origin)
    return lookup(name)


def _check_may_pair(name: str, origin: str, by: User | None) -> None:
    # Were it removed meanwhile, the answer would hold for a secret of that name in the environment.
    list(Secret.objects.select_for_update().filter(name=name).values("pk"))
    if not may_pair(name, by):
        raise NotPaired(
            f"Only an admin{_or_manager(name)} can allow the secret {name!r} to be sent to {origin}."
        )


def _or_manager(name: str) -> str:
    return " or a manager" if workspaces.qualifier() and Secret.objects.filter(name=name).exists() else ""


@transaction.atomic
def unpair(name: str, origin: str, by: User | None) -> None:
    if Pairing.objects.filter(secret=name, origin=origin).delete()[0]:
        administration.record("secret.unpaired", by, name=name, origin=origin)


def resolve(name: str, origin: str, *others: str, oauth2: bool = False) -> str:
    """The value, for a call that is about to leave for these origins."""
    for each in (origin, *others):
        if not is_paired(name, each, oauth2):
            raise NotPaired(f"No admin has allowed the secret {name!r} to be sent to {origin_of(each)}.")
    return lookup(name)
