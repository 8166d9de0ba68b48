"""Values as OpenAPI's styles write them into a path, a query, a header or a form."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from urllib.parse import quote, quote_plus, urlencode

from kirto.connectors.calls import CallError, Inputs
from kirto.connectors.encoding import as_text
from kirto.connectors.files import as_file, files_among, media_type_of
from kirto.engine.agent.openapi import Encoding
from kirto.engine.values import Value, dumps
from kirto.engine.values.files import File
from kirto.files.media_types import UNKNOWN

Escape = Callable[[str], str]
# A field's name, a file's name, the content and its type.
Part = tuple[str, str | None, bytes | File, str | None]

# What stands between the items of a value that is not exploded.
DELIMITERS = {"form": ",", "spaceDelimited": " ", "pipeDelimited": "|"}
# What stands before a value, and between its items if it is exploded.
PUNCTUATION = {"simple": ("", ","), "label": (".", "."), "matrix": (";", ";")}
# What `allowReserved` lets through. The rest of the reserved characters would end or change the value.
HARMLESS = ":/?@!$'()*,"


def inline(name: str, value: Value, encoding: Encoding, escape: Escape) -> str:
    """For a path or a header."""
    if encoding.style is None:
        return escape(_as_media(value, encoding))
    if encoding.style not in PUNCTUATION:
        raise _unknown(name, encoding)
    before, between = PUNCTUATION[encoding.style]
    named = f"{escape(name)}=" if encoding.style == "matrix" else ""
    if not encoding.explode:
        return before + named + ",".join(map(escape, _items(value)))
    if isinstance(value, Mapping):
        return before + between.join(f"{escape(key)}={escape(_text(one))}" for key, one in value.items())
    return before + between.join(named + escape(item) for item in _items(value))


def query(name: str, value: Value, encoding: Encoding, escape: Callable[..., str] = quote) -> list[str]:
    """As `name=value`, percent-encoded."""
    safe = HARMLESS if encoding.allow_reserved else ""
    pairs = _pairs(name, value, encoding, partial(escape, safe=safe))
    return [f"{escape(key, safe='$')}={text}" for key, text in pairs]


def form(body: Inputs, fields: Mapping[str, Encoding]) -> str:
    given = ((name, value) for name, value in body.items() if value is not None)
    return "&".join(
        pair for name, value in given for pair in query(name, value, fields.get(name, Encoding()), quote_plus)
    )


def plain_pairs(values: Inputs) -> str:
    """A query or a form that no document describes."""
    lists = ((name, value if isinstance(value, list) else [value]) for name, value in values.items())
    return urlencode([(name, as_text(item)) for name, items in lists for item in items if item is not None])


def parts(body: Inputs, fields: Mapping[str, Encoding]) -> Iterator[Part]:
    """Of a multipart body."""
    for name, value in body.items():
        encoding = fields.get(name, Encoding())
        if value is None:
            continue
        if encoding.style and not files_among(value):
            yield from ((key, None, text.encode(), None) for key, text in _pairs(name, value, encoding, str))
            continue
        # The document may list several types, or a range of them.
        stated = (kind.strip() for kind in (encoding.media_type or "").split(","))
        kind = next((kind for kind in stated if kind and "*" not in kind), None)
        for item in _repeated(value, encoding):
            if file := as_file(item):
                own = media_type_of(file)
                yield name, file.name, file, (kind or own) if own == UNKNOWN else own
            elif encoding.is_file:
                yield name, name, _text(item).encode(), kind or UNKNOWN
            else:
                usual = "application/json" if isinstance(item, Mapping | list) else None
                yield name, None, _as_media(item, encoding).encode(), kind or usual


def _pairs(name: str, value: Value, encoding: Encoding, escape: Escape) -> list[tuple[str, str]]:
    """Only the values are escaped."""
    if encoding.style is None:
        return [(name, escape(_as_media(item, encoding))) for item in _repeated(value, encoding)]
    if encoding.style == "deepObject":
        return [(key, escape(text)) for key, text in _deep(name, value)]
    if encoding.style not in DELIMITERS:
        raise _unknown(name, encoding)
    if not encoding.explode:
        delimiter, items = DELIMITERS[encoding.style], _items(value)
        between = delimiter if delimiter == "," else escape(delimiter)
        if isinstance(value, Mapping | list) and any(between in escape(item) for item in items):
            raise CallError(
                "INVALID_INPUT", f"An item of '{name}' holds '{delimiter}', which separates them."
            )
        return [(name, between.join(map(escape, items)))]
    if isinstance(value, Mapping):
        lists = ((key, one if isinstance(one, list) else [one]) for key, one in value.items())
        return [(key, escape(_text(item))) for key, items in lists for item in items]
    return [(name, escape(item)) for item in _items(value)]


def _deep(name: str, value: Value) -> Iterator[tuple[str, str]]:
    """What is null or empty inside is sent empty: a filter that lost a condition would match more."""
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _deep(f"{name}[{key}]", None if item in ([], {}) else item)
    else:
        yield name, _text(value)


def _repeated(value: Value, encoding: Encoding) -> list[Value]:
    """A list is a field for each item, unless the whole of it is to be JSON."""
    if isinstance(value, list) and (encoding.is_file or "json" not in (encoding.media_type or "")):
        return [item for item in value if item is not None]
    return [value]


def _as_media(value: Value, encoding: Encoding) -> str:
    return dumps(value).decode() if "json" in (encoding.media_type or "") else as_text(value)


def _items(value: Value) -> list[str]:
    if isinstance(value, Mapping):
        return [text for key, one in value.items() for text in (key, _text(one))]
    return [_text(item) for item in (value if isinstance(value, list) else [value])]


def _text(value: Value) -> str:
    return "" if value is None else as_text(value)


def _unknown(name: str, encoding: Encoding) -> CallError:
    message = f"The document gives '{name}' the style '{encoding.style}', which OpenAPI does not allow there."
    return CallError("INVALID_INPUT", message)
