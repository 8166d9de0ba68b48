"""A link's address. Its code is derived with the server's key, so no table and no record holds it.

The code travels in the fragment and then in a header, so it reaches no access log, and a mail scanner that
fetches the address learns nothing and uses nothing up.
"""

from uuid import UUID

from django.conf import settings
from django.core.signing import BadSignature, Signer

from kirto import workspaces
from kirto.connectors.task_links import PAGE, SIGNATURE_LENGTH


def _signer() -> Signer:
    return Signer(salt=f"task link in {workspaces.current()}", sep=".")


def address_of(case: UUID, number: int) -> str:
    code = _signer().sign(f"{case.hex}.{number}")
    # Mail programs take a last "-" or "_" for punctuation, so the address ends in a letter.
    return f"{settings.KIRTO_PUBLIC_URL}{workspaces.page_path(PAGE)}#{code}k"


def link_in(code: str) -> tuple[UUID, int] | None:
    """The case and the link's number. What follows the signature, such as a full stop, is ignored."""
    case, _, rest = code.partition(".")
    number, _, signature = rest.partition(".")
    try:
        _signer().unsign(f"{case}.{number}.{signature[:SIGNATURE_LENGTH]}")
    except BadSignature:
        return None
    return UUID(case), int(number)
