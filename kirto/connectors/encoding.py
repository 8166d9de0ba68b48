"""Engine values as the far end of a call takes them."""

from __future__ import annotations

import json
from typing import Any

from kirto.engine.values import Value, dumps, plain


def as_text(value: Value) -> str:
    """Text as it is, a date or duration in ISO 8601, anything else as JSON."""
    flat = plain(value)
    return flat if isinstance(flat, str) else dumps(value).decode()


def for_sdk(value: Value) -> Any:
    """With int and float for Decimal, which the SDKs would refuse or send as a string."""
    return json.loads(dumps(value))
