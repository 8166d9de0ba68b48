"""Reading the next mails of an IMAP folder. It changes nothing there, not even a flag. No task can call it.

A position in a folder is its UIDVALIDITY and the last UID that was read. Mails below `first_new` were there
when the folder was first seen, and count only if they arrived at or after `since`.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from io import BytesIO
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from kirto.connectors.calls import Call, CallError, Connector
from kirto.connectors.scrubbing import Scrubbers
from kirto.connectors.task_links import without_links
from kirto.engine.agent.definitions import DEFAULT_PORTS
from kirto.engine.agent.inbound import Mailbox
from kirto.engine.values import Value

if TYPE_CHECKING:
    from imapclient import IMAPClient

    from kirto.connectors.wire import Wire

MAX_MAIL_BYTES = 40 * 2**20
BATCH = 20

# At the level of debugging it logs every byte, the sign-in included.
logging.getLogger("imapclient").setLevel(logging.CRITICAL)


class Position(Struct, frozen=True):
    validity: int = 0
    after: int = 0
    first_new: int = 0


@contextmanager
def _opened(mailbox: Mailbox, wire: Wire, token: str | None) -> Iterator[tuple[IMAPClient, dict[bytes, Any]]]:
    from imapclient import IMAPClient, exceptions

    url, user = urlsplit(mailbox.endpoint or ""), mailbox.username or ""
    host, direct = url.hostname or "", url.scheme == "imaps"
    try:
        port = url.port or DEFAULT_PORTS[url.scheme]
        with IMAPClient(host, port, ssl=direct, ssl_context=wire.tls(), timeout=wire.timeout) as server:
            server.normalise_times = False
            if not direct and not server.has_capability("STARTTLS"):
                raise CallError("INSECURE_CONNECTION", f"{host} offers no STARTTLS, so it gets no password.")
            if not direct:
                server.starttls(wire.tls())
            if token:
                server.oauth2_login(user, token)
            elif server.has_capability("AUTH=PLAIN"):
                server.plain_login(user, wire.secret)
            else:
                wire.check_secret(r"[ -~]*", "this mail server's sign-in")
                server.login(user, wire.secret)
            yield server, server.select_folder(mailbox.folder, readonly=True)
    except exceptions.LoginError as error:
        words = str(error).removeprefix("b'").removesuffix("'")
        raise CallError("SIGN_IN_REFUSED", f"{host} did not let '{user}' sign in: {words}") from None
    except exceptions.IMAPClientError as error:
        raise CallError("IMAP_ERROR", f"{host} answered: {error}", retryable=True) from None


async def _signed_in(call: Call, wire: Wire, work: Callable[[IMAPClient, dict[bytes, Any]], Value]) -> Value:
    mailbox = call.connection
    assert isinstance(mailbox, Mailbox)

    def in_folder(token: str | None) -> Value:
        with _opened(mailbox, wire, token) as (server, folder):
            return work(server, folder)

    wire.sent = False
    token = await wire.bearer.token() if wire.bearer else None
    try:
        return await asyncio.to_thread(in_folder, token)
    except CallError as error:
        if not (wire.bearer and token and error.failure.code == "SIGN_IN_REFUSED"):
            raise
        return await asyncio.to_thread(in_folder, await wire.bearer.token(refused=token))


def _unread(server: IMAPClient, at: Position, since: datetime) -> list[int]:
    found: list[int] = []
    if at.after + 1 < at.first_new:
        # SINCE takes a day, in the server's own time zone.
        day = (since - timedelta(days=1)).date()
        found += server.search(["UID", f"{at.after + 1}:{at.first_new - 1}", "UNDELETED", "SINCE", day])
    # `N:*` has the last mail even when its UID is below N.
    first = max(at.after + 1, at.first_new)
    found += (uid for uid in server.search(["UID", f"{first}:*", "UNDELETED"]) if uid >= first)
    return sorted(found)


def _fetched(server: IMAPClient, uid: int, facts: dict[bytes, Any], wire: Wire) -> Value:
    """The mail as a file, or why it stays where it is. None if it was deleted meanwhile."""
    size, limit = facts[b"RFC822.SIZE"], min(MAX_MAIL_BYTES, wire.call.files.limit)
    part = "" if size <= limit else "HEADER"
    content = server.fetch([uid], [f"BODY.PEEK[{part}]"]).get(uid, {}).get(f"BODY[{part}]".encode())
    if content is None:
        return None
    user = wire.call.connection.username if wire.call.connection else None
    if part or len(content) > limit:
        fault = f"has {size / 2**20:.1f} MB, and a mail may have up to {limit / 2**20:g} MB"
    elif Scrubbers(wire.secret, user, wire.hidden).is_in(BytesIO(content)):
        fault = "holds the connection's secret"
    else:
        return {"file": wire.files.add("mail.eml", without_links(content), "message/rfc822")}
    arrived = f"{facts[b'INTERNALDATE'].astimezone(UTC):%F %T} UTC"
    why = f"The mail that arrived at {arrived} {fault}. It is still in the mailbox."
    return {"refusal": why, "digest": sha256(content).hexdigest()}


async def read(call: Call, wire: Wire) -> Value:
    """Takes `position` and `since`. Gives the `mails`, the `position` after them, and if there are `more`."""
    since, enough = datetime.fromisoformat(call.inputs["since"]), time.monotonic() + wire.timeout / 3

    def next_mails(server: IMAPClient, folder: dict[bytes, Any]) -> Value:
        at = msgspec.convert(call.inputs["position"], Position)
        if at.validity != folder[b"UIDVALIDITY"]:
            first_new = folder.get(b"UIDNEXT") or max(server.search("ALL"), default=0) + 1
            at = Position(folder[b"UIDVALIDITY"], 0, first_new)
        uids = _unread(server, at, since)
        known = server.fetch(uids[:BATCH], ["INTERNALDATE", "RFC822.SIZE"])
        mails, room, done = [], MAX_MAIL_BYTES, 0
        for uid in uids[:BATCH]:
            facts = known.get(uid)
            if facts and (uid >= at.first_new or facts[b"INTERNALDATE"] >= since):
                mails.append(_fetched(server, uid, facts, wire))
                room -= facts[b"RFC822.SIZE"]
            at, done = msgspec.structs.replace(at, after=uid), done + 1
            if room < 0 or time.monotonic() > enough:
                break
        if not (more := done < len(uids)):
            at = msgspec.structs.replace(at, after=max(at.after, at.first_new - 1))
        return {"mails": [*filter(None, mails)], "position": msgspec.to_builtins(at), "more": more}

    return await _signed_in(call, wire, next_mails)


async def probe(call: Call, wire: Wire) -> Value:
    def look(_: IMAPClient, folder: dict[bytes, Any]) -> Value:
        count = folder[b"EXISTS"]
        return {"summary": f"Signed in over TLS. The folder has {count:,} mail{'s' * (count != 1)}."}

    return await _signed_in(call, wire, look)


CONNECTOR = Connector(
    task_type="mailbox:read",
    title="Read a mailbox",
    description="Reads the next mails of an IMAP folder.",
    inputs={},
    run=read,
    writes=lambda inputs: False,
    probe=probe,
    timeout=120,
    modules=("imapclient",),
)
