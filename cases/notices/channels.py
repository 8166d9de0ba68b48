"""Handing a message to the mail server or to a chat."""

from email.utils import make_msgid

from django.core.mail import DNS_NAME, EmailMessage

from cases.notices import chats
from cases.notices.choices import address_of
from cases.notices.messages import Message
from kirto.accounts.models import User
from kirto.accounts.secrets import SecretError
from kirto.database.sql import give_back_connection
from kirto.notices.models import Choice
from kirto.notices.notifying import MAIL_MARK


class NotSent(Exception):
    """Its text is shown to the person. Its cause, if it has one, is for the log."""


def send(message: Message, user: User, choice: Choice) -> None:
    give_back_connection()
    if choice.channel == "mail":
        headers = {"Auto-Submitted": "auto-generated", "Message-ID": make_msgid(MAIL_MARK, str(DNS_NAME))}
        try:
            EmailMessage(message.subject, message.as_text() + "\n", to=[user.email], headers=headers).send()
        except (OSError, ValueError) as error:
            raise NotSent("The mail server did not take the message.") from error
        return
    try:
        address = address_of(choice, user)
    except SecretError:
        raise NotSent("The address was stored under another encryption key. Enter it again.") from None
    if not chats.post(choice.channel, address, message):
        raise NotSent(
            f"{chats.NAMES[choice.channel]} did not take the message. Check that the webhook still exists."
        )
