"""API tokens. Only a digest is stored; a token has 256 random bits, so the digest needs no salt."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from kirto.accounts import administration
from kirto.accounts.models import ApiToken, User

PREFIX = "kirto_"
# Noting every use would turn each read into a write.
USE_NOTED_EVERY = timedelta(minutes=10)


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@transaction.atomic
def issue(
    user: User,
    name: str = "token",
    by: User | None = None,
    expires: datetime | None = None,
    using: ApiToken | None = None,
) -> str:
    """Create a token for the current workspace and return its text, which cannot be read again.

    `using` is the token with which `by` asked for it.
    """
    issuer = (using and using.issued_by) or (by.username if by and by != user else "")
    token = PREFIX + secrets.token_urlsafe(32)
    hint = token[: len(PREFIX) + 4]
    ApiToken.objects.create(
        user=user, name=name, digest=digest_of(token), hint=hint, expires=expires, issued_by=issuer
    )
    administration.record("token.issued", by, user=user.username, name=name, hint=hint)
    return token


@transaction.atomic
def revoke(token: ApiToken, by: User | str | None) -> None:
    token.delete()
    administration.record("token.revoked", by, user=token.user.username, name=token.name, hint=token.hint)


def bearer_of(authorization: str) -> str | None:
    """The token in an Authorization header, or None if the header is of another scheme."""
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def find(token: str) -> ApiToken | None:
    """A token of an active user that has neither expired nor been revoked."""
    try:
        row = ApiToken.everywhere.select_related("user").get(digest=digest_of(token))
    except ApiToken.DoesNotExist:
        return None
    now = timezone.now()
    if not row.user.is_active or (row.expires and row.expires <= now):
        return None
    if row.last_used is None or now - row.last_used > USE_NOTED_EVERY:
        ApiToken.everywhere.filter(pk=row.pk).update(last_used=now)
    return row
