"""Gives the cases of a definition's other versions the fields of its latest, in the background.

Invariants
- A case keeps each field of its own version that the latest has with the same type, since its variables may
  have other names. It *borrows* the rest.
- A case is filled under its lock, so neither a step nor an erasure is overtaken. A repeat does no harm.
- The latest version is looked up under that lock too, so a slow worker does not undo a newer version's work.
- A step knows only its own version. So a running borrower is filled again whenever its record has grown.
"""

import logging
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from cases.clock import now
from cases.errors import Erased, UnknownCase
from cases.fields.declared import fields_in, own_pins
from cases.fields.models import Backfill, Borrower
from cases.indexing import writing
from cases.models import Case, digest
from cases.stepping.earlier_keys import IN_FLIGHT
from cases.stepping.transaction import case_transaction, own_pin
from cases.wakeups import wakeup
from kirto.accounts.notices import announce_now
from kirto.database.changes import insert
from kirto.engine import Pin
from kirto.engine.codec import UnknownKind
from kirto.engine.fields import values_of
from kirto.ledger.links import Broken

PAGE = 200
_BEGINNING = {"last_start": datetime(1970, 1, 1, tzinfo=UTC), "last_case": UUID(int=0)}

log = logging.getLogger(__name__)


def _fill(id: UUID) -> None:
    try:
        with case_transaction(id) as tx:
            state, session = tx.state, tx.session
            own = fields_in(own_pin(state))
            kept = {(field.name, field.type) for field in own}
            newest = (
                field for pin in own_pins() if pin.reference == state.definition for field in fields_in(pin)
            )
            borrowed = [field for field in newest if (field.name, field.type) not in kept]
            values = values_of(own, state.variables) | values_of(borrowed, state.variables)
            writing.put(session, id, values)
            writing.drop_all_but(session, id, values)
            if borrowed and state.status == "running":
                insert(session, Borrower, replacing=("seq",), id=id, chain=str(id), seq=tx.seq)
            else:
                session.write("DELETE FROM fields_borrower WHERE id = %s", id)
    except (Erased, UnknownCase):
        pass
    except (Broken, UnknownKind) as error:
        log.warning("The fields of case %s were not filled in: %s", id, error)


def _announce(*cases: UUID) -> None:
    for topic in ("cases", "tasks", *(f"case.{id}" for id in cases)):
        announce_now(topic)


@wakeup("cases.indexing.refill")
def refill(case: str, seq: int) -> None:
    _fill(UUID(case))
    _announce(UUID(case))


def remaining(progress: Backfill) -> QuerySet[Case]:
    """The latest version's own cases need nothing."""
    after = Q(started_at__gt=progress.last_start) | Q(id__gt=progress.last_case)
    cases = Case.objects.filter(kind=progress.kind, definition=progress.definition, erased_at=None)
    return cases.filter(after, started_at__gte=progress.last_start).exclude(version=progress.version)


@wakeup("cases.indexing.backfill")
def backfill(version: int = 0) -> None:
    """Takes up each definition where it was left. It never ends, since an older version can be started.

    `version` only sets the wake-up for a new one apart from the regular ones.
    """
    known = {(row.kind, row.definition): row for row in Backfill.objects.all()}
    for pin in own_pins():
        if (row := _progress(pin, known.get((pin.kind, pin.key)))).basis:
            _take_page(row)


@wakeup("cases.indexing.go_on")
def go_on(id: int, last_case: str) -> None:
    """It does nothing if another worker has got further, so there is one run of pages at a time."""
    row = Backfill.objects.filter(id=id, last_case=last_case).first()
    for pin in own_pins():
        if row and (pin.kind, pin.key, pin.version) == (row.kind, row.definition, row.version):
            _take_page(row)


def _progress(pin: Pin, row: Backfill | None) -> Backfill:
    if row and row.version == pin.version:
        return row
    fields = fields_in(pin)
    basis = digest(*(part for each in fields for part in (each.name, each.value, each.type, each.currency)))
    changes: dict[str, object] = {
        "version": pin.version,
        "basis": basis if fields or (row and row.basis) else "",
    }
    if row is None or row.basis != changes["basis"]:
        changes |= {**_BEGINNING, "finished": not changes["basis"]}
    return Backfill.objects.update_or_create(kind=pin.kind, definition=pin.key, defaults=changes)[0]


def _take_page(row: Backfill) -> None:
    settled = now() - IN_FLIGHT
    page = list(remaining(row).order_by("started_at", "id").values_list("started_at", "id")[:PAGE])
    for _, id in page:
        _fill(id)
    if page:
        _announce()
    more = len(page) == PAGE
    start, case = page[-1] if more else (settled, UUID(int=0))
    unmoved = Backfill.objects.filter(
        id=row.id, basis=row.basis, last_start=row.last_start, last_case=row.last_case
    )
    if unmoved.update(last_start=start, last_case=case, finished=row.finished or not more) and more:
        go_on.send(row.id, str(case))
    elif not row.finished:
        announce_now("models")
