"""An endpoint or a base URL, and the `${env.NAME}` that it may hold.

The engine never fills one in. A record pins the address as written, and notes the origin of each call.
"""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

NAME = r"[A-Za-z_][A-Za-z0-9_-]{0,99}"
VARIABLE = re.compile(rf"\$\{{ *env\.({NAME}) *\}}")
WEB = ("https", "http")
_SCHEMES = {"email": ("smtp", "smtps"), "mailbox": ("imaps", "imap")}
_PARTS = re.compile(r"((?:[^/?]*://)?[^/?]*)([^?]*)")


def schemes_of(connection_type: str) -> tuple[str, ...]:
    return _SCHEMES.get(connection_type, WEB)


def variables_in(*addresses: str | None) -> list[str]:
    return list(dict.fromkeys(name for each in addresses if each for name in VARIABLE.findall(each)))


def filled_in(address: str, values: Mapping[str, str]) -> str:
    """A variable that has no value stays. A slash at a value's end is not doubled."""

    def value_of(variable: re.Match[str]) -> str:
        value = values.get(variable[1], variable[0])
        return value.removesuffix("/") if address.startswith("/", variable.end()) else value

    return VARIABLE.sub(value_of, address)


def server_and_path(address: str) -> tuple[str, str]:
    """As they are written, which for an address with variables is all that is known of them."""
    parts = _PARTS.match(address)
    assert parts is not None
    return parts[1], parts[2]


def fault_of(field: str, address: str, schemes: tuple[str, ...]) -> str | None:
    """A variable is taken to have a value that fits its place."""
    url = VARIABLE.sub(lambda found: "1" if found.start() else f"{schemes[0]}://host", address)
    try:
        parts = urlsplit(url)
        usable = (
            parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"[\s#]", url)
        )
    except ValueError:
        usable = False
    if not usable:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        hint = "; a variable is written ${env.NAME}" if "$" in url else ""
        return f"{field}: expected an address that starts with {starts}{hint}"
    if "@" in parts.netloc:
        return f"{field} must not hold a user name or password; name a secret in secretRef"
    return None
