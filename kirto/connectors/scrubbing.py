"""Removes a secret from a reply or an error, before either is recorded or passed on."""

from __future__ import annotations

import base64
import re
from bisect import bisect_right
from collections.abc import Iterable
from decimal import Decimal
from itertools import accumulate
from typing import IO

from kirto.engine.agent.replies import SCRUBBED
from kirto.engine.values import Value

# Anything shorter is a placeholder for a server that checks no key, and would match ordinary text.
SHORTEST = 4
# One line of a secret, or a secret that is broken over lines, is looked for from this length on.
SHORTEST_PIECE = 8
# An exception may quote a value in shortened form. So many of its characters in a row give it away.
SHORTEST_EXCERPT = 12

# Each repr, and each level of JSON, doubles a backslash.
_BACKSLASH = r"\\{1,8}"
_LINE_BREAK = re.compile(rf"(?:[\r\n]|{_BACKSLASH}[rn])[ \t]*")
_NAMED = {
    " ": r"\+|%2[bB]",
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "'": "&apos;",
    **{character: _BACKSLASH + letter for character, letter in zip("\n\r\t\b\f", "nrtbf", strict=True)},
}

Span = tuple[int, int]


class Scrubber:
    """Finds the secret as it is or in base64, escaped for Python, JSON, a URL or HTML, and across lines."""

    def __init__(self, secret: str | None, username: str | None = None, mark: str = SCRUBBED) -> None:
        self.found = False
        self._mark = mark
        self._secret = secret if secret and len(secret) >= SHORTEST else ""
        # Each form with a part that no escaping changes. Most texts have none, and need no pattern.
        self._anchors = {
            form: max(re.findall("[A-Za-z0-9]*", form), key=len) for form in _forms(self._secret, username)
        }

    def clean(self, value: Value) -> Value:
        if not self._secret:
            return value
        if isinstance(value, str):
            return self.clean_text(value)
        if isinstance(value, Decimal) and self._spans(str(value)):
            return self.clean_text(str(value))
        if isinstance(value, list):
            return [self.clean(item) for item in value]
        if isinstance(value, dict):
            return {self.clean(key): self.clean(item) for key, item in value.items()}
        return value

    def clean_text(self, text: str) -> str:
        if not self._secret or len(text) < SHORTEST:
            return text
        spans = self._spans(text)
        if len(self._secret) >= SHORTEST_PIECE and ("\n" in text or "\r" in text or "\\" in text):
            spans += self._spans_across_lines(text)
        return self._without(text, spans)

    def clean_error(self, text: str, limit: int) -> str:
        """Scrubbed before it is shortened, or half a secret could survive."""
        text, size = self.clean_text(text)[:limit], SHORTEST_EXCERPT
        excerpts = {self._secret[at : at + size] for at in range(len(self._secret) - size + 1)}
        spans = [(at, at + size) for at in range(len(text)) if text[at : at + size] in excerpts]
        return self._without(text, spans).encode(errors="replace").decode()

    def is_in(self, content: IO[bytes]) -> bool:
        """A shorter secret would be found by chance in a large file."""
        if len(self._secret) < SHORTEST_PIECE:
            return False
        content.seek(0)
        window = b""
        while piece := content.read(2**20):
            window = window[-16 * len(self._secret) :] + piece
            text = window.decode(errors="replace")
            if self._spans(text) or self._spans(text.replace("\r", "").replace("\n", "")):
                return True
        return False

    def _spans(self, text: str) -> list[Span]:
        patterns = ("".join(map(_spellings, form)) for form, part in self._anchors.items() if part in text)
        return [found.span() for pattern in patterns for found in re.finditer(pattern, text)]

    def _spans_across_lines(self, text: str) -> list[Span]:
        lines = _LINE_BREAK.split(text)
        spans = self._spans("".join(lines)) if len(lines) > 1 else []
        if not spans:
            return []
        ends = list(accumulate(map(len, lines)))
        removed = list(accumulate(map(len, _LINE_BREAK.findall(text)), initial=0))
        return [
            (start + removed[bisect_right(ends, start)], end + removed[bisect_right(ends, end - 1)])
            for start, end in spans
        ]

    def _without(self, text: str, spans: list[Span]) -> str:
        if not spans:
            return text
        self.found = True
        kept, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                kept += [text[done:start], self._mark]
            done = max(done, end)
        return "".join(kept) + text[done:]


class Scrubbers:
    """For a call that has several things to hide. The longest goes first, as it may contain another."""

    def __init__(self, secret: str | None, username: str | None, others: Iterable[str]) -> None:
        texts = sorted({secret or "", *others}, key=len, reverse=True)
        self._each = [Scrubber(text, username if text == secret else None) for text in texts]

    @property
    def found(self) -> bool:
        return any(scrubber.found for scrubber in self._each)

    def clean(self, value: Value) -> Value:
        for scrubber in self._each:
            value = scrubber.clean(value)
        return value

    def is_in(self, content: IO[bytes]) -> bool:
        return any(scrubber.is_in(content) for scrubber in self._each)

    def clean_error(self, text: str, limit: int) -> str:
        """Nothing is shortened before all of them are gone from it."""
        if len(self._each) > 1:
            text = self.clean(text)
        for scrubber in self._each:
            text = scrubber.clean_error(text, limit)
        return text


def _forms(secret: str, username: str | None) -> list[str]:
    if not secret:
        return []
    pairs = [f"{username}:{secret}", f"\0{username}\0{secret}"] if username else []
    encoded = [_base64(text).rstrip("=") for text in (*pairs, secret)]
    pieces = [_LINE_BREAK.sub("", secret), *map(str.strip, secret.splitlines())]
    # Inside a longer text, base64 spells it in one of three ways, and its ends depend on its neighbours.
    size = len(secret.encode(errors="replace"))
    pieces += [_base64(" " * at + secret)[(0, 2, 3)[at] : (at + size) * 4 // 3] for at in range(3)]
    forms = [*encoded, *(piece for piece in pieces if len(piece) >= SHORTEST_PIECE)]
    return [secret, *forms, *(form.replace("+", "-").replace("/", "_") for form in forms)]


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()


def _spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    code, utf8 = ord(character), character.encode(errors="surrogatepass")
    utf16 = re.findall("....", character.encode("utf-16-be", "surrogatepass").hex())
    escapes = (
        "".join(f"%(?:25)?{byte:02x}" for byte in utf8),
        "".join(f"{_BACKSLASH}x{byte:02x}" for byte in utf8),
        "".join(f"{_BACKSLASH}u{unit}" for unit in utf16),
        f"{_BACKSLASH}(?:x{code:02x}|U{code:08x})",
        f"&#(?:x0*{code:x}|0*{code});",
    )
    named = f"{_NAMED[character]}|" if character in _NAMED else ""
    spelt = rf"{named}(?i:{'|'.join(escapes)})|\\{{0,8}}{re.escape(character)}"
    # A message that is put on one line has a space for a line break, or nothing.
    return f"(?:{spelt}| )?" if character in "\r\n" else f"(?:{spelt})"
