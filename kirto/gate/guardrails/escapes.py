"""Text that is itself JSON, as tool arguments and many tool results are, read through its escapes."""

import re
from bisect import bisect_left

import msgspec

ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])')
CUT_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{0,3})?\Z")
SHORT = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def is_json(text: str) -> bool:
    if text[:40].lstrip()[:1] not in ("{", "["):
        return False
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def escape(text: str) -> str:
    return msgspec.json.encode(text).decode()[1:-1]


class View:
    """`text` is what `raw` says; `raw_offset` leads back from one to the other."""

    __slots__ = ("_places", "_saved", "text")

    def __init__(self, raw: str, escaped: bool) -> None:
        self._places: list[int] = []
        self._saved = [0]
        self.text = ESCAPE.sub(self._decode, raw) if escaped and "\\" in raw else raw

    def _decode(self, found: re.Match[str]) -> str:
        self._places.append(found.start() - self._saved[-1])
        self._saved.append(self._saved[-1] + len(found[0]) - 1)
        if found[0][1] != "u":
            return SHORT.get(found[0][1], found[0][1])
        code = int(found[0][2:], 16)
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)

    def raw_offset(self, offset: int) -> int:
        return offset + self._saved[bisect_left(self._places, offset)]
