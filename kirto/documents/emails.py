"""The text of an email: its headers and body as the first page, and then the pages of its attachments."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import MIMEPart
from io import BytesIO
from typing import IO, Any

from kirto.documents import texts
from kirto.files.errors import Unreadable
from kirto.files.media_types import HEAD_BYTES, type_of

HEADERS = ("From", "To", "Cc", "Date", "Subject")


def pages_of(content: IO[bytes]) -> Iterator[str]:
    message = message_from_bytes(content.read().removeprefix(BOM_UTF8), policy=policy.default)
    headers = [f"{name}: {message[name]}" for name in HEADERS if message[name]]
    if not headers:
        raise ValueError("it has no headers of an email")
    # Many senders' plain part says only that the message is best seen as HTML.
    body = message.get_body(("html", "plain"))
    yield "\n".join([*headers, "", _text(body) if body else ""])
    for part in parts_of(message):
        if part is not body:
            yield from _attached(part)


def _text(part: MIMEPart[Any, Any]) -> str:
    if part.get_content_charset():
        text: str = part.get_content()
    else:
        text = texts.decoded(bytes_of(part))
    return texts.without_markup(text) if part.get_content_subtype() == "html" else text


def parts_of(part: MIMEPart[Any, Any]) -> Iterator[MIMEPart[Any, Any]]:
    """Apple Mail puts them among the alternatives, and between the pieces of the body."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    for inner in part.iter_parts():
        if part.get_content_subtype() != "alternative" or inner.get_content_maintype() != "text":
            yield from parts_of(inner)


def _attached(part: MIMEPart[Any, Any]) -> list[str]:
    name, data = part.get_filename() or "", bytes_of(part)
    title = f"Attachment: {name or part.get_content_type()}"
    try:
        if part.get_content_maintype() == "text" and not name:
            return [_text(part)]
        type = type_of(name, data[:HEAD_BYTES], part.get_content_type())
        first, *rest = texts.read(BytesIO(data), type)
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        return [f"{title}\n[Not shown: it {error if isinstance(error, Unreadable) else 'is broken.'}]"]
    return [f"{title}\n{first}", *rest]


def bytes_of(part: Any) -> bytes:
    return bytes(part.get_payload(0) if part.is_multipart() else part.get_payload(decode=True))
