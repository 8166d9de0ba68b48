"""A file's media type. For PDFs and images the content decides, and for the rest the name's extension."""

import re
from codecs import BOM_UTF8
from fnmatch import fnmatchcase
from mimetypes import MimeTypes
from pathlib import PurePosixPath

import puremagic

from kirto.engine.values.files import File

UNKNOWN = "application/octet-stream"
HEAD_BYTES = 2048
TEXTUAL = re.compile(r"text/|application/(.*\+)?(json|xml)\b")

# Other signatures are so short that ordinary text starts with them.
_BY_CONTENT = {
    "application/pdf",
    *(f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "tiff", "heif")),
}
OFFICE = "application/vnd.openxmlformats-officedocument"
# Python's own table, without the machine's, so that every server gives the same answer.
_BY_EXTENSION = MimeTypes().types_map[True] | {
    ".docx": f"{OFFICE}.wordprocessingml.document",
    ".xlsx": f"{OFFICE}.spreadsheetml.sheet",
    ".pptx": f"{OFFICE}.presentationml.presentation",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
    ".msg": "application/vnd.ms-outlook",
    ".heic": "image/heif",
    ".md": "text/markdown",
    ".webp": "image/webp",
    ".xml": "application/xml",
}


def by_extension(name: str) -> str | None:
    return _BY_EXTENSION.get(PurePosixPath(name.strip()).suffix.lower())


def type_of(name: str, head: bytes, declared: str = "") -> str:
    """`declared` is the sender's word, which counts where the name has no known extension."""
    if (found := _by_signature(head.removeprefix(BOM_UTF8).lstrip())) and found in _BY_CONTENT:
        return found
    claimed = by_extension(name) or declared.partition(";")[0].strip().lower()[:100]
    return claimed if "/" in claimed and claimed not in _BY_CONTENT else UNKNOWN


def is_known_binary(content: bytes) -> bool:
    """Whether it begins as a PDF, an image or an archive does."""
    return content.startswith((b"PK\3\4", b"\x1f\x8b\x08")) or type_of("", content[:HEAD_BYTES]) != UNKNOWN


def is_binary(content: bytes) -> bool:
    """Whether it is no text, even if it happens to decode as text."""
    return b"\0" in content or is_known_binary(content)


def refusal(file: File, accept: str) -> str | None:
    """Why a field with this `accept` attribute does not take the file, if it does not."""
    kinds = accept.lower().replace(",", " ").split()
    if not kinds or any(_is_kind(file, kind) for kind in kinds):
        return None
    misnamed = by_extension(file.name) not in (None, file.type)
    found = "is not what its name says" if misnamed else f"is of type {file.type}"
    return f"Expected {' or '.join(kinds)}, but '{file.name}' {found}."


def _is_kind(file: File, kind: str) -> bool:
    """`kind` is an item of an `accept` attribute, such as `.pdf`, `image/*` or `text/csv`."""
    if not kind.startswith("."):
        return fnmatchcase(file.type, kind)
    type = by_extension(f"file{kind}")
    return file.type == type if type in _BY_CONTENT else file.name.lower().endswith(kind)


def _by_signature(head: bytes) -> str | None:
    try:
        best = puremagic.magic_string(head)[0]
    except (puremagic.PureError, ValueError):
        return None
    return None if best.byte_match.isascii() and len(best.byte_match) < 4 else best.mime_type
