"""A value as text, for `string()` and for interpolation."""

from __future__ import annotations

import re
from decimal import Decimal

from kirto.engine.feel.names import PART, START
from kirto.engine.feel.run import spend
from kirto.engine.values import Range, Temporal, Value, tidy

_NAME = re.compile(f"{START}{PART}*")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def quote(text: str) -> str:
    """The FEEL literal for a string."""
    return f'"{text.translate(_ESCAPES)}"'


def as_text(value: Value) -> str:
    return str(value) if isinstance(value, str | Temporal) else as_literal(value)


def as_literal(value: Value) -> str:
    kind = type(value)
    if kind is str:
        text = quote(value)
    elif kind is Decimal:
        text = format(tidy(value), "f")  # a price keeps the zero of 19.90
    elif kind is list:
        text = f"[{', '.join(map(as_literal, value))}]"
    elif kind is dict:
        entries = (
            f"{key if _NAME.fullmatch(key) else quote(key)}: {as_literal(v)}" for key, v in value.items()
        )
        text = f"{{{', '.join(entries)}}}"
    elif kind is Range:
        text = value.spell(as_literal(value.start), as_literal(value.end))
    elif value is None or kind is bool:
        text = "null" if value is None else str(value).lower()
    else:
        text = repr(value) if isinstance(value, Temporal) else f"function({', '.join(value.parameters)})"
    spend(2 + (len(text) >> 4))
    return text
