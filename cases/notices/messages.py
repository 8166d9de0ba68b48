"""The words of a message, whichever way it goes."""

from dataclasses import dataclass

from django.conf import settings

from cases.notices.named_fields import lines_for
from kirto import workspaces
from kirto.accounts.models import User
from kirto.notices.models import Notice

MAX_LISTED = 30


@dataclass(frozen=True)
class Item:
    """Plain text, and the address of the page that it is about."""

    text: str
    url: str


@dataclass(frozen=True)
class Message:
    subject: str
    items: list[Item]

    def as_text(self) -> str:
        return "\n\n".join(f"{item.text}\n{item.url}".strip() for item in self.items).replace("\0", "")


def url_of(path: str) -> str:
    return f"{settings.KIRTO_PUBLIC_URL}{workspaces.page_path(path)}"


def message_of(notices: list[Notice], user: User) -> Message:
    listed = notices[:MAX_LISTED]
    fields = lines_for(user, (notice.case for notice in listed if notice.case))

    def item(notice: Notice, *heading: str) -> Item:
        lines = [*heading, notice.body, *(fields.get(notice.case, []) if notice.case else [])]
        return Item("\n".join(filter(None, lines)), url_of(notice.link))

    if len(notices) == 1:
        return Message(notices[0].text, [item(notices[0])])
    items = [item(notice, notice.text) for notice in listed]
    if more := len(notices) - len(items):
        items.append(Item(f"There {'is' if more == 1 else 'are'} {more} more.", url_of("/")))
    return Message(f"{len(notices)} notices from Kirto", items)
