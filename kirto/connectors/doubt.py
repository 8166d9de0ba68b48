"""Whether a write that failed may still have taken effect, and which failures `errors` may map.

Once a write was sent it is in doubt, whatever the failure. Only these are evidence that it did not happen:
- It never left.
- Every request that could write was answered with a 4xx, other than Gate's to a call that it had forwarded,
  or with Gate's word that it had not forwarded it.
- The connector knows the far end's answer to mean that nothing was done (`CallError.refused`).
- The far end gave an error of its own, and `errors` names it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kirto.connectors import registry
from kirto.connectors.calls import Call, CallError, Failed
from kirto.connectors.encoding import as_text
from kirto.engine.values import Value

if TYPE_CHECKING:
    from kirto.connectors.wire import Wire

BEFORE_SENDING = (
    "FILE_DAMAGED",
    "FILE_NOT_AVAILABLE",
    "INVALID_INPUT",
    "OUTSIDE_ENDPOINT",
    "RECIPIENT_NOT_ALLOWED",
    "SECRET_UNUSABLE",
    "TOKEN_FAILED",
)
# Failures whose message is the far end's own words, in which `errors` may name a phrase.
WORDED = ("TOOL_ERROR", "MCP_ERROR", "A2A_ERROR")
# Keys of `errors` that tell how a call broke down, and nothing about what the far end did.
BREAKDOWN = re.compile(
    r"\d+|\dxx|(HTTP|SMTP)_-?\d+|TIMEOUT|CONNECTION_FAILED|INVALID_REPLY|(REPLY|FILE)_TOO_LARGE"
    rf"|FILE_NOT_GIVEN|(CONNECTOR|MCP|A2A|SMTP)_ERROR|{'|'.join(BEFORE_SENDING)}"
)
# Those of them that come only once a write has left.
LEAVES_DOUBT = re.compile(r"(HTTP_)?[1235](\d\d|xx)|TIMEOUT|INVALID_REPLY|REPLY_TOO_LARGE|FILE_NOT_GIVEN")


def judged(error: CallError, wire: Wire) -> Failed:
    """The failure with `outcome_unknown` decided. One that is not in doubt goes through `errors`."""
    call, failure = wire.call, error.failure
    entries = _entries(failure, call)
    if call.writes and _may_have_happened(error, wire):
        entries = [(key, code) for key, code in entries if not BREAKDOWN.fullmatch(key)]
        if failure.outcome_unknown or not entries:
            return replace(failure, outcome_unknown=True)
    return _as_named(replace(failure, outcome_unknown=False), entries)


def mapped(failure: Failed, call: Call) -> Failed:
    """A read's failure, as a business error if `errors` names it."""
    return _as_named(failure, _entries(failure, call))


def business_errors(call: Call) -> dict[str, str]:
    """The entries of `errors` that can apply to the call. The task's own come before its connection's."""
    named = {key: as_text(code) for table in _tables(call)[::-1] for key, code in table.items() if code}
    return {key: code for key, code in named.items() if not (call.writes and LEAVES_DOUBT.fullmatch(key))}


def _tables(call: Call) -> list[Mapping[str, Value]]:
    connector = registry.find(call.type)
    own = {code: code for code in connector.errors} if connector else None
    tables = (call.inputs.get("errors"), call.connection.errors if call.connection else None, own)
    return [table for table in tables if isinstance(table, Mapping)]


def _entries(failure: Failed, call: Call) -> list[tuple[str, Value]]:
    return [entry for table in _tables(call) for entry in _matches(table, failure)]


def _as_named(failure: Failed, entries: list[tuple[str, Value]]) -> Failed:
    if entries:
        return Failed(as_text(entries[0][1]), failure.message, business=True, unmapped=failure)
    return failure


def _may_have_happened(error: CallError, wire: Wire) -> bool:
    code, left = error.failure.code, any(write.left for write in wire.writes)
    if wire.sent is False and not left:
        return False
    if error.failure.outcome_unknown:
        return True
    if error.refused:
        return False
    if left:
        return bool(wire.sent) or not (wire.one_write_at_most and wire.writes[-1].turned_away)
    if re.fullmatch(r"HTTP_4\d\d", code):
        return False
    # The connector sends by other means, unless the client saw its write fail to connect.
    return bool(wire.sent) or not (wire.writes or code in BEFORE_SENDING)


def _matches(table: Mapping[str, Value], failure: Failed) -> list[tuple[str, Value]]:
    """The most particular key first: a phrase of a tool's error, a status, a class of status, a code."""
    status = failure.code.removeprefix("HTTP_")
    said = failure.message.casefold() if failure.code in WORDED else ""
    phrases = [
        key for key in table if key.strip() and key.casefold() in said and not BREAKDOWN.fullmatch(key)
    ]
    keys = (*phrases, *((status, f"{status[0]}xx") if status.isdigit() else ()), failure.code)
    return [(key, table[key]) for key in keys if table.get(key)]
