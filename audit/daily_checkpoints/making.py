"""One checkpoint a day for the whole installation. Its event and its notices belong to `default`."""

import logging
import os
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from django.conf import settings
from django.db import transaction

from audit import checkpoints
from audit.checkpoints import Seal
from cases.models import Case
from cases.wakeups import wakeup
from kirto import workspaces
from kirto.accounts import administration
from kirto.api.policy import Ability
from kirto.events.models import Event
from kirto.events.recording import record_event
from kirto.ledger.links import Broken
from kirto.ledger.store.models import Chain
from kirto.notices.notifying import notify

KEPT = 14
MADE = "checkpoint.made"
# One that the database did not match is evidence, so a copy stays here for good.
UNMATCHED = "unmatched"

log = logging.getLogger(__name__)


def folder() -> Path:
    return Path(settings.KIRTO_DATA_DIR) / "checkpoints"


def kept() -> list[Path]:
    """Oldest first."""
    return sorted(folder().glob("*.jsonl"))


def _today() -> datetime:
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def _made_today() -> bool:
    return Event.objects.filter(case=None, type=MADE, time__gte=_today()).exists()


def is_due() -> bool:
    """The first is made at the end of the first day that has a case."""
    if workspaces.current() != workspaces.DEFAULT or _made_today():
        return False
    return bool(kept()) or Case.everywhere.filter(started_at__lt=_today()).exists()


@wakeup("audit.daily_checkpoints.make", queue="calls")
def make() -> None:
    if not is_due():
        return
    earlier = kept()
    findings = list(_findings(earlier[-1])) if earlier else []
    folder().mkdir(mode=0o700, exist_ok=True)
    with TemporaryDirectory(dir=folder()) as scratch, Path(scratch, "part").open("wb") as part:
        for line in checkpoints.write_checkpoint(checkpoints.heads()):
            part.write(line)
        part.flush()
        os.fsync(part.fileno())
        seal = msgspec.json.decode(line, type=Seal)
        with transaction.atomic():
            # Several servers may have come this far.
            administration.lock()
            if _made_today():
                return
            name = f"{datetime.fromisoformat(seal.time):%Y-%m-%dT%H%M%S%f}"
            os.replace(part.name, folder() / f"{name}.jsonl")
            url = f"{settings.KIRTO_PUBLIC_URL}/api/v1/checkpoints/{name}"
            record_event(
                MADE, data={"url": url, "seal": msgspec.to_builtins(seal), "findings": len(findings)}
            )
            if findings:
                _raise_alarm(earlier[-1], findings)
    for old in earlier[: 1 - KEPT]:
        old.unlink(missing_ok=True)


def _findings(earlier: Path) -> Iterator[str]:
    try:
        marks = iter(checkpoints.read_checkpoint(earlier.read_bytes()))
    except (Broken, ValueError) as error:
        yield str(error)
        return
    while page := list(islice(marks, 1000)):
        heads = dict(Chain.objects.filter(id__in=[mark.chain for mark in page]).values_list("id", "hash"))
        moved = (mark for mark in page if heads.get(mark.chain) != mark.hash)
        yield from filter(None, map(checkpoints.check_against, moved))


def _raise_alarm(earlier: Path, findings: list[str]) -> None:
    (folder() / UNMATCHED).mkdir(exist_ok=True)
    evidence = folder() / UNMATCHED / earlier.name
    shutil.copyfile(earlier, evidence)
    text = "The database no longer matches the last checkpoint"
    advice = (
        f"Restoring a backup has this effect too. For a list, run: kirto audit verify --checkpoint {evidence}"
    )
    log.error("%s. %s. %s", text, findings[0], advice)
    administration.record(
        "checkpoint.unmatched", "(daily checkpoint)", name=earlier.name, findings=len(findings)
    )
    notify("checkpoint.unmatched", text, "/admin/record", who_may=Ability.MANAGE_INSTALLATION, body=advice)
