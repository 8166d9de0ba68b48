"""Forwards a call that is on the trail, relays its reply through the guardrails, and settles it.

However a call ends, it is settled exactly once, and before the caller gets its last byte.
"""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import aiohttp
import msgspec
from yarl import URL

from kirto.gate import bodies, sse
from kirto.gate.budgets import Cost, Ending, as_money
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Upstream
from kirto.gate.credentials import NONE, Presented
from kirto.gate.doors.door import FREE, Door
from kirto.gate.guardrails.screen import Screen
from kirto.gate.guardrails.streams import StreamScreen
from kirto.gate.identity.callers import Identity
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.trail.records import CallDecided, CallSettled, rewritten_kinds
from kirto.gate.trail.writer import Needs, Settlement
from kirto.gate.wire import IN_DOUBT, Headers

# Guardrails read anything larger on a thread, so that other calls go on meanwhile.
LARGE_BYTES = 64_000
CONNECT_SECONDS = 5
# Most calls to a near upstream end sooner, and so never pay for a task that watches the client.
WATCH_AFTER_SECONDS = 0.05

log = logging.getLogger(__name__)


class Route(NamedTuple):
    upstream: Upstream
    url: str | URL
    presented: Presented


@dataclass(slots=True)
class Passage:
    """What the pipeline has learnt about a call."""

    door: Door
    record: CallDecided
    began: float
    identity: Identity | None = None
    regime: Regime | None = None
    needs: Needs = field(default_factory=Needs)
    # What rules read of its permit.
    permit: dict[str, Any] = field(default_factory=dict)
    reserved: Cost = FREE
    screen: Screen | None = None
    routes: list[Route] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    salt: bytes = b""


@cache
def _timeout(silence: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(
        sock_connect=min(CONNECT_SECONDS, silence or CONNECT_SECONDS), sock_read=silence
    )


def _failure(error: Exception, upstream: Upstream) -> Refusal:
    """Names the upstream and never its address."""
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return Refusal(Reason.UPSTREAM_UNREACHABLE, f"Gate could not connect to {upstream.name}")
    if isinstance(error, TimeoutError):
        return Refusal(
            Reason.UPSTREAM_TIMEOUT, f"{upstream.name} was silent for {upstream.timeout:g} seconds"
        )
    return Refusal(Reason.UPSTREAM_FAILED, f"{upstream.name} broke off its reply")


async def _once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp would send a PUT or a DELETE again on meeting one of these errors."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError from error


class Relay:
    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.door, self.request = passage.door, passage.door.request
        self.record = CallSettled(id=passage.record.id)
        self._trail_header = (b"kirto-trail", passage.record.id.encode())
        self._digest = hashlib.sha256(passage.salt)
        self._screen = passage.screen if passage.screen and passage.screen.reads_replies else None
        self._limit = self.door.policy.config.limits.reply_bytes
        self._presented = NONE
        self._left = False
        self._turned_away = False
        self._abandoned = False
        self._watcher: asyncio.Task[None] | None = None
        self._interrupted = False
        self._lapse: Refusal | None = None

    async def run(self) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._task = task
        timer = asyncio.get_running_loop().call_later(WATCH_AFTER_SECONDS, self._watch)
        finish: Callable[[], Awaitable[None]] | None = None
        try:
            finish = await (self._forward() if self.passage.routes else self._answer_here())
        except Refusal as refusal:
            finish = self._refusing(refusal)
        except asyncio.CancelledError:
            if self._lapse:
                finish = self._refusing(self._lapse)
            elif not self.door.finished:
                self.record.outcome = "disconnected"
            if not self._interrupted or task.uncancel():
                raise
        except Exception:
            log.exception("Gate failed on the reply to call %s", self.record.id)
            finish = self._refusing(Refusal(Reason.UPSTREAM_FAILED, "Gate failed while it read the reply"))
        finally:
            timer.cancel()
            if self._watcher:
                self._watcher.cancel()
                del self.door.runtime.under_way[self._interrupt]
            self._settle()
        if finish:
            await finish()

    def _watch(self) -> None:
        async def watch() -> None:
            while (await self.request.receive())["type"] != "http.disconnect":
                pass
            self._interrupt(None)

        assert self.passage.identity is not None
        self._watcher = asyncio.create_task(watch())
        self.door.runtime.under_way[self._interrupt] = self.passage.identity

    def _interrupt(self, lapse: Refusal | None) -> None:
        """The client has gone, or its key is no longer good. Cancelling closes the upstream."""
        if not self._interrupted:
            self._interrupted, self._lapse = True, lapse
            self._task.cancel()

    def _refusing(self, refusal: Refusal) -> Callable[[], Awaitable[None]]:
        record = self.record
        record.outcome = (
            "blocked" if refusal.reason in (Reason.GUARDRAIL_BLOCKED, Reason.UNAUTHENTICATED) else "failed"
        )
        record.reason, record.message = refusal.reason.value, refusal.message
        record.rule, record.rule_file, record.controls = refusal.rule, refusal.file, refusal.controls
        # The caller must be able to tell this from a refusal that kept the call from leaving.
        refusal.after_leaving = self._left
        if record.streamed:
            return lambda: self.request.write(self.door.refuse_in_stream(refusal, record.id), more=False)
        return lambda: self.request.answer(self.door.refuse(refusal, record.id), self._trail_header)

    async def _answer_here(self) -> Callable[[], Awaitable[None]]:
        assert self.passage.identity is not None and self.passage.regime is not None
        answer = await self.door.answer(self.passage.identity, self.passage.regime)
        self.record.status = answer.status
        return lambda: self.request.answer(answer, self._trail_header)

    async def _forward(self) -> Callable[[], Awaitable[None]]:
        """Gives what is still to be sent once the call is settled."""
        for route in self.passage.routes:
            last = route is self.passage.routes[-1]
            self.record.upstream, self._presented = route.upstream.name, route.presented
            left_before, self._left = self._left, True
            try:
                async with self.door.runtime.http.request(
                    self.request.method,
                    route.url,
                    data=self.passage.body or None,
                    headers=self.passage.headers | route.presented.headers,
                    timeout=_timeout(None if self.door.standing else route.upstream.timeout),
                    allow_redirects=False,
                    middlewares=(_once,) if self.door.writes else (),
                ) as reply:
                    if not last and (reply.status >= 500 or reply.status == 429):
                        continue
                    return await self._relay(reply, route.upstream, wait_for_first=not last)
            except (aiohttp.ClientError, TimeoutError) as error:
                refusal = _failure(error, route.upstream)
                if refusal.reason is Reason.UPSTREAM_UNREACHABLE:
                    self._left = left_before
                if last or self.record.first_byte_ms is not None:
                    raise refusal from None
                self._abandoned = refusal.reason is Reason.UPSTREAM_TIMEOUT
                self.record.status = None
        raise AssertionError("the last route returns or raises")

    async def _relay(
        self, reply: aiohttp.ClientResponse, upstream: Upstream, wait_for_first: bool
    ) -> Callable[[], Awaitable[None]]:
        status = self.record.status = reply.status
        if 300 <= status < 400 and status != 304:
            raise Refusal(
                Reason.UPSTREAM_FAILED,
                f"{upstream.name} answered with a redirect, which Gate does not follow",
            )
        headers = self.door.reply_headers(reply.raw_headers)
        self._turned_away = 400 <= status < 500 and IN_DOUBT not in headers
        values = b"\0".join([value for _, value in headers])
        if self._presented.scrubbed(values) is not values:
            headers = [header for header in headers if self._presented.scrubbed(header[1]) is header[1]]
        headers.append(self._trail_header)
        if status >= 400:
            self.record.outcome = "upstream_error"
        if reply.headers.get("content-type", "").lower().startswith("text/event-stream"):
            rest = await self._stream(
                reply, headers, await reply.content.readany() if wait_for_first else b""
            )
            return lambda: self.request.write(rest, more=False)
        chunks, size = [], 0
        while chunk := await reply.content.readany():
            self._received(chunk)
            chunks.append(chunk)
            if (size := size + len(chunk)) > self._limit:
                raise self._too_large()
        body = b"".join(chunks)
        body = await asyncio.to_thread(self._scrubbed, body) if size > LARGE_BYTES else self._scrubbed(body)
        if self.door.vets_replies:
            body = await self._vetted(body)
        body = (
            await asyncio.to_thread(self._whole, body)
            if size > LARGE_BYTES and self._screen
            else self._whole(body)
        )
        amended = await self.door.amend(body)
        self.record.changed |= amended != body
        return lambda: self.request.respond(status, headers, amended)

    def _whole(self, body: bytes) -> bytes:
        document = self._parsed(body)
        self.door.observe(document, streamed=False)
        if self._screen is None:
            return body
        if isinstance(document, dict | list):
            rewritten = self._screen.document(document, "reply", self.door.all_data)
            screened = bodies.dump(document) if rewritten else body
        else:
            screened = self._screen.body(body, "reply")
        self.record.changed |= screened != body
        return screened

    async def _stream(self, reply: aiohttp.ClientResponse, headers: Headers, chunk: bytes) -> bytes:
        splitter = sse.Splitter()
        guard = StreamScreen(self._screen, self.door.lanes) if self._screen else None
        changes = self._screen.changes if self._screen else 0
        self.record.streamed = True
        self._received(b"")
        await self.request.start(reply.status, [*headers, (b"x-accel-buffering", b"no")])
        try:
            while chunk := chunk or await reply.content.readany():
                self._received(chunk)
                leaving: list[bytes] = []
                try:
                    for event in splitter.feed(chunk):
                        if self.door.vets_replies:
                            event = await self._vetted_event(event)
                        if guard and len(event) > LARGE_BYTES:
                            leaving.append(await asyncio.to_thread(self._event, event, guard))
                        else:
                            leaving.append(self._event(event, guard))
                finally:
                    # Events ahead of a blocked one are the caller's, however the bytes were cut.
                    if any(leaving):
                        await self.request.write(b"".join(leaving), more=True)
                if len(splitter.rest) + (guard.held_bytes if guard else 0) > self._limit:
                    raise self._too_large()
                chunk = b""
            rest = bytes(splitter.rest)
            if rest:
                rest = self._event(await self._vetted_event(rest) if self.door.vets_replies else rest, guard)
            return rest + guard.finish() if guard else rest
        finally:
            self.record.changed |= self._screen is not None and self._screen.changes != changes

    async def _vetted(self, data: bytes) -> bytes:
        vetted = await self.door.vet(data)
        self.record.changed |= vetted is not data
        return vetted

    async def _vetted_event(self, event: bytes) -> bytes:
        data = sse.data_of(event)
        vetted = await self._vetted(data)
        return event if vetted is data else sse.with_data(event, vetted)

    def _event(self, event: bytes, guard: StreamScreen | None) -> bytes:
        event = self._scrubbed(event)
        data = sse.data_of(event)
        document = self._parsed(data)
        if document is not None:
            self.door.observe(document, streamed=True)
        elif data == b"[DONE]":
            self.door.finished = True
        return guard.feed(event, document) if guard else event

    def _parsed(self, data: bytes) -> Any:
        try:
            return bodies.load(data) if self._screen else msgspec.json.decode(data)
        except (ValueError, RecursionError):
            return None

    def _received(self, chunk: bytes) -> None:
        self._digest.update(chunk)
        if self.record.first_byte_ms is None:
            self.record.first_byte_ms = self._elapsed()

    def _scrubbed(self, data: bytes) -> bytes:
        scrubbed = self._presented.scrubbed(data)
        if scrubbed is not data:
            self.record.scrubbed = self.record.changed = True
        return scrubbed

    def _too_large(self) -> Refusal:
        message = f"the reply is larger than the limit of {self._limit} bytes (`limits.reply_bytes`)"
        return Refusal(Reason.UPSTREAM_FAILED, f"{message}, which counts any files in it")

    def _elapsed(self) -> float:
        return round((time.perf_counter() - self.passage.began) * 1000, 1)

    def _ending(self) -> Ending:
        record = self.record
        if (record.status or 0) >= 300 or record.reason == Reason.UPSTREAM_UNREACHABLE.value:
            return "error"
        if record.reason == Reason.UPSTREAM_TIMEOUT.value:
            return "timed_out"
        # A connection that closes before any reply is most often one that had gone stale.
        dropped = record.status is None and record.reason == Reason.UPSTREAM_FAILED.value
        return "answered" if record.outcome == "completed" or dropped else "cut_off"

    def _settle(self) -> None:
        passage, record = self.passage, self.record
        cost = FREE
        if self._left and not self.door.routine:
            cost = self.door.used(record, passage.reserved, self._ending(), self._abandoned)
            record.cost = as_money(cost.money) if cost.money else None
        if passage.screen is not None:
            record.findings = passage.screen.findings_in("reply")
            record.rewritten = rewritten_kinds(record.findings)
        if record.first_byte_ms is not None:
            record.digest = self._digest.hexdigest()
        record.duration_ms = self._elapsed()
        corrections = {
            reservation.counter: correction
            for reservation in passage.needs.reservations
            if (correction := getattr(cost, reservation.allowance.unit) - reservation.reserved)
        }
        returned = passage.needs.draws if self._turned_away or not self._left else ()
        self.door.runtime.trail.settle(Settlement(passage.record, record, corrections, returned))
