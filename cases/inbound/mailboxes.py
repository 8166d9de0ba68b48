"""Reading each published mailbox in turn. Its position moves on only when the mails before it are kept."""

from datetime import UTC, datetime, timedelta
from typing import IO, Any

from django.conf import settings
from django.db import transaction

from cases.clock import now
from cases.inbound import connections, deliveries
from cases.inbound.dispatch import dispatch
from cases.inbound.models import Delivery, Folder
from cases.models import digest
from cases.wakeups import wakeup
from kirto.accounts import notices
from kirto.calls.authority import ServerAuthority
from kirto.calls.environment import address_now
from kirto.calls.send import Stopped, send
from kirto.connectors import Call, Failed
from kirto.connectors.mailbox import CONNECTOR
from kirto.database.sql import give_back_connection
from kirto.engine.agent.inbound import Mailbox
from kirto.engine.models import definition_of
from kirto.engine.values.files import File
from kirto.files import custody
from kirto.files.models import Custody
from kirto.files.sources import FileSource
from modeler.models import Version
from modeler.pinning import source

# How far a mail server's clock may be behind.
SKEW = timedelta(minutes=1)
# When a folder's UIDs have changed, mail from this long before its last reading is looked at again.
OVERLAP = timedelta(days=7)


def follow_publication() -> None:
    """Each mailbox has a row from the moment that it is published, and is read at once after any change."""
    versions = Version.objects.filter(kind="connection", latest=True)
    names = [each.key for each in versions if isinstance(definition_of(each.pin, source).model, Mailbox)]
    at = now()
    Folder.objects.exclude(connection__in=names).delete()
    for name in names:
        first = {"since": at - SKEW, "wake_at": at, "busy_until": at}
        Folder.objects.update_or_create(connection=name, defaults={"wake_at": at}, create_defaults=first)


class _Fetched(FileSource):
    """Keeps each mail as an upload of its mailbox, until a delivery has it."""

    def __init__(self, mailbox: Mailbox) -> None:
        self.uploader, self.limit = f"mailbox {mailbox.name}", settings.KIRTO_MAX_FILE_BYTES

    def keep(self, file: File, content: IO[bytes]) -> None:
        custody.keep(file, content, uploader=self.uploader)
        give_back_connection()


@wakeup("cases.tasks.read_mailbox", "calls")
def read_mailbox(name: str) -> None:
    began, row = now(), Folder.objects.filter(connection=name)
    until = began + timedelta(seconds=settings.KIRTO_LEASE_SECONDS)
    mailbox = connections.named(name)
    if not isinstance(mailbox, Mailbox):
        return
    if not row.filter(busy_until__lte=began).update(busy_until=until, wake_at=until):
        return
    folder, fetched = row.get(), _Fetched(mailbox)
    place = digest(address_now(mailbox.endpoint or ""), mailbox.username, mailbox.folder, mailbox.since)
    position, since = folder.position if place == folder.place else {}, _since(folder, mailbox, place)
    inputs = {"position": position, "since": since.isoformat()}
    outcome = send(Call(CONNECTOR.task_type, inputs, connection=mailbox, files=fetched), ServerAuthority())
    found: dict[str, Any] = {"wake_at": now() + timedelta(seconds=mailbox.every_seconds), "failure": ""}
    kept: list[Delivery | None] = []
    if isinstance(outcome, Stopped):
        found["failure"] = f"It is not read while {outcome.reason}."
    elif isinstance(outcome, Failed):
        found["failure"] = outcome.message
    else:
        kept = [_keep(mailbox, mail, fetched.uploader) for mail in outcome.result["mails"]]
        position = {name: int(number) for name, number in outcome.result["position"].items()}
        found |= {"place": place, "position": position, "since": since}
        found |= {"wake_at": now()} if outcome.result["more"] else {"read_at": began}
    try:
        for delivery in kept:
            if delivery and delivery.status == "received":
                dispatch(delivery)
    finally:
        # A slow reader that another has overtaken leaves the position to that one.
        row.filter(place=folder.place, position=folder.position).update(**found, busy_until=now())
    # Open pages say to the minute when it was last read.
    if found["failure"] != folder.failure or not folder.read_at or folder.read_at.minute != began.minute:
        notices.announce(deliveries.TOPIC)


def _since(folder: Folder, mailbox: Mailbox, place: str) -> datetime:
    """Of the mail that is there when a folder is first seen, what came before this time is left alone."""
    if place != folder.place:
        if mailbox.since:
            return datetime.fromisoformat(mailbox.since).replace(tzinfo=UTC)
        return folder.read_at - SKEW if folder.read_at else folder.since
    is_catching_up = folder.position["after"] + 1 < folder.position["first_new"]
    return (
        folder.since if is_catching_up or not folder.read_at else max(folder.since, folder.read_at - OVERLAP)
    )


@transaction.atomic
def _keep(mailbox: Mailbox, mail: dict[str, Any], uploader: str) -> Delivery | None:
    """None for a mail that was kept before."""
    if "refusal" in mail:
        mark = deliveries.fingerprint(mailbox, "left", mail["digest"])
        return deliveries.keep(mailbox, mark, mail["refusal"], summary="A mail that was not fetched")[1]
    sha256 = mail["file"]["sha256"]
    _, delivery = deliveries.keep(mailbox, deliveries.fingerprint(mailbox, "bytes", sha256), sha256=sha256)
    custody.lock([sha256])
    if delivery:
        Custody.objects.create(blob_id=sha256, name=mail["file"]["name"], uploader=delivery.keeper)
    custody.release(Custody.objects.filter(blob=sha256, uploader=uploader))
    return delivery
