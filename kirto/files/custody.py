"""Who has custody of which bytes: an upload, a waiting message or a case.

Invariants
- Custody comes only from the bytes themselves, or from another custody. Knowing a hash is never enough.
- It is committed before its bytes are written, and bytes are deleted only under their row's lock, when
  nobody has them. So an erasure never takes bytes from under an upload or another case.
- Rows of bytes are locked in the order of their hashes.
"""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import IO
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, InterfaceError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from kirto.database.sql import give_back_connection
from kirto.engine.values.files import File
from kirto.files.errors import StoreUnavailable
from kirto.files.models import Blob, Custody
from kirto.files.sources import FileSource
from kirto.files.stores import Store, store_at

# How long bytes wait for a case to take them.
UNTAKEN_FOR = timedelta(hours=24)

log = logging.getLogger(__name__)


def store() -> Store:
    return store_at(settings.KIRTO_FILES_URL, settings.KIRTO_DATA_DIR)


def uploads_of(username: str) -> Q:
    return Q(uploader=username, case=None, message=None)


def in_case(case: UUID, hashes: Collection[str]) -> set[str]:
    """Those whose bytes the case has."""
    return set(Custody.objects.filter(case=case).values_list("blob", flat=True)).intersection(hashes)


def lock(hashes: Iterable[str]) -> dict[str, int]:
    """The sizes of those that there are."""
    rows = Blob.objects.select_for_update().filter(sha256__in=set(hashes)).order_by("sha256")
    return dict(rows.values_list("sha256", "size"))


def keep(file: File, content: IO[bytes], *, uploader: str = "", case: UUID | None = None) -> None:
    """Store bytes that `file` was computed from. Call it outside any transaction."""
    with transaction.atomic():
        Blob.objects.select_for_update().get_or_create(sha256=file.sha256, defaults={"size": file.size})
        custody = Custody.objects.create(
            blob_id=file.sha256,
            name=file.name,
            uploader=uploader,
            case=case,
            expires_at=timezone.now() + UNTAKEN_FOR,
        )
    give_back_connection()
    try:
        store().put(file.sha256, content)
    except StoreUnavailable:
        release(Custody.objects.filter(pk=custody.pk))
        raise


@transaction.atomic
def release(ended: QuerySet[Custody]) -> None:
    """Bytes that nobody else has are deleted after the commit, or else by `collect_released`."""
    if hashes := list(lock(ended.values_list("blob", flat=True))):
        ended.filter(blob__in=hashes).delete()
        Blob.objects.filter(sha256__in=hashes).update(released=True)
        transaction.on_commit(partial(_collect, hashes), robust=True)


def collect_released() -> None:
    _collect(list(Blob.objects.filter(released=True).values_list("sha256", flat=True)[:1000]))


def _collect(hashes: list[str]) -> None:
    try:
        for sha256 in hashes:
            with transaction.atomic():
                if not lock([sha256]):
                    continue
                if Custody.everywhere.filter(blob=sha256).exists():
                    Blob.objects.filter(sha256=sha256).update(released=False)
                else:
                    store().delete(sha256)
                    Blob.objects.filter(sha256=sha256).delete()
    except StoreUnavailable as error:
        log.warning("Files that nobody has will be deleted later. %s", error)


class StoredFiles(FileSource):
    """The files in some keeper's custody. Those that come back go to `case`, if there is one."""

    def __init__(self, keeper: Q, case: UUID | None = None) -> None:
        self._keeper, self._case = keeper, case
        self.limit = settings.KIRTO_MAX_FILE_BYTES

    @classmethod
    def of_case(cls, case: UUID) -> "StoredFiles":
        return cls(Q(case=case), case)

    def readable(self, files: Collection[File]) -> set[str]:
        """A value that gives another size is not that file, or it could slip under a limit.

        A case has each file under the names that it came by. Under another, it is a value that was typed.
        """
        if not files:
            return set()
        with _asking():
            rows = Custody.objects.filter(self._keeper, blob__in={file.sha256 for file in files})
            found = set(rows.values_list("blob", "blob__size", "name"))
        if self._case:
            missing = [file for file in files if (file.sha256, file.size, file.name) not in found]
        else:
            missing = [file for file in files if (file.sha256, file.size) not in {row[:2] for row in found}]
        return {file.sha256 for file in files} - {file.sha256 for file in missing}

    def guarded(self, hashes: Collection[str]) -> set[str]:
        if not (hashes and self._case):
            return set()
        with _asking():
            return in_case(self._case, hashes)

    def open(self, file: File) -> IO[bytes]:
        return store().open(file.sha256)

    def keep(self, file: File, content: IO[bytes]) -> None:
        if self._case:
            with _asking():
                keep(file, content, case=self._case)


@contextmanager
def _asking() -> Iterator[None]:
    """A call waits with no connection, and a database that is away must not have it sent again."""
    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        raise StoreUnavailable(f"The database did not answer about the call's files: {error}") from error
    finally:
        give_back_connection()
