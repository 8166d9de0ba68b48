"""Looks for quoted words in a file's text.

What typesetting does to words is ignored: line breaks, spaces, hyphens between letters, ligatures, accents,
capitals and the shape of quotes and dashes. What changes their meaning is not: a quotation starts and ends at
whole words and whole numbers, so "valid" is not in "invalid", nor "20.00" in "120.00" or "-20.00".
"""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import IO

import regex

from kirto.documents.texts import pages_of

_LOOK_ALIKES = str.maketrans(
    {**dict.fromkeys("‐‑‒–—―−\xad", "-"), **dict.fromkeys("‘’‚‛′ʼ‹›", "'"), **dict.fromkeys("“”„‟″«»", '"')}
)
# Raised digits and fractions would become part of the number before them.
_APART = regex.compile(r"\p{No}+")
# TeX draws an accent as a character of its own. A soft hyphen shows only at the end of a line.
_UNSEEN = regex.compile(r"[´¨ˆ˜¸`]|\xad(?!\s)|(?!\xad)\p{Cf}")
_ACCENTS = regex.compile("[\u0300-\u036f]")
_HYPHEN = regex.compile(r"(?<=\p{L})-\s*(?=\p{L})")
# Scripts without capitals may have no spaces either, so each of their letters can start a quotation.
_TOKEN = regex.compile(r"(?:(?<![\w-])-)?\d+(?:[.,']\d+)*|\p{Cased}+|\S")


class _Folded:
    """Text without its spaces, and the places in it where a word or a number starts or ends."""

    def __init__(self, text: str) -> None:
        text = _UNSEEN.sub("", _APART.sub(r" \g<0> ", text)).translate(_LOOK_ALIKES)
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
        tokens: list[str] = []
        for piece in _HYPHEN.split(text):
            for token in _TOKEN.findall(piece):
                # A quantity of 1 beside a price of 200 is not 1200.
                if token[0].isdigit() and tokens and tokens[-1][-1].isdigit():
                    tokens.append(" ")
                tokens.append(token)
        self.text = "".join(tokens)
        self.edges = set(accumulate(map(len, tokens), initial=0))


class Pages:
    def __init__(self, pages: list[str]) -> None:
        self.pages = pages
        self._text, self._starts, self._edges = "", list[int](), set[int]()
        for page in pages:
            # A word may be hyphenated across two pages.
            folded = _Folded(regex.sub(r"(?<=\p{L})-\Z", "", page))
            if self._text[-1:].isdigit() and folded.text[:1].isdigit():
                self._text += " "
            self._starts.append(len(self._text))
            self._edges.update(len(self._text) + edge for edge in folded.edges)
            self._text += folded.text

    def judge(self, page: int | None, words: str) -> dict[str, str | int | None]:
        """A model may go by the printed page numbers, so words on another page count, with that page."""
        if found := set(self._pages_with(_Folded(words).text)):
            return {"verdict": "found", "page": page if page in found else min(found)}
        cited = self.pages[page - 1 : page] if page else []
        is_picture = cited == [""] or not any(self.pages)
        return {"verdict": "unchecked" if is_picture else "not_found", "page": page}

    def _pages_with(self, words: str) -> Iterator[int]:
        at = self._text.find(words) if any(map(str.isalnum, words)) else -1
        while at >= 0:
            if at in self._edges and at + len(words) in self._edges:
                yield bisect_right(self._starts, at)
            at = self._text.find(words, at + 1)


def judge_all(
    content: IO[bytes], type: str, quotations: list[tuple[int | None, str]]
) -> list[dict[str, str | int | None]]:
    pages = Pages(pages_of(content, type))
    return [pages.judge(page, words) for page, words in quotations]
