"""Erasing a closed case's data, by hand or when its retention period is over."""

import logging
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from cases.erasure import erase_rows
from cases.models import Case
from kirto.accounts import administration, notices
from kirto.engine import Refused
from kirto.engine.codec import UnknownKind
from kirto.ledger.erasure import erasure_body
from kirto.ledger.links import CASE, Broken
from kirto.ledger.steps import check_semantics
from kirto.ledger.store import chains

RETENTION = "(retention period)"

log = logging.getLogger(__name__)


def _locked(id: UUID) -> Case:
    chains.head_of(str(id), lock=True)
    return Case.objects.select_for_update().get(id=id)


@transaction.atomic
def erase(id: UUID, by: str, why: str) -> None:
    case = _locked(id)
    if case.ended_at is None:
        raise Refused("only a case that has ended can be erased; cancel it first")
    if case.legal_hold:
        raise Refused("the case is under a legal hold")
    if case.erased_at is not None:
        raise Refused("the case has been erased already")
    try:
        if last := chains.last_link(str(id)):
            check_semantics(last)
    except UnknownKind as error:
        raise Refused("it was last stepped by a newer version of Kirto, which must erase it") from error
    erase_rows(id)
    chains.erase(CASE, str(id), erasure_body(by, why))
    administration.record("case.erased", by, case=str(id))
    notices.announce(f"case.{id}")
    notices.announce("erasures")
    notices.announce("cases")


@transaction.atomic
def set_legal_hold(id: UUID, held: bool, by: str, why: str) -> None:
    if _locked(id).erased_at is not None:
        raise Refused("the case has been erased already")
    Case.objects.filter(id=id).update(legal_hold=held)
    administration.record("case.held" if held else "case.released", by, case=str(id), why=why)
    notices.announce("cases")


def erase_expired() -> int:
    days = settings.KIRTO_RETENTION_DAYS
    if not days:
        return 0
    expired = Case.objects.filter(
        ended_at__lt=timezone.now() - timedelta(days=days), erased_at=None, legal_hold=False
    )
    erased = 0
    for id in list(expired.values_list("id", flat=True)):
        try:
            erase(id, RETENTION, f"ended more than {days} days ago")
            erased += 1
        except (Refused, Broken) as error:
            log.warning("Case %s was not erased: %s", id, error)
    return erased
