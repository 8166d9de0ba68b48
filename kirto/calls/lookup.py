"""Asks a connection's far end whether a write that is in doubt took effect, as its `lookup` describes."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from kirto.calls.send import Authority, Stopped, send_in_turn
from kirto.connectors import Call, CallError, Failed, registry
from kirto.connectors.doubt import BEFORE_SENDING
from kirto.connectors.preparing import bind
from kirto.engine.agent.definitions import Connection
from kirto.engine.expressions import ExpressionError, condition_expression, value_expression
from kirto.engine.values import Value, dumps

MAX_QUOTED = 1000
# How long a lookup waits for a rate limit.
PATIENCE_SECONDS = 3
# Failures after which the server has not been asked, or not heard to the end.
UNANSWERED = re.compile(
    "|".join(
        (
            *BEFORE_SENDING,
            "SECRET_.*",
            "ADDRESS_.*",
            "NOT_OFFERED",
            "HTTP_40[137]",
            "PAGE_FAILED",
            "TOO_MANY_PAGES",
        )
    )
)


@dataclass(frozen=True)
class Finding:
    """`happened` is None if the lookup settled nothing. `reason` is for the record, or for an operator."""

    happened: bool | None
    reason: str
    result: Value = None


def look_up(
    connection: Connection,
    request: dict[str, Value],
    key: str,
    authority: Authority,
    now: datetime,
    owner: str | None = None,
) -> Finding:
    """`request` is the write's inputs, and `key` its idempotency key. `owner` offers the connection."""
    try:
        return _look_up(connection, {"request": request, "key": key}, authority, now, owner)
    except (ExpressionError, CallError) as error:
        return Finding(None, f"The lookup failed: {error}")


def _look_up(
    connection: Connection, known: dict[str, Value], authority: Authority, now: datetime, owner: str | None
) -> Finding:
    lookup, connector = connection.lookup, registry.connectors().get(connection.type)

    def holds(condition: str | None) -> bool:
        return condition is not None and condition_expression(condition).over_reply(known, now) is True

    if lookup is None or connector is None or (lookup.when is not None and not holds(lookup.when)):
        return Finding(None, "The connection has no lookup for this write.")
    inputs = {name: value_expression(text).evaluate(known, now) for name, text in lookup.read.items()}
    # It names no case, since only a lookup that settles the doubt is on the case's record.
    call = bind(Call(connector.task_type, inputs, owner=owner), connector, connection)
    if call.writes:
        return Finding(None, "The lookup was not sent, because it is not a read.")
    outcome = send_in_turn(replace(call, inputs={**call.inputs, "errors": None}), authority, PATIENCE_SECONDS)
    if isinstance(outcome, Stopped):
        return Finding(None, f"The lookup was not sent, because {outcome.reason}.")
    if isinstance(outcome, Failed):
        failure = outcome.unmapped or outcome
        answered = not (failure.retryable or UNANSWERED.fullmatch(failure.code))
        known |= {"reply": None, "error": failure.code}
        answer = f"{failure.code}: {failure.message}"[:MAX_QUOTED]
    else:
        known |= {"reply": outcome.result, "error": None}
        shown = outcome.result
        answered = not (connection.paging and isinstance(shown, dict) and shown.get("more"))
        if isinstance(shown, dict):
            shown = {name: value for name, value in shown.items() if name != "headers"}
        answer = dumps(shown).decode()[:MAX_QUOTED]
    if known["error"] is None and holds(lookup.happened):
        result = value_expression(lookup.result).over_reply(known, now)
        return Finding(True, f"The lookup found it: {answer}", result)
    # A server that is down says nothing about the write, whatever the condition makes of a missing reply.
    if answered and holds(lookup.absent):
        return Finding(False, f"The lookup found that it is absent: {answer}")
    return Finding(None, f"The lookup settled nothing: {answer}")
