"""A real SMTP server that Kirto's own mail goes to. Import the fixture `mailbox` to use it."""

from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.servers import free_port


class Mailbox:
    def __init__(self):
        self.messages, self.refusing = [], False

    async def handle_DATA(self, server, session, envelope):
        if self.refusing:
            return "451 Try later"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def take(self):
        taken, self.messages = self.messages, []
        return sorted((message["To"].partition("@")[0], message["Subject"]) for message in taken)


@pytest.fixture
def mailbox(settings, runtime):
    controller = Controller(Mailbox(), hostname="127.0.0.1", port=free_port())
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", controller.port
    controller.start()
    yield controller.handler
    controller.stop()
