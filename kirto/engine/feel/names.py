"""Names in scope. A FEEL name may hold spaces, keywords and `./-'+*`; the longest known one wins."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

START = r"[^\x00-\x3e@\[-^`{-\xbf\xd7\xf7\s\u2000-\u206f\ufeff]"
PART = r"[^\x00-\x2f:->@\[-^`{-\xb6\xb8-\xbf\xd7\xf7\s\u2000-\u200b\u200e-\u206f\ufeff]"
_START = re.compile(START)
_TOKEN = re.compile(rf"\s*+({PART}+|\S)")


class Names:
    """A trie over the words and symbols of names, so that spacing does not matter.

    `fields` are the names that count only after a dot or in a filter.
    """

    def __init__(
        self, names: Iterable[str] = (), outer: Names | None = None, fields: Names | None = None
    ) -> None:
        self._root: dict[str, Any] = {}
        self._outer = outer
        self.fields: Names | None = fields or (outer.fields if outer else None)
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        branch = self._root
        for token in _TOKEN.findall(name.strip()):
            branch = branch.setdefault(token, {})
        if _START.match(name):
            branch[""] = name

    def longest(self, text: str, position: int) -> tuple[str, int]:
        """The longest name that starts at the position, and its end; ("", position) when there is none."""
        best = self._outer.longest(text, position) if self._outer else ("", position)
        branch = self._root
        while (token := _TOKEN.match(text, position)) and token[1] in branch:
            branch, position = branch[token[1]], token.end()
            if "" in branch and position >= best[1]:
                best = branch[""], position
        return best
