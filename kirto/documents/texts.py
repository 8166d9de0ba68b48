"""A file's text, page by page. Each kind's library is imported only when a file of that kind is read."""

from collections.abc import Iterable
from json import detect_encoding
from pkgutil import resolve_name
from typing import IO

from kirto.documents import failures
from kirto.files.errors import Unreadable
from kirto.files.media_types import OFFICE

PDF = "application/pdf"
MAX_CHARACTERS = 2_000_000

_READERS = {
    PDF: "pdf:pages_of",
    f"{OFFICE}.wordprocessingml.document": "office:word_pages",
    f"{OFFICE}.spreadsheetml.sheet": "office:sheet_pages",
    "message/rfc822": "emails:pages_of",
}


def pages_of(content: IO[bytes], type: str) -> list[str]:
    """A page that is blank or only a picture is empty."""
    if type.startswith("image/"):
        return [""]
    pages, size = [], 0
    for page in _pages(content, type):
        # A lone surrogate cannot be sent, and providers refuse a null.
        pages.append(page.strip().replace("\0", "").encode(errors="replace").decode())
        if (size := size + len(page)) > MAX_CHARACTERS:
            raise failures.too_large(f"A file's text may have up to {MAX_CHARACTERS:,} characters.")
    return pages


def read(content: IO[bytes], type: str) -> list[str]:
    """The same for a file that must have some text."""
    if not any(pages := pages_of(content, type)):
        raise failures.no_text(is_picture=type == PDF or type.startswith("image/"))
    return pages


def decoded(data: bytes) -> str:
    """An older encoding is not guessed: the same bytes are Muñoz in Madrid and Muńoz in Warsaw."""
    try:
        return data.decode(detect_encoding(data)).replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise Unreadable(
            "is not UTF-8 or UTF-16 text. In Excel, save it as 'CSV UTF-8' or as .xlsx."
        ) from None


def without_markup(html: str) -> str:
    from inscriptis import get_text

    return str(get_text(html))


def _pages(content: IO[bytes], type: str) -> Iterable[str]:
    if type in _READERS:
        pages: Iterable[str] = resolve_name(f"kirto.documents.{_READERS[type]}")(content)
        return pages
    if type.endswith(("/xml", "+xml")):
        from lxml import etree

        return [
            etree.tostring(etree.parse(content, etree.XMLParser(resolve_entities=False)), encoding="unicode")
        ]
    if not (type.startswith("text/") or type.endswith(("/json", "+json"))):
        raise failures.unsupported(type)
    text = decoded(content.read())
    return [without_markup(text) if type == "text/html" else text]
