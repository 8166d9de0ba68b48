"""Handing a message to the mail server or to a chat."""

from django.core.mail import send_mail

from cases.notices.messages import Message
from kirto.accounts.models import User
from kirto.database.sql import give_back_connection
from kirto.notices.models import Choice


class NotSent(Exception):
    pass


def send(message: Message, user: User, choice: Choice) -> None:
    give_back_connection()
    text = "\n\n".join(f"{item.text}\n{item.url}".strip() for item in message.items)
    try:
        send_mail(message.subject, text.replace("\0", "") + "\n", None, [user.email])
    except (OSError, ValueError) as error:
        raise NotSent(f"The mail server did not take the message: {error}") from None
