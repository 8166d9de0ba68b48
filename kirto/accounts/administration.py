"""The administration record: in each workspace, a signed chain of changes to people, secrets and models."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec

from kirto import workspaces
from kirto.accounts import notices
from kirto.accounts.models import User
from kirto.ledger.links import Link, Outline
from kirto.ledger.store import chains
from kirto.ledger.store.models import StoredLink

PURPOSE = "administration"
# No user name has brackets.
SYSTEM = "(command line)"
PROVIDER = "(identity provider)"

_encoder = msgspec.json.Encoder(decimal_format="number")
_decoder = msgspec.json.Decoder(dict[str, Any], float_hook=Decimal)


def chain() -> str:
    return ".".join([PURPOSE, *workspaces.qualifier()])


def name_of(by: User | str | None) -> str:
    return SYSTEM if by is None else by if isinstance(by, str) else by.username


def record(kind: str, by: User | str | None, /, **facts: object) -> Link:
    """Append a change. Call it in the transaction that makes the change."""
    link = chains.extend(
        PURPOSE, chain(), [kind], _encoder.encode({"kind": kind, "by": name_of(by), "facts": facts})
    )
    notices.announce("administration")
    return link


def lock() -> None:
    """Until this transaction ends, nothing else is put on the record."""
    chains.head_of(chain(), lock=True)


def since(moment: datetime) -> Iterator[tuple[datetime, dict[str, Any]]]:
    """The changes from then on, newest first, each with its time."""
    for row in StoredLink.objects.filter(chain=chain()).order_by("-seq").iterator(200):
        at = msgspec.json.decode(bytes(row.outline), type=Outline).time
        if at < moment:
            return
        yield at, read(bytes(row.body or b""))


def read(body: bytes | None) -> dict[str, Any]:
    """A link's kind, by and facts. An altered body still lists, so that the check can point at it."""
    try:
        written = _decoder.decode(body or b"")
    except ValueError:
        written = {}
    return {"kind": "unreadable", "by": "", "facts": {}} | written
