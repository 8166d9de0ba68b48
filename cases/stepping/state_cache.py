"""A case's state in this process, cached by the hash of the link that it was built up to.

Invariants
- Nothing from the database is believed unchecked: links must lead to a signed head, and a snapshot must carry
  a seal made with a key that the database does not hold.
- One thread at a time uses a cached case. The database's lock, not its own, is what orders steps.
- A case is cached under the workspace in which it was found, so no other comes upon it here.
- The cache is bounded, and holds no case that has ended.
"""

import hmac
import logging
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from kirto import __version__, workspaces
from kirto.database.sql import Session
from kirto.engine import SEMANTICS, Case
from kirto.engine.codec import decode_step
from kirto.ledger.links import CASE, Broken, Link, Tip, check_link, origin
from kirto.ledger.signing import Head
from kirto.ledger.steps import check_semantics
from kirto.ledger.store.chains import keyring, links_of
from modeler.pinning import source

MAX_CASES = 1000
MAX_BYTES = 32 * 1024 * 1024
# A shorter tail is quicker to apply than a snapshot is to write.
MIN_TAIL_BYTES = 32 * 1024

log = logging.getLogger(__name__)


class CachedCase:
    def __init__(self, id: UUID) -> None:
        self.id, self.workspace = id, workspaces.current()
        self.chain = str(id)
        self.lock = threading.Lock()
        self.counted = 0
        # Set once a step decided ahead of the lock has proved, or would prove, to be in vain.
        self.contended = False
        self.clear()

    def clear(self) -> None:
        self.case = Case(source)
        self.tip = origin(CASE, self.chain)
        self.snapshot_bytes = self.tail_bytes = 0

    def advance(self, head: Head, last: Link | None) -> None:
        """Bring the state to this head, or raise `Broken` or `UnknownKind`. `last` saves reading one link."""
        if head.hash == self.tip.hash and head.seq == self.tip.seq:
            return
        keyring().verifier().check_head(head)
        # What is cached may come from a transaction that was rolled back, or from before a restore.
        if (last or 0 < self.tip.seq < head.seq) and self._try_to_follow(head, last):
            return
        self.clear()
        if head.seq > 1 and self._read_snapshot(head) and self._try_to_follow(head):
            return
        self._follow(head)

    def keep_snapshot(self, session: Session) -> None:
        if self.tail_bytes <= max(MIN_TAIL_BYTES, self.snapshot_bytes):
            return
        state = self.case.snapshot()
        session.write(
            "INSERT INTO cases_snapshot (workspace, case_id, seq, hash, state, seal)"
            " VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT (case_id) DO UPDATE"
            " SET seq = excluded.seq, hash = excluded.hash, state = excluded.state, seal = excluded.seal",
            *(self.workspace, self.id, self.tip.seq, self.tip.hash, state, self._seal(self.tip, state)),
        )
        self.snapshot_bytes, self.tail_bytes = len(state), 0

    def _seal(self, tip: Tip, state: bytes) -> str:
        facts = f"{__version__} {SEMANTICS} {self.chain} {tip.seq} {tip.hash}\n".encode()
        return hmac.digest(keyring().secret("snapshots"), facts + state, "sha256").hex()

    def _read_snapshot(self, head: Head) -> bool:
        rows = Session().query(
            "SELECT seq, hash, state, seal FROM cases_snapshot"
            " WHERE workspace = %s AND case_id = %s AND seq <= %s",
            *(self.workspace, self.id, head.seq),
        )
        if not rows:
            return False
        [(seq, hash, stored, seal)] = rows
        tip, state = Tip(seq, hash), bytes(stored)
        if not hmac.compare_digest(seal.encode(), self._seal(tip, state).encode()):
            return False
        try:
            self.case = Case(source, state)
        except Exception as error:
            log.warning("The snapshot of case %s is ignored: %s", self.id, error)
            return False
        self.tip, self.snapshot_bytes = tip, len(state)
        return True

    def _try_to_follow(self, head: Head, last: Link | None = None) -> bool:
        try:
            self._follow(head, last)
        except Broken:
            return False
        return True

    def _follow(self, head: Head, last: Link | None = None) -> None:
        try:
            for link in [last] if last else links_of(self.chain, self.tip.seq, head.seq):
                check_link(self.tip, link)
                if link.body is None:
                    raise Broken(f"link {link.seq} was altered: its body is missing")
                check_semantics(link)
                self.case.absorb(decode_step(link.body)[1])
                self.tip = Tip(link.seq, link.hash)
                self.tail_bytes += len(link.body)
            if self.tip != head.tip:
                raise Broken(f"the chain was altered: link {self.tip.seq} is not the head that was signed")
        except BaseException:
            self.clear()
            raise


class Cache:
    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._cases: OrderedDict[tuple[str, UUID], CachedCase] = OrderedDict()
        self._bytes = 0

    @contextmanager
    def use(self, id: UUID, wait: bool) -> Iterator[CachedCase]:
        """A caller that holds database locks must not `wait`; if need be it gets an entry of its own."""
        key = workspaces.current(), id
        with self._guard:
            cached = self._cases.get(key) or self._cases.setdefault(key, CachedCase(id))
            self._cases.move_to_end(key)
        if not cached.lock.acquire(blocking=wait):
            yield CachedCase(id)
            return
        try:
            yield cached
        finally:
            self._account(cached)
            cached.lock.release()

    def clear(self) -> None:
        with self._guard:
            self._cases.clear()
            self._bytes = 0

    def _account(self, cached: CachedCase) -> None:
        key = cached.workspace, cached.id
        with self._guard:
            if self._cases.get(key) is not cached:
                return
            weight = cached.snapshot_bytes + cached.tail_bytes
            self._bytes += weight - cached.counted
            cached.counted = weight
            if cached.tip.seq == 0 or cached.case.state.status != "running":
                self._bytes -= self._cases.pop(key).counted
            while len(self._cases) > MAX_CASES or (self._bytes > MAX_BYTES and len(self._cases) > 4):
                self._bytes -= self._cases.popitem(last=False)[1].counted


cache = Cache()
