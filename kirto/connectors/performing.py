"""One attempt of a call, with its time limit, the reading of its failure, and scrubbing."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kirto.connectors import doubt, registry, turns
from kirto.connectors.calls import Call, CallError, Connector, Failed, Outcome, Succeeded
from kirto.connectors.files import as_call_error
from kirto.connectors.loops import run_to_end
from kirto.connectors.scrubbing import Scrubbers
from kirto.connectors.tracing import record_span
from kirto.engine.values import Value, dumps, normalize
from kirto.files.errors import FileError

if TYPE_CHECKING:
    from kirto.connectors.wire import Wire

MAX_MESSAGE = 2000
# A call outlives its agent's deadline by this much, so that the step ends by the deadline's own code.
DEADLINE_GRACE = 2.0
# What an attempt may take beyond its time limits, to load its connector and to read the reply.
OVERHEAD = 5.0

_loading = threading.Lock()
_loaded: set[str] = set()

# These log what the far end sent, before it can be scrubbed.
for _name in ("client", "mcp.client", "a2a.client", "httpx2", "httpcore2", "openai", "anthropic"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def perform(call: Call, secret: str | None, pems: Mapping[str, str] | None = None) -> Outcome:
    """The last stage of `kirto.calls.send`. Never raises; nothing returned contains the secret or a token."""
    if call.refusal:
        return call.refusal
    connector = registry.for_call(call.type)
    assert connector is not None, "prepare refuses unknown task types"
    if call.probing and connector.probe is None:
        return Succeeded({"summary": "This type of connection has no server to test."})
    if call.probing and connector.probe:
        return _attempt(connector, connector.probe, call, secret, pems or {})
    started = time.time_ns()
    outcome = _attempt(connector, connector.run, call, secret, pems or {})
    record_span(call, outcome, started)
    return outcome


def longest(call: Call) -> float:
    """The seconds after which `perform` has surely returned. A token has a time limit of its own."""
    connector = registry.for_call(call.type)
    assert connector is not None, "prepare refuses unknown task types"
    return _timeout(call, connector) * (2 if call.connection and call.connection.oauth2 else 1) + OVERHEAD


def _load(connector: Connector, call: Call) -> None:
    """One thread at a time: two that enter a package's import cycle from different ends both fail."""
    for name in (*connector.modules, *([turns.PROVIDERS[call.agent.provider]] if call.agent else ())):
        if name not in _loaded:
            with _loading:
                import_module(name)
                _loaded.add(name)


def _attempt(
    connector: Connector,
    run: Callable[[Call, Wire], Awaitable[Value]],
    call: Call,
    secret: str | None,
    pems: Mapping[str, str],
) -> Outcome:
    from kirto.connectors.wire import MAX_REPLY_BYTES, Wire, too_large

    try:
        _load(connector, call)
    except ImportError as error:
        return Failed("CONNECTOR_ERROR", f"The connector cannot be loaded: {error}", retryable=True)
    started = time.monotonic()
    secret = secret.strip() if secret else None
    wire = Wire(call, secret, _timeout(call, connector), pems)
    username = call.connection.username if call.connection else None

    async def limited() -> Value:
        if wire.bearer:
            await wire.bearer.first_token()
        async with asyncio.timeout(wire.timeout):
            return await run(call, wire)

    outcome: Outcome
    try:
        try:
            wire.files.before()
            reply = run_to_end(limited())
        finally:
            scrubber = Scrubbers(secret, username, wire.hidden)
        result = scrubber.clean(normalize(reply))
        if len(dumps(result)) > 3 * MAX_REPLY_BYTES:
            raise too_large()
        wire.files.after(result, scrubber)
        outcome = Succeeded(result)
    except Exception as error:
        raised = _read(error, wire)
        code, message = raised.failure.code, raised.failure.message
        code, message = (scrubber.clean_error(str(text), MAX_MESSAGE) for text in (code, message))
        raised.failure = replace(raised.failure, code=code, message=message)
        outcome = doubt.judged(raised, wire)
    finally:
        wire.files.close()

    notes: dict[str, Any] = {"milliseconds": Decimal(round((time.monotonic() - started) * 1000))}
    if call.origin:
        notes["origin"] = call.origin
    if wire.trail:
        notes["trail"] = scrubber.clean(wire.trail)[:200]
    if wire.permit:
        notes["permit"] = wire.permit
    if call.escaped:
        notes["escaped"] = list(call.escaped)
    if scrubber.found:
        notes["scrubbed"] = True
    return replace(outcome, notes=notes)


def _timeout(call: Call, connector: Connector) -> float:
    target = call.connection or call.agent
    seconds = ((target.timeout_seconds if target else None) or connector.timeout) + connector.slack
    if call.deadline:
        left = (call.deadline - datetime.now(UTC)).total_seconds()
        seconds = min(seconds, max(left + DEADLINE_GRACE, 0))
    return seconds


def _read(error: BaseException, wire: Wire) -> CallError:
    import httpx2

    from kirto.connectors.certificates import refused_in_handshake

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    error = wire.fault or error
    if isinstance(error, CallError):
        return error
    if isinstance(error, FileError):
        return as_call_error(error)
    target = wire.call.origin or wire.call.type
    if isinstance(error, TimeoutError):
        message = f"{target} did not answer within {wire.timeout:.3g} seconds."
        return CallError("TIMEOUT", message, retryable=True)
    causes = [error]
    while causes[-1].__cause__ is not None:
        causes.append(causes[-1].__cause__)
    for cause in causes:
        if isinstance(cause, httpx2.TransportError | OSError):
            message = f"The connection to {target} failed: {str(cause) or type(cause).__name__}"
            unread = any(map(refused_in_handshake, causes)) and wire.one_write_at_most
            unread &= bool(wire.writes) and wire.writes[-1].reply is None
            return CallError("CONNECTION_FAILED", message, retryable=True, refused=unread)
    return CallError("CONNECTOR_ERROR", f"{type(error).__name__}: {error}")
