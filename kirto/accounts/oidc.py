"""Sign-in through an OpenID Connect provider, which decides a person's groups and roles each time.

A person is known by issuer and subject. A matching name or email never links them to an existing
account, because many providers let people choose those.
"""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db import transaction

from kirto.accounts import people, secrets
from kirto.accounts.administration import PROVIDER
from kirto.accounts.models import Group, User

TIMEOUT_SECONDS = 10


def client() -> Any:
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        client_id=settings.KIRTO_OIDC_CLIENT_ID,
        client_secret=secrets.lookup(settings.KIRTO_OIDC_CLIENT_SECRET_REF),
        server_metadata_url=f"{settings.KIRTO_OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": settings.KIRTO_OIDC_SCOPES,
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )


def _claimed_groups(claims: Mapping[str, Any]) -> list[Group]:
    """The setting is a claim's name, or else a path with dots such as `realm_access.roles`."""
    name = settings.KIRTO_OIDC_GROUPS_CLAIM
    found: Any = claims
    for part in [name] if name in claims else name.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    claimed = found if isinstance(found, list) else [found]
    return [group for group in Group.objects.exclude(claim="") if group.claim in claimed]


@transaction.atomic
def user_for(claims: Mapping[str, Any]) -> User:
    """Add or update the person behind verified claims. Raises `people.Refused` if their name is taken."""
    groups = _claimed_groups(claims)
    roles = {*settings.KIRTO_OIDC_DEFAULT_ROLES, *(role for group in groups for role in group.roles)}
    names = [group.name for group in groups]
    name, email = str(claims.get("name") or "")[:200], str(claims.get("email") or "")[:254]
    identity = f"{claims['iss']} {claims['sub']}"
    user = User.objects.filter(identity=identity).first()
    if user is not None:
        people.change_user(user, PROVIDER, roles=roles, group_names=names, name=name, email=email)
        return user
    wanted = str(claims.get("preferred_username") or email or claims["sub"])
    username = "".join(letter if letter.isalnum() or letter in ".@+-'" else "_" for letter in wanted)[:150]
    return people.add_user(username, roles, names, by=PROVIDER, name=name, email=email, identity=identity)
