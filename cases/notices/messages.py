"""The words of a message, whichever way it goes."""

from dataclasses import dataclass

from django.conf import settings

from kirto import workspaces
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


def message_of(notices: list[Notice]) -> Message:
    if len(notices) == 1:
        (notice,) = notices
        return Message(notice.text, [Item(notice.body, url_of(notice.link))])
    items = [Item(f"{each.text}\n{each.body}".strip(), url_of(each.link)) for each in notices[:MAX_LISTED]]
    if more := len(notices) - len(items):
        items.append(Item(f"There {'is' if more == 1 else 'are'} {more} more.", url_of("/")))
    return Message(f"{len(notices)} notices from Kirto", items)
