"""What a mailbox's expressions read of a mail, and which case it answers."""

import re
from base64 import b64decode
from collections.abc import Iterable
from datetime import datetime
from io import BytesIO
from typing import Any
from uuid import UUID

from cases.inbound.mapping import NotDelivered
from cases.inbound.models import Delivery
from cases.models import Case
from kirto.connectors.loops import run_to_end
from kirto.database.sql import give_back_connection
from kirto.documents import received_mail
from kirto.documents.child_process import in_child
from kirto.engine.agent.inbound import UNNAMED, Mailbox
from kirto.engine.values import Value, dumps, normalize
from kirto.engine.values.files import File
from kirto.files import custody
from kirto.files.errors import Damaged, NotAvailable, Unreadable
from kirto.files.incoming import MAX_NAME, Incoming

# The Message-ID that `email:send` gives a mail begins with its case.
_OURS = re.compile(r"<([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})-[\w.-]+@")


class Mail:
    """A delivery's mail, read in a child process. `value` describes its files, whose bytes are here."""

    def __init__(self, delivery: Delivery, mailbox: Mailbox) -> None:
        server = "" if mailbox.authserv_id == UNNAMED else mailbox.authserv_id
        give_back_connection()
        try:
            with custody.store().open(delivery.sha256) as stored:
                raw = stored.read()
            read = run_to_end(in_child(received_mail.read, raw, server, name="mail.eml"))
        except (Damaged, NotAvailable, Unreadable) as error:
            raise NotDelivered(str(error)) from None
        self._contents: dict[str, bytes] = {}
        self.automatic: str | None = read.pop("automatic")
        self.answers = case_among(read.pop("references"))
        for name in ("attachments", "inlineImages"):
            read[name] = [self._file(f["name"], f["type"], b64decode(f["content"])) for f in read[name]]
        read["original"] = self._file("mail.eml", "message/rfc822", raw)
        read["date"] = _date(read["date"])
        self.value: dict[str, Any] = normalize(read | {"case": self.answers and str(self.answers)})

    def _file(self, name: str, type: str, content: bytes) -> Value:
        incoming = Incoming(name[-MAX_NAME:] or "attachment", type)
        incoming.write(content)
        incoming.close()
        self._contents[incoming.file.sha256] = content
        return incoming.file.value

    @property
    def summary(self) -> str:
        return f"{self.value['from'] or 'No single sender'}: {self.value['subject'] or '(no subject)'}"[:300]

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for two copies that took different ways. A Message-ID alone can be reused."""
        same = ("messageId", "from", "date", "subject", "text", "attachments", "inlineImages")
        return (
            ("mail", dumps([self.value[name] for name in same]).decode()) if self.value["messageId"] else ()
        )

    def store(self, files: Iterable[File], uploader: str) -> None:
        """Call it outside any transaction. A file that the mail does not have stays a description."""
        for file in files:
            content = self._contents.get(file.sha256)
            if content is not None and len(content) == file.size:
                custody.keep(file, BytesIO(content), uploader=uploader)


def _date(text: str | None) -> Value:
    """A mail is no worse for a date that FEEL cannot hold."""
    try:
        return normalize(datetime.fromisoformat(text or ""))
    except ValueError:
        return None


def case_among(message_ids: list[str]) -> UUID | None:
    """The first of this workspace's cases that sent one of these mails."""
    named = [UUID(found[1]) for found in map(_OURS.match, message_ids) if found]
    known = set(Case.objects.filter(id__in=named).values_list("id", flat=True))
    return next((id for id in named if id in known), None)
