"""Someone with no account, and the models that ask them."""

import re

import pytest
from django.core.cache import cache
from rest_framework.test import APIClient

from kirto.engine.values import dumps, loads
from tests.support.diagrams import connection, service
from tests.support.files import multipart
from tests.support.inbox import form_file

DELIVERY = form_file(
    "delivery",
    {"type": "text", "text": "Order {{order.number}}"},
    {"type": "filepicker", "key": "terms", "label": "Our terms", "readonly": True},
    {"type": "number", "key": "parcels", "label": "Parcels", "validate": {"required": True, "min": 1}},
    {"type": "filepicker", "key": "note", "label": "Delivery note"},
)


def mail_connection(port):
    return connection("mail", f"smtp://127.0.0.1:{port}", type="email", **{"from": "orders@example.com"})


def invite(id="invite", link="confirm", to="sam@example.org", body="Hello,\n{link}\nThank you"):
    return service(id, "email:send", connection="mail", to=to, subject="Delivery", body=body, link=link)


def address_in(message):
    return re.search(r"http\S+#\S+", message.get_content())[0]


@pytest.fixture(autouse=True)
def fresh_limits():
    cache.clear()


class Outsider:
    def __init__(self, runtime, code, path="task", workspace="default", address="192.0.2.1"):
        self.runtime, self.url = runtime, f"/api/public/{workspace}/{path}"
        self.code = code.rpartition("#")[2]
        self.client = APIClient(REMOTE_ADDR=address, HTTP_KIRTO_CODE=self.code)

    def _read(self, reply, expect):
        assert reply.status_code == expect, reply.content
        self.runtime.commit()
        return loads(reply.content)

    def open(self, expect=200):
        return self._read(self.client.get(self.url), expect)

    def send(self, expect=200, **variables):
        body = dumps({"variables": variables})
        return self._read(self.client.generic("POST", self.url, body, "application/json"), expect)

    def upload(self, content, name="note.txt", expect=201):
        return self._read(self.client.generic("POST", f"{self.url}/files", *multipart(content, name)), expect)

    def fetch(self, file):
        reply = self.client.get(f"{self.url}/files/{file['sha256']}")
        return b"".join(reply) if reply.status_code == 200 else reply.status_code
