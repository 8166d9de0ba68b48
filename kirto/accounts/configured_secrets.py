"""The secrets that the installation's own configuration sends, whatever they are paired with."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from django.conf import settings


class Use(NamedTuple):
    secret: str
    by: str
    url: str


def _at_sign_in() -> Iterator[Use]:
    if settings.KIRTO_OIDC_ISSUER:
        yield Use(settings.KIRTO_OIDC_CLIENT_SECRET_REF, "Sign-in", settings.KIRTO_OIDC_ISSUER)


# Gate, which lies in a layer above, adds its own.
SOURCES: list[Callable[[], Iterable[Use]]] = [_at_sign_in]


def uses() -> list[Use]:
    return [use for source in SOURCES for use in source()]
