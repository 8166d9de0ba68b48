"""A share's changes of status. Each holds the administration record's lock, and goes on that record."""

from collections.abc import Iterator
from itertools import groupby

from django.db import transaction
from django.utils import timezone

from kirto import workspaces
from kirto.accounts import administration, notices
from kirto.accounts.models import User
from kirto.api.problems import Problem
from modeler.models import Deployment, Share, Version
from modeler.pinning import restamp, source
from modeler.proposals import history
from modeler.proposals.evidence import read_summary
from modeler.proposals.models import Proposal
from modeler.shares.obstacles import Change


def begin(deployment: Deployment, percent: int, change: Change, by: User | None) -> None:
    started = [each.key for each in change.started()]
    share = Share.objects.create(deployment=deployment, percent=percent, definitions=started)
    _record(share, "share.started", by)


def note_promotions(deployment: Deployment, by: User | None) -> Iterator[Version]:
    """For the end of a deployment. Gives the versions that it has made live."""
    for share in Share.objects.filter(status="running"):
        versions = list(share.versions)
        if all(each.latest for each in versions):
            share.promotion = deployment
            _end(share, "promoted", by)
            yield from versions


def files_of(share: Share) -> list[tuple[str, bytes]]:
    """What promoting it publishes."""
    _refuse_if_ended(share)
    pins = groupby(share.pins, lambda pin: (pin.filename, pin.hash))
    return [(name, source(hash)) for (name, hash), _ in pins]


@transaction.atomic
def withdraw(share: Share, by: User, why: str) -> None:
    administration.lock()
    share.refresh_from_db()
    _refuse_if_ended(share)
    _end(share, "withdrawn", by, note=why)
    hashes = {pin.hash for pin in share.pins}
    promoting = [
        each.id
        for each in Proposal.objects.filter(status="open")
        if any(file.hash in hashes for file in read_summary(each.summary).files)
    ]
    history.void(Proposal.objects.filter(id__in=promoting), by, "Its version was withdrawn from its share.")
    restamp([workspaces.current()])
    notices.announce("models")


def _refuse_if_ended(share: Share) -> None:
    if share.status != "running":
        raise Problem(409, f"{share.ended_by} has {share.status} it already.")


def _end(share: Share, status: str, by: User | None, **facts: object) -> None:
    share.status, share.ended_at, share.ended_by = status, timezone.now(), administration.name_of(by)
    share.save()
    _record(share, f"share.{status}", by, **facts)


def _record(share: Share, kind: str, by: User | None, **facts: object) -> None:
    files = {pin.filename: pin.hash for pin in share.pins}
    administration.record(
        kind, by, share=share.id, title=share.title, percent=share.percent, files=files, **facts
    )
