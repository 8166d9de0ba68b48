"""One attempt of an outside call: the stop switches, address, rate limit, credentials and connector."""

import logging
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from secrets import token_hex
from typing import Protocol

from kirto.calls.addressing import addressed
from kirto.calls.paging import Pages
from kirto.calls.rate_limits import Asker, Traffic
from kirto.connectors.calls import Call, CallError, Outcome
from kirto.connectors.performing import longest, perform

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stopped:
    """A stop switch kept the call from leaving."""

    reason: str


@dataclass(frozen=True)
class Throttled(Stopped):
    """A rate limit kept the call from leaving. It should ask again in `seconds`."""

    seconds: float


class Authority(Protocol):
    """Says whether a call may leave, and with what."""

    def stop_reason(self, call: Call) -> str | None: ...

    def check(self, call: Call) -> None:
        """Raises `CallError` if the call may not leave at all."""

    def environment(self, call: Call) -> Mapping[str, str]:
        """The values for the variables in the call's address."""

    def traffic(self, call: Call) -> AbstractContextManager[Traffic]:
        """That of the call's connection, which nobody else can change meanwhile."""

    def secret(self, call: Call, name: str) -> str:
        """The value of one of the call's secrets. Raises `CallError` if the call may not have it."""


def throttled_reason(connection: str) -> str:
    return f"connection '{connection}' is at its rate limit"


def send(call: Call, authority: Authority, asker: Asker = "new") -> Outcome | Stopped:
    """Blocks until the attempt ends. Nothing that it returns contains a secret."""
    if reason := authority.stop_reason(call):
        return Stopped(reason)
    try:
        authority.check(call)
    except CallError as error:
        return error.failure
    call = addressed(call, authority.environment)
    if not (call.connection and (limit := call.connection.rate_limit)) or call.refusal:
        return _send(call, authority, None)
    ticket = token_hex(8)
    with authority.traffic(call) as traffic:
        wait = traffic.admit(limit, ticket, longest(call), asker, time.time())
    if wait:
        return Throttled(throttled_reason(call.connection.name), wait)
    try:
        return _send(call, authority, ticket)
    finally:
        try:
            with authority.traffic(call) as traffic:
                traffic.leave(ticket, time.time())
        except Exception as error:
            # The outcome must not be lost over this, or a write would be sent again.
            log.warning("A place under a rate limit stays taken until its time is up: %s", error)


def send_in_turn(call: Call, authority: Authority, patience: float) -> Outcome | Stopped:
    """For a call that has no job to wait in. It waits for a rate limit here, for up to `patience` seconds."""
    deadline = time.monotonic() + patience
    while isinstance(outcome := send(call, authority, "present"), Throttled):
        if time.monotonic() + outcome.seconds > deadline:
            break
        time.sleep(outcome.seconds)
    return outcome


def _send(call: Call, authority: Authority, ticket: str | None) -> Outcome | Stopped:
    connection = None if call.refusal else call.connection
    try:
        secret = authority.secret(call, call.secret_ref) if call.secret_ref else None
        pems = {name: authority.secret(call, name) for name in (connection.tls_refs if connection else ())}
        pages = Pages.of(call)
    except CallError as error:
        return error.failure
    outcome = perform(call, secret, pems)
    if pages is None:
        return outcome
    while isinstance(following := pages.take(outcome), Call):
        if ticket and connection and connection.rate_limit:
            with authority.traffic(call) as traffic:
                wait = traffic.go_on(connection.rate_limit, ticket, longest(call), time.time())
            time.sleep(wait)
        if reason := authority.stop_reason(call):
            return Stopped(reason)
        outcome = perform(following, secret, pems)
    return following
