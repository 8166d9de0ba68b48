"""A task's link in a mail: where it goes in one that is sent, and taking it out of one that comes back."""

import binascii
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from functools import cache
from typing import Any

PAGE = "/public/task"
SIGNATURE_LENGTH = 43

# Quoting and quoted-printable break a code over lines.
_GAP = r"(?:=?\r?\n[> ]*)*"
_CODE = rf"(?:[0-9a-f]{_GAP}){{32}}\.{_GAP}(?:[0-9]{_GAP})+\.((?:{_GAP}[\w-]){{{SIGNATURE_LENGTH}}}){_GAP}k"
_BASE64_PART = r"\n\r?\n((?:[A-Za-z0-9+/]{16,}\r?\n)+(?:[A-Za-z0-9+/]*={0,2}\r?\n)?)"


def with_link(body: str, address: str) -> str:
    """Only a line of its own stands for the link, so that no text from a person can build on the address."""
    lines = body.split("\n")
    marks = [index for index, line in enumerate(lines) if line.strip() == "{link}"]
    if not marks:
        return f"{body.rstrip()}\n\n{address}".lstrip()
    lines[marks[0]] = address
    return "\n".join(lines)


def without_links(mail: bytes) -> bytes:
    """Overwrites the secret part of each link that a reply or a bounce quotes. No other byte changes."""
    return _replaced(_BASE64_PART, _overwritten(mail), _overwritten_in_base64)


def _overwritten(text: bytes) -> bytes:
    return _replaced(_CODE, text, lambda signature: re.sub(rb"[\w-]", b"x", signature))


def _overwritten_in_base64(block: bytes) -> bytes:
    try:
        text = b64decode(block)
    except binascii.Error:
        return block
    if (cleaned := _overwritten(text)) == text:
        return block
    letters = iter(b64encode(cleaned))
    return bytes(byte if byte in b"\r\n" else next(letters, byte) for byte in block)


def _replaced(pattern: str, text: bytes, change: Callable[[bytes], bytes]) -> bytes:
    changed = bytearray(text)
    for found in _compiled(pattern).finditer(text):
        changed[found.start(1) : found.end(1)] = change(found[1])
    return bytes(changed)


@cache
def _compiled(pattern: str) -> Any:
    """RE2 takes a time in proportion to the mail's size, whatever is in it."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern.encode(), options)
