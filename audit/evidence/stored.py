"""A stored case's evidence."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO
from uuid import UUID

import msgspec
from django.db.models import Q

from audit.evidence.bundle import CallList, Evidence
from audit.evidence.crosscheck import named_calls
from audit.evidence.file_lines import lines_of, named_in
from audit.proposals.stored import sign_offs_of
from audit.stored_exports import export_of
from cases.stepping.files import custody_of
from kirto.files.custody import store
from kirto.files.errors import Damaged
from kirto.gate.models import TrailEntry
from kirto.gate.trail import reading
from kirto.gate.trail.export import RecordLine, now
from kirto.ledger.store.chains import keyring
from kirto.record.reading import PINNING, Record


def trail_of(case: UUID, record: Record | None) -> list[RecordLine]:
    """The calls that claim the case, and those that its record names."""
    named = {id for id, _, _ in named_calls(record) if id.isalnum()} if record else set()
    claiming = Q(case=str(case))
    unclaimed = named - set(TrailEntry.objects.filter(claiming).values_list("call", flat=True))
    own = TrailEntry.objects.filter(claiming | Q(call__in=unclaimed))
    # An offered connection calls with its owner's key. That counts only if each record names the other.
    offered = TrailEntry.everywhere.filter(claiming, call__in=unclaimed)
    return reading.lines_of((own | offered).order_by("pk"))


def evidence_of(case: UUID) -> Evidence:
    """Without the content of its files. Raises Broken."""
    export, record = export_of(case), None
    # An altered or erased record is still exported, and the check then says what is wrong with it.
    with suppress(ValueError):
        record = Evidence(export, [], None).record
    records = trail_of(case, record)
    pinning = (step for step in (record.steps if record else ()) if isinstance(step.input, PINNING))
    pins = [(pin, step.time) for step in pinning for pin in step.names.models.pins]
    held = set(custody_of(case).values_list("blob", flat=True))
    files = [hash for hash in named_in(record) if hash in held] if record and held else []
    signer = keyring().signer()
    listing = CallList(
        made_at=now(),
        keys=keyring().jwks()["keys"],
        case=str(case),
        case_head=export.head.hash,
        records=[line.hash for line in records],
        sign_offs=sign_offs_of(pins) or msgspec.UNSET,
        files=files or msgspec.UNSET,
    )
    listing.sign(signer)
    return Evidence(export, records, listing)


def _sound_files(evidence: Evidence) -> Iterator[tuple[str, IO[bytes]]]:
    """One that is damaged is left out, and the check then says that it is missing."""
    for hash in evidence.listed_files:
        with suppress(Damaged):
            yield hash, store().open(hash)


def whole_lines(evidence: Evidence) -> Iterator[bytes]:
    """The evidence file. Raises `StoreUnavailable`."""
    return evidence.lines(line for found in _sound_files(evidence) for line in lines_of(*found))


def with_files_checked(evidence: Evidence) -> Evidence:
    """As if it had been written and read again. Raises `StoreUnavailable`."""
    sound = {}
    for hash, content in _sound_files(evidence):
        content.close()
        sound[hash] = True
    return replace(evidence, files=sound)
