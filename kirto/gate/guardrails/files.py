"""The files in a call, as bytes or in base64. One that is text is read as text, and any other is reported."""

import base64
import re
from collections.abc import Callable
from typing import NamedTuple

from kirto.files.media_types import is_binary, is_known_binary, type_of

# Base64 as encoders write it: in one line, or in long lines.
BASE64 = re.compile(r"(?=.{40})(?:[A-Za-z0-9+/_-]{60,76}+\r?\n)*+[A-Za-z0-9+/_-]*+={0,2}\s*")
# From this length, base64 of unknown bytes is taken for a file, and no longer for a token or a cursor.
LONGEST_TOKEN = 8192
_NOUNS = {"application/pdf": "a PDF", "image": "an image", "audio": "audio", "video": "a video"}


class Reader(NamedTuple):
    # Takes a text and whether it may be changed; gives the text to put in its place.
    text: Callable[[str, bool], str]
    # Is told of a file that cannot be read, in words such as "a PDF".
    unread: Callable[[str], None] = lambda noun: None


def read(content: bytes, reader: Reader, media_type: str = "") -> bytes:
    """A file is read if it is UTF-8 text, whatever it claims to be."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        text = None
    if text is not None and not is_binary(content):
        return reader.text(text, True).encode()
    if text is not None:
        # Such as a PDF without compression. It may hide more, and would break if its length changed.
        reader.text(text, False)
    kind = type_of("", content[:2048])
    reader.unread(_NOUNS.get(kind) or _NOUNS.get(kind.partition("/")[0]) or noun_for(media_type))
    return content


def noun_for(media_type: str) -> str:
    return _NOUNS.get(media_type) or _NOUNS.get(media_type.partition("/")[0], "a file that is not UTF-8 text")


def read_encoded(encoded: str, reader: Reader, media_type: str = "") -> str:
    """For a field that a protocol keeps for a file."""
    content = _decoded(encoded)
    if content is None:
        return reader.text(encoded, True)
    return _encoded_again(encoded, content, read(content, reader, media_type))


def read_any(text: str, reader: Reader) -> str:
    """For any other string, which may be a data URL or a file in base64."""
    if text.startswith("data:"):
        head, separator, encoded = text.partition(";base64,")
        if separator and len(head) <= 100 and " " not in head and "@" not in head:
            return head + separator + read_encoded(encoded, reader, head[5:])
    elif BASE64.fullmatch(text) and (content := _decoded(text)) and _is_file(text, content):
        return _encoded_again(text, content, read(content, reader))
    return reader.text(text, True)


def _is_file(encoded: str, content: bytes) -> bool:
    """Digits, hex and runs of one letter are valid base64 too."""
    if encoded in (encoded.lower(), encoded.upper()):
        return False
    if len(encoded) > LONGEST_TOKEN or is_known_binary(content):
        return True
    try:
        return b"\0" not in content and bool(content.decode())
    except UnicodeDecodeError:
        return False


def _decoded(encoded: str) -> bytes | None:
    packed = encoded.replace("\n", "").replace("\r", "")
    try:
        return base64.b64decode(packed + "=" * (-len(packed) % 4), altchars=b"-_", validate=True)
    except ValueError:
        return None


def _encoded_again(encoded: str, content: bytes, changed: bytes) -> str:
    return encoded if changed == content else base64.b64encode(changed).decode()


def read_parts(body: bytes, boundary: bytes, reader: Reader) -> bytes:
    """Of a multipart body. Every byte but the boundaries is read, as the head or the content of a part."""
    delimiter, parts = b"\r\n--" + boundary, []
    for part in (b"\r\n" + body).split(delimiter):
        head, gap, content = part.partition(b"\r\n\r\n")
        if re.search(rb"(?im)^content-transfer-encoding:\s*base64", head):
            content = read_encoded(content.decode("latin-1"), reader).encode("latin-1")
        else:
            content = read(content, reader)
        parts.append(read(head, reader) + gap + content)
    return delimiter.join(parts)[2:]
