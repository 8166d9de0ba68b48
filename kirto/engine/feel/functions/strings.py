"""String functions. Positions count code points."""

from __future__ import annotations

import re
from decimal import Decimal

from kirto.engine.feel import patterns
from kirto.engine.feel.access import whole
from kirto.engine.feel.functions.registry import builtin
from kirto.engine.feel.run import spend
from kirto.engine.values import Value

_REPLACEMENT = re.compile(r"\\([\\$])|\$([0-9]+)|([^\\$]+)|.", re.DOTALL)

builtin("string length(string: string)")(lambda text: Decimal(len(text)))
builtin("upper case(string: string)")(str.upper)
builtin("lower case(string: string)")(str.lower)
builtin("contains(string: string, match: string)")(lambda text, match: match in text)
builtin("starts with(string: string, match: string)")(str.startswith)
builtin("ends with(string: string, match: string)")(str.endswith)
builtin("substring before(string: string, match: string)")(
    lambda text, match: text[: max(text.find(match), 0)]
)
builtin("substring after(string: string, match: string)")(lambda text, m: text.partition(m)[2] if m else text)
builtin("trim(string: string)")(str.strip)
builtin("is blank(string: string)")(lambda text: not text.strip())


@builtin("substring(string: string, start position: number, length?: number|null)")
def _substring(text: str, start: Decimal, length: Decimal | None = None) -> str:
    position = whole(start)
    if not position or (length is not None and length < 0):
        raise ValueError("positions count from 1, or from -1 at the end, and a length is not negative")
    first = position - 1 if position > 0 else max(len(text) + position, 0)
    return text[first : None if length is None else first + whole(length)]


@builtin("string join(list: list, delimiter?: string|null)")
def _join(items: list[Value], delimiter: str | None = None) -> str:
    texts = [item for item in items if item is not None]
    if any(type(text) is not str for text in texts):
        raise ValueError("expected a list of strings")
    spend(len(items) + (sum(map(len, texts)) + len(texts) * len(delimiter or "") >> 4))
    return (delimiter or "").join(texts)


@builtin("matches(input: string, pattern: string, flags?: string|null)")
def _matches(text: str, pattern: str, flags: str | None = None) -> bool:
    return next(patterns.find(pattern, flags or "", text), None) is not None


def _template(replacement: str, groups: int) -> list[str | int]:
    """Text and group numbers. As in XPath, `$12` is group 1 and a 2 unless there is a twelfth group."""
    parts: list[str | int] = []
    for escaped, digits, text in _REPLACEMENT.findall(replacement):
        if not (escaped or digits or text):
            raise ValueError(r"in a replacement, write \$ for $ and \\ for \ ")
        length = min(len(digits), 3)
        while length > 1 and int(digits[:length]) > groups:
            length -= 1
        if digits and int(digits[:length]) <= groups:
            parts.append(int(digits[:length]))
        parts.append(escaped or text or digits[length:])
    return parts


@builtin("replace(input: string, pattern: string, replacement: string, flags?: string|null)")
def _replace(text: str, pattern: str, replacement: str, flags: str | None = None) -> str:
    pieces: list[str] = []
    template: list[str | int] | None = [replacement] if "q" in (flags or "") else None
    done = 0
    for match in patterns.find(pattern, flags or "", text, consuming=True):
        if template is None:
            template = _template(replacement, len(match.groups()))
        filled = [part if isinstance(part, str) else match[part] or "" for part in template]
        spend(len(filled) + (sum(map(len, filled)) >> 4))
        pieces += [text[done : match.start()], *filled]
        done = match.end()
    return "".join(pieces) + text[done:]


@builtin("split(string: string, delimiter: string)")
def _split(text: str, delimiter: str) -> list[str]:
    pieces, done = [], 0
    for match in patterns.find(delimiter, "", text, consuming=True):
        pieces.append(text[done : match.start()])
        done = match.end()
    return [*pieces, text[done:]]
